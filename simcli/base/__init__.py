"""What every layer shares: errors, limits and the compile cache."""
