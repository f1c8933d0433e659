"""Finds nondeterminism in a scene's code, by varying conditions that should not affect the result."""
