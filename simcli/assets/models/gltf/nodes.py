"""Walks the node tree of a glTF scene to find where each mesh stands."""

from dataclasses import dataclass

import numpy as np

from simcli.assets.models.gltf.accessors import read_floats
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.base.arrays import F64
from simcli.base.limits import NESTING
from simcli.maths import affine, compose, rotation_from_quaternion

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)
_NO_MOVE, _NO_TURN, _NO_SCALE = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0)
_INSTANCE_DEFAULTS = {"TRANSLATION": _NO_MOVE, "ROTATION": _NO_TURN, "SCALE": _NO_SCALE}


@dataclass(frozen=True, eq=False)
class Placement:
    mesh: Item
    weights: tuple[float, ...]
    transform: F64
    instances: Item
    """The attributes of EXT_mesh_gpu_instancing, if the node has any."""

    def copies(self, document: Document) -> int:
        named = [name for name in _INSTANCE_DEFAULTS if name in self.instances]
        return document.follow(self.instances, named[0], "accessors").integer("count") if named else 1

    def transforms(self, document: Document) -> F64:
        """(copies, 3, 4)"""
        count, columns = self.copies(document), {}
        for name, default in _INSTANCE_DEFAULTS.items():
            if name in self.instances:
                accessor = document.follow(self.instances, name, "accessors")
                columns[name] = read_floats(document, accessor, f"VEC{len(default)}", count=count)
        if not columns:
            return self.transform[None]
        turns = columns.get("ROTATION", np.array([_NO_TURN])).tolist()
        rotations = np.array([rotation_from_quaternion(*turn) for turn in turns]).reshape(-1, 3, 3)
        linear = rotations * columns.get("SCALE", np.ones((count, 3)))[:, None]
        return compose(self.transform, affine(linear, columns.get("TRANSLATION", _NO_MOVE)))


def find_placements(document: Document) -> list[Placement]:
    root, placements, seen = document.root, [], set()

    def visit(index: int, owner: Item, key: str, outer: F64, depth: int) -> None:
        node = document.at("nodes", index, owner, key)
        NESTING.check(depth, file=document.source.path, place=node.place)
        # This also keeps a small file from multiplying its geometry at each level.
        if index in seen:
            raise owner.fault(key, f"node {index} has a second parent, or is its own ancestor: nodes must form a tree")
        seen.add(index)
        if not node.extension("KHR_node_visibility").flag("visible", True):
            return
        transform = compose(outer, _local_transform(node))
        if "skin" in node:
            document.source.not_drawn.add("skins")
        if "mesh" in node:
            mesh = document.follow(node, "mesh", "meshes")
            weights = tuple(node.numbers("weights") or mesh.numbers("weights"))
            instances = node.extension("EXT_mesh_gpu_instancing").child("attributes")
            placements.append(Placement(mesh, weights, transform, instances))
        for child in node.integers("children"):
            visit(child, node, "children", transform, depth + 1)

    origin = affine(np.eye(3))
    if not root.array("nodes") and not root.array("scenes"):
        return [Placement(m, tuple(m.numbers("weights")), origin, Item(m.source, {})) for m in root.children("meshes")]
    if scenes := root.array("scenes"):
        scene = document.at("scenes", root.integer("scene", 0), root, "scene")
        tops = scene.integers("nodes")
        if len(scenes) > 1:
            document.source.not_drawn.add("the other scenes")
    else:
        nodes = root.children("nodes")
        children = {child for node in nodes for child in node.integers("children")}
        # Where every node is a child, walking from all of them finds the cycle.
        scene, tops = root, [index for index in range(len(nodes)) if index not in children] or sorted(children)
    for index in dict.fromkeys(tops):
        visit(index, scene, "nodes", origin, 1)
    return placements


def _local_transform(node: Item) -> F64:
    if (matrix := tuple(node.numbers("matrix", _IDENTITY))) != _IDENTITY:
        return np.array(matrix).reshape(4, 4).T[:3]
    rotation = rotation_from_quaternion(*node.numbers("rotation", _NO_TURN)) if "rotation" in node else np.eye(3)
    return affine(rotation * node.numbers("scale", _NO_SCALE), node.numbers("translation", _NO_MOVE))
