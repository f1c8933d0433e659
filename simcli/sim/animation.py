"""Waves and keyframes: properties as functions of time."""

import bisect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.spec.entities import AnimationSpec, Ease
from simcli.model.values import Color

# An entity's animated properties lie in one row of numbers.
POSITION, ANGLES, ROTATION, SCALE, COLOR = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 16)
_SLOTS: dict[str, int | slice] = {
    "position": POSITION, "x": 0, "y": 1, "z": 2, "heading": 3, "pitch": 4, "roll": 5,
    "rotation": ROTATION, "rotation_x": 6, "rotation_y": 7, "rotation_z": 8,
    "scale": SCALE, "color": slice(12, 15), "opacity": 15,
}  # fmt: skip


def animate(properties: F64, animations: Sequence[AnimationSpec], time: float) -> None:
    for animation in animations:
        slot = _SLOTS[animation.property]
        if animation.wave:
            cycles = time / animation.period + animation.phase / 360.0
            properties[slot] += np.multiply(animation.amplitude, _wave(animation.wave, cycles))
        else:
            properties[slot] = _between_keys(animation, time)
    properties[COLOR] = np.clip(properties[COLOR], 0.0, 1.0) + 0.0


def ease(kind: Ease, share: float) -> float:
    if kind == "in":
        return share * share
    if kind == "out":
        return share * (2.0 - share)
    if kind == "in-out":
        return share * share * (3.0 - 2.0 * share)
    return float(math.floor(share)) if kind == "step" else share


def _wave(kind: str, cycles: float) -> float:
    if kind == "ramp":
        return cycles
    share = cycles % 1.0
    if kind == "square":
        return 1.0 if share < 0.5 else -1.0
    if kind == "triangle":
        return 1.0 - abs(4.0 * ((share + 0.25) % 1.0) - 2.0)
    return maths.sin_cos_degrees(share * 360.0)[kind == "cos"]


def _between_keys(animation: AnimationSpec, time: float) -> Any:
    keys = animation.keys
    first, last = keys[0].time, keys[-1].time
    if animation.loop and time > last > first:
        time = first + (time - first) % (last - first)
    index = bisect.bisect_right(keys, time, key=lambda key: key.time)
    if index in (0, len(keys)):
        return _numbers(keys[max(index - 1, 0)].value)
    before, after = keys[index - 1], keys[index]
    share = ease(after.ease or animation.ease, (time - before.time) / (after.time - before.time))
    return _numbers(before.value) + (_numbers(after.value) - _numbers(before.value)) * share


def _numbers(value: Any) -> F64:
    return np.array(value.light() if isinstance(value, Color) else value)
