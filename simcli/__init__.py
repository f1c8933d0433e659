"""A headless simulator and golden-image test harness."""
