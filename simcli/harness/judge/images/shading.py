"""Tells a faint change of colour from the errors of texture filtering."""

import numpy as np

from simcli.base.arrays import I32, I64, Bools
from simcli.harness.judge.images.pair import Pair, largest_channel

_BLOCK = 8
_SAMPLES = 8_000
_LEAST_BIAS, _LEAST_SPECKLE, _SIMILAR = 0.25, 0.01, 16


def mipmap_bias(pair: Pair) -> int:
    """-1 or 1 if the actual image is darker or lighter in the way that another driver's mipmaps are, else 0.

    A driver that rounds down loses a little at each mipmap level, alike in every channel. Unlike a change of
    lighting, the loss also jumps about between neighbouring pixels of the same colour.
    """
    places = pair.places(*pair.sample(_SAMPLES))
    expected, actual = pair.framed
    here, beside = expected.at(places), expected.at(places + 1)
    change = actual.at(places) - here
    jumps = largest_channel(np.abs(actual.at(places + 1) - beside - change)) > 1
    speckle = np.mean(jumps & (largest_channel(np.abs(beside - here)) <= _SIMILAR))
    bias = change[:, :3].clip(-_SIMILAR, _SIMILAR).mean()
    return int(np.sign(bias)) if abs(bias) > _LEAST_BIAS and speckle > _LEAST_SPECKLE else 0


def grey_offset(change: I32, most: int) -> I32:
    """The part of each change that red, green and blue share, between 0 and `most`, which may be negative."""
    offset = np.zeros_like(change)
    if most:
        shared = np.minimum if most > 0 else np.maximum
        offset[..., :3] = shared(shared(change[..., :1], change[..., 1:2]), change[..., 2:3]).clip(
            min(most, 0), max(most, 0)
        )
    return offset


def find_tint(pair: Pair, rows: I64, columns: I64, faint: Bools, tolerance: int, bias: int) -> Bools:
    """Which of the given pixels lie in blocks whose mean colour is off by more than the tolerance."""
    across = -(-pair.width // _BLOCK)
    blocks = rows // _BLOCK * across + columns // _BLOCK
    suspects = np.flatnonzero(np.bincount(blocks[faint]) >= _BLOCK * _BLOCK // 4)
    if not len(suspects):
        return np.zeros(len(rows), bool)
    down, right = np.divmod(np.arange(_BLOCK * _BLOCK)[:, None], _BLOCK)
    places = pair.places(
        np.minimum(suspects // across * _BLOCK + down, pair.height - 1),
        np.minimum(suspects % across * _BLOCK + right, pair.width - 1),
    )
    change = pair.framed[1].at(places) - pair.framed[0].at(places)
    # Clipped, so that a few flips cannot carry a block.
    mean = (change - grey_offset(change, bias * tolerance)).clip(-2 * tolerance - 1, 2 * tolerance + 1).mean(axis=0)
    return np.isin(blocks, suspects[largest_channel(np.abs(mean)) > tolerance])
