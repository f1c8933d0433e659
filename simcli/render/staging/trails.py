"""Fading curves for where objects have been and where they will go."""

from collections.abc import Iterator

import numpy as np

from simcli.model.drawlist import Batch
from simcli.model.scene import Scene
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
            left = 1.0 - np.arange(len(points)) / (spec.trail.past if is_past else spec.trail.future)
            colors = np.tile(spec.trail.color.linear if spec.trail.color else entity.color, (len(points), 1))
            colors[:, 3] *= left * left * (_PAST_OPACITY if is_past else _FUTURE_OPACITY)
            width = spec.trail.width * (1.0 if is_past else _FUTURE_WIDTH)
            mesh, material = ribbon(lens, points, colors.astype(np.float32), width)
            if len(mesh.triangles):
                yield Batch(mesh, material, object_id=entity.object_id, space="view")
