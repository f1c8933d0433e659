"""The built-in shapes."""

import itertools

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I32
from simcli.model.geometry import Mesh

_Ring = tuple[float, float, float, float, float]
"""Its radius and height, its normal outwards and upwards, and its v."""

# Each face of a cube: its outward normal, and the ways that u and v run on it, seen from outside.
CUBE_FACES = np.array(
    [
        [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
        [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
    ],
    np.float64,
)


def grid_triangles(rows: int, columns: int) -> I32:
    """Two triangles a cell over (rows + 1) × (columns + 1) vertices, split from its first corner to its last.

    They face a viewer who sees columns run to the right and rows downwards.
    """
    first = (np.arange(rows, dtype=np.int32)[:, None] * (columns + 1) + np.arange(columns, dtype=np.int32)).ravel()
    below = columns + 1
    return np.add.outer(first, np.array([0, below, below + 1, 0, below + 1, 1], np.int32)).reshape(-1, 3)


def grid_uvs(rows: int, columns: int) -> F64:
    u, v = np.meshgrid(np.arange(columns + 1) / columns, np.arange(rows + 1) / rows)
    return np.stack([u.ravel(), v.ravel()], axis=-1)


def cube() -> Mesh:
    """Side 1, centred, with the whole texture upright on each face."""
    return _squares(CUBE_FACES, 0.5)


def plane() -> Mesh:
    """A unit square in XZ that faces +Y."""
    return _squares(CUBE_FACES[:1], 0.0)


def sphere(segments: int) -> Mesh:
    """Radius 1, with an equirectangular texture whose centre faces +Z."""
    rings = max(2, segments // 2)
    uvs = grid_uvs(rings, segments)
    positions = sphere_points(uvs)
    triangles = grid_triangles(rings, segments).reshape(rings, segments, 2, 3)
    # At a pole, one triangle of each cell has no area.
    kept = np.concatenate([triangles[0, :, 0], triangles[1:-1].reshape(-1, 3), triangles[-1, :, 1]])
    return Mesh(positions, kept, positions.astype(np.float32), uvs.astype(np.float32))


def sphere_points(uvs: F64) -> F64:
    sin_longitude, cos_longitude = maths.sin_cos_degrees(uvs[..., 0] * 360.0 - 180.0)
    ring, height = maths.sin_cos_degrees(uvs[..., 1] * 180.0)
    return np.stack([ring * sin_longitude, height, ring * cos_longitude], axis=-1)


def cylinder(segments: int) -> Mesh:
    """Radius 1, from −1 to 1 along Y."""
    return _lathe(segments, _cap(1.0), [(1.0, 1.0, 1.0, 0.0, 0.0), (1.0, -1.0, 1.0, 0.0, 1.0)], _cap(-1.0))


def cone(segments: int) -> Mesh:
    """With its tip at Y = 1, over a base of radius 1 at Y = −1."""
    out, up = maths.normalize((2.0, 1.0)).tolist()
    return _lathe(segments, [(0.0, 1.0, out, up, 0.0), (1.0, -1.0, out, up, 1.0)], _cap(-1.0))


def capsule(segments: int) -> Mesh:
    """The cylinder with a half sphere on each end, so from −2 to 2."""
    rings = max(1, segments // 4)
    out, up = maths.sin_cos_degrees(np.arange(rings + 1) * 90.0 / rings)
    top = [(r, 1 + y, r, y, (1 - y) / 4) for r, y in zip(out.tolist(), up.tolist(), strict=True)]
    return _lathe(segments, [*top, *((r, -y, out, -up, 1 - v) for r, y, out, up, v in reversed(top))])


def _cap(height: float) -> list[_Ring]:
    return [(radius, height, 0.0, height, (1 - height) / 2) for radius in ((0.0, 1.0) if height > 0 else (1.0, 0.0))]


def _lathe(segments: int, *outlines: list[_Ring]) -> Mesh:
    """Turns outlines, each smooth and from the top down, about Y. The middle of the texture faces +Z."""
    radius, height, out, up, v = np.concatenate(outlines).T[:, :, None]
    u = np.arange(segments + 1) / segments
    sine, cosine = maths.sin_cos_degrees(u * 360.0 - 180.0)
    positions, normals, uvs = (
        np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns)) + 0.0
        for columns in ((radius * sine, height, radius * cosine), (out * sine, up, out * cosine), (u, v))
    )
    cells = grid_triangles(len(radius) - 1, segments).reshape(-1, segments, 2, 3)
    joined = np.concatenate([[True] * (len(outline) - 1) + [False] for outline in outlines])[:-1]
    # On the axis, one triangle of each cell has no area.
    kept = [cells[joined & (radius[1:, 0] > 0), :, 0], cells[joined & (radius[:-1, 0] > 0), :, 1]]
    triangles = np.concatenate([each.reshape(-1, 3) for each in kept])
    return Mesh(positions, triangles, normals.astype(np.float32), uvs.astype(np.float32))


def disc() -> Mesh:
    """One triangle whose incircle has radius 1. A material with `disc_rim` cuts away the rest."""
    root = np.sqrt(3.0)
    positions = np.array([(-root, -1.0, 0.0), (root, -1.0, 0.0), (0.0, 2.0, 0.0)])
    uvs = 0.5 + positions[:, :2] * (0.5, -0.5)
    return Mesh(positions, np.array([[0, 1, 2]], np.int32), uvs=uvs.astype(np.float32))


def polyline(points: F64) -> Mesh:
    """Triangles with no area, whose edges are the line's segments. It is drawn as a wireframe."""
    joints = [(start, end, end) for start, end in itertools.pairwise(range(len(points)))]
    return Mesh(points, np.array(joints, np.int32))


def _squares(faces: F64, offset: float) -> Mesh:
    uvs = grid_uvs(1, 1)
    normal, across, down = (faces[:, None, axis] for axis in range(3))
    positions = normal * offset + across * (uvs[:, :1] - 0.5) + down * (uvs[:, 1:] - 0.5)
    triangles = grid_triangles(1, 1) + 4 * np.arange(len(faces), dtype=np.int32)[:, None, None]
    return Mesh(
        positions.reshape(-1, 3) + 0.0,
        triangles.reshape(-1, 3),
        np.repeat(faces[:, 0], 4, axis=0).astype(np.float32),
        np.tile(uvs, (len(faces), 1)).astype(np.float32),
    )
