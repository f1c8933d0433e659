"""Brings a finished frame from the device to numpy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.model.drawlist import Frame
from simcli.render.gl import calls
from simcli.render.gl.context import Context

_LAYOUTS = {
    "color": ((4,), np.uint8, calls.RGBA, calls.UNSIGNED_BYTE),
    "depth": ((), np.float32, calls.RED, calls.FLOAT),
    "ids": ((), np.int32, calls.RED_INTEGER, calls.INT),
}


@dataclass(frozen=True)
class Plane:
    """Where on the device a field of a Frame lies."""

    field: str
    framebuffer: Any
    attachment: int = 0

    def new_array(self) -> NDArray[Any]:
        width, height = self.framebuffer.size
        channels, dtype, _, _ = _LAYOUTS[self.field]
        return np.empty((height, width, *channels), dtype)

    def read(self, context: Context, address: int | None) -> None:
        self.framebuffer.use()
        context.calls.read_buffer(calls.COLOR_ATTACHMENT0 + self.attachment)
        context.calls.read_pixels(0, 0, *self.framebuffer.size, *_LAYOUTS[self.field][2:], address)


def read_now(context: Context, planes: list[Plane]) -> Frame:
    arrays = {plane.field: plane.new_array() for plane in planes}
    for plane in planes:
        plane.read(context, arrays[plane.field].ctypes.data)
    context.check_errors()
    return Frame(**arrays)


class Transfer:
    """A copy into pixel buffers, which a GPU makes in its own time."""

    def __init__(self, context: Context, planes: list[Plane]) -> None:
        self._arrays = {plane.field: plane.new_array() for plane in planes}
        self._buffers = [context.objects.buffer(reserve=array.nbytes, dynamic=True) for array in self._arrays.values()]
        for plane, buffer in zip(planes, self._buffers, strict=True):
            context.calls.bind_buffer(calls.PIXEL_PACK_BUFFER, buffer.glo)
            plane.read(context, None)
        context.calls.bind_buffer(calls.PIXEL_PACK_BUFFER, 0)
        context.calls.flush()
        context.check_errors()

    def finish(self) -> Frame:
        for array, buffer in zip(self._arrays.values(), self._buffers, strict=True):
            buffer.read_into(array)
            buffer.release()
        return Frame(**self._arrays)
