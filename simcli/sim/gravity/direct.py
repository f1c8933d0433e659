"""The pull of point masses on each other, in numpy.

Every engine adds the same terms in the same order. For each target, the sources of a block of 64 are added from first
to last, and then so are the blocks. Blocks are what lets threads share a sum, and use a distance for both its ends.

A set of points is an (n, 5) array of x, y, z, G × mass and the body's row, by which a body leaves out its own pull.
"""

from typing import Any

import numpy as np

from simcli.base.arrays import F64

STRENGTH, ROW = 3, 4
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
    # Padding is infinitely far away in effect. Arranged as (place in block, field, block, 1).
    padded = np.zeros((blocks * depth, 6))
    padded[: len(sources), :5] = sources
    padded[: len(sources), 5], padded[len(sources) :, 5] = softening_squared, np.inf
    arranged = padded.reshape(blocks, depth, 6).transpose(1, 2, 0)[..., None].copy()
    result = np.zeros((3, len(targets)))
    width = min(len(targets), 4096)
    together = max(1, _PAIRS_AT_ONCE // width // 2)
    for start in range(0, len(targets), width):
        some = targets[start : start + width].T[:, None].copy()
        for first in range(0, blocks, together):
            sums = _block_sums(some, arranged[:, :, first : first + together])
            sums[:, 0] += result[:, start : start + width]
            result[:, start : start + width] = np.add.accumulate(sums, axis=1)[:, -1]
    return result


def _block_sums(targets: F64, arranged: F64) -> F64:
    """(3, blocks, n), taking the first source of every block, then the second, and so on."""
    sums = np.zeros((3, arranged.shape[2], targets.shape[2]))
    for sources in arranged:
        offset = sources[:3] - targets[:3]
        squares = offset * offset
        square = squares[0]
        square += squares[1]
        square += squares[2]
        square += sources[5]
        square[sources[ROW] == targets[ROW]] = np.inf
        weight = inverse_cube(square)
        weight *= sources[STRENGTH]
        offset *= weight
        sums += offset
    return sums
