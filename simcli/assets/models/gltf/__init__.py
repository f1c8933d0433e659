"""glTF 2.0, as JSON or as GLB."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simcli import maths
from simcli.assets.models.gltf import draco, meshopt
from simcli.assets.models.gltf.animation import animated
from simcli.assets.models.gltf.attachments import LIGHTS, read_cameras, read_lights
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.materials import MappedMaterial, default_material, read_material
from simcli.assets.models.gltf.nodes import MeshNode, NodeTree
from simcli.assets.models.gltf.primitives import Primitive
from simcli.assets.models.gltf.vertices import MODES, TRIANGLE_MODES, Vertices, count_triangles
from simcli.assets.models.surfaces import Contents, Surface, place
from simcli.assets.posing import posture_of
from simcli.assets.posing.meshes import deformed
from simcli.base.arrays import F64, Bools
from simcli.base.limits import TRIANGLES
from simcli.model.geometry import Binding
from simcli.model.rig import AT_REST, Rig

_MOST_SORTED_COPIES = 1000
_BIND_POSE_TOLERANCE = 1e-4
_EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
    LIGHTS,
    draco.EXTENSION,
    *meshopt.EXTENSIONS,
)
_REFINES_A_MATERIAL = re.compile(r"[A-Z0-9]+_materials_")


def read_gltf(document: Document) -> Contents:
    source = document.source
    _check_extensions(document.root)
    tree = NodeTree(document)
    if len(document.root.array("scenes")) > 1:
        source.not_drawn.add("the other scenes")

    # The nodes that share a mesh and its morph weights are placed in one go.
    groups: dict[tuple[str, tuple[float, ...]], list[MeshNode]] = defaultdict(list)
    for placement in tree.placements():
        groups[placement.mesh.place, placement.weights].append(placement)
    drawn = _drawn_primitives(document, list(groups.values()))

    rig = animated(document, tree.rig())
    placer = _Placer(document, rig)
    materials: dict[str, MappedMaterial] = {}
    surfaces: list[Surface] = []
    for group, primitives in zip(groups.values(), drawn, strict=True):
        for item in primitives:
            mapped = default_material(source)
            if "material" in item:
                material = document.follow(item, "material", "materials")
                mapped = materials[material.place] = materials.get(material.place) or read_material(document, material)
            surfaces.extend(placer.copies(Primitive(Vertices(document, item), group[0].weights, mapped), group))
    rig = replace(rig, displaces=placer.displaced)
    if source.pbr:
        return Contents(surfaces, rig, read_lights(document, tree), read_cameras(document, tree))
    if LIGHTS in document.root.array("extensionsUsed"):
        source.not_drawn.add("lights")
    return Contents(surfaces, rig)


class _Placer:
    """Puts the copies of primitives where they stand at rest, and binds those that a clip moves."""

    def __init__(self, document: Document, rig: Rig) -> None:
        self._document, self._rig = document, rig
        self._rest = posture_of(rig, AT_REST)
        self._moving = _moving_nodes(rig)
        self.displaced = False

    def copies(self, primitive: Primitive, group: list[MeshNode]) -> Iterator[Surface]:
        """One mesh for all copies draws faster, but see-through ones are kept apart so that they can be sorted."""
        whole, transforms = self._bind(primitive, group)
        apart = whole.see_through and len(transforms) <= _MOST_SORTED_COPIES
        for some in [slice(row, row + 1) for row in range(len(transforms))] if apart else [slice(None)]:
            binding = replace(whole, nodes=whole.nodes[some], offsets=whole.offsets[some], skins=whole.skins[some])
            surface = primitive.surface
            if not np.array_equal(transforms, [np.eye(3, 4)]):
                surface = place(surface, transforms[some])
            if (binding.skins >= 0).any():
                surface = self._skinned(surface, binding)
            if self._moves(binding):
                surface = replace(surface, binding=binding)
            yield surface

    def _bind(self, primitive: Primitive, group: list[MeshNode]) -> tuple[Binding, F64]:
        """The binding of all the copies, and their transforms at rest."""
        offsets = [placement.offsets(self._document) for placement in group]
        counts = [1 if some is None else len(some) for some in offsets]
        nodes = np.repeat([placement.index for placement in group], counts)
        every_offset = np.concatenate([np.eye(3, 4)[None] if some is None else some for some in offsets])
        transforms, instanced = self._rest.transforms[nodes], np.repeat([some is not None for some in offsets], counts)
        transforms[instanced] = maths.compose(transforms[instanced], every_offset[instanced])

        skins = [self._skin_of(placement.node) for placement in group]
        sizes = [len(self._rig.skins[skin].joints) for skin in skins if skin >= 0]
        joints, weights = (primitive.influences(min(sizes)) if sizes else None) or (None, None)
        binding = Binding(
            primitive.surface.mesh,
            nodes,
            every_offset,
            np.full(len(nodes), -1) if joints is None else np.repeat(skins, counts),
            joints,
            weights,
            primitive.targets() if any(placement.index in self._rig.weights for placement in group) else (),
            primitive.flat,
            primitive.surface.material.alpha_mode == "blend",
        )
        return binding, transforms

    def _skin_of(self, node: Item) -> int:
        if "skin" not in node:
            return -1
        self._document.follow(node, "skin", "skins")
        return node.integer("skin")

    def _skinned(self, unskinned: Surface, binding: Binding) -> Surface:
        """Most files rest in their bind pose. There the joints would only add the rounding of their matrices."""
        mesh, (low, high) = deformed(binding, self._rig, self._rest), unskinned.mesh.bounds
        gap = np.abs(mesh.positions - unskinned.mesh.positions).max()
        if gap <= _BIND_POSE_TOLERANCE * (high - low).max():
            return unskinned
        self.displaced = True
        return replace(unskinned, mesh=mesh)

    def _moves(self, binding: Binding) -> bool:
        joints = (self._rig.skins[skin].joints for skin in np.unique(binding.skins[binding.skins >= 0]).tolist())
        return bool(binding.targets) or any(self._moving[nodes].any() for nodes in (binding.nodes, *joints))


def _moving_nodes(rig: Rig) -> Bools:
    moving = np.zeros(len(rig.names), np.bool_)
    for tracks in (tracks for clip in rig.clips for tracks in clip.tracks if tracks.channel != "weights"):
        moving[tracks.nodes] = True
    for nodes in rig.levels[1:]:
        moving[nodes] |= moving[rig.parents[nodes]]
    return moving


def _check_extensions(root: Item) -> None:
    def unknown(key: str) -> list[str]:
        return [name[:80] for name in root.array(key) if isinstance(name, str) and name not in _EXTENSIONS]

    required = unknown("extensionsRequired")
    if lacking := [name for name in required if not _REFINES_A_MATERIAL.match(name)]:
        problem = f"the model needs {', '.join(lacking)}, which simcli lacks"
        raise root.fault("extensionsRequired", problem, "Export it without that extension.")
    root.source.not_drawn.update(filter(_REFINES_A_MATERIAL.match, required + unknown("extensionsUsed")))


def _drawn_primitives(document: Document, groups: list[list[MeshNode]]) -> list[list[Item]]:
    """Each group's primitives that have triangles, once all their copies are known to be within the limit."""
    triangles = 0
    drawn: list[list[Item]] = []
    for group in groups:
        copies = 0
        for placement in group:
            copies += placement.copies(document)
        drawn.append([])
        for primitive in group[0].mesh.children("primitives"):
            if (mode := primitive.choice("mode", MODES, 4)) not in TRIANGLE_MODES:
                document.source.not_drawn.add("points" if mode == "points" else "lines")
            if count := copies * count_triangles(document, primitive):
                triangles += count
                TRIANGLES.check(triangles, file=document.source.path, place=primitive.place)
                drawn[-1].append(primitive)
    return drawn
