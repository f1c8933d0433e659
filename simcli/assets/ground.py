"""Height grids, and the terrain meshes and block fields made of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simcli import maths
from simcli.assets.patterns import linear_ramp, stretch
from simcli.assets.primitives import grid_triangles, grid_uvs
from simcli.base import limits
from simcli.base.arrays import F64, I64
from simcli.base.errors import warn
from simcli.formats.images import read_rgba16
from simcli.formats.table import read_grid
from simcli.model.geometry import Instances, Mesh
from simcli.model.scene import Ground
from simcli.model.spec.entities import NoiseSpec
from simcli.model.values import Color

_TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}


def read_heightmap(path: Path) -> F64:
    """A CSV's numbers as they are, or an image's greys from 0 to 1."""
    if path.suffix.lower() in _TEXT_SUFFIXES:
        return read_grid(path, limit=limits.HEIGHTS)
    red, green, blue = np.moveaxis(read_rgba16(path, limit=limits.HEIGHTS)[..., :3].astype(np.int64), -1, 0)
    if (red != green).any() or (red != blue).any():
        warn(f"{path}: the heightmap is in colour, so the mean of red, green and blue is used")
    return (red + green + blue) / (3 * 65535)


def noise_heights(spec: NoiseSpec, rows: int, columns: int) -> F64:
    step = spec.features / max(rows, columns)
    points = np.stack(np.meshgrid(np.arange(columns) * step, np.arange(rows) * step), axis=-1)
    return stretch(maths.fractal_noise(points, spec.seed, spec.octaves))


def terrain_mesh(ground: Ground, colors: Sequence[Color], faceted: bool) -> Mesh:
    heights = ground.heights
    rows, columns = heights.shape[0] - 1, heights.shape[1] - 1
    uvs = grid_uvs(rows, columns)
    x, z = ((uvs - 0.5) * ground.extent).T
    positions = np.stack([x, heights.ravel(), z], axis=-1)
    triangles = grid_triangles(rows, columns)
    tints = linear_ramp(colors, stretch(heights.ravel())) if colors else None
    if faceted:
        corners = triangles.ravel()
        positions, uvs, tints = positions[corners], uvs[corners], None if tints is None else tints[corners]
        first, second, third = positions[0::3], positions[1::3], positions[2::3]
        normals = np.repeat(maths.cross(second - first, third - first), 3, axis=0)
        triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    else:
        slope_x = _slopes(heights.T, ground.extent[0] / columns).T.ravel()
        slope_z = _slopes(heights, ground.extent[1] / rows).ravel()
        normals = np.stack([-slope_x, np.ones_like(slope_x), -slope_z], axis=-1)
    return Mesh(positions, triangles, maths.normalize(normals).astype(np.float32), uvs.astype(np.float32), tints)


def exposed_blocks(ground: Ground) -> I64:
    """How many blocks of each column can be seen: the top one, and those above its lowest neighbour."""
    tops = ground.heights.astype(np.int64)
    around = np.pad(tops, 1, constant_values=-1)
    lowest = np.minimum(
        np.minimum(around[:-2, 1:-1], around[2:, 1:-1]), np.minimum(around[1:-1, :-2], around[1:-1, 2:])
    )
    return np.where(tops < 0, 0, np.maximum(1, tops - np.maximum(lowest, -1)))


def block_instances(ground: Ground, colors: Sequence[Color]) -> Instances:
    counts = exposed_blocks(ground).ravel()
    column_of = np.repeat(np.arange(len(counts)), counts)
    depth = np.arange(len(column_of)) - (np.cumsum(counts) - counts)[column_of]
    rows, columns = ground.heights.shape
    level = ground.heights.ravel()[column_of] - depth
    centres = np.stack([column_of % columns - (columns - 1) / 2, level, column_of // columns - (rows - 1) / 2], axis=-1)
    tints = linear_ramp(colors, level / max(1.0, ground.heights.max())) if colors else None
    return Instances(maths.affine(np.broadcast_to(np.eye(3), (len(centres), 3, 3)), centres), tints)


def _slopes(heights: F64, spacing: float) -> F64:
    """Along the first axis: central differences, one-sided at the ends."""
    steps = (heights[1:] - heights[:-1]) / spacing
    return np.concatenate([steps[:1], (steps[:-1] + steps[1:]) / 2, steps[-1:]])
