"""Finds the frames in which two runs differ, and the objects that are the reason."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from simcli.base.arrays import I64, Bools
from simcli.harness.judge.blame import Changed, blame, changed_objects
from simcli.harness.judge.images import compare_images
from simcli.harness.judge.suspects import Suspects
from simcli.harness.record.digests import Table
from simcli.harness.record.recording import Golden
from simcli.harness.record.sightings import BACKGROUND
from simcli.harness.record.verdict import ChangeKind, ObjectChange, Span
from simcli.harness.wording import add_frame, frames_phrase, some_of


@dataclass(frozen=True)
class PixelFinding:
    frames: tuple[Span, ...]
    changes: tuple[ObjectChange, ...]
    sentence: str
    """About the frames that differ although their state is the same; empty if there are none."""


@dataclass
class _History:
    first: Changed
    frames: list[Span] = field(default_factory=list)
    kinds: Counter[ChangeKind] = field(default_factory=Counter)

    def summary(self) -> ObjectChange:
        recoloured = self.kinds["recoloured"] > self.kinds["moved"] + self.kinds["gone"] + self.kinds["new"]
        kind: ChangeKind = self.first.kind if len(self.kinds) == 1 else "recoloured" if recoloured else "moved"
        counts = self.first.expected_pixels, self.first.actual_pixels
        return ObjectChange(self.first.name, kind, tuple(self.frames), *counts)


def compare_frames(expected: Golden, actual: Golden, suspects: Suspects, same_state: int) -> PixelFinding:
    """Only the first `same_state` frames are traced to objects; the rest follow from the simulation."""
    tolerant = expected.manifest.driver is not None and actual.manifest.driver is not None
    repainted = set() if tolerant else _repainted(expected, actual, suspects, same_state)
    frames: list[Span] = []
    traced: list[Span] = []
    histories: dict[str, _History] = {}
    for number, (before, after) in enumerate(zip(expected.frames(), actual.frames(), strict=False)):
        if before[0] == after[0]:
            continue
        difference = compare_images(expected.picture(number), actual.picture(number)) if tolerant else None
        if difference and difference.passed:
            continue
        add_frame(frames, number)
        if number >= same_state:
            continue
        add_frame(traced, number)
        changed = changed_objects(before[1], after[1])
        if difference and difference.same_size:
            noticed = _noticed(expected, actual, number, difference.offending)
            changed = [change for change in changed if change.name in noticed]
        for change in blame(changed, suspects, repainted) or _trails_and_flares(suspects, after[1]):
            history = histories.setdefault(change.name, _History(change))
            add_frame(history.frames, number)
            history.kinds[change.kind] += 1
    changes = tuple(history.summary() for history in histories.values())
    return PixelFinding(tuple(frames), changes, _sentence(traced, changes, suspects) if traced else "")


def _trails_and_flares(suspects: Suspects, seen: Table) -> list[Changed]:
    """These are drawn without an id, so nothing but the inputs points to their objects."""
    counts = {name: seen.get(name, {}).get("pixels", 0) for name in sorted(suspects.far_reaching)}
    return [Changed(name, "recoloured", count, count, (0, 0, 0, 0), True) for name, count in counts.items()]


def _owners(expected: Golden, actual: Golden, frame: int) -> tuple[list[str], I64, I64]:
    """Both id pictures, numbered alike."""
    names = list(dict.fromkeys((BACKGROUND, *expected.manifest.objects, *actual.manifest.objects)))
    numbers = {name: number for number, name in enumerate(names)}
    before, after = (
        np.array([0, *(numbers[name] for name in golden.manifest.objects)]).take(golden.ids(frame), mode="clip")
        for golden in (expected, actual)
    )
    return names, before, after


def _noticed(expected: Golden, actual: Golden, frame: int, differing: Bools) -> set[str]:
    """The objects that differ by more than drivers do."""
    names, before, after = _owners(expected, actual, frame)
    return {names[number] for number in np.union1d(before[differing], after[differing])}


def _repainted(expected: Golden, actual: Golden, suspects: Suspects, same_state: int) -> set[str]:
    """The objects with other colours away from any edge, and away from all that the inputs explain."""
    if suspects.whole_picture or suspects.overlaid or expected.manifest.size != actual.manifest.size:
        return set()
    found: set[str] = set()
    for frame in expected.manifest.key_frames:
        if frame >= same_state or not (expected.manifest.has_picture(frame) and actual.manifest.has_picture(frame)):
            continue
        names, before, after = _owners(expected, actual, frame)
        height, width = before.shape
        kept = np.pad(np.where(before == after, before, 0), 1, mode="edge")
        inside = (expected.picture(frame) != actual.picture(frame)).any(axis=2)
        for row, column in np.ndindex(3, 3):
            inside &= kept[row : row + height, column : column + width] == before
        for number in (number for number, name in enumerate(names) if name in suspects.objects and inside.any()):
            rows, columns = np.nonzero((before == number) | (after == number))
            if len(rows):
                inside[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = False
        found.update(names[number] for number in np.unique(before[inside]))
    return found


def _sentence(frames: list[Span], changes: tuple[ObjectChange, ...], suspects: Suspects) -> str:
    settings = (*suspects.whole_picture, *suspects.backdrop)
    clauses = [f"{' and '.join(settings)} changed in {frames_phrase(frames)}"] if settings else []
    told = [change for change in changes if not settings or change.name in suspects.objects]
    clauses += [_clause(change, suspects) for change in told]
    return some_of(clauses, 3, "; ") or f"the background differs in {frames_phrase(frames)}"


def _clause(change: ObjectChange, suspects: Suspects) -> str:
    if part := suspects.adornments.get(change.name):
        return f"the {part} of {change.name} changed in {frames_phrase(change.frames)}"
    verb = "moved or changed shape" if change.kind == "moved" else f"is {change.kind}"
    pixels = f"{max(change.actual_pixels, change.expected_pixels):,} px"
    if change.kind == "moved" and change.actual_pixels != change.expected_pixels:
        pixels = f"{change.actual_pixels:,} px, expected {change.expected_pixels:,},"
    return f"{change.name} {verb} in {frames_phrase(change.frames)} ({pixels} in frame {change.frames[0][0]})"
