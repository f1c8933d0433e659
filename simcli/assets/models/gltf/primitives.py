"""Reads one glTF primitive, in the space of its mesh."""

from dataclasses import replace
from typing import Any

import numpy as np

from simcli import maths
from simcli.assets.models.faces import Attribute, Faces, build_meshes
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.materials import MappedMaterial, UvMapping
from simcli.assets.models.gltf.vertices import Vertices
from simcli.assets.models.surfaces import Surface, finite_f32
from simcli.assets.normals import is_zero, unit_or_up
from simcli.assets.tangents import with_tangents
from simcli.base.arrays import F32, F64, I32, I64
from simcli.base.errors import warn
from simcli.model.geometry import Mesh
from simcli.model.rig import MorphTarget

_MORPHED = {"POSITION": "positions", "NORMAL": "normals", "TANGENT": "tangents"}


class Primitive:
    """At the morph weights that it has at rest."""

    def __init__(self, vertices: Vertices, weights: tuple[float, ...], mapped: MappedMaterial) -> None:
        self.vertices, self._weights, self._source = vertices, weights, vertices.document.source
        self.flat = "NORMAL" not in vertices.attributes
        mesh = self._mesh(mapped)
        self._origins = self._origins_in(mesh)
        mesh = replace(mesh, more_uvs=tuple(self._uvs_or_zeros(mapping) for mapping in mapped.more_mappings))
        normal_map = mapped.material.pbr and mapped.material.pbr.normal_map
        if normal_map or self._source.tangents:
            mesh = self._with_tangents(mesh, normal_map.uv_set if normal_map else 0)
        glow_uvs = self._uvs(mapped.glow_mapping)
        self.surface = Surface(
            mesh, mapped.material, mapped.glow, None if glow_uvs is None else glow_uvs[self._origins]
        )

    def influences(self, joint_count: int) -> tuple[I32, F64] | None:
        """Joints and weights in the layout of `Binding`: the strongest first, adding up to 1."""
        if (found := self.vertices.influences()) is None:
            return None
        joints, weights = found
        if joints.max() >= joint_count:
            vertex, slot = divmod(int(joints.argmax()), joints.shape[1])
            problem = f"element {self.vertices.rows[vertex]} names joint {joints.max()}, but the skin has {joint_count}"
            raise self.vertices.accessor(f"JOINTS_{slot // 4}").fault("", problem)
        order = np.lexsort((joints, -weights))[:, : max(1, int(np.count_nonzero(weights, axis=1).max()))]
        joints, weights = np.take_along_axis(joints, order, 1), np.take_along_axis(weights, order, 1)
        if loose := int(np.count_nonzero(weights[:, 0] == 0)):
            place = self.vertices.accessor("WEIGHTS_0").place
            warn(f"{self._source.path}: {place}: {loose:,} vertices have no weight, so they follow the first joint")
            weights[weights[:, 0] == 0, 0] = 1
        weights /= maths.total(weights.T)[:, None]
        return np.ascontiguousarray(joints[self._origins].T, np.int32), np.ascontiguousarray(weights[self._origins].T)

    def targets(self) -> tuple[MorphTarget, ...]:
        self.vertices.count_targets()
        # The mesh's normals were scaled to unit length, so their changes are scaled with them.
        normals = self._read("NORMAL", "VEC3")
        sizes = np.ones(1) if normals is None else maths.length(finite_f32(normals))
        return tuple(self._target(item, np.where(sizes > 0, sizes, 1.0)) for item in self.vertices.targets)

    def _target(self, item: Item, normal_sizes: F64) -> MorphTarget:
        if item.fields.keys() - _MORPHED.keys():
            self._source.not_drawn.add("morphing of colours and texture coordinates")
        changes, moved = {}, np.zeros(len(self._origins), np.bool_)
        for name, field in _MORPHED.items():
            if getattr(self.surface.mesh, field) is None or name not in self.vertices.attributes:
                continue
            if (change := self.vertices.delta(item, name, "VEC3")) is None:
                continue
            if name == "POSITION":
                self.vertices.check_finite(
                    change, self.vertices.document.follow(item, name, "accessors"), "a coordinate"
                )
            changes[field] = finite_f32(change / normal_sizes[:, None] if name == "NORMAL" else change[:, :3])[
                self._origins
            ]
            moved |= ~is_zero(changes[field])
        return MorphTarget(
            np.flatnonzero(moved), *(changes[f][moved] if f in changes else None for f in _MORPHED.values())
        )

    def _mesh(self, mapped: MappedMaterial) -> Mesh:
        positions, corners = self._read("POSITION", "VEC3"), self.vertices.corners
        assert positions is not None
        self.vertices.check_finite(positions, self.vertices.accessor("POSITION"), "a coordinate")
        normals, uvs = self._read("NORMAL", "VEC3"), self._uvs(mapped.mapping)
        if uvs is None and (plain := self._read("TEXCOORD_0", "VEC2")) is not None:
            uvs = finite_f32(plain)  # A scene may bring a texture or a shader of its own.

        def optional(values: Any) -> Attribute | None:
            return None if values is None else Attribute(values, corners)

        faces = Faces(
            np.full(len(corners) // 3, 3),
            Attribute(positions, corners),
            normals=optional(None if normals is None else finite_f32(normals)),
            uvs=optional(uvs),
            colors=optional(self._colors()),
        )
        return build_meshes(faces, self._source.path)[0]

    def _origins_in(self, mesh: Mesh) -> I64:
        """The vertex of the file that each of the mesh comes from. Flat normals and tangents split vertices."""
        origins = np.empty(len(mesh.positions), np.int64)
        origins[mesh.triangles.ravel()] = self.vertices.corners
        return origins

    def _with_tangents(self, mesh: Mesh, uv_set: int) -> Mesh:
        """The file's tangents are used only if it has normals too, as the specification says."""
        given = None if self.flat else self._read("TANGENT", "VEC4")
        if given is None or is_zero(finite_f32(given)).all():
            mesh = with_tangents(mesh, uv_set)
            self._origins = self._origins_in(mesh)
            return mesh
        tangents = np.column_stack(
            [unit_or_up(finite_f32(given[:, :3])), np.where(given[:, 3] < 0, -1, 1).astype(np.float32)]
        )
        return replace(mesh, tangents=tangents[self._origins])

    def _colors(self) -> F32 | None:
        if (channels := self._read("COLOR_0", "VEC3", "VEC4")) is None:
            return None
        colors = np.ones((len(channels), 4), np.float32)
        colors[:, : channels.shape[1]] = np.clip(finite_f32(channels), 0, 1) + np.float32(0)
        return colors

    def _uvs(self, mapping: UvMapping | None) -> F32 | None:
        if mapping is None:
            return None
        if (uvs := self._read(mapping.attribute, "VEC2")) is None:
            warn(f"{self._source.path}: a mesh has a texture but no {mapping.attribute}")
            return None
        return mapping.apply(uvs)

    def _uvs_or_zeros(self, mapping: UvMapping) -> F32:
        uvs = self._uvs(mapping)
        return np.zeros((len(self._origins), 2), np.float32) if uvs is None else uvs[self._origins]

    def _read(self, name: str, *types: str) -> F64 | None:
        return self.vertices.read(name, *types, weights=self._weights)
