"""The `compiled` back end."""

from simcli.render.software.compiled.backend import CompiledBackend, common_routines, routines_for

__all__ = ["CompiledBackend", "common_routines", "routines_for"]
