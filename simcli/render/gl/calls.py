"""The OpenGL calls that moderngl does not offer, or that take long and that it makes while holding the GIL."""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_int, c_ubyte, c_uint, c_void_p
from typing import Any

BLEND = 0x0BE2
COLOR = 0x1800
COLOR_ATTACHMENT0 = 0x8CE0
CULL_FACE = 0x0B44
DEPTH = 0x1801
DEPTH_COMPONENT = 0x1902
DEPTH_COMPONENT32F = 0x8CAC
DEPTH_TEST = 0x0B71
FLOAT = 0x1406
INT = 0x1404
LOWER_LEFT = 0x8CA1
PIXEL_PACK_BUFFER = 0x88EB
RED = 0x1903
RED_INTEGER = 0x8D94
RGBA = 0x1908
TEXTURE_2D = 0x0DE1
TEXTURE_WRAP_S = 0x2802
TEXTURE_WRAP_T = 0x2803
TRIANGLES = 0x0004
UNSIGNED_BYTE = 0x1401
UNSIGNED_INT = 0x1405
ZERO_TO_ONE = 0x935F

BLEND_FACTORS = {"blend": (0x0302, 0x0303), "add": (0x0302, 1)}
WRAP_MODES = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
FILTERS = {
    ("nearest", None): 0x2600,
    ("linear", None): 0x2601,
    ("nearest", "nearest"): 0x2700,
    ("linear", "nearest"): 0x2701,
    ("nearest", "linear"): 0x2702,
    ("linear", "linear"): 0x2703,
}


class Calls:
    def __init__(self, address_of: Callable[[str], int]) -> None:
        def bind(name: str, *arguments: Any) -> Any:
            return getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)(None, *arguments)(address_of(name))

        self.bind_buffer = bind("glBindBuffer", c_uint, c_uint)
        self.bind_vertex_array = bind("glBindVertexArray", c_uint)
        self.clear_floats = bind("glClearBufferfv", c_uint, c_int, c_void_p)
        self.clear_integers = bind("glClearBufferiv", c_uint, c_int, c_void_p)
        self.clip_control = bind("glClipControl", c_uint, c_uint)
        self.color_mask = bind("glColorMaski", c_uint, c_ubyte, c_ubyte, c_ubyte, c_ubyte)
        self.depth_mask = bind("glDepthMask", c_ubyte)
        self.depth_range = bind("glDepthRange", c_double, c_double)
        self.draw_elements = bind("glDrawElementsInstanced", c_uint, c_int, c_uint, c_void_p, c_int)
        self.flush = bind("glFlush")
        self.read_buffer = bind("glReadBuffer", c_uint)
        self.read_pixels = bind("glReadPixels", c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p)
        self.texture_image = bind("glTexImage2D", c_uint, c_int, c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p)
        self.texture_parameter = bind("glTexParameteri", c_uint, c_uint, c_int)
        self.use_program = bind("glUseProgram", c_uint)
