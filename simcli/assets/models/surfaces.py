"""What every reader returns, and the steps that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simcli.assets.posing import attachments_at, posture_of
from simcli.assets.posing.meshes import placed, repeated
from simcli.base.arrays import F32, F64, Bools, in_pieces
from simcli.base.errors import InputError
from simcli.maths import srgb_to_linear
from simcli.model.geometry import Binding, Material, Mesh, Model, ModelCamera, ModelLight, Part
from simcli.model.rig import AT_REST, Rig

LARGEST = 1e30
"""No coordinate may be larger, so that each fits a float32 and products of several fit a float64."""


@dataclass(frozen=True, eq=False)
class Surface:
    mesh: Mesh
    material: Material
    glow: Material | None = None
    """The emissive texture, which has coordinates of its own."""
    glow_uvs: F32 | None = None
    binding: Binding | None = None
    name: str = ""
    statements: Mapping[str, Any] = field(default_factory=dict)
    """With `name`, its material as an MTL file has it."""


@dataclass(frozen=True, eq=False)
class Contents:
    surfaces: list[Surface]
    rig: Rig | None = None
    lights: tuple[ModelLight, ...] = ()
    cameras: tuple[ModelCamera, ...] = ()


def to_model(contents: Contents) -> Model:
    surfaces, rig, lights, cameras = contents.surfaces, contents.rig, contents.lights, contents.cameras
    if rig and (lights or cameras):
        transforms = posture_of(rig, AT_REST).transforms
        lights, cameras = attachments_at(lights, transforms), attachments_at(cameras, transforms)
    parts = tuple(Part(surface.mesh, surface.material, binding=surface.binding) for surface in surfaces)
    return Model(
        parts, tuple(_glow(surface, surface.glow) for surface in surfaces if surface.glow), rig, lights, cameras
    )


def _glow(surface: Surface, material: Material) -> Part:
    def bare(mesh: Mesh) -> Mesh:
        uvs = None if surface.glow_uvs is None else surface.glow_uvs[: len(mesh.positions)]
        return Mesh(mesh.positions, mesh.triangles, uvs=uvs)

    binding = surface.binding and replace(surface.binding, mesh=bare(surface.binding.mesh))
    return Part(bare(surface.mesh), material, binding=binding)


def place(surface: Surface, transforms: F64) -> Surface:
    """One surface holding a copy for each of the (k, 3, 4) transforms."""
    return replace(surface, mesh=placed(surface.mesh, transforms), glow_uvs=repeated(surface.glow_uvs, len(transforms)))


def bounds_of(meshes: Sequence[Mesh]) -> F64:
    corners = np.concatenate([mesh.bounds for mesh in meshes])
    return np.array([corners.min(axis=0), corners.max(axis=0)]) + 0.0


def check_extent(surfaces: Sequence[Surface], file: Path, cause: str) -> None:
    if not in_range(bounds_of([surface.mesh for surface in surfaces])).all():
        problem = f"the model grows past {LARGEST:g} units"
        raise InputError(problem, file=file, place=cause, remedy="Use a smaller scale.")


def in_range(values: NDArray[Any]) -> Bools:
    """False for NaN too."""
    return np.abs(values) <= LARGEST


def finite_f32(values: NDArray[Any]) -> F32:
    """Exporters write NaN for the normals and texture coordinates of degenerate faces. Those read as 0."""
    return in_pieces(lambda some: np.ascontiguousarray(np.where(in_range(some), some, 0), np.float32), values)


def linear_rgba(encoded: ArrayLike) -> F32:
    """From rows of sRGB, with or without alpha, that run from 0 to 1."""
    values = np.asarray(encoded, np.float64)
    values = np.clip(np.where(in_range(values), values, 0.0), 0.0, 1.0) + 0.0
    colors = np.ones((len(values), 4), np.float32)
    colors[:, : values.shape[1]] = values
    # Most files use 256 levels or fewer, and the portable power is slow.
    levels = np.unique(values[:, :3])
    colors[:, :3] = srgb_to_linear(levels)[np.searchsorted(levels, values[:, :3])]
    return colors


def full_scale(channels: F64) -> float:
    """What stands for white among colours written as decimals: tools write either 0 to 1 or 0 to 255."""
    return 255.0 if ((channels >= 2) & in_range(channels)).any() else 1.0
