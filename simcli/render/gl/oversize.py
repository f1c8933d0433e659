"""Cuts triangles that are far larger than the view down to it, in float64.

A driver clips in float32, so on a floor a million units wide its error is many pixels. Ordinary meshes never come here.
"""

import numpy as np

from simcli.base.arrays import F64
from simcli.model.drawlist import Batch, View
from simcli.model.geometry import Mesh
from simcli.render.gl.placement import Placement
from simcli.render.projection import clip_triangles

_OVERSIZE = 256
"""A triangle is too large at this many times the height of the view where it passes the eye."""
_MOST_TRIANGLES = 4096


def cut_to_view(batch: Batch, placement: Placement, view: View, planes: F64) -> Mesh | None:
    """What is visible of a mesh that has such a triangle, with its positions in view space; otherwise None."""
    mesh, material = batch.mesh, batch.material
    if material.shader is not None or len(mesh.triangles) > _MOST_TRIANGLES:
        return None
    if batch.space == "sky" or not _has_oversize(mesh, placement, view):
        return None
    given = {name: array for name in ("normals", "uvs", "colors") if (array := getattr(mesh, name)) is not None}
    corners = np.hstack([mesh.positions @ placement.linear.T + placement.offset, *given.values()])[mesh.triangles]
    for plane in planes:
        corners, _ = clip_triangles(corners, corners[:, :, :3] @ plane[:3] + plane[3])
    vertices = corners.reshape(-1, corners.shape[2])
    positions, *arrays, _ = np.hsplit(vertices, np.cumsum([3, *(array.shape[1] for array in given.values())]))
    attributes = dict(zip(given, arrays, strict=True))
    texture = material.texture
    if len(vertices) and texture and "uvs" in attributes and material.disc_rim is None:
        # Whole periods of the texture are taken off, so that float32 has digits left for the texels nearby.
        periodic = np.array([texture.wrap_u, texture.wrap_v]) != "clamp"
        attributes["uvs"] -= periodic * 2 * np.rint(attributes["uvs"][positions[:, 2].argmax()] / 2)
    triangles = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    narrowed = {name: array.astype(np.float32) for name, array in attributes.items()}
    return Mesh(positions.copy(), triangles, narrowed.get("normals"), narrowed.get("uvs"), narrowed.get("colors"))


def _has_oversize(mesh: Mesh, placement: Placement, view: View) -> bool:
    smallest_view = view.half_height or view.near / view.focal
    half = np.abs(placement.linear) @ (mesh.bounds[1] - mesh.bounds[0]) / 2
    if 2 * half.max() <= _OVERSIZE * smallest_view:
        return False
    corners = (mesh.positions @ placement.linear.T + placement.offset)[mesh.triangles]
    edges = corners[:, 1:] - corners[:, :1]
    sizes = np.abs(edges).max(axis=(1, 2))
    large = sizes > _OVERSIZE * smallest_view
    if view.half_height is None and large.any():
        normals = np.cross(edges[:, 0], edges[:, 1])
        clearances = np.abs((normals * corners[:, 0]).sum(axis=1))
        large &= sizes * np.linalg.norm(normals, axis=1) > _OVERSIZE * clearances / view.focal
    return bool(large.any())
