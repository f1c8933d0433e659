"""The numbers that stand for alpha modes and wrap modes in a batch's row."""

OPAQUE, MASK, BLEND, ADD = range(4)
"""In the order of drawing: the first two are solid."""
REPEAT, CLAMP, MIRROR = range(3)
WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}
