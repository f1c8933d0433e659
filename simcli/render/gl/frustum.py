"""A view's projection and bounding planes, and how distance is kept in the depth buffer.

Pictures are drawn upside down, so that OpenGL's first row is the top one and its fill rule is the top-left rule.

In perspective the float depth buffer holds near / distance, whose relative precision is the same at every distance.
That needs clip control; without it the fragment shader writes the value. An orthographic view keeps distance itself,
scaled to 0..0.5. Either way the sky has one value between the far plane's and that of an empty buffer.
"""

from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import F64, Vec2, Vec3
from simcli.model.drawlist import View
from simcli.render.projection import scene_projection, sky_projection

_PERSPECTIVE_SKY = 1e-36
_ORTHOGRAPHIC_SKY = 0.75


@dataclass(frozen=True, eq=False)
class Frustum:
    projection: F64
    """(4, 4), from view space to clip space."""
    depth_range: Vec2
    depth_terms: Vec3
    """The depth value is their dot product with (1 / w, window z, 1)."""
    bounds: F64
    """(n, 4) planes in view space, with unit normals that point at what can be seen."""


def nearer(view: View) -> str:
    """The depth comparison that a nearer surface passes."""
    return ">" if view.half_height is None else "<"


def empty_depth(view: View) -> float:
    return 0.0 if view.half_height is None else 1.0


def scene_frustum(view: View, size: tuple[int, int], clip_control: bool) -> Frustum:
    near, far = view.near, view.far
    ends = [(0, 0, -1, -near), (0, 0, 1, far)]
    rows = _for_driver(scene_projection(view, size), clip_control)
    if view.half_height is None:
        return Frustum(rows, (near / far, 1.0), (near, 0.0, 0.0), _planes(rows, ends))
    return Frustum(rows, (0.0, 0.5), (0.0, 1.0, 0.0), _planes(rows, ends))


def sky_frustum(view: View, size: tuple[int, int], clip_control: bool) -> Frustum:
    depth = _PERSPECTIVE_SKY if view.half_height is None else _ORTHOGRAPHIC_SKY
    rows = _for_driver(sky_projection(view, size), clip_control)
    return Frustum(rows, (depth, depth), (0.0, 0.0, depth), _planes(rows, []))


def _for_driver(rows: F64, clip_control: bool) -> F64:
    if not clip_control:
        rows[2] = 2 * rows[2] - rows[3]
    return rows


def _planes(rows: F64, ends: list[tuple[int, int, int, float]]) -> F64:
    x, y, _, w = rows
    planes = np.array([w + x, w - x, w + y, w - y, *ends])
    return planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
