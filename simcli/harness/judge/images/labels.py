"""Tells label images, whose numbers name things, from pictures, whose numbers measure light."""

import re

import numpy as np

from simcli.formats.pixels import Pixels, to_rgba
from simcli.harness.judge.images.pair import as_words, largest_channel

_WORDS = frozenset("id ids label labels seg segmentation semantic instance instances panoptic mask masks".split())  # noqa: SIM905


def are_labels(expected: Pixels, actual: Pixels, name: str = "") -> bool:
    """Whether both are flat regions of grey that nobody would look at, or have a name such as `ids_00001.png`."""
    images = expected, actual
    named = not _WORDS.isdisjoint(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
    one_channel = all(image.shape[2] == 1 for image in images)
    if named and one_channel:
        return True
    if not named:
        if not all(_is_grey(image[::8, ::8]) and _is_grey(image) for image in images):
            return False
        top = np.iinfo(np.result_type(*images)).max
        values = np.flatnonzero(np.bincount(np.concatenate([image[..., 0].reshape(-1) for image in images])))
        used = values[values < top]  # the top value often means "no label"
        dark = len(used) > 0 and 0 < used[-1] <= top // 4
        if not (dark or (one_channel and len(values) > 2)):
            return False
        if top > 255 and dark and used[-1] <= 255:  # all black to the eye, so even specks are labels
            return True
    return all(_has_flat_regions(to_rgba(image)) for image in images)


def _is_grey(image: Pixels) -> bool:
    if image.shape[2] in (2, 4) and image[..., -1].min() < np.iinfo(image.dtype).max:
        return False
    return image.shape[2] < 3 or bool(((image[..., 0] == image[..., 1]) & (image[..., 0] == image[..., 2])).all())


def _has_flat_regions(rgba: Pixels) -> bool:
    """No antialiasing, noise or gradient: where two pixels differ, each is part of a 2 x 2 of its own colour."""
    words = as_words(rgba)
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
