"""Tangents for normal maps, by the rules of MikkTSpace (Mikkelsen, 2008), with which most maps are baked."""

import numpy as np

from simcli import maths
from simcli.assets.normals import is_zero, sum_by
from simcli.base.arrays import F64, I64
from simcli.model.geometry import Mesh


def with_tangents(mesh: Mesh, uv_set: int = 0) -> Mesh:
    """Corners that agree in position, normal, uv and handedness share a tangent: the mean of theirs, by angle.

    A vertex on the seam of a mirrored texture becomes two. A mesh without normals comes back as it is.
    """
    if mesh.normals is None or not len(mesh.triangles):
        return mesh
    chosen = (mesh.uvs, *mesh.more_uvs)[uv_set]
    uvs = np.zeros((len(mesh.positions), 2)) if chosen is None else chosen.astype(np.float64)
    corners = mesh.triangles.reshape(-1).astype(np.int64)
    weighted, mirrored = _corner_tangents(
        mesh.positions[mesh.triangles], mesh.normals[mesh.triangles], uvs[mesh.triangles]
    )
    welded = _welded(np.hstack([mesh.positions, mesh.normals, uvs]))
    # A corner without a direction of its own takes the side that its vertex has, so that it splits nothing.
    idle = is_zero(weighted)
    has_upright = np.bincount(welded[corners], ~mirrored & ~idle) > 0
    has_mirrored = np.bincount(welded[corners], mirrored & ~idle) > 0
    mirrored = np.where(idle, (has_mirrored & ~has_upright)[welded[corners]], mirrored)
    sums = sum_by(welded[corners] * 2 + mirrored, weighted, 2 * len(welded))

    kept, triangles = np.unique(corners * 2 + mirrored, return_inverse=True)
    vertices, sides = kept >> 1, kept & 1
    normals, directions = mesh.normals[vertices], sums[welded[vertices] * 2 + sides]
    axes = np.eye(3)[np.abs(normals).argmin(axis=1)]
    directions = _flattened(np.where(is_zero(directions)[:, None], axes, directions), normals.astype(np.float64))
    return Mesh(
        mesh.positions[vertices],
        triangles.reshape(-1, 3).astype(np.int32),
        normals,
        None if mesh.uvs is None else mesh.uvs[vertices],
        None if mesh.colors is None else mesh.colors[vertices],
        (np.column_stack([directions, 1 - 2 * sides]) + 0.0).astype(np.float32),
        tuple(more[vertices] for more in mesh.more_uvs),
    )


def _corner_tangents(points: F64, normals: np.ndarray, uvs: F64) -> tuple[F64, np.ndarray]:
    """For each corner, the direction of +u times the corner's angle, and whether the texture is mirrored there."""
    (first, second), ((u1, v1), (u2, v2)) = _sides(points), (side.T for side in _sides(uvs))
    area = u1 * v2 - v1 * u2
    along_u = (first * v2[:, None] - second * v1[:, None]) * np.sign(area)[:, None]
    normals = normals.astype(np.float64)
    onward, back = (_flattened(np.roll(points, step, axis=1) - points, normals) for step in (-1, 1))
    angles = maths.acos(np.clip(maths.dot(onward, back), -1.0, 1.0))
    weighted = _flattened(along_u[:, None], normals) * angles[..., None]
    # v runs down the texture, so an upright triangle is clockwise in it.
    return weighted.reshape(-1, 3), (area > 0).repeat(3)


def _sides(corners: F64) -> tuple[F64, F64]:
    return corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]


def _flattened(vectors: F64, normals: F64) -> F64:
    """The unit vectors along what lies at right angles to the normals."""
    return maths.normalize(vectors - normals * maths.dot(vectors, normals)[..., None])


def _welded(rows: F64) -> I64:
    """A number for each row, the same for equal rows."""
    order = np.lexsort(rows.T)
    fresh = np.concatenate([[True], (rows[order[1:]] != rows[order[:-1]]).any(axis=1)])
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(fresh) - 1
    return numbers
