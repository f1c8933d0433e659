"""Tells a real change of a picture from what differs between drivers."""

from simcli.formats.pixels import as_rgba
from simcli.harness.judge.images.difference import ImageDifference, compare_images, diff_image
from simcli.harness.judge.images.rule import Box, ImageRule

__all__ = ["Box", "ImageDifference", "ImageRule", "as_rgba", "compare_images", "diff_image"]
