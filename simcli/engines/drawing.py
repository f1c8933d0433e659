"""What an engine drew, checked and in one form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.base import limits
from simcli.base.arrays import F32, U8
from simcli.base.errors import InputError, suggest
from simcli.formats.pixels import as_rgba, to_8_bits
from simcli.model.drawlist import Frame

PLANES = ("color", "depth", "ids", "names")
_ONE_SIZE = "Keep one size for the whole run."


@dataclass(frozen=True, eq=False)
class Drawing:
    """Its arrays may be the engine's own, which the next tick overwrites."""

    color: U8
    """RGBA."""
    depth: F32 | None
    ids: NDArray[np.integer] | None
    names: Mapping[int, str]


def planes_of(picture: Any) -> dict[str, Any]:
    """Those of a `Frame`. Anything else is the colour alone."""
    if isinstance(picture, Frame):
        return {"color": picture.color, "depth": picture.depth, "ids": picture.ids}
    return {"color": picture}


class PictureChecker:
    """Checks the pictures of one run, which must all have one size."""

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self._size, self._whose = size, "render.size is"
        self._remedy = "Leave out render.size." if size else _ONE_SIZE

    def read(self, drawn: Any) -> Drawing:
        """Takes a picture, a `Frame`, or a dict with any of `PLANES`."""
        if not isinstance(drawn, Mapping):
            drawn = planes_of(drawn)
        for key in drawn.keys() - set(PLANES):
            raise InputError(f"the picture has the unknown key {key!r}", remedy=suggest(str(key), PLANES))
        if (color := drawn.get("color")) is None:
            raise InputError("the picture has no `color`", remedy="Give one, beside its depth and ids.")
        if hasattr(color, "get_view"):  # a pygame surface, whose arrays are (width, height)
            color = np.asarray(color.get_view("3")).swapaxes(0, 1)
        color = to_8_bits(as_rgba(color, "color"))
        size = color.shape[1], color.shape[0]
        limits.IMAGE_SIDE.check(max(size), place="color")
        if self._size is None:
            self._size, self._whose = size, "the first was"
        if size != self._size:
            problem = f"the picture is {_shown(size)}, but {self._whose} {_shown(self._size)}"
            raise InputError(problem, remedy=self._remedy)
        self._remedy = _ONE_SIZE
        depth, ids = _plane(drawn, "depth", "fiu", size), _plane(drawn, "ids", "iub", size)
        with np.errstate(over="ignore"):
            depth = None if depth is None else np.ascontiguousarray(depth, np.float32)
        return Drawing(color, depth, ids, _names(drawn.get("names")))


def _plane(drawn: Mapping[str, Any], key: str, kinds: str, size: tuple[int, int]) -> Any:
    if drawn.get(key) is None:
        return None
    plane = np.asarray(drawn[key])
    plane = plane[..., 0] if plane.shape[2:] == (1,) else plane
    if plane.shape != size[::-1]:
        problem = f"`{key}` is shaped {plane.shape}, but the picture is {_shown(size)}"
        raise InputError(problem, remedy="Give it one number for each pixel, shaped (height, width).")
    if plane.dtype.kind not in kinds:
        remedy = "Ids are whole numbers." if key == "ids" else "Depth is a distance in metres."
        raise InputError(f"`{key}` holds {plane.dtype}", remedy=remedy)
    return plane


def _names(names: Any) -> dict[int, str]:
    if isinstance(names, Sequence | np.ndarray) and not isinstance(names, str):
        names = dict(enumerate(names))
    try:
        return {int(id): str(name) for id, name in ({} if names is None else names).items() if name}
    except (AttributeError, TypeError, ValueError):
        raise InputError("`names` does not name ids", remedy='Give a list, or a dict such as {1: "hero"}.') from None


def _shown(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
