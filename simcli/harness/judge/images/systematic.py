"""Finds differences that are too small to fail a pixel, but all point one way: a tint, a drift, or other edges."""

import numpy as np

from simcli.base.arrays import I64, Bools
from simcli.harness.judge.images.pair import SAMPLES, TILE, ImagePair, dot, grey_offset, largest_channel

_MOST_DRIFT = 0.08
"""In pixels."""
_DRIFT_SUSPECTS = 32
"""How many pixels must be beyond the tolerance, since rounding alone seems to shift a blur."""


def tinted(pair: ImagePair, places: I64, faint: Bools, tolerance: int, bias: int) -> Bools:
    """Which pixels lie in tiles whose mean colour is off by more than the tolerance."""
    tiles, across = pair.tiles(places), -(-pair.width // TILE)
    suspects = np.flatnonzero(np.bincount(tiles[faint]) >= TILE * TILE // 4)
    down, right = np.divmod(np.arange(TILE * TILE)[:, None], TILE)
    rows = np.minimum(suspects // across * TILE + down, pair.height - 1)
    change = pair.change(pair.places(rows, np.minimum(suspects % across * TILE + right, pair.width - 1)))
    # Clipped, so that a few flips cannot carry a tile.
    mean = (change - grey_offset(change, bias * tolerance)).clip(-2 * tolerance - 1, 2 * tolerance + 1).mean(axis=0)
    return np.isin(tiles, suspects[largest_channel(np.abs(mean)) > tolerance])


def edge_trends(pair: ImagePair, places: I64, tolerance: int) -> tuple[bool, bool]:
    """Whether nearly all these pixels on edges got softer or all harder; and all lighter or all darker."""
    expected, actual = (image.around(places[:: 1 + len(places) // SAMPLES]) for image in pair.padded)
    low, high = np.minimum(expected.low, actual.low), np.maximum(expected.high, actual.high)
    before, after = (dot(image.value - low, high - image.value) for image in (expected, actual))
    softer = 4 * (after - before) / dot(high - low, high - low)
    # Filtering can be biased, so faint changes have no say in this.
    change = actual.value - expected.value
    lighter = np.sign(dot(change, high - low))[largest_channel(np.abs(change)) > 3 * tolerance]
    return abs(softer.sum()) > 0.85 * np.abs(softer).sum() + 8, abs(lighter.sum()) > 0.8 * len(lighter) + 20


def drifted(pair: ImagePair, places: I64, suspect: Bools, left_out: I64, tolerance: int) -> Bools:
    """Which pixels lie in a part that has slid by a fraction of a pixel, as under a drifting camera."""
    moved = np.zeros(len(places), bool)
    if suspect.sum() < _DRIFT_SUSPECTS:
        return moved
    most = _MOST_DRIFT + 2 * pair.camera_error
    rows, columns = pair.rows_and_columns(places)
    counts = pair.sum_near(places[suspect], None, reach=3).reshape(-(-pair.height // TILE), -1)
    for _ in range(16):  # the windows with the most suspects
        row, column = divmod(int(counts.argmax()), counts.shape[1])
        if counts[row, column] < _DRIFT_SUSPECTS:
            break
        counts[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = 0
        top, left, bottom, right = (row - 3) * TILE, (column - 3) * TILE, (row + 4) * TILE, (column + 4) * TILE
        down, across = np.ogrid[max(top, 0) : min(bottom, pair.height), max(left, 0) : min(right, pair.width)]
        window = pair.places(down, across).reshape(-1)
        # In a small window a few flips would outvote the rest, so each pixel has little say.
        if _flow(pair, window[~np.isin(window, left_out)], tolerance, largest_vote=0.15, least_weight=150) > most:
            moved |= (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
    # Without antialiasing, a drift shows only as flips that agree, and it takes many of them to be sure.
    if suspect.sum() > 600 * most:
        sample = pair.sample(SAMPLES)
        sample = sample[~np.isin(sample, left_out)]
        least = max(100, 600 * len(sample) / (pair.height * pair.width))
        for sampled, given in zip(_halves(pair, sample), _halves(pair, places), strict=True):
            if _flow(pair, sample[sampled], tolerance, largest_vote=2, least_weight=least) > most:
                moved |= given
    return moved


def _halves(pair: ImagePair, places: I64) -> list[Bools]:
    rows, columns = pair.rows_and_columns(places)
    upper, left = 2 * rows < pair.height, 2 * columns < pair.width
    return [upper, ~upper, left, ~left, upper | ~upper]


def _flow(pair: ImagePair, places: I64, tolerance: int, largest_vote: float, least_weight: float) -> float:
    """How far the edges among these pixels moved across themselves, as a root mean square. 0 if there are too few.

    It is the least-squares flow of Lucas and Kanade, with each pixel divided by its contrast so that faint edges count.
    """
    expected, actual = (image.around(places) for image in pair.padded)
    ranges = np.maximum(expected.high - expected.low, actual.high - actual.low)
    on_edge = largest_channel(ranges) > 3 * tolerance
    edges, ranges, change = places[on_edge], ranges[on_edge], (actual.value - expected.value)[on_edge]
    first, second = pair.padded
    along_x, along_y = (
        (first.at(edges + step) + second.at(edges + step) - first.at(edges - step) - second.at(edges - step)) / 4
        for step in (1, pair.pitch)
    )
    contrast = dot(ranges, ranges)
    votes = 2 * np.stack((dot(change, along_x), dot(change, along_y))) / contrast
    x, y = (votes * largest_vote / np.maximum(np.hypot(*votes), largest_vote)).sum(axis=1)
    matrix = np.stack((dot(along_x, along_x), dot(along_y, along_y), dot(along_x, along_y)))
    xx, yy, xy = (matrix / np.maximum(np.sqrt(contrast * (matrix[0] + matrix[1])), 1)).sum(axis=1)
    weight = xx + yy
    if weight < least_weight:
        return 0.0
    # Damped, since nothing fixes the flow along parallel edges.
    xx, yy = xx + 0.05 * weight, yy + 0.05 * weight
    return float(np.sqrt((x * x * yy - 2 * x * y * xy + y * y * xx) / (xx * yy - xy * xy) / weight))
