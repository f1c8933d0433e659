"""The golden of a pytest check: a picture or a folder of them, with a `Frame`'s depth and ids beside each."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.formats.images import decode_rgba8
from simcli.formats.png import write_png
from simcli.formats.text import read_bytes
from simcli.harness.record.verdict import Plane

PLANES: tuple[Plane, ...] = ("depth", "ids")
_TYPES = {"depth": ">f4", "ids": ">i4"}
_FRAME = re.compile(r"frame_([0-9]{5,7})\.png")


def frames_in_folder(folder: Path) -> dict[int, Path]:
    names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
    return {int(found[1]): folder / name for name in names if (found := _FRAME.fullmatch(name))}


def plane_file(picture: Path, plane: Plane, in_sequence: bool = True) -> Path:
    """`depth_00000.png` for `frame_00000.png`, and `NAME.depth.png` for `NAME.png`."""
    if plane == "color":
        return picture
    return (
        picture.with_name(picture.name.replace("frame", plane)) if in_sequence else picture.with_suffix(f".{plane}.png")
    )


def with_planes(picture: Path) -> list[Path]:
    return [picture, *(file for plane in PLANES if (file := plane_file(picture, plane)).exists())]


def write_plane(file: Path, plane: Plane, values: NDArray[Any]) -> None:
    """A value's four bytes are a pixel's RGBA, the most significant first."""
    write_png(
        file, values.astype(_TYPES[plane], order="C").view(np.uint8).reshape(*values.shape, 4), follow_links=False
    )


def read_plane(file: Path, plane: Plane) -> NDArray[Any]:
    values = np.ascontiguousarray(decode_rgba8(read_bytes(file), file)).view(_TYPES[plane])[..., 0]
    return values.astype(values.dtype.newbyteorder("="))
