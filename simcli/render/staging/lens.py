"""The camera's view, and measuring in pixels through it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simcli import maths
from simcli.base.arrays import F64, Bools
from simcli.model.drawlist import View
from simcli.model.spec.entities import CAMERA, CameraSpec
from simcli.model.state import State


@dataclass(frozen=True)
class Lens:
    view: View
    size: tuple[int, int]

    @classmethod
    def of(cls, camera: CameraSpec, state: State, size: tuple[int, int]) -> "Lens":
        eye = state.entities[CAMERA]
        sine, cosine = maths.sin_cos_degrees(camera.fov / 2)
        # An entity's axes are left, up and ahead; a view's are right, up and back.
        rotation = np.ascontiguousarray((eye.rotation * (-1.0, 1.0, -1.0)).T) + 0.0
        zoom = state.zoom * camera.fit(size)
        half_height = camera.half_height / zoom if camera.projection == "orthographic" else None
        focal = cosine / sine * (1.0 if half_height else zoom)
        return cls(View(eye.position, rotation, focal, camera.near, camera.far, half_height), size)

    def to_view(self, points: ArrayLike) -> F64:
        return maths.transform_vectors(self.view.rotation, np.subtract(points, self.view.position))

    def depth(self, points: ArrayLike) -> F64:
        return -maths.dot(np.subtract(points, self.view.position), self.view.rotation[2])

    def pixel_at(self, depth: F64) -> F64:
        """The side of one pixel, in units, at each depth."""
        half_height = self.view.half_height
        return (np.full_like(depth, half_height) if half_height else depth / self.view.focal) * (2.0 / self.size[1])

    def sees(self, centres: F64, radii: F64) -> Bools:
        """Whether spheres in the world may reach into the view."""
        x, y, z = self.to_view(centres).T
        depth, radii = -z, radii * (1 + 1e-6)
        outside = (depth + radii < self.view.near) | (depth - radii > self.view.far)
        for offset, pixels in ((x, self.size[0]), (y, self.size[1])):
            outside |= np.abs(offset) - radii > self.pixel_at(depth + radii) * (pixels / 2 + 1)
        return ~outside

    def facing(self, centres: F64, radii: F64) -> F64:
        """Transforms that turn the XY plane to the screen, then size and place it."""
        return maths.affine(self.view.rotation.T * radii[..., None, None], centres)
