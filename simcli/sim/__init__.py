"""The fixed tick: input, controllers, animation and gravity."""

PHYSICS_REVISION = 1
"""Rises when a release corrects a wrong state, which is the only reason for its bits to move."""
