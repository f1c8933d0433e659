"""Scene files and input scripts, read into a `Scene` with located errors."""
