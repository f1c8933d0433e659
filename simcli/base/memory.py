"""A hint to the C allocator."""


def keep_freed_memory() -> None:
    """glibc keeps twice the largest block freed so far, so this saves faulting in fresh pages for every picture."""
    bytes(31 << 20)
