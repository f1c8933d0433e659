"""The float64 work on a batch: where it lies as the eye sees it, and how much of it is in view."""

from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import F64, Bools
from simcli.model.drawlist import Batch, View
from simcli.render.gl.resources import InstanceBuffer

_MARGIN = 1.001


@dataclass(frozen=True, eq=False)
class Placement:
    """view = linear · point + offset, for a point in the batch's own space."""

    linear: F64
    offset: F64
    normals: F64
    """The inverse transpose of `linear`, up to a positive factor."""
    mirrors: bool
    eye: F64
    """The eye in the batch's own space; its origin where a flattened batch has no such point."""

    @classmethod
    def of(cls, batch: Batch, view: View) -> "Placement":
        linear, offset = batch.transform[:, :3], batch.transform[:, 3]
        if batch.space == "world":
            offset = offset - view.position
        if batch.space != "view":
            linear, offset = view.rotation @ linear, view.rotation @ offset
        scale = np.abs(linear).max() or 1.0
        (a, b, c), (d, e, f), (g, h, i) = (linear / scale).tolist()
        cofactors = np.array(
            [
                (e * i - f * h, f * g - d * i, d * h - e * g),
                (c * h - b * i, a * i - c * g, b * g - a * h),
                (b * f - c * e, c * d - a * f, a * e - b * d),
            ]
        )
        determinant = float(cofactors[0] @ (a, b, c))
        eye = -(offset @ cofactors) / (determinant * scale) if abs(determinant) > 1e-30 else np.zeros(3)
        normals = cofactors / (np.abs(cofactors).max() or 1.0)
        return cls(linear, offset, -normals if determinant < 0 else normals, determinant < 0, eye)

    def anchor(self, bounds: F64) -> F64:
        """The float32 point of a box that is nearest the eye.

        The vertex shader measures from there, so its rounding errors grow with distance from the eye, not the origin.
        """
        return np.minimum(np.maximum(self.eye, bounds[0]), bounds[1]).astype(np.float32).astype(np.float64)

    def pull_back(self, planes: F64) -> tuple[F64, F64]:
        """View-space planes as normals and offsets in the batch's own space."""
        return planes[:, :3] @ self.linear, planes[:, :3] @ self.offset + planes[:, 3]

    def box_in_view(self, planes: F64, bounds: F64) -> bool:
        normals, offsets = self.pull_back(planes)
        centre, half = (bounds[1] + bounds[0]) / 2, (bounds[1] - bounds[0]) / 2
        return bool((normals @ centre + offsets + _MARGIN * (np.abs(normals) @ half) >= 0).all())

    def instances_in_view(self, planes: F64, bounds: F64, instances: InstanceBuffer) -> Bools:
        """Tests a sphere about each instance's origin against each plane."""
        radii = instances.stretches * (_MARGIN * np.linalg.norm(np.abs(bounds).max(axis=0)))
        x, y, z = instances.origins
        inside = np.ones(len(radii), np.bool_)
        for normal, offset in zip(*self.pull_back(planes), strict=True):
            inside &= x * normal[0] + y * normal[1] + z * normal[2] + radii * np.linalg.norm(normal) >= -offset
        return inside
