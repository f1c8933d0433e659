"""Reads glTF's skins and animations."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from simcli.assets.models.gltf.accessors import read_floats
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.surfaces import in_range
from simcli.base.arrays import F64
from simcli.base.limits import KEYFRAME_VALUES
from simcli.model.rig import Channel, Clip, Interpolation, Rig, Skin, Tracks

_INTERPOLATIONS: dict[str, Interpolation] = {"LINEAR": "linear", "STEP": "step", "CUBICSPLINE": "cubic"}
_CHANNELS: dict[str, Channel] = {
    "translation": "translation",
    "rotation": "rotation",
    "scale": "scale",
    "weights": "weights",
}
_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}
_NODE_POINTER = re.compile(r"/nodes/([0-9]{1,9})/(translation|rotation|scale|weights)")


@dataclass(frozen=True, eq=False)
class Curve:
    node: int | None
    channel: str
    """Without a node, the JSON pointer of KHR_animation_pointer."""
    interpolation: Interpolation
    times: F64
    values: F64


def animated(document: Document, rig: Rig) -> Rig:
    """The rig with the file's skins and clips."""
    clips, weights = [], {}
    for animation in document.root.children("animations"):
        curves = read_curves(document, animation)
        alike: dict[tuple[Channel, Interpolation, int], list[Curve]] = defaultdict(list)
        for curve in curves:
            if curve.node is None:
                document.source.not_drawn.add("animation of other things than nodes")
                continue
            alike[_CHANNELS[curve.channel], curve.interpolation, curve.values.shape[-1]].append(curve)
            if curve.channel == "weights":
                weights[curve.node] = _rest_weights(document, curve.node)
        tracks = tuple(_tracks(channel, interpolation, some) for (channel, interpolation, _), some in alike.items())
        clips.append(Clip(animation.name, duration_of(curves), tracks))
    skins = tuple(read_skin(document, skin) for skin in document.root.children("skins"))
    return replace(rig, weights=weights, skins=skins, clips=tuple(clips))


def duration_of(curves: list[Curve]) -> float:
    return max([0.0, *(float(curve.times[-1]) for curve in curves)])


def read_skin(document: Document, skin: Item) -> Skin:
    if not (joints := skin.integers("joints")):
        raise skin.fault("joints", "the skin has no joints")
    document.at("nodes", max(joints), skin, "joints")
    if "inverseBindMatrices" not in skin:
        return Skin(np.array(joints, np.int64), np.tile(np.eye(3, 4), (len(joints), 1, 1)))
    matrices = _finite(document, document.follow(skin, "inverseBindMatrices", "accessors"), "MAT4", count=len(joints))
    return Skin(np.array(joints, np.int64), np.ascontiguousarray(matrices.reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]))


def read_curves(document: Document, animation: Item) -> list[Curve]:
    """Of two for one target, the later counts. A channel without a target is skipped, as the specification says."""
    samplers, curves = animation.children("samplers"), {}
    for channel in animation.children("channels"):
        if (index := channel.integer("sampler")) >= len(samplers):
            raise channel.fault("sampler", f"index {index} is out of range: the animation has {len(samplers)} samplers")
        if (target := _target(document, channel.child("target"))) is None:
            continue
        node, path = target
        if node is None or path != "weights" or len(_rest_weights(document, node)):
            curves[target] = _curve(document, samplers[index], node, path)
    return list(curves.values())


def _target(document: Document, target: Item) -> tuple[int | None, str] | None:
    if target.text("path") == "pointer":
        extension = target.extension("KHR_animation_pointer")
        if not (match := _NODE_POINTER.fullmatch(pointer := extension.text("pointer"))):
            return None, pointer
        document.at("nodes", int(match[1]), extension, "pointer")
        return int(match[1]), match[2]
    if "node" not in target:
        return None
    document.follow(target, "node", "nodes")
    return target.integer("node"), target.choice("path", _CHANNELS)


def _curve(document: Document, sampler: Item, node: int | None, channel: str) -> Curve:
    interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
    clock, output = (document.follow(sampler, key, "accessors") for key in ("input", "output"))
    if not (keys := clock.integer("count")):
        raise sampler.fault("input", f"{clock.place} has no keyframes")
    shape, count = (keys, 3) if interpolation == "cubic" else (keys,), output.integer("count")
    needed = keys * (3 if interpolation == "cubic" else 1)
    if node is None:
        each = max(1, count // needed)
    else:
        each = len(_rest_weights(document, node)) if channel == "weights" else 1
    if count != needed * each:
        raise sampler.fault(
            "output", f"{output.place} has {count:,} elements, but {keys:,} keyframes need {needed * each:,}"
        )
    document.count(KEYFRAME_VALUES, keys + count * (1 if channel == "weights" else 4), sampler.place)
    times = _finite(document, clock, "SCALAR", count=keys)[:, 0]
    if (backwards := np.diff(times) < 0).any():
        raise sampler.fault("input", f"the times in {clock.place} run backwards at element {backwards.argmax() + 1}")
    types = ("SCALAR", "VEC2", "VEC3", "VEC4") if node is None else (_TYPES[channel],)
    return Curve(
        node, channel, interpolation, times, _finite(document, output, *types, count=count).reshape(*shape, -1)
    )


def _rest_weights(document: Document, index: int) -> F64:
    """One for each morph target of the node's mesh."""
    node = document.at("nodes", index, document.root, "nodes")
    if "mesh" not in node:
        return np.zeros(0)
    mesh = document.follow(node, "mesh", "meshes")
    count = max([0, *(len(primitive.array("targets")) for primitive in mesh.children("primitives"))])
    return np.array([*(node.numbers("weights") or mesh.numbers("weights")), *[0.0] * count][:count])


def _finite(document: Document, accessor: Item, *types: str, count: int) -> F64:
    values = read_floats(document, accessor, *types, count=count)
    if not (fine := in_range(values)).all():
        raise accessor.fault("", f"element {fine.argmin() // values.shape[1]} is not finite, or too large")
    return values


def _tracks(channel: Channel, interpolation: Interpolation, curves: list[Curve]) -> Tracks:
    return Tracks(
        channel,
        interpolation,
        np.array([curve.node for curve in curves], np.int64),
        np.cumsum([0, *(len(curve.times) for curve in curves)], dtype=np.int64),
        np.concatenate([curve.times for curve in curves]),
        np.concatenate([curve.values for curve in curves]),
    )
