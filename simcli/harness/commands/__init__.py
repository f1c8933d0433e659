"""The work of each command, and of the pytest plugin."""
