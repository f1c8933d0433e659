"""The `numpy` back end."""
