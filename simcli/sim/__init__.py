"""The fixed tick: input, controllers, animation and gravity."""

PHYSICS_REVISION = 1
"""Like the pixel revision, for states."""
