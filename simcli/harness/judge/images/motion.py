"""Finds parts of an image that have slid by a fraction of a pixel, as under a drifting camera.

Each pixel then changes little, but all in step with the image's gradient, which noise does not. The estimate is the
least-squares flow of Lucas and Kanade, with each pixel divided by its local contrast so that faint edges count too.
"""

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.harness.judge.images.pair import Pair, dot, largest_channel

_MOST_PIXELS = 0.08
_TILE, _WINDOW = 16, 48
_MOST_WINDOWS, _LEAST_SUSPECTS = 16, 8
_WINDOW_EDGES, _HALF_EDGES = 150, 600
"""The least weight of edges on which an estimate may rest, in a window and in half of the image."""
_WINDOW_VOTE = 0.15
"""The most that one pixel can say. In a small window a few flips would otherwise outvote the rest."""
_SAMPLES, _LEAST_SAMPLED_EDGES = 24_000, 100


def find_motion(pair: Pair, rows: I64, columns: I64, suspect: Bools, tolerance: int) -> Bools:
    """Which of the given pixels lie in a part that has slid. Only parts that hold `suspect` ones are looked at."""
    moved = np.zeros(len(rows), bool)
    if suspect.sum() < _LEAST_SUSPECTS:
        return moved
    most = _MOST_PIXELS + 2 * pair.camera_error
    for top, left in _busiest_windows(pair, rows[suspect], columns[suspect]):
        window = np.ogrid[max(top, 0) : min(top + _WINDOW, pair.height), max(left, 0) : min(left + _WINDOW, pair.width)]
        terms = _flow_terms(pair, pair.places(*window).reshape(-1), tolerance, _WINDOW_VOTE)
        if _distance(terms.sum(axis=1), _WINDOW_EDGES) > most:
            moved |= (rows >= top) & (rows < top + _WINDOW) & (columns >= left) & (columns < left + _WINDOW)
    # Without antialiasing, a drift shows only as flips that agree, and it takes many of them to be sure.
    if suspect.sum() > _HALF_EDGES * most:
        sample = pair.sample(_SAMPLES)
        terms = _flow_terms(pair, pair.places(*sample), tolerance, 2)
        least_weight = max(_LEAST_SAMPLED_EDGES, _HALF_EDGES * len(sample[0]) / (pair.height * pair.width))
        for sampled, given in zip(_halves(pair, *sample), _halves(pair, rows, columns), strict=True):
            if _distance(terms[:, sampled].sum(axis=1), least_weight) > most:
                moved |= given
    return moved


def _halves(pair: Pair, rows: I64, columns: I64) -> list[Bools]:
    upper, left = 2 * rows < pair.height, 2 * columns < pair.width
    return [upper, ~upper, left, ~left, upper | ~upper]


def _busiest_windows(pair: Pair, rows: I64, columns: I64) -> list[tuple[int, int]]:
    """The top left corners of the windows that hold the most of these pixels."""
    down, across = pair.height // _TILE + 3, pair.width // _TILE + 3
    tiles = np.bincount((rows // _TILE + 1) * across + columns // _TILE + 1, minlength=down * across)
    counts = np.lib.stride_tricks.sliding_window_view(tiles.reshape(down, across), (3, 3)).sum(axis=(2, 3))
    corners: list[tuple[int, int]] = []
    while len(corners) < _MOST_WINDOWS and counts.max() >= _LEAST_SUSPECTS:
        row, column = divmod(int(counts.argmax()), counts.shape[1])
        counts[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 0
        corners.append(((row - 1) * _TILE, (column - 1) * _TILE))
    return corners


def _flow_terms(pair: Pair, places: I64, tolerance: int, largest_vote: float) -> F64:
    """Each pixel's part in the normal equations: the right-hand side's x and y, and the matrix's xx, yy and xy."""
    expected, actual = (image.around(places) for image in pair.framed)
    ranges = np.maximum(expected.high - expected.low, actual.high - actual.low)
    on_edge = np.flatnonzero(largest_channel(ranges) > 3 * tolerance)
    edges, ranges, change = places[on_edge], ranges[on_edge], (actual.value - expected.value)[on_edge]
    first, second = pair.framed
    along_x, along_y = (
        (first.at(edges + step) + second.at(edges + step) - first.at(edges - step) - second.at(edges - step)) / 4
        for step in (1, pair.pitch)
    )
    contrast = dot(ranges, ranges)
    votes = 2 * np.stack((dot(change, along_x), dot(change, along_y))) / contrast
    votes *= largest_vote / np.maximum(np.hypot(*votes), largest_vote)
    matrix = np.stack((dot(along_x, along_x), dot(along_y, along_y), dot(along_x, along_y)))
    matrix /= np.maximum(np.sqrt(contrast * (matrix[0] + matrix[1])), 1)
    terms = np.zeros((5, len(places)))
    terms[:, on_edge] = np.concatenate((votes, matrix))
    return terms


def _distance(terms: F64, least_weight: float) -> float:
    """How far the edges moved across themselves, in pixels, as a root mean square."""
    x, y, xx, yy, xy = terms
    weight = xx + yy
    if weight < least_weight:
        return 0.0
    # Damped, since nothing fixes the flow along parallel edges.
    xx, yy = xx + 0.05 * weight, yy + 0.05 * weight
    return float(np.sqrt((x * x * yy - 2 * x * y * xy + y * y * xx) / (xx * yy - xy * xy) / weight))
