"""Tells the objects that changed a frame from those that were only covered or uncovered by them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import Bools
from simcli.harness.judge.suspects import Suspects
from simcli.harness.record.digests import Table, Values
from simcli.harness.record.object_stats import BACKGROUND
from simcli.harness.record.verdict import ChangeKind

IN_PLACE = ("recoloured", "depth", "relabelled")
_EVERYWHERE = (0, 0, 1 << 31, 1 << 31)


@dataclass(frozen=True)
class Changed:
    """An object whose pixels in one frame are not the golden's."""

    name: str
    kind: ChangeKind
    expected_pixels: int
    actual_pixels: int
    box: tuple[int, int, int, int]
    """Around both its old and its new pixels."""
    same_box: bool


def changed_objects(expected: Table, actual: Table) -> list[Changed]:
    return [
        _changed(name, expected.get(name), actual.get(name))
        for name in expected | actual
        if name != BACKGROUND and expected.get(name) != actual.get(name)
    ]


def blame(changed: list[Changed], suspects: Suspects, repainted: Mapping[str, float]) -> list[Changed]:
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
        if excused[index] and change.kind == "moved" and (change.name in suspects.painted or not suspected):
            change = dataclasses.replace(change, kind="recoloured")  # its outline is another object's doing
        blamed.append(change)
        near = touching(boxes, boxes[index])
        if suspected or change.kind not in IN_PLACE:
            unexplained[near] -= change.expected_pixels + change.actual_pixels
            excused |= near & (unexplained <= 0)
        elif suspects.soft_edges:
            excused |= near & same_outline
    return blamed


def _changed(name: str, before: Values | None, after: Values | None) -> Changed:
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
    return Changed(name, kind, old_count, new_count, (min(lefts), min(tops), max(rights), max(bottoms)), same_box)


def _weakness(change: Changed, suspects: Suspects, repainted: Mapping[str, float]) -> tuple[float, ...]:
    most = max(change.expected_pixels, change.actual_pixels, 1)
    if change.name in suspects.objects:
        return 0, change.name in suspects.painted, suspects.depths[change.name]
    if change.kind in ("gone", "new"):
        return 1, -most
    if change.name in repainted:
        return 2, -repainted[change.name]
    if change.kind == "moved":
        return 3, -abs(change.actual_pixels - change.expected_pixels) / most, change.same_box, most
    return 4, most


def touching(boxes: np.ndarray, box: np.ndarray) -> Bools:
    return np.asarray((boxes[:, :2] <= box[2:] + 1).all(axis=1) & (boxes[:, 2:] >= box[:2] - 1).all(axis=1))
