"""Runs users' own engines: a Python class or any program, in a process of its own, under the scene's script."""
