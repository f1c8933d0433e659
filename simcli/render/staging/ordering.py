"""Puts see-through things in back-to-front order."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64
from simcli.model.drawlist import Batch
from simcli.model.geometry import Instances
from simcli.render.staging.lens import Lens


def is_blended(batch: Batch) -> bool:
    return batch.material.alpha_mode in ("blend", "add")


def back_to_front(batches: Iterable[Batch], lens: Lens) -> list[Batch]:
    """Sorts batches by their middles, then the instances or triangles in each. Ties keep their order."""
    return [_sorted_within(batch, lens) for batch in sorted(batches, key=lambda batch: -_middle_depth(batch, lens))]


def _depths(batch: Batch, points: F64, lens: Lens) -> F64:
    placed = maths.transform_points(batch.transform, points)
    return -placed[..., 2] if batch.space == "view" else lens.depth(placed)


def _middle_depth(batch: Batch, lens: Lens) -> float:
    points = batch.mesh.bounds if batch.instances is None else batch.instances.transforms[:, :, 3]
    if batch.material.disc_rim and batch.instances is None and batch.space == "world":
        points = np.zeros((1, 3))  # a disc's triangle is not centred on it
    depths = _depths(batch, points, lens)
    return float(depths.min() + depths.max()) / 2 if len(depths) else 0.0


def _sorted_within(batch: Batch, lens: Lens) -> Batch:
    if batch.material.alpha_mode == "add":
        return batch
    if (instances := batch.instances) is not None:
        order = _farthest_first(_depths(batch, instances.transforms[:, :, 3], lens))
        colors = None if instances.colors is None else instances.colors[order]
        return dataclasses.replace(batch, instances=Instances(instances.transforms[order], colors))
    mesh = batch.mesh
    if len(mesh.triangles) < 2:
        return batch
    order = _farthest_first(maths.total(_depths(batch, mesh.positions, lens)[mesh.triangles.T]))
    return dataclasses.replace(batch, mesh=dataclasses.replace(mesh, triangles=mesh.triangles[order]))


def _farthest_first(depths: F64) -> I64:
    return np.argsort(-depths, kind="stable")
