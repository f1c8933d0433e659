"""Heights and normals of the very triangles and blocks that are drawn."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec2
from simcli.model.scene import Ground

UP = np.array([0.0, 1.0, 0.0])
UP.flags.writeable = False
_EDGE_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class HeightField:
    """A terrain or a block field where it stands. It may be moved, scaled and turned about Y."""

    ground: Ground
    transform: F64

    @cached_property
    def is_upright(self) -> bool:
        (_, lean_x, _), (tilt_x, rise, tilt_z), (_, lean_z, _) = self.transform[:, :3].tolist()
        return not (lean_x or lean_z or tilt_x or tilt_z) and rise > 0 and maths.determinant(self.transform) != 0

    @cached_property
    def cell_size(self) -> float:
        """The shorter side of a cell, in the world."""
        sides = np.multiply(self._scale, self.ground.extent) / self._cells
        return float(sides.min())

    def sample(self, x: float, z: float) -> tuple[float, F64] | None:
        """The height and the upward normal at a point; None beyond the edge or over a hole."""
        (columns, rows), (width, depth) = self._cells, self.ground.extent
        local_x, local_z = self._to_local(x, z)
        u, v = (local_x / width + 0.5) * columns, (local_z / depth + 0.5) * rows
        if not (-_EDGE_SLACK <= u / columns <= 1 + _EDGE_SLACK and -_EDGE_SLACK <= v / rows <= 1 + _EDGE_SLACK):
            return None
        column, row = min(max(math.floor(u), 0), columns - 1), min(max(math.floor(v), 0), rows - 1)
        rise, base = self.transform[1, 1].item(), self.transform[1, 3].item()
        if self.ground.kind == "blocks":
            level = self.ground.heights[row, column].item()
            return None if level < 0 else (base + rise * (level + 0.5), UP)
        u, v = u - column, v - row
        (first, along_x), (along_z, last) = self.ground.heights[row : row + 2, column : column + 2].tolist()
        slope_u, slope_v = (along_x - first, last - along_x) if u >= v else (last - along_z, along_z - first)
        normal = maths.transform_vectors(
            self._normal_matrix, (-slope_u * columns / width, 1.0, -slope_v * rows / depth)
        )
        return base + rise * (first + slope_u * u + slope_v * v), maths.normalize(normal)

    def hold_inside(self, x: float, z: float, margin: float = 0.0) -> Vec2:
        """The nearest point that is `margin` or more from the edge."""
        (local_x, local_z), (width, depth), (scale_x, scale_z) = self._to_local(x, z), self.ground.extent, self._scale
        reach_x, reach_z = max(width / 2 - margin / scale_x, 0.0), max(depth / 2 - margin / scale_z, 0.0)
        if abs(local_x) <= reach_x and abs(local_z) <= reach_z:
            return x, z
        local_x, local_z = min(max(local_x, -reach_x), reach_x), min(max(local_z, -reach_z), reach_z)
        (a, _, b, origin_x), _, (c, _, d, origin_z) = self._rows
        return a * local_x + b * local_z + origin_x, c * local_x + d * local_z + origin_z

    @cached_property
    def _rows(self) -> list[list[float]]:
        return self.transform.tolist()

    @cached_property
    def _scale(self) -> list[float]:
        """In X and Z."""
        return maths.length(self.transform[:, ::2].T).tolist()

    @cached_property
    def _cells(self) -> tuple[int, int]:
        rows, columns = self.ground.heights.shape
        return (columns - 1, rows - 1) if self.ground.kind == "terrain" else (columns, rows)

    @cached_property
    def _normal_matrix(self) -> F64:
        return maths.normal_matrix(self.transform)

    def _to_local(self, x: float, z: float) -> Vec2:
        (a, _, b, origin_x), _, (c, _, d, origin_z) = self._rows
        x, z, area = x - origin_x, z - origin_z, a * d - b * c
        return (d * x - b * z) / area, (a * z - c * x) / area
