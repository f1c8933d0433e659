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

    def read(self, context: Context) -> NDArray[Any]:
        width, height = self.framebuffer.size
        channels, dtype, *layout = _LAYOUTS[self.field]
        array = np.empty((height, width, *channels), dtype)
        self.framebuffer.use()
        context.calls.read_buffer(calls.COLOR_ATTACHMENT0 + self.attachment)
        context.calls.read_pixels(0, 0, width, height, *layout, array.ctypes.data)
        return array


class Transfer:
    """A frame that the driver is drawing in its own time."""

    def __init__(self, context: Context, planes: list[Plane]) -> None:
        self._context, self._planes = context, planes
        self._frame: Frame | None = None
        context.calls.flush()
        context.check_errors()

    def finish(self) -> Frame:
        if self._frame is None:
            self._frame = Frame(**{plane.field: plane.read(self._context) for plane in self._planes})
            self._context.check_errors()
        return self._frame
