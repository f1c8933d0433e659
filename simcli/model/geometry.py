"""Meshes, textures and materials.

Arrays are C-contiguous, finite and never changed once built. Structures that hold arrays compare by identity, so a
back end can key what it derives from them (mip chains, GPU buffers) on a weak reference.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from simcli.base.arrays import F32, F64, I32, U8, Vec3, Vec4

Filter = Literal["nearest", "linear"]
Wrap = Literal["repeat", "clamp", "mirror"]
AlphaMode = Literal["opaque", "mask", "blend", "add"]


@dataclass(frozen=True, eq=False)
class Mesh:
    positions: F64
    """(n, 3)"""
    triangles: I32
    """(m, 3) indices, anticlockwise seen from the front."""
    normals: F32 | None = None
    """(n, 3) unit vectors. Only unlit materials can do without."""
    uvs: F32 | None = None
    """(n, 2), with (0, 0) at the top left corner of a texture. None reads as (0, 0)."""
    colors: F32 | None = None
    """(n, 4) linear RGBA."""
    tangents: F32 | None = None
    """(n, 4): the unit vector along +u, and the sign that makes cross(normal, tangent) point up the texture."""

    @cached_property
    def bounds(self) -> F64:
        """(2, 3): the lowest and the highest corner."""
        if not len(self.positions):
            return np.zeros((2, 3))
        columns = self.positions.T
        return np.array([[column.min() for column in columns], [column.max() for column in columns]]) + 0.0


@dataclass(frozen=True, eq=False)
class Image:
    pixels: U8
    """(height, width, 4) with straight alpha; row 0 is the top."""
    linear: bool = False
    """The bytes are data, such as a normal map, and stand for byte / 255. Otherwise they are sRGB."""


@dataclass(frozen=True)
class Texture:
    image: Image
    magnify: Filter = "linear"
    minify: Filter = "linear"
    mipmap: Filter | None = "linear"
    """How neighbouring mip levels are mixed; None samples the full image only."""
    wrap_u: Wrap = "repeat"
    wrap_v: Wrap = "repeat"


@dataclass(frozen=True)
class Shader:
    """A user's GLSL."""

    fragment: str
    fragment_file: str
    vertex: str | None = None
    vertex_file: str = ""
    uniforms: tuple[tuple[str, float | tuple[float, ...]], ...] = ()
    textures: tuple[tuple[str, Texture], ...] = ()
    includes: tuple[tuple[str, str], ...] = ()
    """The text of each included file, by its `include_name`."""
    hdr: bool = False
    """A pass's result is kept as floats, and not clamped."""
    name: str = ""
    """Later passes read a pass's result as `u_NAME`."""


def include_name(path: str, fragment_file: str) -> str:
    """The way to a file from the fragment shader's folder, which is the same wherever a project lies."""
    return Path(os.path.relpath(path, Path(fragment_file).parent)).as_posix()


@dataclass(frozen=True)
class Material:
    color: Vec4 = (1.0, 1.0, 1.0, 1.0)
    """Linear RGBA. Multiplies the texture, the vertex colour and the instance colour."""
    texture: Texture | None = None
    emissive: Vec3 = (0.0, 0.0, 0.0)
    """Linear RGB, added after lighting."""
    unlit: bool = False
    double_sided: bool = False
    alpha_mode: AlphaMode = "opaque"
    alpha_cutoff: float = 0.5
    """Under `mask`, fragments with less alpha than this are discarded."""
    disc_rim: float | None = None
    """Makes the surface a disc of radius 0.5 about uv (0.5, 0.5) that fades over this share of its radius."""
    shader: Shader | None = None


@dataclass(frozen=True, eq=False)
class Instances:
    """Copies of one mesh."""

    transforms: F64
    """(k, 3, 4) affine matrices, none of which mirrors."""
    colors: F32 | None = None
    """(k, 4) linear RGBA."""


@dataclass(frozen=True)
class Part:
    mesh: Mesh
    material: Material = Material()
    instances: Instances | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """Anything that can be drawn, in its own space: a primitive, a terrain, a model file with its nodes applied."""

    parts: tuple[Part, ...]
    glow: tuple[Part, ...] = ()
    """Emissive textures, as unlit additive parts that share the positions and triangles of the parts they lie on."""
