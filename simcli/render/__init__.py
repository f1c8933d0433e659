"""From a state to a draw list, and from a draw list to pixels."""

PIXEL_REVISION = 1
"""Rises when a release corrects wrong pixels, which is the only reason for them to move."""
