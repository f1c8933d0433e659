"""The compiled sums of forces."""
