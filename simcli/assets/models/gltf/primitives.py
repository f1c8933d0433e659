"""Reads one glTF primitive, in the space of its mesh."""

from dataclasses import dataclass, replace

import numpy as np

from simcli.assets.models.faces import Attribute, Faces, build_meshes, renumber
from simcli.assets.models.gltf.accessors import read_floats, read_indices
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.materials import Look, Mapping
from simcli.assets.models.surfaces import Surface, tidy, usable
from simcli.base.arrays import F32, F64, I64
from simcli.base.errors import warn

_MODES = {0: "points", 1: "lines", 2: "lines", 3: "lines", 4: "triangles", 5: "strip", 6: "fan"}


def count_triangles(document: Document, primitive: Item) -> int:
    """From the JSON alone, so that the limit can be checked before any data is read."""
    mode, attributes = primitive.choice("mode", _MODES, 4), primitive.child("attributes")
    if mode in ("points", "lines"):
        document.source.not_drawn.add(mode)
        return 0
    if "POSITION" not in attributes:
        return 0
    owner, key = (primitive, "indices") if "indices" in primitive else (attributes, "POSITION")
    accessor = document.follow(owner, key, "accessors")
    corners = accessor.integer("count")
    if mode == "triangles" and corners % 3:
        raise accessor.fault("count", f"{corners:,} corners do not make whole triangles")
    return corners // 3 if mode == "triangles" else max(corners - 2, 0)


def read_primitive(document: Document, primitive: Item, weights: tuple[float, ...], look: Look) -> Surface:
    accessor = document.follow(primitive.child("attributes"), "POSITION", "accessors")
    if "bufferView" not in accessor and "KHR_draco_mesh_compression" in primitive.child("extensions"):
        raise primitive.fault("", "it needs KHR_draco_mesh_compression", "Export it without compression.")
    count = accessor.integer("count")
    if "indices" in primitive:
        index = read_indices(document, document.follow(primitive, "indices", "accessors"), count)
    else:
        read_floats(document, accessor, "VEC3", count=0)  # Shows that there is data behind the count.
        index = np.arange(count)
    rows, corners = renumber(_corners(index, primitive.choice("mode", _MODES, 4)))
    vertices = _Vertices(document, primitive, weights, count, rows)

    positions = vertices.read("POSITION", "VEC3")
    assert positions is not None
    if not (fine := usable(positions)).all():
        raise accessor.fault("", f"a coordinate of element {rows[fine.argmin() // 3]} is not finite, or too large")
    normals, colors = vertices.read("NORMAL", "VEC3"), vertices.colors()
    uvs, glow_uvs = vertices.uvs(look.mapping), vertices.uvs(look.glow_mapping)
    if uvs is None and (plain := vertices.read("TEXCOORD_0", "VEC2")) is not None:
        uvs = tidy(plain)  # A scene may bring a texture or a shader of its own.
    # Flat normals split vertices, so both sets of coordinates go through side by side.
    sets = [values for values in (uvs, glow_uvs) if values is not None]
    faces = Faces(
        np.full(len(corners) // 3, 3),
        Attribute(positions, corners),
        normals=None if normals is None else Attribute(tidy(normals), corners),
        uvs=Attribute(np.hstack(sets), corners) if sets else None,
        colors=None if colors is None else Attribute(colors, corners),
    )
    mesh = build_meshes(faces, document.source.path)[0]
    if mesh.uvs is not None and glow_uvs is not None:
        glow_uvs = np.ascontiguousarray(mesh.uvs[:, -2:])
        mesh = replace(mesh, uvs=None if uvs is None else np.ascontiguousarray(mesh.uvs[:, :2]))
    return Surface(mesh, look.material, look.glow, glow_uvs)


def _corners(index: I64, mode: str) -> I64:
    if mode == "triangles":
        return index
    steps = np.arange(len(index) - 2)
    odd = steps % 2
    order = (steps, steps + 1 + odd, steps + 2 - odd) if mode == "strip" else (steps + 1, steps + 2, steps * 0)
    return index[np.stack(order, axis=1).ravel()]


@dataclass(frozen=True, eq=False)
class _Vertices:
    """The attributes of the vertices in use, with the default morph weights applied."""

    document: Document
    primitive: Item
    weights: tuple[float, ...]
    count: int
    rows: I64

    def read(self, name: str, *types: str) -> F64 | None:
        attributes = self.primitive.child("attributes")
        if name not in attributes:
            return None
        values = self._read(attributes, name, types)
        for weight, target in zip(self.weights, self.primitive.children("targets"), strict=False):
            if weight and name in target:
                change = self._read(target, name, types)[:, : values.shape[1]]
                values[:, : change.shape[1]] += weight * change
        return values

    def colors(self) -> F32 | None:
        if (channels := self.read("COLOR_0", "VEC3", "VEC4")) is None:
            return None
        colors = np.ones((len(channels), 4), np.float32)
        colors[:, : channels.shape[1]] = np.clip(tidy(channels), 0, 1) + np.float32(0)
        return colors

    def uvs(self, mapping: Mapping | None) -> F32 | None:
        if mapping is None:
            return None
        if (uvs := self.read(mapping.attribute, "VEC2")) is None:
            warn(f"{self.document.source.path}: a mesh has a texture but no {mapping.attribute}")
            return None
        return mapping.apply(uvs)

    def _read(self, owner: Item, name: str, types: tuple[str, ...]) -> F64:
        accessor = self.document.follow(owner, name, "accessors")
        return read_floats(self.document, accessor, *types, count=self.count, rows=self.rows)
