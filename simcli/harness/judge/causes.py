"""Traces the frames that differ to the objects that are the reason."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from simcli.harness.judge.blame import (
    IN_PLACE,
    ChangedObject,
    Evidence,
    blame,
    changed_objects,
    gather_evidence,
    touching,
)
from simcli.harness.judge.edits import Edits, Suspects
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.record.digests import ValuesByName
from simcli.harness.record.recording import Recording
from simcli.harness.record.spans import Span, add_frame, is_among
from simcli.harness.record.stills import Planes
from simcli.harness.record.verdict import ChangeKind, ObjectChange
from simcli.harness.record.writer import Inspector

Pairs = Mapping[int, tuple[Planes, Planes]]
"""The expected and the actual planes of some frames."""

_MOST_INSPECTIONS = 32
"""Each has the inspector draw two frames."""


@dataclass(frozen=True)
class Causes:
    changes: tuple[ObjectChange, ...] = ()
    suspects: Suspects | None = None
    """Without the edits that were found harmless."""
    recoloured: Mapping[str, int] = field(default_factory=dict)
    """Where it is known, how many of an object's pixels changed in the first of its frames."""
    covers: Mapping[str, str] = field(default_factory=dict)
    """For an object with no pixel of its own, one that it shows in."""


@dataclass
class _History:
    first: ChangedObject
    frames: list[Span] = field(default_factory=list)
    kinds: Counter[ChangeKind] = field(default_factory=Counter)

    def summary(self) -> ObjectChange:
        recoloured = self.kinds["recoloured"] > self.kinds["moved"] + self.kinds["gone"] + self.kinds["new"]
        kind: ChangeKind = self.first.kind if len(self.kinds) == 1 else "recoloured" if recoloured else "moved"
        counts = self.first.expected_pixels, self.first.actual_pixels
        return ObjectChange(self.first.name, kind, tuple(self.frames), *counts)


@dataclass(frozen=True)
class CauseFinder:
    expected: Recording
    actual: Recording
    frames: FrameFinding
    edits: Edits
    redrawn: Pairs
    inspector: Inspector | None

    def trace(self, suspects: Suspects, same_state: int, levels: int) -> Causes:
        """Over the first `same_state` frames; the rest follow from the simulation."""
        if not self.frames.failed:
            return Causes(suspects=suspects)
        evidence = Evidence() if suspects.reframed else gather_evidence(self._pairs(same_state), suspects, levels)
        cleared = evidence.clear(suspects)
        causes = self._follow(cleared, evidence, same_state)
        explained = causes.changes and all(each.name in cleared.objects for each in causes.changes)
        if suspects.settings and not (cleared.settings or explained):  # so they were not harmless after all
            return self._follow(replace(cleared, settings=suspects.settings), evidence, same_state)
        return causes

    def _pairs(self, same_state: int) -> Iterator[tuple[int, Planes, Planes]]:
        for frame in sorted({*self.expected.manifest.key_frames, *self.redrawn}):
            if frame < same_state and is_among(frame, self.frames.failed):
                old, new = self.redrawn.get(frame) or (
                    side.still(frame).planes for side in (self.expected, self.actual)
                )
                if old and new:
                    yield frame, old, new

    def _follow(self, suspects: Suspects, evidence: Evidence, same_state: int) -> Causes:
        frames, transparency = self.frames, _Transparency(self.edits, suspects, self.inspector)
        tolerant = frames.touched is not None or bool(frames.tolerated)
        histories: dict[str, _History] = {}
        object_stats = zip(range(same_state), self.expected.frames(), self.actual.frames(), strict=False)
        for number, (_, before), (_, after) in object_stats:
            if not is_among(number, frames.failed):
                continue
            changed = changed_objects(before, after)
            if suspects.reframed and suspects.objects:
                blamed = _reframers(self.edits, suspects, before, after)
            else:
                if tolerant:  # only these differ by more than drivers do
                    changed = [each for change in changed if (each := _beyond_noise(change, number, frames))]
                blamed = blame(changed, suspects, evidence.repainted) or _trails_and_flares(suspects, after)
                blamed = transparency.see_through(blamed, before.keys() | after.keys(), number)
            for change in (each for each in blamed if each.name in suspects.objects or not suspects.other_driver):
                history = histories.setdefault(change.name, _History(change))
                add_frame(history.frames, number)
                history.kinds[change.kind] += 1
        changes = tuple(history.summary() for history in histories.values())
        counts = {
            each.name: count for each in changes if (count := evidence.counts.get((each.frames[0][0], each.name)))
        }
        return Causes(changes, suspects, counts, transparency.covers)


class _Transparency:
    """A pixel has the id of the last surface drawn, so a change behind a window looks like the window's own."""

    def __init__(self, edits: Edits, suspects: Suspects, inspector: Inspector | None) -> None:
        self._edits, self._suspects, self._inspector = edits, suspects, inspector
        self._behind: dict[str, list[str]] = {}
        self._met: Counter[str] = Counter()
        self._answers: dict[tuple[str, int], Collection[str] | None] = {}
        self.covers: dict[str, str] = {}

    def see_through(self, blamed: list[ChangedObject], seen: Collection[str], frame: int) -> list[ChangedObject]:
        suspects = self._suspects
        unseen = sorted(suspects.objects - suspects.effects.keys() - set(seen))
        if suspects.whole_picture:
            return blamed
        edited = np.array([change.box for change in blamed if change.name in suspects.objects]).reshape(-1, 4)
        found: dict[str, ChangedObject] = {}
        for change in blamed:
            cover = change.name
            behind = self._ask(cover, unseen, frame) if change.kind in IN_PLACE else []
            is_transparent = change.kind in IN_PLACE and self._is_clear(cover)
            explained = is_transparent and (suspects.backdrop or touching(edited, np.array(change.box)).any())
            if is_transparent and not (behind or explained or cover in suspects.objects):
                behind = self._unknown(unseen, frame)
            for name in behind:
                self.covers.setdefault(name, cover)
                found.setdefault(
                    name, ChangedObject(name, _kind_of_edit(self._edits, suspects, name), 0, 0, change.box, True)
                )
            if not (behind or explained) or cover in suspects.objects:
                found[cover] = change
        return list(found.values())

    def _ask(self, cover: str, unseen: list[str], frame: int) -> list[str]:
        """The unseen objects behind `cover`. The inspector is asked the 1st, 2nd, 4th, 8th... time that it changes."""
        known = self._behind.setdefault(cover, [])
        self._met[cover] += 1
        for name in (name for name in unseen if name not in known and self._met[cover].bit_count() == 1):
            if (name, frame) not in self._answers and self._inspector and len(self._answers) < _MOST_INSPECTIONS:
                self._answers[name, frame] = self._inspector.covers(name, frame)
            known += [name] * (cover in (self._answers.get((name, frame)) or ()))
        return [name for name in known if name in unseen]

    def _unknown(self, unseen: list[str], frame: int) -> list[str]:
        """The objects that the inspector cannot rule out, since it cannot draw what was deleted or has shrunk."""
        return [name for name in unseen if self._answers.get((name, frame)) is None or name in self._edits.reshaped]

    def _is_clear(self, name: str) -> bool:
        """Whether the object may be transparent. A model always may, as its materials are in its file."""
        keys = self._edits.actual.objects.get(name, {})
        has_alpha = len(keys.get("color", "")) > len("#rrggbb")
        return (
            has_alpha
            or keys.get("shape") == "disc"
            or not keys.keys().isdisjoint(("opacity", "alpha", "model", "glow"))
        )


def _kind_of_edit(edits: Edits, suspects: Suspects, name: str) -> ChangeKind:
    was, now = (name in side.objects and "visible" not in side.objects[name] for side in (edits.expected, edits.actual))
    return ("gone" if was else "new") if was != now else "recoloured" if name in suspects.same_shape else "moved"


def _reframers(edits: Edits, suspects: Suspects, before: ValuesByName, after: ValuesByName) -> list[ChangedObject]:
    """Every pixel has moved with the camera, so the blame goes by the edits alone."""
    names = (name for name in suspects.objects if name in edits.reshaped or name in before or name in after)
    changes = []
    for name in sorted(names, key=lambda name: (name not in edits.reshaped, suspects.depths[name], name)):
        old, new = (side.get(name, {}).get("pixels", 0) for side in (before, after))
        changes.append(ChangedObject(name, _kind_of_edit(edits, suspects, name), old, new, (0, 0, 0, 0), False))
    return changes


def _beyond_noise(change: ChangedObject, frame: int, frames: FrameFinding) -> ChangedObject | None:
    failing = [plane for plane, spans in frames.by_plane.items() if is_among(frame, spans)]
    if "ids" in failing and change.kind not in ("recoloured", "depth"):
        return change
    if not is_among(frame, (frames.touched or {}).get(change.name, ())):
        return None
    return replace(change, kind="depth") if failing == ["depth"] else change


def _trails_and_flares(suspects: Suspects, seen: ValuesByName) -> list[ChangedObject]:
    """These are drawn without an id, so nothing but the inputs points to their objects."""
    counts = {name: seen.get(name, {}).get("pixels", 0) for name in sorted(suspects.far_reaching)}
    return [ChangedObject(name, "recoloured", count, count, (0, 0, 0, 0), True) for name, count in counts.items()]
