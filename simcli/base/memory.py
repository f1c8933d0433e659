"""A hint to the C allocator."""

import functools


@functools.cache  # the effect lasts, and a block that is reused would have to be zeroed
def keep_freed_memory() -> None:
    """glibc keeps twice the largest block freed so far, so this saves faulting in fresh pages for every picture."""
    bytes(31 << 20)
