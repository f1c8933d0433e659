"""Measures which objects changed, in the frames that have pixels and ids on both sides."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from simcli.base.arrays import I64, Bools
from simcli.harness.judge.suspects import Suspects
from simcli.harness.record.object_stats import BACKGROUND
from simcli.harness.record.stills import Planes


@dataclass
class Evidence:
    """An object's inside is its pixels that are away from any edge, before and after."""

    has_inside: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    """Those with other colours inside."""
    repainted: dict[str, float] = field(default_factory=dict)
    """Those among them where it is also away from every suspect, each with the share of its pixels that changed."""
    swaps: set[tuple[str, str]] = field(default_factory=set)
    """The old and the new owner of pixels."""
    counts: dict[tuple[int, str], int] = field(default_factory=dict)
    """By frame and object, how many of the pixels that it has kept are another colour."""

    def clear(self, suspects: Suspects) -> Suspects:
        """Takes the suspicion off the edits that left no trace."""
        idle = (suspects.resurfaced & self.has_inside) - self.touched - suspects.far_reaching
        objects, reshaped = suspects.objects - idle, suspects.objects - suspects.resurfaced
        others = self.has_inside - objects
        lit = others - {BACKGROUND}
        absent = {
            "outlines": bool(self.counts) and all(not reshaped.isdisjoint(swap) for swap in self.swaps),
            "objects": bool(lit) and lit.isdisjoint(self.touched),
            "anything": bool(others) and others.isdisjoint(self.touched),
            "background": bool(self.counts) and BACKGROUND not in self.touched,
        }
        settings = {words: sign for words, sign in suspects.settings.items() if not (sign and absent[sign])}
        return replace(suspects, objects=objects, painted=suspects.painted - idle, settings=settings)


def gather(pairs: Iterable[tuple[int, Planes, Planes]], suspects: Suspects, levels: int) -> Evidence:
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
