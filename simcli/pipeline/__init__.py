"""Joins loading, simulation and rendering into whole runs."""
