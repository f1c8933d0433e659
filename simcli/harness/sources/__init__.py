"""What can be recorded."""
