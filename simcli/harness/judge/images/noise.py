"""The default image rule: finds the differences that a change of graphics driver does not account for.

It has three steps.

1. Drivers round and filter differently, which moves many pixels by a few levels. What is off by more has *changed*.
2. Drivers place edges a few hundredths of a pixel apart, which *flips* a pixel where a sample falls on the other side.
   That happens all over a picture, so changed pixels pass only in proportion to the noise elsewhere.
3. Noise has no direction. So a *systematic* difference (`systematic.py`) fails, however small.
"""

from dataclasses import dataclass, field

import numpy as np

from simcli.base.arrays import F64, I32, I64, Bools
from simcli.harness.judge.images.pair import (
    SAMPLES,
    ImagePair,
    components,
    dot,
    grey_offset,
    largest_channel,
    neighbours,
)
from simcli.harness.judge.images.systematic import drifted, edge_trends, tinted

_EDGE_SLACK = 0.05
"""The share of the local contrast that a pixel may be off, on top of the tolerance."""
_STRONG = 32
"""The levels from which a changed pixel counts in full."""
_ONE_SAMPLE = 3 / 8
"""The share of the contrast that one sample of four is worth: a third at most, where a line lies across two rows."""
_RUN, _LINE = 8, 24
"""How many flips in a straight row are one event: where the edge goes on beyond them, and where it does not."""
_FLIP_SHARE, _FREE_FLIPS = 0.05, 32
"""The share of edge pixels that may flip in a small image, and the number that may flip besides."""
_PIXELS_PER_SPECK = 12_000


@dataclass(frozen=True)
class Changes:
    """The pixels that differ by more than rounding and filtering explain."""

    places: I64
    change: I32
    relative: F64
    """The change as a share of the contrast around the pixel."""
    new: Bools
    """Those with a colour that lies outside the range of the other image's 3 x 3 pixels, one way or the other."""
    stray: Bools
    """The new ones where one of the images is flat, so that no edge can be the cause."""


@dataclass(frozen=True)
class Flips:
    """How well a slightly misplaced edge explains each changed pixel."""

    on_edge: Bools
    """An edge passes by and goes on, as it does not at the end of a bar or a dash."""
    tied: Bools
    """The edge runs right through the samples, so that the least error flips them. These need no other excuse."""
    in_line: Bools
    """Part of a whole row, column or diagonal that went to the next pixel, which a real move looks just like."""
    events: F64
    """1, or less for pixels that flip together."""
    lines: list[tuple[int, int]] = field(default_factory=list)
    """The direction and length of each such line."""


def find_offending(pair: ImagePair, tolerance: int) -> tuple[Bools, list[str]]:
    """The pixels that fail, and the kinds of change among them. A pixel within the tolerance never fails."""
    offending = np.zeros((pair.height, pair.width), bool)
    places = pair.places_of(pair.further_than(tolerance))
    if not len(places):
        return offending, []
    bias = _mipmap_bias(pair)
    changed, changes = _find_changes(pair, places, tolerance, bias)
    failing, slipped, new = np.zeros((3, len(places)), bool)
    new[changed] = changes.new
    flips = _find_flips(pair, changes, tolerance) if changed.any() else None
    if flips is None:
        failing |= changed
    else:
        failing[changed], slipped[changed] = _unexplained(pair, changes, flips, tolerance), flips.events < 1 / _RUN
    kinds = ["new colours" if 4 * new[failing].sum() > failing.sum() else "moved edges"] if failing.any() else []
    flipped = changed & ~new & ~slipped
    softer, lighter = edge_trends(pair, places[flipped], tolerance)
    if softer:
        failing, kinds = failing | flipped, ["antialiasing"]
    if flips or not changed.any():  # else so much has changed that there is no more to tell
        for kind, found in (
            ("thicker or thinner edges", flipped & lighter),
            ("a faint tint", tinted(pair, places, ~changed, tolerance, bias)),
            ("a drift of under a pixel", drifted(pair, places, ~failing & ~slipped, places[slipped], tolerance)),
        ):
            if (found & ~failing).any():
                failing |= found
                kinds.append(kind)
    offending[pair.rows_and_columns(places[failing])] = True
    return offending, kinds


# 1. Rounding and filtering


def _find_changes(pair: ImagePair, places: I64, tolerance: int, bias: int) -> tuple[Bools, Changes]:
    changed, new, stray = np.empty((3, len(places)), bool)
    change, relative = np.empty((len(places), 4), np.int32), np.empty(len(places))
    for start in range(0, len(places), 16_384):  # in pieces that stay in the processor's cache
        piece = slice(start, start + 16_384)
        expected, actual = (image.around(places[piece]) for image in pair.padded)
        contrasts = expected.contrast, actual.contrast
        contrast = np.minimum(*contrasts)
        # Filtering errs by half as much again in a texture as on a flat colour.
        allowance = tolerance + np.minimum(tolerance / 2, contrast) + _EDGE_SLACK * contrast
        change[piece] = actual.value - expected.value
        offset = grey_offset(change[piece], bias * tolerance)
        size = largest_channel(np.abs(change[piece] - offset))
        outside = np.maximum(expected.distance_to(actual.value - offset), actual.distance_to(expected.value + offset))
        changed[piece], new[piece] = size > allowance, outside > allowance
        stray[piece] = new[piece] & (contrast <= tolerance)
        relative[piece] = size / np.maximum(*contrasts).clip(1)
    return changed, Changes(places[changed], change[changed], relative[changed], new[changed], stray[changed])


def _mipmap_bias(pair: ImagePair) -> int:
    """-1 or 1 if the actual image is darker or lighter in the way that another driver's mipmaps are, else 0.

    A driver that rounds down loses a little at each mipmap level, alike in every channel. Unlike a change of
    lighting, the loss also jumps about between neighbouring pixels of the same colour.
    """
    places = pair.sample(SAMPLES // 2)
    expected, change = pair.padded[0], pair.change(places)
    alike = largest_channel(np.abs(expected.at(places + 1) - expected.at(places))) <= 16
    speckle = np.mean(alike & (largest_channel(np.abs(pair.change(places + 1) - change)) > 1))
    bias = change[:, :3].clip(-16, 16).mean()
    return int(np.sign(bias)) if abs(bias) > 0.25 and speckle > 0.01 else 0


# 2. Flips


def _find_flips(pair: ImagePair, changes: Changes, tolerance: int) -> Flips | None:
    """None if more has changed than the image's edges could flip."""
    count, pitch, area = len(changes.places), pair.pitch, pair.height * pair.width
    most: float = min(_FREE_FLIPS, area // 100)
    if count > most:
        edges = area * np.mean(pair.padded[0].around(pair.sample(SAMPLES)).contrast > 2 * tolerance)
        most += (_FLIP_SHARE + pair.camera_error) * float(edges)
    # One line across the image is free, even if it is all that the image shows. More count half: a drift slips many.
    one_line = 2 * max(pair.height, pair.width)
    if (count - one_line) / 2 > most:
        return None
    on_edge, tied, in_line = np.zeros((3, count), bool)
    flips = Flips(on_edge, tied, in_line, np.ones(count))
    size = dot(changes.change, changes.change)
    for along, across in ((1, pitch), (pitch, 1), (pitch + 1, 1), (pitch - 1, 1)):
        sides = [dot(pair.change(changes.places + step), changes.change) / size for step in (across, -across)]
        # An edge flips a strip one pixel wide. It makes no new colour, but a thin line's next row gains what it loses.
        thin = np.flatnonzero((np.maximum(*sides) < 1 / 2) & (~changes.new | (np.minimum(*sides) < -1 / 4)))
        if len(thin):
            thin = thin[np.argsort(changes.places[thin] % along, kind="stable")]
            _mark_runs(pair, changes, thin, along, across, flips)
            _mark_lines(pair, changes, thin, along, flips)
    slipped = np.count_nonzero(flips.events < 1 / _RUN)
    return None if count - slipped + max(slipped - one_line, 0) / 2 > most else flips


def _mark_runs(pair: ImagePair, changes: Changes, thin: I64, along: int, across: int, flips: Flips) -> None:
    """Finds unbroken runs, even of one pixel, by which a step in a longer edge has slid along it."""
    expected = pair.padded[0]
    starts = np.diff(changes.places[thin], prepend=-along - 1) != along
    run = np.cumsum(starts) - 1
    lengths = np.bincount(run)
    goes_on, sides = [], []
    for ends, step in ((thin[starts], -along), (thin[np.roll(starts, -1)], along)):
        change, beyond = changes.change[ends], changes.places[ends] + step
        size, found = dot(change, change), np.zeros(len(ends), bool)
        for beside in (beyond + across, beyond - across):
            edge = expected.at(beside) - expected.at(beyond)
            shared = np.abs(dot(edge, change))
            found |= (shared > size / 2) & (shared * shared > 0.8 * size * dot(edge, edge))
        broken = np.isin(np.add.outer((0, across, -across), beyond), changes.places).any(axis=0)
        goes_on.append(found & ~broken & pair.holds(beyond))
        sides.append(dot(expected.at(beyond) - expected.at(beyond - step), change) > size / 2)
    both, long = goes_on[0] & goes_on[1], (goes_on[0] | goes_on[1]) & (lengths >= _RUN)
    on_edge, tied = (both | long)[run], ((both & (sides[0] != sides[1])) | long)[run]
    flips.on_edge[thin[on_edge]] = flips.tied[thin[tied]] = True
    np.minimum.at(flips.events, thin[on_edge], 1 / lengths[run[on_edge]])


def _mark_lines(pair: ImagePair, changes: Changes, thin: I64, along: int, flips: Flips) -> None:
    """Finds edges that run exactly along the pixels. All their samples flip or none, but where other things cross."""
    places = changes.places[thin]
    numbers, line = np.unique(places // pair.pitch if along == 1 else places % along, return_inverse=True)
    gaps = np.diff(places, prepend=places[0]) // along
    starts = (np.diff(line, prepend=-1) != 0) | (gaps > _RUN)
    stretch = np.cumsum(starts) - 1
    counts = np.bincount(stretch)
    dense = ((counts >= _RUN) & (2 * counts > np.bincount(stretch, np.where(starts, 1, gaps))))[stretch]
    slight = dense & (np.bincount(stretch, changes.relative[thin] <= _ONE_SAMPLE) > counts / 2)[stretch]
    flips.on_edge[thin[slight]] = flips.tied[thin[slight]] = True
    lengths = np.bincount(line, dense)
    whole = dense & (lengths[line] >= _LINE)
    np.minimum.at(flips.events, thin[slight | whole], 1 / lengths[line[slight | whole]])
    whole &= ~flips.tied[thin]
    flips.in_line[thin[whole]] = True
    found = np.unique(line[whole])
    # The two edges of a thin line go together.
    flips.lines.extend((along, int(length)) for length in lengths[found[np.diff(numbers[found], prepend=-2) > 1]])


def _unexplained(pair: ImagePair, changes: Changes, flips: Flips, tolerance: int) -> Bools:
    """The changes that lie closer together than the noise in the rest of the image makes likely."""
    places, pitch = changes.places, pair.pitch
    tiles, links = pair.tiles(places), neighbours(places, (1, pitch - 1, pitch, pitch + 1))
    alike = dot(changes.change[links[0]], changes.change[links[1]]) > 0
    # Pixels that touch; those that touch and change the same way; and those with at most a pixel between them.
    blobs, patches = components(len(places), links), components(len(places), links[:, alike])
    groups = components(len(places), np.hstack((links, neighbours(places, (2, 2 * pitch)))))

    def total(labels: I64, weights: F64 | Bools) -> F64:
        return np.bincount(labels, weights).astype(float)[labels]

    def near_and_far(where: I64, weights: F64 | None = None) -> tuple[F64, F64]:
        near = pair.sum_near(where, weights)[tiles]
        return near, ((len(where) if weights is None else weights.sum()) - near).clip(0)

    def unchanged_beyond(levels: int) -> I64:
        mask = pair.further_than(levels)
        mask[pair.rows_and_columns(places)] = False
        return pair.places_of(mask)

    # The evidence of noise: lone flips, faint differences, and any difference at all.
    lone = flips.events * (total(blobs, flips.events) < 2.5) * ~(changes.stray | flips.in_line)
    near_flips, far_flips = near_and_far(places, lone)
    # The pieces of a changed digit look like lone flips too, so those nearby count only where there are many more.
    near_flips = (near_flips - total(groups, lone)).clip(0, far_flips / 32)
    near_faint, far_faint = near_and_far(unchanged_beyond(tolerance // 4))
    rounding = near_and_far(unchanged_beyond(0))[1] > 0
    scatter, cloud = np.sqrt(far_flips), np.minimum(near_faint / 64, 1)

    # Two lines of one length are the sides of something that moved.
    one_edge = rounding.any() and flips.events[flips.in_line].sum() < 1.5
    by_chance = len(set(flips.lines)) == len(flips.lines) <= max(one_edge, np.sqrt(lone.sum() / 3))
    levels = largest_channel(np.abs(changes.change))
    weight = np.minimum(levels / _STRONG, 1) * ~(flips.tied | (flips.in_line & by_chance))
    # One pixel at a time, slivers blink on edges and, under another driver, seams open and corners flip.
    single = np.bincount(groups)[groups] == 1
    speck = single & np.where(rounding, ~_are_tips(pair, changes), changes.new & ~changes.stray)
    # Where an edge runs through a row of samples, any of them may flip.
    one_sample = rounding & flips.on_edge & (changes.relative <= _ONE_SAMPLE)
    strong = weight * np.where(changes.stray, 2, levels > _STRONG / 2) * ~(speck | one_sample)
    abrupt = weight * np.minimum(1.5 * changes.relative, 1) / (1 + flips.on_edge)
    stray = weight * changes.stray

    # A few strong pixels in an image that is otherwise equal, or only rounded differently.
    sureness = np.where(flips.tied | (rounding & (speck | flips.on_edge)), 1, flips.on_edge / 3)
    sure_flips = near_and_far(places, lone * sureness)[1].round(6) // 1
    failing = pair.sum_near(places, strong)[tiles] > 0.5 + rounding + 16 * sure_flips + far_faint / 4
    # Two flips may always touch. More may amid noise, and the more so the more lone ones there are.
    failing |= total(groups, abrupt) > 2.5 + scatter / 4 + 3 * near_flips + 0.75 * near_faint
    failing |= total(patches, weight) > 2.5 + 3 * scatter + 5 * cloud
    failing |= total(patches, weight * changes.new) > 2.5 + (0.4 + 0.6 * cloud) * scatter + cloud
    # Specks such as stars. A few open along the seams of a mesh.
    most_specks = 3 + pair.height * pair.width / _PIXELS_PER_SPECK + lone.sum() / 4
    failing |= changes.stray & ((total(groups, stray) > 2.5) | (stray.sum() > most_specks))
    return total(blobs, failing & (weight > 0)) > 0


def _are_tips(pair: ImagePair, changes: Changes) -> Bools:
    """Which pixels have, in one of the images, just one neighbour of their colour, as the end of a dash has."""
    steps = np.array([1, pair.pitch - 1, pair.pitch, pair.pitch + 1])[:, None]
    tips, reach = np.zeros(len(changes.places), bool), largest_channel(np.abs(changes.change)) / 8
    for image in pair.padded:
        offsets = image.at(changes.places + np.vstack((steps, -steps))) - image.at(changes.places)
        tips |= (largest_channel(np.abs(offsets)) <= reach).sum(axis=0) == 1
    return tips & ~changes.new
