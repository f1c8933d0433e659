"""The pull of point masses on each other, in numpy.

Every engine adds the same terms in the same order: for each target, source by source from the first to the last.
A set of points is a (5, n) array of x, y, z, G × mass and the body's row, by which a body leaves out its own pull.
"""

from typing import Any

import numpy as np

from simcli.base.arrays import F64

STRENGTH, ROW = 3, 4
PAIRS_AT_ONCE = 16_384  # keeps the temporary arrays within the processor's cache


def inverse_cube(square: Any) -> Any:
    """1 / r³ from r², for floats and for arrays."""
    return 1.0 / (square * np.sqrt(square))


def softening_table(softening_squared: float, left_out: Any) -> F64:
    """What to add to each r². Infinity makes a pair's pull vanish."""
    return np.where(left_out, np.inf, softening_squared)


def pull_of_few(targets: F64, sources: F64, strength: F64, softening: F64) -> F64:
    """All pairs at once: (..., 3, n) from positions (..., 3, n) and (..., 3, m) and from (m, n) tables."""
    terms = _terms(targets, sources, strength, softening)
    return np.add.accumulate(terms, axis=-2)[..., -1, :]


def pull(targets: F64, sources: F64, softening_squared: float) -> F64:
    """The (3, n) accelerations of one set of points by another, in bounded memory."""
    count = targets.shape[1]
    result = np.zeros((3, count))
    stride = max(1, PAIRS_AT_ONCE // count)
    for start in range(0, sources.shape[1], stride):
        block = sources[:, start : start + stride]
        softening = softening_table(softening_squared, block[ROW, :, None] == targets[ROW])
        terms = _terms(targets[:3], block[:3], block[STRENGTH, :, None], softening)
        if count < 200:
            terms[:, 0] += result
            result = np.add.accumulate(terms, axis=1, out=terms)[:, -1]
        else:
            for source in range(block.shape[1]):
                result += terms[:, source]
    return result


def _terms(targets: F64, sources: F64, strength: F64, softening: F64) -> F64:
    offset = sources[..., None] - targets[..., None, :]
    squares = offset * offset
    square = squares[..., 0, :, :] + squares[..., 1, :, :]
    square += squares[..., 2, :, :]
    square += softening
    weight = inverse_cube(square)
    weight *= strength
    offset *= weight[..., None, :, :]
    return offset
