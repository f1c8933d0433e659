"""From view space to clip space, where Y runs down the picture and what is seen has 0 ≤ z ≤ w.

In perspective, z is reversed: z / w is 1 at the near plane and 0 at the far one. An orthographic view has it the other
way round.
"""

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.model.drawlist import View


def scene_projection(view: View, size: tuple[int, int]) -> F64:
    near, far = view.near, view.far
    if view.half_height is None:
        slope = near / (far - near)
        return _rows(view, view.focal, size, (0, 0, slope, slope * far), (0, 0, -1, 0))
    return _rows(view, 1 / view.half_height, size, (0, 0, -1 / (far - near), -near / (far - near)), (0, 0, 0, 1))


def sky_projection(view: View, size: tuple[int, int]) -> F64:
    return _rows(view, view.focal, size, (0, 0, -0.5, 0), (0, 0, -1, 0))


def clip_triangles(corners: F64, heights: F64) -> tuple[F64, I64]:
    """Each of (n, 3, k) triangles becomes up to two, in the same order and with the same winding.

    What has a negative height is cut away. Returns the pieces, and which triangle each came from.
    """
    inside = heights >= 0
    following = [1, 2, 0]
    crossing = inside != inside[:, following]
    # Measured from the inner end, so that two triangles cut the edge they share at the very same point.
    inner, outer = np.where(inside, [0, 1, 2], following), np.where(inside, following, [0, 1, 2])
    each = np.arange(len(corners))[:, None]
    share = heights[each, inner] / np.where(crossing, heights[each, inner] - heights[each, outer], np.inf)
    cuts = corners[each, inner] + share[..., None] * (corners[each, outer] - corners[each, inner])
    candidates = np.stack([corners, cuts], axis=2).reshape(-1, 6, corners.shape[2])
    kept = np.stack([inside, crossing], axis=2).reshape(-1, 6)
    polygons = candidates[each, np.argsort(~kept, axis=1, kind="stable")]
    present = np.count_nonzero(kept, axis=1)[:, None] >= (3, 4)
    return polygons[:, [[0, 1, 2], [0, 2, 3]]][present], present.nonzero()[0]


def _rows(view: View, zoom: float, size: tuple[int, int], z: tuple[float, ...], w: tuple[float, ...]) -> F64:
    (width, height), (right, down) = size, view.shift
    x = (zoom * view.stretch * height / width, 0, 0 - right * height / width, 0)
    return np.array([x, (0, -zoom, 0 - down, 0), z, w], np.float64)
