"""The camera's view, and measuring in pixels through it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from simcli import maths
from simcli.base.arrays import F64, Bools
from simcli.model.drawlist import View
from simcli.model.spec.entities import CAMERA, CameraSpec, Pinhole
from simcli.model.state import State


@dataclass(frozen=True)
class Lens:
    view: View
    size: tuple[int, int]
    pinhole: Pinhole
    """The same lens in pixels. An orthographic one has pixels to a unit for its focal lengths."""

    @classmethod
    def of(cls, camera: CameraSpec, state: State, size: tuple[int, int], own_size: tuple[int, int]) -> "Lens":
        """The camera's `fx`, `fy`, `cx` and `cy` are for a picture of `own_size`."""
        eye = state.entities[CAMERA]
        sine, cosine = maths.sin_cos_degrees(camera.fov / 2)
        # An entity's axes are left, up and ahead; a view's are right, up and back.
        rotation = np.ascontiguousarray((eye.rotation * (-1.0, 1.0, -1.0)).T) + 0.0
        zoom = state.zoom * camera.fit(size)
        half_height = camera.half_height / zoom if camera.projection == "orthographic" else None
        focal = cosine / sine * (1.0 if half_height else zoom)
        view = View(eye.position, rotation, focal, camera.near, camera.far, half_height)
        half, middle = size[1] / 2, ((size[0] - 1) / 2, (size[1] - 1) / 2)
        if not camera.is_calibrated:
            length = half / half_height if half_height else half * focal
            return cls(view, size, Pinhole(length, length, *middle))
        fx, fy, cx, cy = camera.pinhole(own_size).resized(own_size, size)
        shift = (cx - middle[0]) / half, (cy - middle[1]) / half
        view = replace(view, focal=fy * zoom / half, stretch=fx / fy, shift=shift)
        return cls(view, size, Pinhole(fx * zoom, fy * zoom, cx, cy))

    @property
    def intrinsics(self) -> F64:
        fx, fy, cx, cy = self.pinhole
        return np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)], np.float64)

    @property
    def camera_to_world(self) -> F64:
        """(4, 4), from OpenCV's axes: right, down and ahead."""
        axes = self.view.rotation.T * (1.0, -1.0, -1.0)
        return np.vstack([maths.affine(axes, self.view.position), (0, 0, 0, 1)]) + 0.0

    @property
    def gaze(self) -> F64:
        """The principal point, in pixels to the right of and above the picture's middle."""
        return np.array(self.view.shift) * (self.size[1] / 2, -self.size[1] / 2)

    def to_view(self, points: ArrayLike) -> F64:
        return maths.transform_vectors(self.view.rotation, np.subtract(points, self.view.position))

    def depth(self, points: ArrayLike) -> F64:
        return -maths.dot(np.subtract(points, self.view.position), self.view.rotation[2])

    def pixel_at(self, depth: F64) -> F64:
        """The height of one pixel, in units, at each depth."""
        half_height = self.view.half_height
        return (np.full_like(depth, half_height) if half_height else depth / self.view.focal) * (2.0 / self.size[1])

    def pixel_sides(self, depth: F64) -> F64:
        """The width and the height of one pixel, for (..., 1) depths."""
        return self.pixel_at(depth) / (self.view.stretch, 1.0)

    def sees(self, centres: F64, radii: F64) -> Bools:
        """Whether spheres in the world may reach into the view."""
        x, y, z = self.to_view(centres).T
        depth, radii = -z, radii * (1 + 1e-6)
        outside = (depth + radii < self.view.near) | (depth - radii > self.view.far)
        nearest, farthest = (self.pixel_sides((depth + reach)[:, None]).T for reach in (-radii, radii))
        for offset, pixels, gaze, small, large in zip((x, y), self.size, self.gaze, nearest, farthest, strict=True):
            for side in (1, -1):
                edge = pixels / 2 + 1 - side * gaze
                outside |= side * offset - radii > (large if edge > 0 else small) * edge
        return ~outside

    def facing(self, centres: F64, radii: F64) -> F64:
        """Transforms that turn the XY plane to the screen, then size and place it."""
        return maths.affine(self.view.rotation.T * radii[..., None, None], centres)
