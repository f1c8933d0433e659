"""Lines become quads in view space, a given number of pixels wide."""

import numpy as np

from simcli import maths
from simcli.base.arrays import F32, F64, I32, I64
from simcli.model.geometry import Material, Mesh
from simcli.render.staging.lens import Lens

_QUAD = np.array([0, 1, 2, 2, 1, 3], np.int32)
_SIDES = np.array([1.0, -1.0])
_ACROSS = np.array([(0.5, 0.0), (0.5, 1.0)] * 2, np.float32)
# Ends are cut just beyond the near plane, so that a back end does not cut them again.
_NEAR_MARGIN = 1.001


def unique_edges(mesh: Mesh) -> I32:
    """(n, 2) vertex indices. Vertices at one place count as one, so that no edge is drawn twice."""
    order = np.lexsort(mesh.positions.T)
    ordered = mesh.positions[order]
    fresh = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    welded = np.empty(len(order), np.int64)
    welded[order] = np.cumsum(fresh) - 1
    edges = mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    ends = np.sort(welded[edges], axis=1)
    first = np.unique(ends[:, 0] * len(order) + ends[:, 1], return_index=True)[1]
    return edges[np.sort(first[ends[first, 0] != ends[first, 1]])]


def segment_quads(lens: Lens, ends: F64, colors: F32 | None, width: float) -> Mesh:
    """For (n, 2, 3) ends in the world. Square caps fill the joints."""
    ends, kept = _in_front(lens, ends)
    along = _directions(lens, ends)[:, None] * (width / 2)
    return _quads(lens, ends, along * _SIDES[::-1, None], along, None if colors is None else colors[kept])


def ribbon(lens: Lens, points: F64, colors: F32, width: float) -> tuple[Mesh, Material]:
    """A curve with soft edges. Neighbouring quads share their corners, so nothing is blended twice."""
    ends, kept = _in_front(lens, np.stack([points[:-1], points[1:]], axis=1))
    directions = np.zeros((len(points) + 1, 2))
    directions[kept + 1] = _directions(lens, ends)
    joints = maths.normalize(directions[:-1] + directions[1:]) * ((width + 1) / 2)
    along = np.stack([joints[kept], joints[kept + 1]], axis=1)
    mesh = _quads(lens, ends, np.zeros_like(along), along, np.stack([colors[kept], colors[kept + 1]], axis=1))
    # A disc's rim, crossed along one diameter, fades the last pixel on each side.
    return mesh, Material(unlit=True, double_sided=True, alpha_mode="blend", disc_rim=min(1.0, 2 / (width + 1)))


def _in_front(lens: Lens, ends: F64) -> tuple[F64, I64]:
    """Segments in view space, cut at the near plane, and which of the given ones they are."""
    ends, near = lens.to_view(ends), lens.view.near * _NEAR_MARGIN
    kept = np.flatnonzero((-ends[..., 2] > near).any(axis=1) & (np.abs(ends) < 1e100).all(axis=(1, 2)))
    ends = ends[kept]
    segment, end = np.nonzero(-ends[..., 2] < near)
    behind, ahead = ends[segment, end], ends[segment, 1 - end]
    ends[segment, end] = ahead + (behind - ahead) * ((near + ahead[:, 2]) / (ahead[:, 2] - behind[:, 2]))[:, None]
    ends[segment, end, 2] = -near
    return ends, kept


def _directions(lens: Lens, ends: F64) -> F64:
    on_screen = ends[..., :2] / lens.pixel_sides(-ends[..., 2:])
    return maths.normalize(on_screen[:, 1] - on_screen[:, 0])


def _quads(lens: Lens, ends: F64, caps: F64, along: F64, colors: F32 | None) -> Mesh:
    """`caps` moves each end on the screen; `along` is the line's direction there, as long as half its width."""
    across = along[..., ::-1] * (-1.0, 1.0)
    corners = np.repeat(ends[:, :, None], 2, axis=2)
    corners[..., :2] += (caps[:, :, None] + across[:, :, None] * _SIDES[:, None]) * lens.pixel_sides(-corners[..., 2:])
    triangles = (4 * np.arange(len(ends), dtype=np.int32)[:, None] + _QUAD).reshape(-1, 3)
    tints = None if colors is None else np.repeat(colors.reshape(-1, 4), 2, axis=0)
    return Mesh(corners.reshape(-1, 3), triangles, uvs=np.tile(_ACROSS, (len(ends), 1)), colors=tints)
