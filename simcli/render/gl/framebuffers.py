"""The framebuffers that a frame is drawn into, made when first needed and kept while the size stays the same."""

from typing import Any

from simcli.render.gl import calls
from simcli.render.gl.context import Context

# Linear light is kept in 16-bit fixed point, which also clamps additive blending at each step.
_FORMATS = {
    "bytes": (4, "f1"),
    "linear": (4, "nu2"),
    "hdr": (4, "f4"),
    "ids": (1, "i4"),
    "distance": (1, "f4"),
    "depth": None,
}


class Framebuffers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._sizes: dict[str, tuple[int, int]] = {}
        self._textures: dict[tuple[str, str, int], Any] = {}
        self._framebuffers: dict[tuple[object, ...], Any] = {}
        # moderngl keeps rebinding the framebuffer that it last used, which therefore must not be one that is freed.
        self._idle = context.objects.simple_framebuffer((1, 1))

    def fits(self, size: tuple[int, int], antialias: int) -> bool:
        return self._sizes == _grids(size, antialias)

    def fit(self, size: tuple[int, int], antialias: int) -> None:
        if (sizes := _grids(size, antialias)) != self._sizes:
            self._context.check_size("a frame (size times antialias)", sizes["sample"])
            self._idle.use()
            for held in (*self._framebuffers.values(), *self._textures.values()):
                held.release()
            self._sizes, self._textures, self._framebuffers = sizes, {}, {}

    def texture(self, grid: str, kind: str, copy: int = 0) -> Any:
        """`grid` is `pixel` or `sample`, and `kind` names a format."""
        key = (grid, kind, copy)
        if key not in self._textures:
            self._textures[key] = self._new_texture(self._sizes[grid], kind)
            self._context.check_errors()
        return self._textures[key]

    def use(self, *colors: Any, depth: Any = None) -> Any:
        key = (*(texture.glo for texture in colors), depth is None)
        if key not in self._framebuffers:
            self._framebuffers[key] = self._context.objects.framebuffer(colors, depth)
        self._framebuffers[key].use()
        return self._framebuffers[key]

    def _new_texture(self, size: tuple[int, int], kind: str) -> Any:
        objects = self._context.objects
        if layout := _FORMATS[kind]:
            texture = objects.texture(size, layout[0], dtype=layout[1])
        else:
            # moderngl makes only 24-bit depth textures.
            texture = objects.depth_texture(size)
            texture.compare_func = ""
            texture.use(objects.default_texture_unit)
            self._context.calls.texture_image(
                calls.TEXTURE_2D, 0, calls.DEPTH_COMPONENT32F, *size, 0, calls.DEPTH_COMPONENT, calls.FLOAT, None
            )
        texture.filter = (calls.FILTERS["linear" if kind in ("linear", "hdr") else "nearest", None],) * 2
        texture.repeat_x = texture.repeat_y = False
        return texture


def _grids(size: tuple[int, int], antialias: int) -> dict[str, tuple[int, int]]:
    return {"pixel": size, "sample": (size[0] * antialias, size[1] * antialias)}
