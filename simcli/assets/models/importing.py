"""Applies the import options."""

from dataclasses import replace

import numpy as np

from simcli.assets.models.surfaces import Contents, Surface, bounds_of, place
from simcli.assets.normals import triangle_normals
from simcli.base.arrays import F32
from simcli.maths import affine, dot, matmul, orientation, rotation_x, rotation_z
from simcli.model.geometry import Mesh
from simcli.model.spec.imports import ImportOptions

_STAND_UP = {
    "x": (rotation_z, 90.0),
    "y": (rotation_z, 0.0),
    "z": (rotation_x, -90.0),
    "-x": (rotation_z, -90.0),
    "-y": (rotation_z, 180.0),
    "-z": (rotation_x, 90.0),
}


def apply_import_options(contents: Contents, options: ImportOptions) -> Contents:
    surfaces = contents.surfaces
    if options.flip_winding:
        surfaces = [_turn_inside_out(surface) for surface in surfaces]

    mirror = np.diag([-1.0 if axis == options.flip_axis else 1.0 for axis in "xyz"])
    rotation, angle = _STAND_UP[options.up]
    turn = matmul(orientation(options.heading, options.pitch, options.roll), matmul(rotation(angle), mirror))
    if not np.array_equal(turn, np.eye(3)):
        surfaces = [place(surface, affine(turn)[None]) for surface in surfaces]

    low, high = bounds_of([surface.mesh for surface in surfaces])
    longest = (high - low).max()
    scale = options.scale * (options.fit / longest if options.fit and longest else 1.0)
    origin = np.zeros(3) if options.origin == "file" else (low + high) / 2
    if options.origin == "base":
        origin[1] = low[1]
    if scale != 1 or origin.any():
        surfaces = [
            replace(surface, mesh=replace(surface.mesh, positions=(surface.mesh.positions - origin) * scale + 0.0))
            for surface in surfaces
        ]
    rig = contents.rig and replace(contents.rig, root=affine(turn * scale, -origin * scale))
    return replace(contents, surfaces=surfaces, rig=rig)


def _turn_inside_out(surface: Surface) -> Surface:
    if binding := surface.binding:
        mesh, signs = _reversed(binding.mesh)
        targets = tuple(
            target if target.normals is None else replace(target, normals=target.normals * signs[target.vertices])
            for target in binding.targets
        )
        binding = replace(binding, mesh=mesh, targets=targets)
    return replace(surface, mesh=_reversed(surface.mesh)[0], binding=binding)


def _reversed(mesh: Mesh) -> tuple[Mesh, F32]:
    """Files with reversed winding come with normals on either side, so each one is pointed to the new front."""
    assert mesh.normals is not None
    triangles = np.ascontiguousarray(mesh.triangles[:, [0, 2, 1]])
    fronts = triangle_normals(mesh.positions, triangles)
    agreement = np.zeros(len(mesh.positions))
    for vertices in triangles.T:
        agreement += np.bincount(vertices, dot(fronts, mesh.normals[vertices]), len(agreement))
    signs = np.where(agreement[:, None] < 0, np.float32(-1), np.float32(1))
    tangents = None if mesh.tangents is None else np.hstack([mesh.tangents[:, :3], mesh.tangents[:, 3:] * signs])
    return replace(mesh, triangles=triangles, normals=mesh.normals * signs + np.float32(0), tangents=tangents), signs
