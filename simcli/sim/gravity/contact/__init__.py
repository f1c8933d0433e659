"""Bodies that touch: finding them along their paths, and stopping, merging or bouncing them."""
