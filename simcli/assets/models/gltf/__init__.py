"""glTF 2.0, as JSON or as GLB."""

from collections import defaultdict

import numpy as np

from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.materials import Look, read_look
from simcli.assets.models.gltf.nodes import Placement, find_placements
from simcli.assets.models.gltf.primitives import count_triangles, read_primitive
from simcli.assets.models.source import Source
from simcli.assets.models.surfaces import Surface, place
from simcli.base.arrays import F64
from simcli.base.limits import TRIANGLES

_MOST_SORTED_COPIES = 1000
_EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
)


def read_gltf(source: Source) -> list[Surface]:
    document = Document(source)
    _check_extensions(document.root)
    if document.root.array("animations"):
        source.not_drawn.add("animation")

    # The nodes that share a mesh and its morph weights are placed in one go.
    groups: dict[tuple[str, tuple[float, ...]], list[Placement]] = defaultdict(list)
    for placement in find_placements(document):
        groups[placement.mesh.place, placement.weights].append(placement)
    drawn = _drawn_primitives(document, list(groups.values()))

    looks: dict[str, Look] = {}
    surfaces = []
    for group, primitives in zip(groups.values(), drawn, strict=True):
        if not primitives:
            continue
        transforms = np.concatenate([placement.transforms(document) for placement in group])
        for primitive in primitives:
            look = Look()
            if "material" in primitive:
                item = document.follow(primitive, "material", "materials")
                look = looks[item.place] = looks.get(item.place) or read_look(document, item)
            surface = read_primitive(document, primitive, group[0].weights, look)
            surfaces.extend(_copies(surface, transforms))
    return surfaces


def _copies(surface: Surface, transforms: F64) -> list[Surface]:
    """One mesh for all copies draws faster, but see-through ones are kept apart so that they can be sorted."""
    if np.array_equal(transforms, [np.eye(3, 4)]):
        return [surface]
    if surface.material.alpha_mode == "blend" and len(transforms) <= _MOST_SORTED_COPIES:
        return [place(surface, transform[None]) for transform in transforms]
    return [place(surface, transforms)]


def _check_extensions(root: Item) -> None:
    def unknown(key: str) -> list[str]:
        return [name[:80] for name in root.array(key) if isinstance(name, str) and name not in _EXTENSIONS]

    if lacking := unknown("extensionsRequired"):
        problem = f"the model needs {', '.join(lacking)}, which simcli lacks"
        raise root.fault("extensionsRequired", problem, "Export it without that extension.")
    root.source.not_drawn.update(name for name in unknown("extensionsUsed") if name.startswith("KHR_materials_"))
    if "KHR_lights_punctual" in root.array("extensionsUsed"):
        root.source.not_drawn.add("lights")


def _drawn_primitives(document: Document, groups: list[list[Placement]]) -> list[list[Item]]:
    """Each group's primitives that have triangles, once all their copies are known to be within the limit."""
    triangles = 0
    drawn: list[list[Item]] = []
    for group in groups:
        copies = 0
        for placement in group:
            copies += placement.copies(document)
        drawn.append([])
        for primitive in group[0].mesh.children("primitives"):
            if count := copies * count_triangles(document, primitive):
                triangles += count
                TRIANGLES.check(triangles, file=document.source.path, place=primitive.place)
                drawn[-1].append(primitive)
    return drawn
