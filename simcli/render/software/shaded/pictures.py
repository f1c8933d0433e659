"""The pictures that passes read and write. Like a texture's levels they have a border, which repeats their edge."""

from typing import Literal

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, clamp
from simcli.render.srgb import WHITE

Format = Literal["unorm", "hdr", "depth"]

WORDS: dict[Format, int] = {"unorm": 2, "hdr": 4, "depth": 1}
"""A texel is four 16-bit fractions, four floats, or one float."""


class RenderTarget:
    def __init__(self, size: tuple[int, int], form: Format) -> None:
        self.size, self.form = size, form
        self.texels = np.empty((size[1] + 2, size[0] + 2, WORDS[form]), np.uint32)

    def put(self, rows: slice, channels: Group) -> None:
        """Each channel is an array of whole rows, or one number."""
        for index, word in enumerate(packed(self.form, channels)):
            self.texels[1:-1, 1:-1][rows, :, index] = word

    def fill_border(self) -> None:
        for lines in (self.texels, self.texels.swapaxes(0, 1)):
            lines[0], lines[-1] = lines[1], lines[-2]


def first_word(form: Format, width: Lanes, column: Lanes, row: Lanes) -> Lanes:
    return ((row + 1) * (width + 2) + column + 1) * WORDS[form]


def packed(form: Format, channels: Group) -> Group:
    if form != "unorm":
        return tuple(value.view(np.uint32) for value in channels)
    red, green, blue, alpha = ((clamp(value, 0, 1) * WHITE + 0.5).astype(np.int32) for value in channels)
    return (red | green << 16).view(np.uint32), (blue | alpha << 16).view(np.uint32)
