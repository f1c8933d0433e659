"""Tells the objects that changed a frame from those that were only covered or uncovered by them."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from simcli.base.arrays import I64, Bools
from simcli.harness.judge.edits import Suspects
from simcli.harness.record.digests import Values, ValuesByName
from simcli.harness.record.object_stats import BACKGROUND
from simcli.harness.record.stills import Planes
from simcli.harness.record.verdict import ChangeKind

IN_PLACE = ("recoloured", "depth", "relabelled")
_EVERYWHERE = (0, 0, 1 << 31, 1 << 31)


@dataclass(frozen=True)
class ChangedObject:
    """An object whose pixels in one frame are not the golden's."""

    name: str
    kind: ChangeKind
    expected_pixels: int
    actual_pixels: int
    box: tuple[int, int, int, int]
    """Around both its old and its new pixels."""
    same_box: bool


def changed_objects(expected: ValuesByName, actual: ValuesByName) -> list[ChangedObject]:
    return [
        _changed(name, expected.get(name), actual.get(name))
        for name in expected | actual
        if name != BACKGROUND and expected.get(name) != actual.get(name)
    ]


def blame(changed: list[ChangedObject], suspects: Suspects, repainted: Mapping[str, float]) -> list[ChangedObject]:
    """Takes the objects from the strongest evidence to the weakest, and skips those that an earlier one explains.

    `repainted` objects were seen to have other colours well inside their outline, in that share of their pixels.
    """
    if suspects.whole_picture:
        return changed
    ranked = sorted(changed, key=lambda change: _weakness(change, suspects, repainted))
    boxes = np.array([_EVERYWHERE if c.name in suspects.far_reaching else c.box for c in ranked]).reshape(-1, 4)
    unexplained = np.array([abs(change.actual_pixels - change.expected_pixels) for change in ranked], np.int64)
    same_outline = np.array([change.kind in IN_PLACE for change in ranked], np.bool_)
    excused = same_outline & bool(suspects.overlaid or (suspects.backdrop and suspects.soft_edges))
    blamed = []
    for index, change in enumerate(ranked):
        suspected = change.name in suspects.objects
        if excused[index] and not suspected and change.name not in repainted:
            continue
        if excused[index] and change.kind == "moved" and (change.name in suspects.recoloured_only or not suspected):
            change = dataclasses.replace(change, kind="recoloured")  # another object changed its outline
        blamed.append(change)
        near = touching(boxes, boxes[index])
        if suspected or change.kind not in IN_PLACE:
            unexplained[near] -= change.expected_pixels + change.actual_pixels
            excused |= near & (unexplained <= 0)
        elif suspects.soft_edges:
            excused |= near & same_outline
    return blamed


def _changed(name: str, before: Values | None, after: Values | None) -> ChangedObject:
    old_count, new_count = (seen["pixels"] if seen else 0 for seen in (before, after))
    boxes = [seen["box"] for seen in (before, after) if seen]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    same_box = boxes[0] == boxes[-1]
    kind: ChangeKind = "recoloured" if same_box and old_count == new_count else "moved"
    if before and after and before.get("ids") != after.get("ids") and kind == "recoloured":
        kind = "relabelled"
    elif before and after and before["digest"] == after["digest"] and kind == "recoloured":
        kind = "depth"
    kind = "gone" if after is None else "new" if before is None else kind
    return ChangedObject(name, kind, old_count, new_count, (min(lefts), min(tops), max(rights), max(bottoms)), same_box)


def _weakness(change: ChangedObject, suspects: Suspects, repainted: Mapping[str, float]) -> tuple[float, ...]:
    most = max(change.expected_pixels, change.actual_pixels, 1)
    if change.name in suspects.objects:
        return 0, change.name in suspects.recoloured_only, suspects.depths[change.name]
    if change.kind in ("gone", "new"):
        return 1, -most
    if change.name in repainted:
        return 2, -repainted[change.name]
    if change.kind == "moved":
        return 3, -abs(change.actual_pixels - change.expected_pixels) / most, change.same_box, most
    return 4, most


def touching(boxes: np.ndarray, box: np.ndarray) -> Bools:
    return np.asarray((boxes[:, :2] <= box[2:] + 1).all(axis=1) & (boxes[:, 2:] >= box[:2] - 1).all(axis=1))


@dataclass
class Evidence:
    """An object's inside is its pixels that are away from any edge, before and after."""

    has_inside: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    """The objects whose inside has changed colour."""
    repainted: dict[str, float] = field(default_factory=dict)
    """Those of `touched` that changed away from every suspect, each with the share of its pixels that changed."""
    swaps: set[tuple[str, str]] = field(default_factory=set)
    """The old and the new owner of pixels."""
    counts: dict[tuple[int, str], int] = field(default_factory=dict)
    """By frame and object, how many of the pixels that it has kept are another colour."""

    def clear(self, suspects: Suspects) -> Suspects:
        """Drops the suspects whose edits changed no pixel."""
        idle = (suspects.same_shape & self.has_inside) - self.touched - suspects.far_reaching
        objects, reshaped = suspects.objects - idle, suspects.objects - suspects.same_shape
        others = self.has_inside - objects
        lit = others - {BACKGROUND}
        absent = {
            "outlines": bool(self.counts) and all(not reshaped.isdisjoint(swap) for swap in self.swaps),
            "objects": bool(lit) and lit.isdisjoint(self.touched),
            "anything": bool(others) and others.isdisjoint(self.touched),
            "background": bool(self.counts) and BACKGROUND not in self.touched,
        }
        settings = {words: sign for words, sign in suspects.settings.items() if not (sign and absent[sign])}
        return replace(suspects, objects=objects, recoloured_only=suspects.recoloured_only - idle, settings=settings)


def gather_evidence(pairs: Iterable[tuple[int, Planes, Planes]], suspects: Suspects, levels: int) -> Evidence:
    """A colour counts as changed if it is off by more than `levels`."""
    found = Evidence()
    for frame, old, new in pairs:
        if old.ids is None or new.ids is None or old.ids.shape != new.ids.shape:
            continue
        names, (before, after) = _numbered_alike(old, new)
        kept, inside = before == after, _inside(before, after)
        changed = (np.maximum(old.color, new.color) - np.minimum(old.color, new.color) > levels).any(axis=2)
        areas, counts = (np.bincount(before[mask], minlength=len(names)) for mask in (kept, kept & changed))
        found.counts |= {(frame, name): int(count) for name, count in zip(names, counts, strict=True)}
        found.has_inside.update(names[number] for number in np.flatnonzero(np.bincount(before[inside])))
        inside &= changed
        found.touched.update(names[number] for number in np.unique(before[inside]))
        swaps = np.unique(before[~kept] * len(names) + after[~kept])
        found.swaps.update((names[swap // len(names)], names[swap % len(names)]) for swap in swaps)
        for number in (number for number, name in enumerate(names) if name in suspects.objects and inside.any()):
            rows, columns = np.nonzero((before == number) | (after == number))
            if len(rows):
                inside[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = False
        for number in () if suspects.overlaid else np.unique(before[inside]):
            found.repainted.setdefault(names[number], float(counts[number] / areas[number]))
    return found


def _numbered_alike(*sides: Planes) -> tuple[list[str], list[I64]]:
    numbers = {BACKGROUND: 0}
    tables = [[0, *(numbers.setdefault(name, len(numbers)) for name in side.names[1:])] for side in sides]
    return list(numbers), [np.array(table, np.int64)[side.ids] for table, side in zip(tables, sides, strict=True)]


def _inside(before: I64, after: I64) -> Bools:
    kept, (height, width) = np.pad(np.where(before == after, before, -1), 1, mode="edge"), before.shape
    inside = np.ones(before.shape, np.bool_)
    for row, column in np.ndindex(3, 3):
        inside &= kept[row : row + height, column : column + width] == before
    return inside
