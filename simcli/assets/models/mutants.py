"""Breaks a model in memory in the ways that exports do, for an audit to try."""

import copy
import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from simcli.assets.models import ModelFile
from simcli.assets.models.gltf import read_gltf
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.surfaces import Surface, place
from simcli.model.inventory import quoted

Json = dict[str, Any]
Edit = Callable[[Json], object]

_MOST_OF_A_KIND = 3


def mutants_of(file: ModelFile) -> Iterator[tuple[str, ModelFile]]:
    """What was done, and the file as it then reads."""
    surfaces = file.contents.surfaces
    yield "doubling the model's size", _with_surfaces(file, [place(each, np.eye(3, 4)[None] * 2) for each in surfaces])
    if (document := file.document) is None:
        yield "removing a triangle", _with_surfaces(file, [_holed(surfaces[0]), *surfaces[1:]])
        return
    for edits in (_clips, _roughness, _normal_maps, _extensions, _morph_targets, _skin_weights, _primitives):
        for words, edit in itertools.islice(edits(document.root), _MOST_OF_A_KIND):
            fields = copy.deepcopy(document.root.fields)
            edit(fields)
            broken = copy.copy(file)
            broken.document = document.with_json(fields)
            broken.contents = read_gltf(broken.document)
            if broken.contents.surfaces:
                yield words, broken


def _with_surfaces(file: ModelFile, surfaces: list[Surface]) -> ModelFile:
    broken = copy.copy(file)
    broken.contents = dataclasses.replace(file.contents, surfaces=surfaces)
    return broken


def _holed(surface: Surface) -> Surface:
    return dataclasses.replace(surface, mesh=dataclasses.replace(surface.mesh, triangles=surface.mesh.triangles[1:]))


def _named(root: Item, array: str) -> Iterator[tuple[int, Item, str]]:
    return ((i, item, quoted(item.name) if item.name else str(i)) for i, item in enumerate(root.children(array)))


def _at(*path: str | int, change: Callable[[Any], object]) -> Edit:
    def edit(node: Any) -> object:
        for step in path:
            node = node[step]
        return change(node)

    return edit


def _set(*path: str | int, **values: object) -> Edit:
    return _at(*path, change=lambda node: node.update(values))


def _drop(*path: str | int) -> Edit:
    return _at(*path[:-1], change=lambda node: node.pop(path[-1]))


def _clips(root: Item) -> Iterator[tuple[str, Edit]]:
    for index, _, name in _named(root, "animations"):
        yield f"deleting the clip {name}", _drop("animations", index)


def _roughness(root: Item) -> Iterator[tuple[str, Edit]]:
    for index, material, name in _named(root, "materials"):
        surface = material.child("pbrMetallicRoughness")
        changed = surface.fields | {"roughnessFactor": abs(surface.number("roughnessFactor", 1.0) - 0.05) or 0.1}
        yield f"changing the roughness of material {name}", _set("materials", index, pbrMetallicRoughness=changed)


def _normal_maps(root: Item) -> Iterator[tuple[str, Edit]]:
    for index, material, name in _named(root, "materials"):
        if "normalTexture" in material:
            scale = -material.child("normalTexture").number("scale", 1.0) or 1.0
            yield f"flipping the normal map of material {name}", _set("materials", index, "normalTexture", scale=scale)


def _extensions(root: Item) -> Iterator[tuple[str, Edit]]:
    for index, material, name in _named(root, "materials"):
        if "KHR_materials_unlit" not in (extensions := material.child("extensions")):
            coat = abs(extensions.child("KHR_materials_clearcoat").number("clearcoatFactor", 0.0) - 1) / 2 + 0.01
            changed = extensions.fields | {"KHR_materials_clearcoat": {"clearcoatFactor": coat}}
            yield f"changing the clear coat of material {name}", _set("materials", index, extensions=changed)


def _morph_targets(root: Item) -> Iterator[tuple[str, Edit]]:
    def strip(mesh: Json) -> None:
        for primitive in mesh["primitives"]:
            primitive.pop("targets", None)

    for index, mesh, name in _named(root, "meshes"):
        if any(primitive.array("targets") for primitive in mesh.children("primitives")):
            yield f"deleting the morph targets of mesh {name}", _at("meshes", index, change=strip)


def _skin_weights(root: Item) -> Iterator[tuple[str, Edit]]:
    def strip(mesh: Json) -> None:
        for primitive in mesh["primitives"]:
            primitive.get("attributes", {}).pop("JOINTS_0", None)

    skinned = {node.integer("mesh") for node in root.children("nodes") if "skin" in node and "mesh" in node}
    for index, mesh, name in _named(root, "meshes"):
        if index in skinned and any("JOINTS_0" in each.child("attributes") for each in mesh.children("primitives")):
            yield f"deleting the skin weights of mesh {name}", _at("meshes", index, change=strip)


def _primitives(root: Item) -> Iterator[tuple[str, Edit]]:
    for index, mesh, name in _named(root, "meshes"):
        if mesh.array("primitives"):
            yield f"deleting a primitive of mesh {name}", _drop("meshes", index, "primitives", 0)
