"""Writes a sequence of frames as an animated GIF, PNG or WebP, or as one sheet of thumbnails."""

import itertools
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from simcli.base.arrays import U8
from simcli.base.errors import InputError, SetupError, warn
from simcli.base.limits import ANIMATION_PIXELS, IMAGE_PIXELS, WEBP_SIDE, Limit
from simcli.formats import png
from simcli.formats.atomic import atomic_write
from simcli.formats.text import FilePath

_THUMBNAIL_SIDE, _SMALLEST_THUMBNAIL, _SHEET_WIDTH, _GAP, _LABEL_HEIGHT = 320, 96, 2560, 6, 16
_SHORTEST_MILLISECONDS = 11
_FASTEST_GIF = 50
"""Frames a second. Browsers play a faster GIF at 10."""
_SHEET_COLOR, _LABEL_COLOR = (24, 26, 30, 255), (220, 222, 226, 255)


def check_animation(path: FilePath, size: tuple[int, int], count: int) -> None:
    """Refuses what `write_animation` would, so that a caller can find out before it renders."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError("not a kind of animation", file=path, remedy=f"End the name in {', '.join(_WRITERS)}.")
    if suffix == ".webp" and not features.check("webp"):
        raise SetupError("this Pillow was built without WebP", remedy="Install Pillow from a wheel, or write a GIF.")
    if suffix == ".webp":
        WEBP_SIDE.check(max(size), file=path)
    ANIMATION_PIXELS.check(size[0] * size[1] * count, file=path)


def write_animation(path: FilePath, frames: Iterable[U8], *, fps: float) -> None:
    """Writes RGBA frames of one size as a loop, in the format that the suffix names."""
    check_animation(path, (1, 1), 1)
    if not 0 < fps < math.inf:
        raise InputError(f"{fps} frames a second cannot be played", file=path, remedy="Use a rate above 0.")
    if 1000 / fps < _SHORTEST_MILLISECONDS and Path(path).suffix.lower() != ".gif":
        warn(f"browsers show a frame of 10 ms or less for 100 ms: use at most 90 frames a second, not {fps:g}")
    with atomic_write(path) as file:
        _WRITERS[Path(path).suffix.lower()](file, _checked(frames, path), fps)


def contact_sheet(frames: Iterable[U8], labels: Sequence[str]) -> U8:
    """One RGBA picture of labelled thumbnails, in reading order. Holds only one frame at a time."""
    frames = iter(frames)
    if not labels or (first := next(frames, None)) is None:
        raise InputError("a contact sheet needs at least one frame", remedy="Select some frames.")
    columns = math.ceil(math.sqrt(len(labels)))
    side = max(_SMALLEST_THUMBNAIL, min(_THUMBNAIL_SIDE, _SHEET_WIDTH // columns))
    scale = min(1, side / max(first.shape[:2]))
    height, width = (max(1, round(extent * scale)) for extent in first.shape[:2])
    across, down = max(width, _SMALLEST_THUMBNAIL // 2) + _GAP, height + _LABEL_HEIGHT + _GAP
    size = (columns * across + _GAP, math.ceil(len(labels) / columns) * down + _GAP)
    Limit("pixels in a contact sheet", IMAGE_PIXELS.most, "Select fewer frames.").check(size[0] * size[1])
    sheet, font = Image.new("RGBA", size, _SHEET_COLOR), ImageFont.load_default(12)
    for index, (frame, label) in enumerate(zip(itertools.chain([first], frames), labels, strict=True)):
        cell = Image.new("RGBA", (across - _GAP, down - _GAP), _SHEET_COLOR)
        cell.alpha_composite(Image.fromarray(frame).resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3))
        ImageDraw.Draw(cell).text((1, height + 1), label, _LABEL_COLOR, font)
        sheet.paste(cell, (_GAP + index % columns * across, _GAP + index // columns * down))
    return np.array(sheet)


def _checked(frames: Iterable[U8], path: FilePath) -> Iterator[U8]:
    shape = None
    for count, frame in enumerate(frames, 1):
        shape = shape or frame.shape
        if frame.shape != shape or frame.shape[2:] != (4,) or frame.dtype != np.uint8:
            raise ValueError("the frames of an animation must be uint8 RGBA, and all of one size")
        check_animation(path, (shape[1], shape[0]), count)
        yield frame
    if shape is None:
        raise InputError("an animation needs at least one frame", file=path, remedy="Select some frames.")


def _write_apng(file: BinaryIO, frames: Iterator[U8], fps: float) -> None:
    """Kept for the first release's files, which have every frame at its exact length. Pillow joins equal frames."""
    first = next(frames)
    # The file starts with the number of frames, so they wait in memory, compressed.
    streams = [png.compress_quickly(frame, level=3) for frame in itertools.chain([first], frames)]
    height, width = first.shape[:2]
    seconds = Fraction(min(max(1 / fps, 1 / 0xFFFF), 0xFFFF))
    delay = seconds.limit_denominator(0xFFFF // math.ceil(seconds))
    file.write(png.header(width, height, 8, png.COLOR_TYPES[4]))
    file.write(png.chunk(b"acTL", struct.pack(">II", len(streams), 0)))
    numbers = itertools.count()
    for index, stream in enumerate(streams):
        control = struct.pack(">5I2H2B", next(numbers), width, height, 0, 0, *delay.as_integer_ratio(), 0, 0)
        file.write(png.chunk(b"fcTL", control))
        file.write(png.chunk(b"fdAT", next(numbers).to_bytes(4) + stream) if index else png.chunk(b"IDAT", stream))
    file.write(png.chunk(b"IEND", b""))


def _write_gif(file: BinaryIO, frames: Iterator[U8], fps: float) -> None:
    if fps > _FASTEST_GIF:
        warn(f"a GIF plays at most {_FASTEST_GIF} frames a second, not {fps:g}; APNG and WebP play up to 90")
    # Pillow's default, the median cut, loses the colours of small, bright things. One index is left for "unchanged".
    images = [Image.fromarray(frame).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE) for frame in frames]
    delays = [10 * delay for delay in _delays(len(images), min(100 / min(fps, _FASTEST_GIF), 0xFFFE))]
    try:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=delays, loop=0)
    except (OverflowError, struct.error):  # Pillow joins equal frames, and their delays must fit 16 bits
        raise InputError("a GIF cannot stand still for over 655 seconds", remedy="Write an APNG or WebP.") from None


def _write_webp(file: BinaryIO, frames: Iterator[U8], fps: float) -> None:
    images = [Image.fromarray(frame.copy()) for frame in frames]
    delays = _delays(len(images), min(1000 / fps, 0xFFFFFF))
    images[0].save(
        file, "WEBP", save_all=True, append_images=images[1:], duration=delays, lossless=True, quality=25, method=2
    )


def _delays(count: int, period: float) -> list[int]:
    """Rounding each frame's end, not its length, keeps the whole in time."""
    return [max(round((index + 1) * period) - round(index * period), 1) for index in range(count)]


_WRITERS: dict[str, Callable[[BinaryIO, Iterator[U8], float], None]] = {
    ".gif": _write_gif,
    ".apng": _write_apng,
    ".png": _write_apng,
    ".webp": _write_webp,
}
