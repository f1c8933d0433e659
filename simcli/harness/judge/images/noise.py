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
from simcli.harness.judge.images.clusters import label_clusters
from simcli.harness.judge.images.motion import find_motion
from simcli.harness.judge.images.pair import Pair, largest_channel
from simcli.harness.judge.images.shading import find_tint, grey_offset, mipmap_bias
from simcli.harness.judge.images.slips import find_slips, worth_in_flips

_EDGE_SLACK = 0.05
"""The share of the local contrast that a pixel may be off, on top of the tolerance."""
_FLIP_SHARE, _FREE_FLIPS = 0.05, 32
"""The share of edge pixels that may flip in a small image, and the number that may flip besides."""
_NEW_CLUSTER, _FLIP_CLUSTER, _LONG_RUN = 3, 8, 16
"""The most touching pixels of a new colour, and of any colour, in an otherwise quiet image; a long row of flips."""
_SPOT, _LEAST_SPREAD = 16, 1 / 4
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

    def without(self, dropped: Bools) -> "Changes":
        return Changes(self.places[~dropped], self.new[~dropped], self.stray[~dropped])


def find_offending(pair: Pair, tolerance: int) -> tuple[Bools, list[str]]:
    """The pixels that fail, and the kinds of change among them. A pixel within the tolerance never fails."""
    offending = np.zeros((pair.height, pair.width), bool)
    rows, columns = np.divmod(np.flatnonzero(pair.further_than(tolerance)), pair.width)
    if not len(rows):
        return offending, []
    bias = mipmap_bias(pair)
    changed, changes = _find_changes(pair, pair.places(rows, columns), tolerance, bias)
    spread = _is_spread(pair, changes.places, tolerance)
    slight, jumped = _chance_slips(changes, pair, spread)
    slipped = slight | jumped
    too_many = _too_many(pair, int((~slipped).sum()) + worth_in_flips(pair, changes.places[slipped]), tolerance)
    if slipped.any() and not too_many:
        # Slight slips stay in the images as evidence of a drift, but one jump would outvote all else.
        pair = pair.made_equal(rows[changed][jumped], columns[changed][jumped])
        rows, columns, changed = (np.delete(a, np.flatnonzero(changed)[slipped]) for a in (rows, columns, changed))
        changes = changes.without(slipped)
    failing = np.zeros(len(rows), bool)
    kinds = []

    def note(kind: str, found: Bools) -> None:
        if (found & ~failing).any():
            failing[found] = True
            kinds.append(kind)

    unlikely = changed.copy()
    if not too_many:
        unlikely[changed] = _unlike_flips(changes, pair, spread)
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


def _is_spread(pair: Pair, places: I64, tolerance: int) -> bool:
    """Whether the changes reach a fair share of the image's edges. The dotted outline of one moved object does not."""
    if not len(places):
        return False
    rows, columns = pair.sample(_EDGE_SAMPLES)
    inside = np.ones(len(rows), bool)
    for sampled, changed in zip((rows + 1, columns + 1), np.divmod(places, pair.pitch), strict=True):
        inside &= (sampled >= changed.min()) & (sampled <= changed.max())
    if inside.mean() > 1 / 2:
        return True
    on_edge = pair.framed[0].around(pair.places(rows, columns)).contrast > 2 * tolerance
    return bool(np.count_nonzero(on_edge & inside) >= _LEAST_SPREAD * np.count_nonzero(on_edge))


def _chance_slips(changes: Changes, pair: Pair, spread: bool) -> tuple[Bools, Bools]:
    """A jump looks just like a real move, so only lone flips elsewhere can show that it is chance."""
    slips = find_slips(pair, changes.places, changes.new)
    elsewhere = changes.places[~(slips.slight | slips.beside_jumps)]
    scatter = _scatter(np.bincount(label_clusters(elsewhere, pair.pitch))) if slips.jumps and spread else 0
    return slips.slight, slips.jumped & (slips.jumps <= scatter / 2)


def _scatter(sizes: F64 | I64) -> float:
    """The more lone flips an image has, the more of them can touch by chance, provided that they are the rule."""
    lone = float(sizes[sizes <= 2].sum())
    return math.sqrt(lone) * min(1, 3 * lone / max(float(sizes.sum()), 1))


def _too_many(pair: Pair, count: int, tolerance: int) -> bool:
    area = pair.height * pair.width
    free = min(_FREE_FLIPS, area // 100)
    if count <= free:
        return False
    contrast = pair.framed[0].around(pair.places(*pair.sample(_EDGE_SAMPLES))).contrast
    share = _FLIP_SHARE + pair.camera_error
    return bool(count > free + share * area * np.mean(contrast > 2 * tolerance))


def _unlike_flips(changes: Changes, pair: Pair, spread: bool) -> Bools:
    """The changes that are too many in one cluster, or too many of a kind that flips seldom make."""
    if not len(changes.places):
        return changes.new
    labels = label_clusters(changes.places, pair.pitch)
    in_run = _in_straight_run(changes.places, pair.pitch)

    def per_cluster(weights: Bools | F64) -> F64:
        return np.bincount(labels, weights, len(labels)).astype(float)

    size, run_length = per_cluster(np.ones(len(labels))), per_cluster(in_run)
    new, stray = per_cluster(changes.new) > 0, per_cluster(changes.stray) > 0
    scatter = _scatter(size) if spread else 0
    # One sample position decides every pixel along a level or upright edge, so such a run counts for little.
    run_weight = np.where(changes.stray, 1 / 8, 1 / (8 + 4 * scatter))
    failing = per_cluster(changes.new * np.where(in_run, run_weight, 1)) > _NEW_CLUSTER + min(scatter / 2, 16)
    bends = size - run_length
    failing |= bends + np.minimum(run_length, 2 * bends) > _FLIP_CLUSTER + 3 * scatter
    # One long run may be chance, but two are the sides of something that moved.
    if (long_runs := run_length >= _LONG_RUN).sum() > 1 + scatter / 2:
        failing |= long_runs
    # Flips fall all over an image. Changes that all lie in one spot are the sides of something small.
    extents = [np.ptp(each) + 1 for each in np.divmod(changes.places, pair.pitch)]
    failing |= len(labels) > _FLIP_CLUSTER and min(extents) > 2 and max(extents) <= _SPOT
    # Specks such as stars. A few open along the seams of a mesh, and slivers blink among many ordinary flips.
    specks = stray.sum() + (new & ~stray).sum() / 8
    if specks > _NEW_CLUSTER + pair.height * pair.width / _PIXELS_PER_SPECK + size[~new].sum() / 4:
        failing |= new
    return failing[labels]


def _in_straight_run(places: I64, pitch: int) -> Bools:
    left, right, above, below = (np.isin(places + step, places) for step in (-1, 1, -pitch, pitch))
    return (left & right & ~above & ~below) | (above & below & ~left & ~right)
