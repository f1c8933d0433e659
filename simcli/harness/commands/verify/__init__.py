"""Finds what is not deterministic in a scene's code, by running it in ways that must not matter."""
