"""The node tree of a glTF file, and where each mesh stands in it."""

from dataclasses import dataclass

import numpy as np

from simcli.assets.models.gltf.accessors import read_floats
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.base.arrays import F64
from simcli.base.limits import NESTING
from simcli.maths import affine, normalize
from simcli.maths.quaternions import decompose, to_matrices
from simcli.model.rig import Rig

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)
_FACTORS = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}


@dataclass(frozen=True, eq=False)
class MeshNode:
    """A node with a mesh."""

    index: int
    node: Item
    mesh: Item

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(self.node.numbers("weights") or self.mesh.numbers("weights"))

    def copies(self, document: Document) -> int:
        named = [name for name in map(str.upper, _FACTORS) if name in self._instances]
        return document.follow(self._instances, named[0], "accessors").integer("count") if named else 1

    def offsets(self, document: Document) -> F64 | None:
        """(copies, 3, 4), under EXT_mesh_gpu_instancing."""
        if not any(name.upper() in self._instances for name in _FACTORS):
            return None
        count, columns = self.copies(document), []
        for name, default in _FACTORS.items():
            if name.upper() in self._instances:
                accessor = document.follow(self._instances, name.upper(), "accessors")
                columns.append(read_floats(document, accessor, f"VEC{len(default)}", count=count))
            else:
                columns.append(np.tile(default, (count, 1)))
        return _transforms(*columns)

    @property
    def _instances(self) -> Item:
        return self.node.extension("EXT_mesh_gpu_instancing").child("attributes")


class NodeTree:
    """All nodes, since a skin's joints may lie outside the scene that is shown."""

    def __init__(self, document: Document) -> None:
        self._document, root = document, document.root
        self.nodes = root.children("nodes")
        if not self.nodes and not root.array("scenes"):
            self.nodes = [Item(root.source, {"mesh": index}) for index in range(len(root.array("meshes")))]
        self.shown: list[int] = []
        """The visible nodes of the default scene, each before its children."""
        self.parents = [-1] * len(self.nodes)
        self._depths = [0] * len(self.nodes)
        children = {child for node in self.nodes for child in node.integers("children")}
        tops = [index for index in range(len(self.nodes)) if index not in children]
        if root.array("scenes"):
            scene = document.at("scenes", root.integer("scene", 0), root, "scene")
            for index in dict.fromkeys(scene.integers("nodes")):
                self._visit(index, -1, scene, "nodes", True)
        else:
            # Where every node is a child, walking from all of them finds the cycle.
            for index in tops or sorted(children):
                self._visit(index, -1, root, "nodes", True)
        for index in (*tops, *range(len(self.nodes))):
            self._visit(index, -1, root, "nodes", False)

    def placements(self) -> list[MeshNode]:
        nodes = ((index, self.nodes[index]) for index in self.shown)
        return [MeshNode(i, node, self._document.follow(node, "mesh", "meshes")) for i, node in nodes if "mesh" in node]

    def rig(self) -> Rig:
        """Without skins and clips."""
        factors = [
            np.array([node.numbers(name, default) for node in self.nodes]).reshape(-1, len(default))
            for name, default in _FACTORS.items()
        ]
        rest = _transforms(*factors)
        matrices = {
            i: m for i, node in enumerate(self.nodes) if (m := tuple(node.numbers("matrix", _IDENTITY))) != _IDENTITY
        }
        if rows := list(matrices):
            rest[rows] = np.array(list(matrices.values())).reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]
            for factor, values in zip(factors, decompose(rest[rows]), strict=True):
                factor[rows] = values
        depths = np.array(self._depths, np.int64)
        levels = tuple(np.flatnonzero(depths == depth) for depth in range(1, max(self._depths, default=0) + 1))
        translation, rotation, scale = factors
        names = tuple(node.name for node in self.nodes)
        return Rig(names, np.array(self.parents, np.int64), levels, rest, translation, rotation, scale)

    def _visit(self, index: int, parent: int, owner: Item, key: str, shown: bool) -> None:
        """Only the nodes that are shown must form a tree."""
        if not shown and (index >= len(self.nodes) or self._depths[index]):
            return
        node = self.nodes[index] if index < len(self.nodes) else self._document.at("nodes", index, owner, key)
        # This also keeps a small file from multiplying its geometry at each level.
        if self._depths[index]:
            raise owner.fault(key, f"node {index} has a second parent, or is its own ancestor: nodes must form a tree")
        self.parents[index], self._depths[index] = parent, self._depths[parent] + 1 if parent >= 0 else 1
        NESTING.check(self._depths[index], file=node.source.path, place=node.place)
        if shown := shown and node.extension("KHR_node_visibility").flag("visible", True):
            self.shown.append(index)
        for child in node.integers("children"):
            self._visit(child, index, node, "children", shown)


def _transforms(translation: F64, rotation: F64, scale: F64) -> F64:
    return affine(to_matrices(normalize(rotation)) * scale[:, None], translation)
