"""Volumes that log who enters and leaves them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Bools
from simcli.model.scene import Scene
from simcli.model.state import Entity, Happening, State
from simcli.sim import masses
from simcli.sim.collision.hull import invert_each


class _Movers(NamedTuple):
    """Upright cylinders or, with `half_height` 0, balls."""

    ids: list[int]
    start: F64
    end: F64
    radius: F64
    half_height: F64


def crossings(scene: Scene, triggers: list[str], live: list[str], before: State, after: State) -> Iterator[Happening]:
    """Along the straight way from one tick to the next, so that nothing is too fast to be seen."""
    movers = _movers(scene, [name for name in live if name in before.entities], before, after)
    names = {after.entities[name].id: name for name in live}
    for trigger in (name for name in triggers if name in before.entities and name in after.entities):
        was_in, is_in, passed = _inside(scene, before.entities[trigger], after.entities[trigger], movers)
        for kind, happened in (("enter", passed & ~was_in), ("leave", passed & ~is_in)):
            for id in (movers.ids[row] for row in np.flatnonzero(happened).tolist()):
                if (name := names.get(id) or masses.member_name(scene, id)) != trigger:
                    yield Happening(after.tick, kind, name, trigger)  # type: ignore[arg-type]


def _movers(scene: Scene, live: list[str], before: State, after: State) -> _Movers:
    """Masses are balls, a walker is its body, and anything else that can move is its position."""
    new, old = after.bodies, before.bodies
    rows = np.flatnonzero(np.isin(new.ids, old.ids))
    start, end = [old.position[np.searchsorted(old.ids, new.ids[rows])]], [new.position[rows]]
    ids, sizes = new.ids[rows].tolist(), [np.stack([new.radius[rows], np.zeros(len(rows))], axis=1)]
    for name in live:
        if masses.row_of(new, (entity := after.entities[name]).id) is None:
            mode = after.controls.camera_mode if entity.id == 0 else "default"
            body = getattr(getattr(scene.controllers.get((name, mode)), "options", None), "body", (0.0, 0.0, 0.0))
            ids.append(entity.id)
            for side, state in ((start, before), (end, after)):
                side.append(np.add([state.entities[name].position], (0.0, body[0], 0.0)))
            sizes.append(np.array([body[1:]]))
    return _Movers(ids, np.concatenate(start), np.concatenate(end), *np.concatenate(sizes).T)


def _inside(scene: Scene, old: Entity, new: Entity, movers: _Movers) -> tuple[Bools, Bools, Bools]:
    """Who is inside at the start, at the end, and at any moment, in the volume's own space."""
    spec, inverse = scene.spec.object[new.object_id - 1], invert_each(new.transform)
    start, end = (
        maths.transform_points(invert_each(old.transform), movers.start),
        maths.transform_points(inverse, movers.end),
    )
    rows, way = inverse[:, :3], end - start
    upright = movers.radius[:, None] * maths.length(rows[:, ::2]) + movers.half_height[:, None] * np.abs(rows[:, 1])
    growth = np.where(movers.half_height[:, None] > 0, upright, movers.radius[:, None] * maths.length(rows))
    if spec.shape == "sphere":
        start, end, way = (each / (1 + growth) for each in (start, end, way))
        closest = start + way * np.nan_to_num(-maths.dot(start, way) / maths.dot(way, way)).clip(0, 1)[:, None]
        was_in, is_in, passed = (maths.dot(point, point) <= 1 for point in (start, end, closest))
    else:
        low, high = scene.shapes[spec.name].bounds[0] - growth, scene.shapes[spec.name].bounds[1] + growth
        was_in, is_in = (((low <= point) & (point <= high)).all(axis=1) for point in (start, end))
        first, second, beside = (low - start) / way, (high - start) / way, (start < low) | (start > high)
        enter = np.where(way == 0, np.where(beside, np.inf, 0.0), np.minimum(first, second)).max(axis=1)
        leave = np.where(way == 0, 1.0, np.maximum(first, second)).min(axis=1)
        passed = np.maximum(enter, 0.0) <= np.minimum(leave, 1.0)
    return was_in, is_in, passed | was_in | is_in
