"""Reads the lights and cameras that stand at a glTF scene's nodes."""

import math
from typing import Literal

import numpy as np

from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.nodes import NodeTree
from simcli.maths import degrees
from simcli.model.geometry import ModelCamera, ModelLight

LIGHTS = "KHR_lights_punctual"
_KINDS: dict[str, Literal["directional", "point", "spot"]] = {
    "directional": "directional",
    "point": "point",
    "spot": "spot",
}


def light_of(document: Document, node: Item) -> Item | None:
    if "light" not in (use := node.extension(LIGHTS)):
        return None
    lights = document.root.extension(LIGHTS).children("lights")
    if (index := use.integer("light")) >= len(lights):
        raise use.fault("light", f"index {index} is out of range: the file has {len(lights)} lights")
    return lights[index]


def read_lights(document: Document, tree: NodeTree) -> tuple[ModelLight, ...]:
    """Their transforms are filled in later, by `attachments_at`."""
    nodes = ((index, tree.nodes[index]) for index in tree.shown)
    return tuple(_light(light, node, index) for index, node in nodes if (light := light_of(document, node)))


def read_cameras(document: Document, tree: NodeTree) -> tuple[ModelCamera, ...]:
    nodes = ((index, tree.nodes[index]) for index in tree.shown)
    return tuple(_camera(document.follow(node, "camera", "cameras"), node, i) for i, node in nodes if "camera" in node)


def _light(item: Item, node: Item, index: int) -> ModelLight:
    red, green, blue = (max(0.0, value) for value in item.numbers("color", (1, 1, 1)))
    spot = item.child("spot")
    outer = min(max(0.0, degrees(spot.number("outerConeAngle", math.pi / 4))), 90.0)
    return ModelLight(
        node.name or item.name,
        index,
        np.eye(3, 4),
        item.choice("type", _KINDS),
        (red, green, blue),
        max(0.0, item.number("intensity", 1.0)),
        max(0.0, item.number("range", 0.0)) or None,
        (min(max(0.0, degrees(spot.number("innerConeAngle", 0.0))), outer), outer),
    )


def _camera(item: Item, node: Item, index: int) -> ModelCamera:
    is_perspective = item.choice("type", {"perspective": True, "orthographic": False})
    lens = item.child(item.text("type"))
    return ModelCamera(
        node.name or item.name,
        index,
        np.eye(3, 4),
        min(max(1e-6, degrees(lens.number("yfov", 0.8))), 179.0) if is_perspective else None,
        None if is_perspective else abs(lens.number("ymag", 1.0)) or 1.0,
        max(0.0, lens.number("znear", 0.0)),
        max(0.0, lens.number("zfar", 0.0)) or None,
    )
