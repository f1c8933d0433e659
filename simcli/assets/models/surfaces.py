"""What every reader returns, and the steps that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simcli.assets.models.normals import unit_or_up
from simcli.base.arrays import F32, F64, Bools
from simcli.base.errors import InputError
from simcli.maths import determinant, normal_matrix, srgb_to_linear, transform_points, transform_vectors
from simcli.model.geometry import Material, Mesh, Model, Part

LARGEST = 1e30
"""No coordinate may be larger, so that each fits a float32 and products of several fit a float64."""


@dataclass(frozen=True, eq=False)
class Surface:
    mesh: Mesh
    material: Material
    glow: Material | None = None
    """The emissive texture, which has coordinates of its own."""
    glow_uvs: F32 | None = None


def to_model(surfaces: Sequence[Surface]) -> Model:
    return Model(
        tuple(Part(surface.mesh, surface.material) for surface in surfaces),
        tuple(
            Part(Mesh(surface.mesh.positions, surface.mesh.triangles, uvs=surface.glow_uvs), surface.glow)
            for surface in surfaces
            if surface.glow
        ),
    )


def place(surface: Surface, transforms: F64) -> Surface:
    """One surface holding a copy for each of the (k, 3, 4) transforms. Faces keep their front under a mirror."""
    mesh, copies = surface.mesh, len(transforms)
    assert mesh.normals is not None
    mirrors = np.asarray(determinant(transforms)) < 0
    starts = np.arange(copies, dtype=np.int32) * np.int32(len(mesh.positions))
    triangles = mesh.triangles + starts[:, None, None]
    triangles[mirrors] = triangles[mirrors][..., [0, 2, 1]]
    normals = transform_vectors(normal_matrix(transforms)[:, None], mesh.normals).reshape(-1, 3)

    def repeated(values: F32 | None) -> F32 | None:
        return values if values is None or copies == 1 else np.tile(values, (copies, 1))

    placed = Mesh(
        (transform_points(transforms[:, None], mesh.positions) + 0.0).reshape(-1, 3),
        triangles.reshape(-1, 3),
        unit_or_up(normals),
        repeated(mesh.uvs),
        repeated(mesh.colors),
    )
    return replace(surface, mesh=placed, glow_uvs=repeated(surface.glow_uvs))


def bounds_of(meshes: Sequence[Mesh]) -> F64:
    corners = np.concatenate([mesh.bounds for mesh in meshes])
    return np.array([corners.min(axis=0), corners.max(axis=0)]) + 0.0


def check_extent(surfaces: Sequence[Surface], file: Path, cause: str) -> None:
    if not usable(bounds_of([surface.mesh for surface in surfaces])).all():
        problem = f"the model grows past {LARGEST:g} units"
        raise InputError(problem, file=file, place=cause, remedy="Use a smaller scale.")


def usable(values: NDArray[Any]) -> Bools:
    """False for NaN too."""
    return np.abs(values) <= LARGEST


def tidy(values: NDArray[Any]) -> F32:
    """Exporters write NaN for the normals and texture coordinates of degenerate faces. Those read as 0."""
    return np.ascontiguousarray(np.where(usable(values), values, 0), np.float32)


def linear_rgba(encoded: ArrayLike) -> F32:
    """From rows of sRGB, with or without alpha, that run from 0 to 1."""
    values = np.asarray(encoded, np.float64)
    values = np.clip(np.where(usable(values), values, 0.0), 0.0, 1.0) + 0.0
    colors = np.ones((len(values), 4), np.float32)
    colors[:, : values.shape[1]] = values
    # Most files use 256 levels or fewer, and the portable power is slow.
    levels = np.unique(values[:, :3])
    colors[:, :3] = srgb_to_linear(levels)[np.searchsorted(levels, values[:, :3])]
    return colors


def full_scale(channels: F64) -> float:
    """What stands for white among colours written as decimals: tools write either 0 to 1 or 0 to 255."""
    return 255.0 if ((channels >= 2) & usable(channels)).any() else 1.0
