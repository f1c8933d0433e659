"""Tells label images, whose numbers name things, from pictures, whose numbers measure light."""

import re

import numpy as np

from simcli.formats.pixels import Pixels, to_rgba
from simcli.harness.judge.images.pair import as_words, largest_channel

_WORDS = frozenset("id ids label labels seg segmentation semantic instance instances panoptic mask masks".split())  # noqa: SIM905


def are_labels(expected: Pixels, actual: Pixels, name: str = "") -> bool:
    """Whether both are flat regions, too dark or plain to be pictures, or have a name such as `ids_00001.png`."""
    images = expected, actual
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    one_channel = all(image.shape[2] == 1 for image in images)
    if not _WORDS.isdisjoint(words):
        return one_channel or all(map(_has_flat_regions, images))
    if "depth" in words or (expected.dtype != actual.dtype and not one_channel):
        return False
    top = int(np.iinfo(np.result_type(*images)).max)
    if not one_channel and any(_brightest(image[::8, ::8], top) > top // 4 for image in images):  # the usual case
        return False
    brightest = max(_brightest(image, top) for image in images)
    if top > 255 and 0 < brightest <= 255:  # all black to the eye, so even specks are labels
        return True
    if not (0 < brightest <= top // 4 or (one_channel and len(np.union1d(*images)) > 2)):
        return False
    return all(map(_has_flat_regions, images))


def _brightest(image: Pixels, top: int) -> int:
    """Leaving out pure white, which often means "no label". Labels are opaque."""
    rgba = to_rgba(image)
    return (
        top
        if rgba[..., 3].min() < np.iinfo(rgba.dtype).max
        else int(rgba[as_words(rgba == top) != 0x01010101, :3].max(initial=0))
    )


def _has_flat_regions(image: Pixels) -> bool:
    """No antialiasing, noise or gradient: where two pixels differ, each is part of a 2 x 2 of its own colour."""
    words = as_words(rgba := to_rgba(image))
    across, down = words[:, 1:] != words[:, :-1], words[1:] != words[:-1]
    square = np.pad(~(across[1:] | across[:-1] | down[:, 1:]), 1)
    solid = square[1:, 1:] | square[1:, :-1] | square[:-1, 1:] | square[:-1, :-1]
    crisp = np.concatenate(((solid[:, 1:] & solid[:, :-1])[across], (solid[1:] & solid[:-1])[down]))
    if len(crisp) and crisp.mean() < 2 / 3:
        return False
    before = np.concatenate((rgba[:, :-1][across], rgba[:-1][down]))
    after = np.concatenate((rgba[:, 1:][across], rgba[1:][down]))
    gentle = largest_channel(np.abs(after.astype(np.int32) - before)) <= 2
    return len(np.unique(as_words(after))) <= 4 or bool(gentle.mean() < 0.9)
