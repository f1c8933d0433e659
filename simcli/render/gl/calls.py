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
_ACTIVE_UNIFORMS = 0x8B86
_ACTIVE_UNIFORM_MAX_LENGTH = 0x8B87

SCALARS = {
    **dict.fromkeys((0x1406, *range(0x8B50, 0x8B53), *range(0x8B5A, 0x8B5D), *range(0x8B65, 0x8B6B)), "float"),
    **dict.fromkeys((0x140A, *range(0x8FFC, 0x8FFF), *range(0x8F46, 0x8F4F)), "double"),
    **dict.fromkeys((0x1404, *range(0x8B53, 0x8B56)), "int"),
    **dict.fromkeys((0x1405, *range(0x8DC6, 0x8DC9)), "uint"),
    **dict.fromkeys(range(0x8B56, 0x8B5A), "bool"),
    0x8B5E: "sampler2D",
}
"""What a uniform of each type is made of. Those left out are other samplers, and images."""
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

        self.bind_vertex_array = bind("glBindVertexArray", c_uint)
        self.clear_floats = bind("glClearBufferfv", c_uint, c_int, c_void_p)
        self.clear_integers = bind("glClearBufferiv", c_uint, c_int, c_void_p)
        self.clip_control = bind("glClipControl", c_uint, c_uint)
        self.color_mask = bind("glColorMaski", c_uint, c_ubyte, c_ubyte, c_ubyte, c_ubyte)
        self.depth_mask = bind("glDepthMask", c_ubyte)
        self.depth_range = bind("glDepthRange", c_double, c_double)
        self.draw_elements = bind("glDrawElementsInstanced", c_uint, c_int, c_uint, c_void_p, c_int)
        self.flush = bind("glFlush")
        self._active_uniform = bind("glGetActiveUniform", c_uint, c_uint, c_int, *[c_void_p] * 4)
        self._program_parameter = bind("glGetProgramiv", c_uint, c_uint, c_void_p)
        self.read_buffer = bind("glReadBuffer", c_uint)
        self.read_pixels = bind("glReadPixels", c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p)
        self.texture_image = bind("glTexImage2D", c_uint, c_int, c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p)
        self.texture_parameter = bind("glTexParameteri", c_uint, c_uint, c_int)
        self.use_program = bind("glUseProgram", c_uint)

    def uniform_types(self, program: int) -> dict[str, int]:
        """The type of each uniform that a program reads. An array goes by its bare name."""
        count, longest, length, kind = c_int(), c_int(), c_int(), c_uint()
        self._program_parameter(program, _ACTIVE_UNIFORMS, ctypes.byref(count))
        self._program_parameter(program, _ACTIVE_UNIFORM_MAX_LENGTH, ctypes.byref(longest))
        name, types = ctypes.create_string_buffer(longest.value + 1), {}
        for index in range(count.value):
            self._active_uniform(program, index, len(name), None, ctypes.byref(length), ctypes.byref(kind), name)
            types[name.value.decode().removesuffix("[0]")] = kind.value
        return types
