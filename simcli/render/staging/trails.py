"""Fading curves for where objects and bodies have been and where they will go."""

from collections.abc import Iterator

import numpy as np

from simcli.base.arrays import F32, F64
from simcli.model.drawlist import Batch
from simcli.model.scene import BodySet, Scene
from simcli.model.spec.entities import BodiesSpec
from simcli.model.spec.looks import TrailSpec
from simcli.model.state import Snapshot
from simcli.render.staging.lens import Lens
from simcli.render.staging.lines import ribbon

_PAST_OPACITY = 0.9
_FUTURE_OPACITY = 0.3
_FUTURE_WIDTH = 0.6


def trail_batches(scene: Scene, snapshot: Snapshot, lens: Lens) -> Iterator[Batch]:
    pasts = {name: points[::-1] for name, points in snapshot.state.trails.items()}
    for paths, is_past in ((snapshot.futures, False), (pasts, True)):
        for name, points in paths.items():
            entity = snapshot.state.entities[name]
            spec = scene.spec.object[entity.object_id - 1]
            if spec.trail is None or not spec.visible or len(points) < 2:
                continue
            fading = _fading(len(points), spec.trail.past if is_past else spec.trail.future)
            colors = np.tile(spec.trail.color.linear if spec.trail.color else entity.color, (len(points), 1))
            colors[:, 3] *= fading * (_PAST_OPACITY if is_past else _FUTURE_OPACITY)
            width = spec.trail.width * (1.0 if is_past else _FUTURE_WIDTH)
            mesh, material = ribbon(lens, points, colors.astype(np.float32), width)
            if len(mesh.triangles):
                yield Batch(mesh, material, object_id=entity.object_id, space="view")
    for index, (table, body_set) in enumerate(zip(scene.spec.bodies, scene.body_sets, strict=True)):
        ticks = snapshot.state.set_trails.get(body_set.name, ())
        if table.trail and table.visible and len(ticks) > 1:
            mesh, material = ribbon(lens, *_set_curves(table, table.trail, body_set, ticks), table.trail.width)
            if len(mesh.triangles):
                yield Batch(mesh, material, object_id=len(scene.entity_specs) + index, space="view")


def _set_curves(table: BodiesSpec, trail: TrailSpec, body_set: BodySet, ticks: tuple[F64, ...]) -> tuple[F64, F32]:
    """All members' paths as one, with their colours. A point of NaN, which is not drawn, parts each from the next."""
    points = np.stack([*ticks[::-1], np.full_like(ticks[0], np.nan)], axis=1)
    colors = np.tile(np.array((trail.color or table.color).linear, np.float32), (*points.shape[:2], 1))
    if body_set.colors is not None and trail.color is None:
        colors *= body_set.colors[:, None]
    colors[..., 3] *= _fading(points.shape[1], trail.past) * _PAST_OPACITY
    return points.reshape(-1, 3), colors.reshape(-1, 4)


def _fading(points: int, ticks: int) -> F64:
    left = 1.0 - np.arange(points) / ticks
    return left * left
