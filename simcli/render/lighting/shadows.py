"""Aims shadow maps, which are draw lists of depth alone. A light's space has +X right, +Y down and +Z ahead."""

import itertools
import math
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3, vec3
from simcli.model.drawlist import Batch, DrawList, Light, View
from simcli.model.geometry import Material
from simcli.render.shaders.code import code_of

CASCADES = 3
MARGIN = 6
"""Texels at a map's edge that only the filter reads."""

_CORNERS = np.array(list(itertools.product((False, True), repeat=3)))
_WIDEST_SPOT = 0.5
"""The cosine of the widest cone that one map covers. Others get the six faces of a cube."""
_STEEPEST_SPLIT = 6.0
_SOLID = Material(unlit=True, double_sided=True)


class Shadow(NamedTuple):
    maps: tuple[DrawList, ...]
    axes: F64
    """The rows lead from the world to the light's space."""
    focal: float = 0.0
    start: float = 0.0
    """A sun's: how far ahead of the eye its depths are measured from."""
    cascades: tuple[Vec3, ...] = ()
    """A sun's, finest first: the top left corner as measured from the eye, and texels a unit."""


class Casters:
    def __init__(self, batches: Sequence[Batch], boxes: Container[int], seen: DrawList, size: int) -> None:
        """`boxes` holds the ids of the objects that fill their bounds."""
        self._seen, self._size, self._boxes = seen, size, boxes
        self._batches = [_bare(batch) for batch in batches if batch.has_triangles]
        corners = np.array([_corners(batch) for batch in self._batches]).reshape(-1, 8, 3)
        self._corners = corners - seen.view.position

    def shadow_of(self, light: Light) -> Shadow | None:
        """None if nothing that is seen can be in its shadow."""
        kept = np.flatnonzero(np.isfinite(self._corners).all(axis=(1, 2)))
        if len(kept):
            largest = int(kept[np.argmax(maths.length(self._corners[kept, 7] - self._corners[kept, 0]))])
            kept = kept[kept != largest] if self._is_backdrop(largest, light) else kept
        if not len(kept):
            return None
        batches, corners = tuple(self._batches[index] for index in kept), self._corners[kept]
        if light.towards is None:
            return self._of_lamp(light, batches, corners)
        return self._of_sun(_axes_along(-np.array(light.towards)), batches, corners)

    def _is_backdrop(self, index: int, light: Light) -> bool:
        """Whether it is a floor or a wall that shades nothing in sight. The maps then need not span it."""
        if self._batches[index].object_id not in self._boxes:
            return False
        own, others = self._corners[index], np.delete(self._corners, index, axis=0).reshape(-1, 3)
        edges = own[[4, 2, 1]] - own[0]
        normals = maths.normalize(maths.cross(edges[[1, 2, 0]], edges[[2, 0, 1]]))
        for flat in np.flatnonzero(maths.length(edges) == 0):  # a plane's sides
            normals = maths.normalize(np.where(np.arange(3)[:, None] == flat, normals, edges))
        spans = maths.dot(own[:, None], normals)
        low, high = spans.min(axis=0), spans.max(axis=0)
        points = maths.dot(np.vstack([others, np.zeros(3)])[:, None], normals)
        if light.towards is None:
            source = maths.dot(normals, np.subtract(light.position or 0, self._seen.view.position))
        else:
            source = np.copysign(np.inf, maths.dot(normals, light.towards))
        heights = np.where(source > high, points - high, np.where(source < low, low - points, -np.inf))
        within = (points >= low) & (points <= high)
        for axis in range(3):
            is_clear = (heights[:-1, axis] >= -1e-6 * np.abs(points[:-1, axis]).max(initial=0)).all()
            hides_the_rest = heights[-1, axis] > 0 and np.delete(within, axis, axis=1).all()
            if is_clear or hides_the_rest:
                return True
        return False

    def _of_sun(self, axes: F64, batches: tuple[Batch, ...], corners: F64) -> Shadow | None:
        eye, size = maths.dot(axes, self._seen.view.position), self._size
        placed = maths.transform_vectors(axes, corners)
        lows, highs = placed.min(axis=1), placed.max(axis=1)
        squares: list[tuple[F64, float]] = []
        for distance in self._splits(corners):
            reach = maths.transform_vectors(axes, self._frustum(distance))[:, :2]
            low, high = np.maximum(lows[:, :2], reach.min(axis=0)), np.minimum(highs[:, :2], reach.max(axis=0))
            if not (met := (low <= high).all(axis=1)).any():
                break
            low, high = low[met].min(axis=0), high[met].max(axis=0)
            texel = _rounded_up(float((high - low).max()) / (size - 2 * MARGIN - 8))
            if texel > 0 and (not squares or texel < 0.6 * squares[0][1]):
                # Whole texels from the world's origin, so that edges do not crawl as the camera moves.
                squares.insert(0, (np.rint(((low + high) / 2 + eye[:2]) / texel) * texel - eye[:2], texel))
            if squares and squares[0][1] <= self._pixel_at(self._nearest(corners)):
                break
        if not squares:
            return None
        room = squares[-1][1] * MARGIN
        start, end = float(lows[:, 2].min()) - 2 * room, float(highs[:, 2].max()) + room
        maps = []
        for middle, texel in squares:
            position = maths.dot(axes.T, np.append(middle, start) + eye)
            maps.append(
                self._map(batches, View(vec3(position), _view_of(axes), 1.0, room, end - start, texel * size / 2))
            )
        cascades = tuple(vec3(np.append(middle - texel * size / 2, 1 / texel)) for middle, texel in squares)
        return Shadow(tuple(maps), axes, start=start, cascades=cascades)

    def _of_lamp(self, light: Light, batches: tuple[Batch, ...], corners: F64) -> Shadow | None:
        position = light.position or (0.0, 0.0, 0.0)
        far = min(float(maths.length(corners - np.subtract(position, self._seen.view.position)).max()), light.range)
        if not far > 0:
            return None
        if light.cone and light.cone.outer >= _WIDEST_SPOT:
            cosine = min(light.cone.outer, 1 - 1e-9)
            focal, faces = cosine / math.sqrt(1 - cosine * cosine), [_axes_along(np.array(light.cone.axis))]
        else:
            turns = np.array([(1.0, 1.0, 1.0), (1.0, -1.0, -1.0)])
            focal, faces = 1.0, [np.roll(np.eye(3), -k, axis=0) * turn[:, None] for k in range(3) for turn in turns]
        focal *= 1 - 2 * MARGIN / self._size
        views = (View(position, _view_of(axes), focal, far * 1e-6, far * 1.01) for axes in faces)
        return Shadow(tuple(self._map(batches, view) for view in views), faces[0], focal)

    def _map(self, batches: tuple[Batch, ...], view: View) -> DrawList:
        seen = self._seen
        return DrawList((self._size,) * 2, view, batches, time=seen.time, frame=seen.frame, depth_only=True)

    def _depths(self, corners: F64) -> F64:
        view = self._seen.view
        return np.clip(-maths.dot(corners, view.rotation[2]), view.near, view.far)

    def _nearest(self, corners: F64) -> float:
        return float(self._depths(corners).min())

    def _splits(self, corners: F64) -> list[float]:
        """How far from the eye each cascade reaches, coarsest first. They share the casters' depths in equal ratios."""
        view, nearest, farthest = self._seen.view, self._nearest(corners), float(self._depths(corners).max())
        if view.half_height is not None:
            return [view.far]
        ratio = min(float(maths.power(farthest / nearest, 1 / CASCADES)), _STEEPEST_SPLIT)
        return [view.far, farthest / ratio, farthest / ratio / ratio]

    def _pixel_at(self, distance: float) -> float:
        view = self._seen.view
        return 2 * (view.half_height or distance / view.focal) / self._seen.size[1]

    def _frustum(self, distance: float) -> F64:
        """Its corners up to a distance, measured from the eye."""
        view, (width, height) = self._seen.view, self._seen.size
        right, down = np.multiply(view.shift, height / 2)
        across, up = (np.array([-0.5, 0.5]) * width - right) / view.stretch, np.array([-0.5, 0.5]) * height + down
        corners = [
            (x * self._pixel_at(depth), y * self._pixel_at(depth), -depth)
            for x, y, depth in itertools.product(across, up, (view.near, distance))
        ]
        return maths.transform_vectors(view.rotation.T, corners)


def _bare(batch: Batch) -> Batch:
    """With only what decides its outline."""
    material = batch.material
    shapes_itself = material.shader and (material.shader.vertex or code_of(material.shader).discards)
    if material.alpha_mode == "mask" or shapes_itself:
        return replace(batch, material=replace(material, unlit=True, double_sided=True))
    return replace(batch, material=_SOLID)


def _corners(batch: Batch) -> F64:
    low, high = _bounds(batch)
    return maths.transform_points(batch.transform, np.where(_CORNERS, high, low))


def _bounds(batch: Batch) -> tuple[F64, F64]:
    low, high = batch.mesh.bounds
    if batch.material.shader and batch.material.shader.vertex:  # which may move it
        low, high = low - (high - low).max() / 2, high + (high - low).max() / 2
    if batch.instances is None:
        return low, high
    transforms = batch.instances.transforms
    middles, halves = (
        maths.transform_points(transforms, (low + high) / 2),
        maths.dot(np.abs(transforms[..., :3]), (high - low) / 2),
    )
    return (middles - halves).min(axis=0), (middles + halves).max(axis=0)


def _axes_along(ahead: F64) -> F64:
    right = maths.normalize(maths.cross(ahead, (0.0, 1.0, 0.0) if abs(ahead[1]) < 0.999 else (0.0, 0.0, 1.0)))
    return np.array([right, maths.cross(ahead, right), ahead])


def _view_of(axes: F64) -> F64:
    return axes * np.array([[1.0], [-1.0], [-1.0]]) + 0.0


def _rounded_up(value: float) -> float:
    """To three binary digits, so that a map keeps its scale from frame to frame."""
    fraction, exponent = math.frexp(value)
    return math.ldexp(math.ceil(fraction * 8) / 8, exponent)
