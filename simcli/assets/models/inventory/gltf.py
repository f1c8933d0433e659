"""The inventory of a glTF file. Things are known by name, so that the order of the file's arrays does not count."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from simcli import maths
from simcli.assets.models.gltf.animation import Curve, duration_of, read_curves
from simcli.assets.models.gltf.attachments import light_of
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.nodes import MeshNode, NodeTree
from simcli.assets.models.gltf.vertices import MODES, TRIANGLE_MODES, Vertices, corner_accessor, count_triangles
from simcli.assets.models.inventory.digests import Hashes, HashSums, digest_of, hash_rows, hash_text, mixed, rounded
from simcli.assets.models.inventory.materials import MaterialFacts, as_fact, in_words
from simcli.base.arrays import F64
from simcli.base.errors import InputError, warn
from simcli.base.limits import TRIANGLES
from simcli.maths.quaternions import decompose
from simcli.model.inventory import ARRANGEMENT, Fact, Facts, quoted
from simcli.model.rig import Rig

Section = dict[str, Facts]

_ATTRIBUTES = {
    "POSITION": "positions",
    "NORMAL": "normals",
    "TANGENT": "tangents",
    "TEXCOORD": "texture coordinates",
    "COLOR": "vertex colors",
}
_ANY_TYPE = ("SCALAR", "VEC2", "VEC3", "VEC4")
_VARIANTS = "KHR_materials_variants"
_POINTER = re.compile(r"/(nodes|materials|meshes)/([0-9]{1,9})/(.*)")


class GltfInventory:
    def __init__(self, document: Document, rig: Rig) -> None:
        document.reset_totals()
        self._document, self._rig, self._tree = document, rig, NodeTree(document)
        self._items = {kind: document.root.children(kind) for kind in ("meshes", "materials", "skins", "animations")}
        self._items["nodes"] = self._tree.nodes
        self._order = list(self._nodes_in_order())
        nodes = [self._tree.nodes[index] for index in self._order]
        self._labels: dict[str, dict[int, str]] = {}
        self._label("nodes", self._order)
        self._label("meshes", _indices(nodes, "mesh"))
        self._label("skins", _indices(nodes, "skin"))
        primitives = (
            each for index in self._labels["meshes"] for each in self._items["meshes"][index].children("primitives")
        )
        self._label("materials", _indices(primitives, "material"))
        self._label("animations", [])
        self._skins = {node.integer("mesh"): node for node in reversed(nodes) if "mesh" in node and "skin" in node}
        self._targets: Section = {}

    def sections(self) -> dict[str, Section]:
        materials = MaterialFacts(self._document.source)
        return {
            "scenes": self._scenes(),
            "nodes": self._nodes(),
            "meshes": self._section("meshes", self._mesh),
            "materials": self._section("materials", lambda _, item: materials.of_gltf(self._document, item)),
            "skins": self._section("skins", self._skin),
            "morph_targets": self._targets,
            "clips": self._section("animations", self._clip),
            "lights": self._at_nodes(self._light),
            "cameras": self._at_nodes(self._camera),
        }

    def _nodes_in_order(self) -> Iterator[int]:
        """Down the tree, and among siblings by name and then by place."""
        children: dict[int, list[int]] = {}
        places = self._rig.rest[:, :, 3].astype(np.float32).tolist()
        for index in sorted(range(len(places)), key=lambda index: (self._rig.names[index], places[index])):
            children.setdefault(self._tree.parents[index], []).append(index)
        waiting = children.get(-1, [])[::-1]
        while waiting:
            yield (index := waiting.pop())
            waiting += children.get(index, [])[::-1]

    def _label(self, kind: str, first: Iterable[int]) -> None:
        """What has no name, or shares one, is numbered in the order of its first use."""
        items = self._items[kind]
        order = dict.fromkeys([*(index for index in first if index < len(items)), *range(len(items))])
        self._labels[kind] = dict(zip(order, _distinct([items[index].name for index in order]), strict=True))

    def _name(self, kind: str, owner: Item, key: str) -> str:
        return quoted(self._labels[kind].get(owner.integer(key), "?")) if key in owner else "none"

    def _section(self, kind: str, describe: Callable[[int, Item], Facts]) -> Section:
        items = self._items[kind]
        return {
            label: _facts_or_unreadable(describe, index, items[index]) for index, label in self._labels[kind].items()
        }

    def _at_nodes(self, describe: Callable[[int, Item], Facts]) -> Section:
        return {label: facts for label, facts in self._section("nodes", describe).items() if facts}

    def _scenes(self) -> Section:
        """A file's only scene adds nothing to its nodes, unless it leaves some out."""
        root, labels = self._document.root, self._labels["nodes"]
        scenes = [
            sorted(labels.get(index, "?") for index in set(scene.integers("nodes")))
            for scene in root.children("scenes")
        ]
        if scenes == [sorted(labels[index] for index, parent in enumerate(self._tree.parents) if parent < 0)]:
            return {}
        return {
            str(index): {"nodes": ", ".join(map(quoted, tops)), "default": index == root.integer("scene", 0)}
            for index, tops in enumerate(scenes)
        }

    def _nodes(self) -> Section:
        translation, rotation, scale = decompose(self._rig.rest)
        rotation = _canonical(rotation)

        def describe(index: int, node: Item) -> Facts:
            parent = self._tree.parents[index]
            facts: Facts = {
                "parent": quoted(self._labels["nodes"][parent]) if parent >= 0 else "none",
                "translation": rounded(translation[index]),
                "rotation": rounded(np.rint(rotation[index] * 1e7) / 1e7),
                "scale": rounded(scale[index]),
                "mesh": self._name("meshes", node, "mesh"),
                "skin": self._name("skins", node, "skin"),
                "visible": node.extension("KHR_node_visibility").flag("visible", True),
            }
            if "mesh" in node:
                placement = MeshNode(index, node, self._document.follow(node, "mesh", "meshes"))
                if any(placement.weights):
                    facts["morph weights"] = rounded(placement.weights)
                if (offsets := placement.offsets(self._document)) is not None:
                    (sums := HashSums()).add("instance transforms", hash_rows(offsets.reshape(-1, 12)))
                    facts |= {"instances": len(offsets), **sums.facts()}
            return facts

        return self._section("nodes", describe)

    def _mesh(self, index: int, mesh: Item) -> Facts:
        sums, counts, materials, variants = HashSums(), Counter(triangles=0), set[str](), set[str]()
        targets: dict[int, HashSums] = {}
        for primitive in mesh.children("primitives"):
            if not (elements := self._count(primitive)):
                continue
            mode, vertices = primitive.choice("mode", MODES, 4), Vertices(self._document, primitive)
            attributes = dict(_attributes(vertices))
            if index in self._skins and (influences := self._influences(vertices, self._skins[index])):
                attributes["skin weights"], loose = influences
                counts["vertices without weight"] += loose
            is_surface = mode in TRIANGLE_MODES
            counts["triangles" if is_surface else f"vertices of {mode}"] += elements
            materials.add(material := self._name("materials", primitive, "material"))
            variants.update(self._variants(primitive))
            whole, uses = sums.add_vertices(attributes, vertices.corners, 3 if is_surface else 1, material)
            vertices.count_targets()
            for number, target in enumerate(vertices.targets):
                _add_target(targets.setdefault(number, HashSums()), vertices, target, whole, uses)
        extras = mesh.fields.get("extras")
        names = extras.get("targetNames") if isinstance(extras, dict) else None
        names = [*(names if isinstance(names, list) else []), *[""] * len(targets)][: len(targets)]
        for label, target_sums in zip(_distinct([str(name) for name in names]), targets.values(), strict=True):
            self._targets[f"{self._labels['meshes'][index]}/{label}"] = target_sums.facts()
        facts: Facts = {**counts, "materials": ", ".join(sorted(materials)), **sums.facts()}
        return facts | ({"variants": ", ".join(sorted(variants))} if variants else {})

    def _count(self, primitive: Item) -> int:
        """Triangles, or else vertices. They count towards the limit here, since a hidden mesh was never read."""
        if primitive.choice("mode", MODES, 4) in TRIANGLE_MODES or "POSITION" not in primitive.child("attributes"):
            count = count_triangles(self._document, primitive)
        else:
            count = corner_accessor(self._document, primitive).integer("count")
        self._document.count(TRIANGLES, count, primitive.place)
        return count

    def _influences(self, vertices: Vertices, node: Item) -> tuple[Hashes, int] | None:
        """A hash of each vertex's joint names and weights, in any order, and how many vertices have no weight."""
        if (found := vertices.influences()) is None:
            return None
        joints, weights = found
        names = self._joint_hashes(self._document.follow(node, "skin", "skins").integers("joints"))
        pairs = mixed(names.take(joints, mode="clip") + hash_rows(weights.reshape(-1, 1)).reshape(weights.shape))
        hashes = np.cumsum(np.where(weights > 0, pairs, np.uint64(0)), axis=1)[:, -1]
        return hashes, int(np.count_nonzero(~weights.any(axis=1)))

    def _joint_hashes(self, joints: Iterable[int]) -> Hashes:
        return np.array([hash_text(self._labels["nodes"][joint]) for joint in joints], np.uint64)

    def _variants(self, primitive: Item) -> Iterator[str]:
        names = [variant.name for variant in self._document.root.extension(_VARIANTS).children("variants")]
        for mapping in primitive.extension(_VARIANTS).children("mappings"):
            for variant in (index for index in mapping.integers("variants") if index < len(names)):
                yield f"{quoted(names[variant])}: {self._name('materials', mapping, 'material')}"

    def _skin(self, index: int, _: Item) -> Facts:
        skin, sums = self._rig.skins[index], HashSums()
        names = self._joint_hashes(skin.joints.tolist())
        sums.add("joint names", names)
        sums.add("bind pose", matrices := hash_rows(skin.inverse_binds.reshape(-1, 12)))
        sums.add(ARRANGEMENT, mixed(names + matrices))
        return {"joints": len(names), **sums.facts()}

    def _clip(self, _: int, animation: Item) -> Facts:
        curves = read_curves(self._document, animation)
        digests = {self._target(curve): digest_of(curve.interpolation, curve.times, _values(curve)) for curve in curves}
        return {"duration": rounded(duration_of(curves)), **dict(sorted(digests.items()))}

    def _target(self, curve: Curve) -> str:
        if curve.node is not None:
            return f"{curve.channel} of {quoted(self._labels['nodes'][curve.node])}"
        match = _POINTER.fullmatch(curve.channel)
        return f"{match[3]} of {quoted(self._labels[match[1]].get(int(match[2]), '?'))}" if match else curve.channel

    def _light(self, _: int, node: Item) -> Facts:
        if (light := light_of(self._document, node)) is None:
            return {}
        is_spot = light.fields.get("type") == "spot"
        cone = {"innerConeAngle": 0, "outerConeAngle": maths.radians(45.0)} if is_spot else {}
        return _plain({"color": [1, 1, 1], "intensity": 1, **cone, **light.fields, **light.child("spot").fields})

    def _camera(self, _: int, node: Item) -> Facts:
        if "camera" not in node:
            return {}
        camera = self._document.follow(node, "camera", "cameras")
        return _plain({"type": camera.text("type"), **camera.child(camera.text("type")).fields})


def _facts_or_unreadable(describe: Callable[[int, Item], Facts], index: int, item: Item) -> Facts:
    """All that is drawn has been read by now, so damage here is only a warning, and is listed as a fact."""
    try:
        return describe(index, item)
    except InputError as error:
        warn(str(error))
        return {"unreadable": True}


def _indices(owners: Iterable[Item], key: str) -> list[int]:
    return [index for owner in owners if type(index := owner.fields.get(key)) is int and index >= 0]


def _distinct(names: list[str]) -> Iterator[str]:
    counts, taken, numbers = Counter(names), set(names), Counter[str]()
    for name in names:
        label = name
        while label in taken and (not name or counts[name] > 1):
            label, numbers[name] = f"{name}#{numbers[name]}", numbers[name] + 1
        taken.add(label)
        yield label


def _plain(fields: dict[str, object]) -> dict[str, Fact]:
    skipped = ("name", "extras", "extensions", "spot")
    return {in_words(key): as_fact(value) for key, value in sorted(fields.items()) if key not in skipped}


def _attribute_name(name: str) -> str:
    kind, _, number = name.partition("_")
    return name if kind not in _ATTRIBUTES else _ATTRIBUTES[kind] + ("" if number in ("", "0") else f" {number}")


def _attributes(vertices: Vertices) -> Iterator[tuple[str, Hashes]]:
    for name in vertices.attributes.fields:
        if not name.startswith(("JOINTS_", "WEIGHTS_")) and (values := vertices.read(name, *_ANY_TYPE)) is not None:
            if name.startswith("COLOR_") and values.shape[1] == 3:
                values = np.column_stack([values, np.ones(len(values))])
            yield _attribute_name(name), hash_rows(values)


def _add_target(sums: HashSums, vertices: Vertices, target: Item, whole: Hashes, uses: Hashes) -> None:
    for name in sorted(target.fields):
        if (change := vertices.delta(target, name, *_ANY_TYPE)) is not None and (moved := change.any(axis=1)).any():
            sums.add(_attribute_name(name), hashes := hash_rows(change[moved]), uses[moved])
            sums.add(ARRANGEMENT, mixed(hashes + whole[moved]), uses[moved])


def _values(curve: Curve) -> F64:
    return _canonical(curve.values) if curve.channel == "rotation" and curve.interpolation != "cubic" else curve.values


def _canonical(quaternions: F64) -> F64:
    """q and −q are one rotation, so the largest component is made positive."""
    largest = quaternions[np.arange(len(quaternions)), np.abs(quaternions).argmax(axis=1)]
    return quaternions * np.sign(largest)[:, None]
