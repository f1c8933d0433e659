"""Samples clips, as Appendix C of glTF 2.0 has it, and carries the result down the node tree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64, Bools, quietly
from simcli.maths.quaternions import nearly_unit, slerp, to_matrices
from simcli.model.rig import Pose, Rig, Tracks


class Posture(NamedTuple):
    transforms: F64
    """(nodes, 3, 4), from each node's space to the model's."""
    morphs: dict[int, F64]
    """How far the morph weights of a node are from those at rest."""


@dataclass(frozen=True)
class _Locals:
    moved: Bools
    translation: F64
    rotation: F64
    scale: F64
    weights: dict[int, F64]


@quietly
def posture_of(rig: Rig, pose: Pose) -> Posture:
    now, transforms = _locals(rig, pose), rig.rest.copy()
    if (moved := now.moved).any():
        transforms[moved] = maths.affine(
            to_matrices(nearly_unit(now.rotation[moved])) * now.scale[moved, None], now.translation[moved]
        )
    for depth, nodes in enumerate(rig.levels):
        transforms[nodes] = maths.compose(transforms[rig.parents[nodes]] if depth else rig.root, transforms[nodes])
    return Posture(transforms, {node: weights - rig.weights[node] for node, weights in now.weights.items()})


def _locals(rig: Rig, pose: Pose) -> _Locals:
    factors = rig.translation.copy(), rig.rotation.copy(), rig.scale.copy()
    now = _Locals(np.zeros(len(rig.names), np.bool_), *factors, dict(rig.weights))
    for tracks in () if pose.clip is None else rig.clips[pose.clip].tracks:
        values = _sample(tracks, pose.time)
        if tracks.channel == "weights":
            now.weights.update(zip(tracks.nodes.tolist(), values, strict=True))
        else:
            getattr(now, tracks.channel)[tracks.nodes] = values
            now.moved[tracks.nodes] = True
    if pose.fading is None:
        return now
    old, share = _locals(rig, pose.fading), pose.share
    return _Locals(
        old.moved | now.moved,
        _mix(old.translation, now.translation, share),
        slerp(old.rotation, now.rotation, np.full(len(now.moved), share)),
        _mix(old.scale, now.scale, share),
        {node: _mix(old.weights[node], weights, share) for node, weights in now.weights.items()},
    )


def _sample(tracks: Tracks, time: float) -> F64:
    """Before its first key and after its last, a curve holds that key's value."""
    times, values = tracks.times, tracks.values
    key = _latest_keys(tracks, time)
    if tracks.interpolation == "step":
        return values[key]
    following = np.minimum(key + 1, tracks.starts[1:] - 1)
    span = times[following] - times[key]
    t = np.where((span > 0) & (time > times[key]), (time - times[key]) / span, 0.0)[:, None]
    if tracks.interpolation == "linear":
        if tracks.channel == "rotation":
            return slerp(values[key], values[following], t[:, 0])
        return _mix(values[key], values[following], t)
    start, end, rest = values[key], values[following], 1 - t
    slopes = (start[:, 2] * rest - end[:, 0] * t) * (t * rest * span[:, None])
    between = _mix(start[:, 1], end[:, 1], t * t * (3 - 2 * t)) + slopes
    return maths.normalize(between) if tracks.channel == "rotation" else between


def _latest_keys(tracks: Tracks, time: float) -> I64:
    """A binary search in all curves at once."""
    low, high = tracks.starts[:-1], tracks.starts[1:]
    for _ in range(int((high - low).max() - 1).bit_length()):
        middle = (low + high) // 2
        reached = tracks.times[middle] <= time
        low, high = np.where(reached, middle, low), np.where(reached, high, middle)
    return low


def _mix(start: F64, end: F64, share: F64 | float) -> F64:
    return start + (end - start) * share
