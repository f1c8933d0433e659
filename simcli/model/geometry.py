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

from simcli.base.arrays import F32, F64, I32, I64, U8, Vec3, Vec4
from simcli.model.rig import MorphTarget, Rig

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
    more_uvs: tuple[F32, ...] = ()
    """Further sets like `uvs`, for the maps that do not share the base colour's."""

    @cached_property
    def bounds(self) -> F64:
        """(2, 3): the lowest and the highest corner."""
        if not len(self.positions):
            return np.zeros((2, 3))
        columns = self.positions.T
        return np.array([[column.min() for column in columns], [column.max() for column in columns]]) + 0.0

    @cached_property
    def paired_uvs(self) -> dict[str, F32]:
        """`more_uvs` as shaders read them, two sets to a vec4."""
        sets = (*self.more_uvs, *self.more_uvs[: len(self.more_uvs) % 2])
        return {f"uvs{k + 1}{k + 2}": np.hstack(sets[k : k + 2]) for k in range(0, len(sets), 2)}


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
class Map:
    texture: Texture
    uv_set: int = 0
    """0 is a mesh's `uvs`, and n is `more_uvs[n - 1]`."""


@dataclass(frozen=True)
class Pbr:
    """The rest of glTF's metallic-roughness material. Only the emissive map holds sRGB."""

    metallic: float = 0.0
    roughness: float = 1.0
    metallic_roughness_map: Map | None = None
    """Its blue multiplies `metallic`, and its green `roughness`."""
    normal_map: Map | None = None
    normal_scale: float = 1.0
    occlusion_map: Map | None = None
    """Its red is the share of indirect light that arrives."""
    occlusion_strength: float = 1.0
    emissive_map: Map | None = None
    emissive_tint: Vec3 = (1.0, 1.0, 1.0)
    """Multiplies the emissive map. The product is added to the material's `emissive`."""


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
    about_eye: bool = False
    """A material's world has its origin at the eye, which keeps float32 precise however far off the scene is."""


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
    pbr: Pbr | None = None

    @property
    def textures(self) -> list[Texture]:
        pbr = self.pbr
        maps = (pbr.metallic_roughness_map, pbr.normal_map, pbr.occlusion_map, pbr.emissive_map) if pbr else ()
        return [texture for texture in (self.texture, *(each.texture for each in maps if each)) if texture]


@dataclass(frozen=True, eq=False)
class Instances:
    """Copies of one mesh."""

    transforms: F64
    """(k, 3, 4) affine matrices, none of which mirrors."""
    colors: F32 | None = None
    """(k, 4) linear RGBA."""


@dataclass(frozen=True, eq=False)
class Binding:
    """How a part follows its model's rig: it is a copy of one mesh at each of some nodes."""

    mesh: Mesh
    """In its own space, with the morph weights that it has at rest."""
    nodes: I64
    offsets: F64
    """(copies, 3, 4), each relative to its node."""
    skins: I64
    """Each copy's place among the rig's skins, or −1."""
    joints: I32 | None = None
    """(influences, n) places among a skin's joints."""
    weights: F64 | None = None
    """(influences, n). Those of a vertex add up to 1."""
    targets: tuple[MorphTarget, ...] = ()
    flat: bool = False
    """The normals are those of the faces, whatever shape they take."""
    see_through: bool = False


@dataclass(frozen=True)
class Part:
    mesh: Mesh
    material: Material = Material()
    instances: Instances | None = None
    binding: Binding | None = None
    """None where no clip moves it."""


@dataclass(frozen=True, eq=False)
class Attachment:
    """A light or a camera at a node of a model file. It faces along the node's −Z, with +Y up."""

    name: str
    node: int
    transform: F64
    """(3, 4), to the model's space. It may scale and mirror."""


@dataclass(frozen=True, eq=False)
class ModelLight(Attachment):
    kind: Literal["directional", "point", "spot"]
    color: Vec3
    intensity: float
    """Lux for a directional light, and otherwise candela."""
    range: float | None
    cone: tuple[float, float]
    """Degrees from a spot's axis to where it starts to fade, and to where it ends."""


@dataclass(frozen=True, eq=False)
class ModelCamera(Attachment):
    fov: float | None
    """Vertical, in degrees. An orthographic camera has `half_height` instead."""
    half_height: float | None
    near: float
    far: float | None


@dataclass(frozen=True, eq=False)
class Model:
    """Anything that can be drawn, in its own space: a primitive, a terrain, a model file with its nodes applied."""

    parts: tuple[Part, ...]
    glow: tuple[Part, ...] = ()
    """Emissive textures, as unlit additive parts that share the positions and triangles of the parts they lie on."""
    rig: Rig | None = None
    lights: tuple[ModelLight, ...] = ()
    cameras: tuple[ModelCamera, ...] = ()

    def camera(self, wanted: int | str | None) -> ModelCamera | None:
        return next((each for index, each in enumerate(self.cameras) if wanted in (index, each.name)), None)
