"""The default image rule: finds the differences that a change of graphics driver does not account for.

Drivers differ in two ways. They round and filter differently, which moves many pixels by a few levels. And they place
edges a few hundredths of a pixel apart, which moves an edge's pixels by that share of its contrast or, where a sample
falls on the other side, flips a pixel to a neighbour's colour. Flips are rare and independent of each other. So a
change is real if it is too large for the first kind and too clustered, too frequent or too orderly for the second.
"""

import math
from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.harness.compare.clusters import label_clusters
from simcli.harness.compare.motion import find_motion
from simcli.harness.compare.pair import Pair, largest_channel
from simcli.harness.compare.shading import find_tint, grey_offset, mipmap_bias

_EDGE_SLACK = 0.05
"""The share of the local contrast that a pixel may be off, on top of the tolerance."""
_FLIP_SHARE, _FREE_FLIPS = 0.05, 32
"""The share of edge pixels that may flip in a small image, and the number that may flip besides."""
_NEW_CLUSTER, _FLIP_CLUSTER, _LONG_RUN = 3, 8, 16
"""The most touching pixels of a new colour, and of any colour, in an otherwise quiet image; a long row of flips."""
_PIXELS_PER_SPECK = 12_000
_EDGE_SAMPLES = 20_000


@dataclass(frozen=True)
class Changes:
    """The pixels that differ by more than rounding and filtering explain."""

    places: I64
    new: Bools
    """Those with a colour that lies outside the range of the other image's 3 x 3 pixels, one way or the other."""
    stray: Bools
    """The new ones where one of the images is flat, so that no edge can be the cause."""


def find_offending(pair: Pair, tolerance: int) -> tuple[Bools, list[str]]:
    """The pixels that fail, and the kinds of change among them. A pixel within the tolerance never fails."""
    offending = np.zeros((pair.height, pair.width), bool)
    rows, columns = np.divmod(np.flatnonzero(pair.further_than(tolerance)), pair.width)
    if not len(rows):
        return offending, []
    bias = mipmap_bias(pair)
    changed, changes = _find_changes(pair, pair.places(rows, columns), tolerance, bias)
    failing = np.zeros(len(rows), bool)
    kinds = []

    def note(kind: str, found: Bools) -> None:
        if (found & ~failing).any():
            failing[found] = True
            kinds.append(kind)

    unlikely = changed.copy()
    too_many = _too_many(pair, len(changes.places), tolerance)
    if not too_many:
        unlikely[changed] = _unlike_flips(changes, pair)
    note("new colours" if 4 * changes.new[unlikely[changed]].sum() > unlikely.sum() else "moved edges", unlikely)
    if not too_many:
        note("a faint tint", find_tint(pair, rows, columns, ~changed, tolerance, bias))
        note("a drift of under a pixel", find_motion(pair, rows, columns, ~failing, tolerance))
    offending[rows[failing], columns[failing]] = True
    return offending, kinds


def _find_changes(pair: Pair, places: I64, tolerance: int, bias: int) -> tuple[Bools, Changes]:
    changed, new, stray = np.empty((3, len(places)), bool)
    for start in range(0, len(places), 16_384):  # in pieces that stay in the processor's cache
        piece = slice(start, start + 16_384)
        expected, actual = (image.around(places[piece]) for image in pair.framed)
        contrast = np.minimum(expected.contrast, actual.contrast)
        # Filtering errs by half as much again in a texture as on a flat colour.
        allowance = tolerance + np.minimum(tolerance / 2, contrast) + _EDGE_SLACK * contrast
        offset = grey_offset(actual.value - expected.value, bias * tolerance)
        changed[piece] = largest_channel(np.abs(actual.value - offset - expected.value)) > allowance
        outside = np.maximum(expected.distance_to(actual.value - offset), actual.distance_to(expected.value + offset))
        new[piece] = outside > allowance
        stray[piece] = new[piece] & (contrast <= tolerance)
    return changed, Changes(places[changed], new[changed], stray[changed])


def _too_many(pair: Pair, count: int, tolerance: int) -> bool:
    area = pair.height * pair.width
    free = min(_FREE_FLIPS, area // 100)
    if count <= free:
        return False
    contrast = pair.framed[0].around(pair.places(*pair.sample(_EDGE_SAMPLES))).contrast
    share = _FLIP_SHARE + pair.camera_error
    return bool(count > free + share * area * np.mean(contrast > 2 * tolerance))


def _unlike_flips(changes: Changes, pair: Pair) -> Bools:
    """The changes that are too many in one cluster, or too many of a kind that flips seldom make."""
    if not len(changes.places):
        return changes.new
    labels = label_clusters(changes.places, pair.pitch)
    in_run = _in_straight_run(changes.places, pair.pitch)

    def per_cluster(weights: Bools | F64) -> F64:
        return np.bincount(labels, weights, len(labels)).astype(float)

    size, run_length = per_cluster(np.ones(len(labels))), per_cluster(in_run)
    new, stray = per_cluster(changes.new) > 0, per_cluster(changes.stray) > 0
    # The more lone flips an image has, the more of them can touch by chance, provided that they are the rule.
    lone = size[size <= 2].sum()
    scatter = math.sqrt(lone) * min(1, 3 * lone / len(labels))
    # One sample position decides every pixel along a level or upright edge, so such a run counts for little.
    run_weight = np.where(changes.stray, 1 / 8, 1 / (8 + 4 * scatter))
    failing = per_cluster(changes.new * np.where(in_run, run_weight, 1)) > _NEW_CLUSTER + min(scatter / 2, 16)
    bends = size - run_length
    failing |= bends + np.minimum(run_length, 2 * bends) > _FLIP_CLUSTER + 3 * scatter
    # One long run may be chance, but two are the sides of something that moved.
    if (long_runs := run_length >= _LONG_RUN).sum() > 1 + scatter / 2:
        failing |= long_runs
    # Specks such as stars. A few open along the seams of a mesh, and slivers blink among many ordinary flips.
    specks = stray.sum() + (new & ~stray).sum() / 8
    if specks > _NEW_CLUSTER + pair.height * pair.width / _PIXELS_PER_SPECK + size[~new].sum() / 4:
        failing |= new
    return failing[labels]


def _in_straight_run(places: I64, pitch: int) -> Bools:
    left, right, above, below = (np.isin(places + step, places) for step in (-1, 1, -pitch, pitch))
    return (left & right & ~above & ~below) | (above & below & ~left & ~right)
