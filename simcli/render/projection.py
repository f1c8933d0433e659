"""From view space to clip space, where Y runs down the picture and what is seen has 0 ≤ z ≤ w.

In perspective, z is reversed: z / w is 1 at the near plane and 0 at the far one. An orthographic view has it the other
way round.
"""

import numpy as np

from simcli.base.arrays import F64
from simcli.model.drawlist import View


def scene_projection(view: View, size: tuple[int, int]) -> F64:
    near, far = view.near, view.far
    if view.half_height is None:
        slope = near / (far - near)
        return _rows(view.focal, size, (0, 0, slope, slope * far), (0, 0, -1, 0))
    return _rows(1 / view.half_height, size, (0, 0, -1 / (far - near), -near / (far - near)), (0, 0, 0, 1))


def sky_projection(view: View, size: tuple[int, int]) -> F64:
    return _rows(view.focal, size, (0, 0, -0.5, 0), (0, 0, -1, 0))


def _rows(zoom: float, size: tuple[int, int], z: tuple[float, ...], w: tuple[float, ...]) -> F64:
    return np.array([(zoom * size[1] / size[0], 0, 0, 0), (0, -zoom, 0, 0), z, w], np.float64)
