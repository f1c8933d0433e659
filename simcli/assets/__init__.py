"""Meshes, textures, height grids and model files."""
