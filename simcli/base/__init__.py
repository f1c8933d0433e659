"""What every layer shares: errors, limits, threads and the compile cache."""
