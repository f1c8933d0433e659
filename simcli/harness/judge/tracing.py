"""Traces the frames that differ to the objects that are the reason."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from simcli.base.arrays import I64
from simcli.harness.judge.blame import Changed, blame, changed_objects
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.judge.suspects import Suspects
from simcli.harness.record.digests import Table
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Planes
from simcli.harness.record.verdict import ChangeKind, ObjectChange, Span
from simcli.harness.wording import add_frame, is_among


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


def trace(
    expected: Recording, actual: Recording, frames: FrameFinding, suspects: Suspects, same_state: int
) -> tuple[ObjectChange, ...]:
    """Over the first `same_state` frames; the rest follow from the simulation."""
    if not frames.failed:
        return ()
    tolerant = frames.touched is not None or bool(frames.tolerated)
    repainted = set() if tolerant else _repainted(expected, actual, suspects, same_state)
    histories: dict[str, _History] = {}
    for number, (_, before), (_, after) in zip(range(same_state), expected.frames(), actual.frames(), strict=False):
        if not is_among(number, frames.failed):
            continue
        changed = changed_objects(before, after)
        if tolerant:  # only these differ by more than drivers do
            changed = [each for change in changed if (each := _beyond_noise(change, number, frames))]
        for change in blame(changed, suspects, repainted) or _trails_and_flares(suspects, after):
            history = histories.setdefault(change.name, _History(change))
            add_frame(history.frames, number)
            history.kinds[change.kind] += 1
    return tuple(history.summary() for history in histories.values())


def _beyond_noise(change: Changed, frame: int, frames: FrameFinding) -> Changed | None:
    failing = [plane for plane, spans in frames.by_plane.items() if is_among(frame, spans)]
    if "ids" in failing and change.kind not in ("recoloured", "depth"):
        return change
    if not is_among(frame, (frames.touched or {}).get(change.name, ())):
        return None
    return replace(change, kind="depth") if failing == ["depth"] else change


def _trails_and_flares(suspects: Suspects, seen: Table) -> list[Changed]:
    """These are drawn without an id, so nothing but the inputs points to their objects."""
    counts = {name: seen.get(name, {}).get("pixels", 0) for name in sorted(suspects.far_reaching)}
    return [Changed(name, "recoloured", count, count, (0, 0, 0, 0), True) for name, count in counts.items()]


def _numbered_alike(*sides: Planes) -> tuple[list[str], list[I64]]:
    names = list(dict.fromkeys(name for side in sides for name in side.names))
    numbers = {name: number for number, name in enumerate(names)}
    return names, [np.array([numbers[name] for name in side.names])[side.ids] for side in sides]


def _repainted(expected: Recording, actual: Recording, suspects: Suspects, same_state: int) -> set[str]:
    """The objects with other colours away from any edge, and away from all that the inputs explain."""
    if suspects.whole_picture or suspects.overlaid or expected.manifest.size != actual.manifest.size:
        return set()
    found: set[str] = set()
    for frame in expected.manifest.key_frames:
        old, new = (side.still(frame).planes if frame < same_state else None for side in (expected, actual))
        if not (old and new and old.ids is not None and new.ids is not None):
            continue
        names, (before, after) = _numbered_alike(old, new)
        height, width = before.shape
        kept = np.pad(np.where(before == after, before, 0), 1, mode="edge")
        inside = (old.color != new.color).any(axis=2)
        for row, column in np.ndindex(3, 3):
            inside &= kept[row : row + height, column : column + width] == before
        for number in (number for number, name in enumerate(names) if name in suspects.objects and inside.any()):
            rows, columns = np.nonzero((before == number) | (after == number))
            if len(rows):
                inside[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = False
        found.update(names[number] for number in np.unique(before[inside]))
    return found
