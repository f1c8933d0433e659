"""The fixed tick: input, controllers, animation and gravity."""
