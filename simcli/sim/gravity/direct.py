"""The pull of point masses on each other, in numpy.

Every engine adds the same terms in the same order. For each target, the sources of a block of 64 are added from first
to last, and then so are the blocks. Blocks are what lets threads share a sum, and use a distance for both its ends.

A set of points is an (n, 5) array of x, y, z, G × mass and the body's row, by which a body leaves out its own pull.
"""

from typing import Any

import numpy as np

from simcli.base.arrays import F64

STRENGTH, ROW, _SOFTENING = 3, 4, 5
BLOCK = 64
_PAIRS_AT_ONCE = 16_384  # keeps the temporary arrays within the processor's cache


def inverse_cube(square: Any) -> Any:
    """1 / r³ from r², for floats and for arrays."""
    return 1.0 / (square * np.sqrt(square))


def pull_of_few(targets: F64, sources: F64, strength: F64, softening: F64) -> F64:
    """One block at once: (..., 3, n) from positions (..., 3, n) and (..., 3, m) and from (m, n) tables.

    An infinite softening leaves a pair out.
    """
    offset = sources[..., None] - targets[..., None, :]
    squares = offset * offset
    square = squares[..., 0, :, :] + squares[..., 1, :, :]
    square += squares[..., 2, :, :]
    square += softening
    weight = inverse_cube(square)
    weight *= strength
    offset *= weight[..., None, :, :]
    return np.add.accumulate(offset, axis=-2)[..., -1, :]


def pull(targets: F64, sources: F64, softening_squared: float) -> F64:
    """The (3, n) accelerations of one set of points by another, in bounded memory."""
    blocks = -(-len(sources) // BLOCK)
    depth = min(BLOCK, len(sources))
    padded = np.zeros((blocks * depth, 6))
    padded[: len(sources), :_SOFTENING] = sources
    padded[: len(sources), _SOFTENING], padded[len(sources) :, _SOFTENING] = softening_squared, np.inf
    by_block = padded.reshape(blocks, depth, 6).swapaxes(1, 2).copy()
    result = np.zeros((3, len(targets)))
    width = min(len(targets), _PAIRS_AT_ONCE)
    # Many short passes are the quicker way only once each has enough to do.
    if width * blocks < _PAIRS_AT_ONCE // 8:
        block_sums, together = _sums_at_once, 1 + _PAIRS_AT_ONCE // (width * depth)
    else:
        block_sums, together = _sums_in_passes, _PAIRS_AT_ONCE // width
    for start in range(0, len(targets), width):
        some = targets[start : start + width].T.copy()
        for first in range(0, blocks, together):
            for block_sum in block_sums(some, by_block[first : first + together]):
                result[:, start : start + width] += block_sum
    return result


def _sums_at_once(targets: F64, blocks: F64) -> F64:
    softening = np.where(blocks[:, ROW, :, None] == targets[ROW], np.inf, blocks[:, _SOFTENING, :, None])
    return pull_of_few(targets[:3], blocks[:, :3], blocks[:, STRENGTH, :, None], softening)


def _sums_in_passes(targets: F64, blocks: F64) -> F64:
    """Takes the first source of every block, then the second, and so on."""
    sums = np.zeros((3, len(blocks), targets.shape[1]))
    for sources in blocks.T[..., None]:
        offset = sources[:3] - targets[:3, None]
        squares = offset * offset
        square = squares[0]
        square += squares[1]
        square += squares[2]
        square += sources[_SOFTENING]
        square[sources[ROW] == targets[ROW]] = np.inf
        weight = inverse_cube(square)
        weight *= sources[STRENGTH]
        offset *= weight
        sums += offset
    return sums.swapaxes(0, 1)
