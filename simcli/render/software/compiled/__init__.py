"""The `numba` back end. Importing it imports numba."""

from simcli.render.software.compiled.backend import NumbaBackend, warm

__all__ = ["NumbaBackend", "warm"]
