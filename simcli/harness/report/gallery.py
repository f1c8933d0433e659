"""Chooses the pictures that fit into the page, and embeds them."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from simcli.base.errors import InputError
from simcli.formats.images import decode_image
from simcli.formats.pixels import Pixels, to_16_bits, to_rgba
from simcli.formats.png import encode_png
from simcli.formats.text import read_bytes
from simcli.harness.judge.images.difference import OFFENDING
from simcli.harness.report.entry import FrameView

T = TypeVar("T")

MOST_BYTES = 16_000_000
"""Of all pictures together, before base64 adds a third."""

_VIEW_BYTES = 2000
"""What a shot counts for besides its pictures, which also bounds their number."""
_MOST_PIXELS = 4096 * 4096
"""Some browsers draw no larger canvas."""
_CROP = 512


def coarse_to_fine(items: Sequence[T]) -> list[T]:
    """First, last, middle, quarters and so on, so that any prefix is spread evenly."""
    last = len(items) - 1
    levels = range(len(items).bit_length() + 1) if items else ()
    order = dict.fromkeys(last * step >> level for level in levels for step in range((1 << level) + 1))
    return [items[index] for index in order]


def embed(sequences: Sequence[Sequence[FrameView]]) -> list[str]:
    """The images as data URLs. Each sequence lists its shots by importance, and all get a turn before any a second."""
    urls: dict[bytes, int] = {}
    left = MOST_BYTES
    for turn, shots in enumerate(itertools.zip_longest(*sequences)):
        waiting = [shot for shot in shots if shot]
        for place, shot in enumerate(waiting):
            if left < MOST_BYTES // 100:
                break
            # A first shot is cropped rather than take the room of the next few.
            share = left // min(len(waiting) - place, 8)
            pngs, origin = _load(shot, share if turn == 0 else None)
            cost = _VIEW_BYTES + sum(len(png) for png in set(pngs.values()) if png not in urls)
            if pngs and cost <= left:
                left -= cost
                shot.facts["images"] = {role: urls.setdefault(png, len(urls)) for role, png in pngs.items()}
                shot.facts["origin"] = origin
            elif pngs and turn:
                return _as_urls(urls)
    return _as_urls(urls)


def _as_urls(pngs: Mapping[bytes, int]) -> list[str]:
    return [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pngs]


def _load(shot: FrameView, share: int | None) -> tuple[dict[str, bytes], tuple[int, int] | None]:
    """The page reads pixels itself, since a canvas loses 16 bits and alpha. So all are written in one plain way."""
    images = {}
    for role, path in shot.files.items():
        try:
            images[role] = decode_image(read_bytes(path), path)
        except (InputError, OSError):
            continue  # the page says that a picture is absent
    if all(image.shape[0] * image.shape[1] <= _MOST_PIXELS for image in images.values()):
        pngs = {role: encode_png(image) for role, image in images.items()}
        if share is None or sum(map(len, pngs.values())) <= share or max(map(_side, images.values())) <= _CROP:
            return pngs, None
    left, top = _crop_origin(images)
    crops = {role: image[top : top + _CROP, left : left + _CROP] for role, image in images.items()}
    return {role: encode_png(np.ascontiguousarray(crop)) for role, crop in crops.items()}, (left, top)


def _side(image: Pixels) -> int:
    return max(image.shape[:2])


def _crop_origin(images: Mapping[str, Pixels]) -> tuple[int, int]:
    """Around the pixel that differs most, of those that fail."""
    height, width = (min(image.shape[axis] for image in images.values()) for axis in (0, 1))
    row, column, largest = height // 2, width // 2, 0
    for top in range(0, height, _CROP) if {"expected", "actual"} <= images.keys() else ():
        band = np.s_[top : min(top + _CROP, height), :width]
        first, second = (to_16_bits(to_rgba(images[role][band])) for role in ("expected", "actual"))
        distance = np.maximum(first, second) - np.minimum(first, second)
        if "diff" in images:
            distance *= (to_rgba(images["diff"][band])[..., :3] == OFFENDING).all(axis=2, keepdims=True)
        if distance.max() > largest:
            down, column = divmod(int(distance.argmax()) // 4, width)
            row, largest = top + down, int(distance.max())
    return max(0, min(column - _CROP // 2, width - _CROP)), max(0, min(row - _CROP // 2, height - _CROP))
