"""The kinds of value, beyond numbers and text, that a scene key can hold."""

import functools
from typing import Any, NamedTuple, NewType

from simcli.base.arrays import Vec3, Vec4
from simcli.maths import srgb_to_linear

Key = NewType("Key", str)
"""The canonical name of a keyboard key or mouse button."""

EntityName = NewType("EntityName", str)
"""The name of an object, or `camera`. It is checked against the scene when that is loaded."""

PluginTable = NewType("PluginTable", dict[str, Any])
"""A `type` and its options, as written. The class that it names says which options are right."""


class Color(NamedTuple):
    """8-bit sRGB with alpha."""

    red: int
    green: int
    blue: int
    alpha: int = 255

    @property
    def linear(self) -> Vec4:
        table = _linear_levels()
        return table[self.red], table[self.green], table[self.blue], self.alpha / 255

    def light(self, intensity: float = 1.0) -> Vec3:
        red, green, blue, _ = self.linear
        return red * intensity, green * intensity, blue * intensity

    def __str__(self) -> str:
        return "#" + bytes(self if self.alpha < 255 else self[:3]).hex()


WHITE = Color(255, 255, 255)
BLACK = Color(0, 0, 0)


@functools.cache
def _linear_levels() -> tuple[float, ...]:
    return tuple(srgb_to_linear([level / 255 for level in range(256)]).tolist())
