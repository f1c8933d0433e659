"""The fixed tick: input, controllers, animation and gravity."""

PHYSICS_REVISION = 1
"""Goldens record it. `docs/internals/storage.md` says when it rises."""
