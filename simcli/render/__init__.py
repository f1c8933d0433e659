"""From a state to a draw list, and from a draw list to pixels."""

PIXEL_REVISION = 1
"""Raising it makes `accept` refuse the results that earlier releases saved, so not every correction does."""
