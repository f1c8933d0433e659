"""Decodes every kind of PNG at its full depth. Samples are taken as stored: no gamma or colour profile is applied."""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from isal import igzip_lib, isal_zlib

from simcli.base.arrays import U8
from simcli.base.errors import InputError
from simcli.base.limits import IMAGE_PIXELS, IMAGE_SIDE, Limit
from simcli.formats import png_filters
from simcli.formats.pixels import Pixels, to_rgba, without_opaque_alpha
from simcli.formats.png import COLOR_TYPES, PALETTE, SIGNATURE, as_rows, chunk, header
from simcli.formats.text import FilePath

_CHANNELS = {PALETTE: 1} | {color_type: channels for channels, color_type in COLOR_TYPES.items()}
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), PALETTE: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
# The first column and row of each interlaced pass, and its steps across and down.
_ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_USED_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL")


@dataclass(frozen=True)
class Layout:
    """What it takes to turn a file's rows of bytes into pixels."""

    width: int
    height: int
    depth: int
    color_type: int
    interlaced: bool
    palette: bytes
    transparency: bytes

    @property
    def step(self) -> int:
        """The distance in bytes at which filters look for the pixel to the left."""
        return self.row_bytes(1)

    def row_bytes(self, width: int) -> int:
        return (width * _CHANNELS[self.color_type] * self.depth + 7) // 8

    def passes(self) -> list[tuple[range, range]]:
        """The rows and columns that each stored sub-image covers."""
        grids = _ADAM7 if self.interlaced else ((0, 0, 1, 1),)
        covered = [(range(y, self.height, down), range(x, self.width, across)) for x, y, across, down in grids]
        return [(rows, columns) for rows, columns in covered if rows and columns]


@dataclass(frozen=True)
class Png:
    """A checked and inflated file, whose rows are still filtered."""

    layout: Layout
    passes: list[U8]
    animated: bool
    file: FilePath

    def is_stored_like(self, other: "Png") -> bool:
        """Whether the two differ only in compression and metadata."""
        alike = self.layout == other.layout and not self.layout.palette
        # The filters first, since they are few and usually settle it.
        both = list(zip(self.passes, other.passes, strict=False))
        return alike and all(np.array_equal(a[:, 0], b[:, 0]) and np.array_equal(a, b) for a, b in both)

    def surely_holds(self, pixels: Pixels) -> bool:
        """A proof that these are the file's pixels, which is quicker than decoding them. False proves nothing."""
        layout = self.layout
        if layout.interlaced or layout.palette or layout.transparency or layout.depth != 8 * pixels.itemsize:
            return False
        shape = (layout.height, layout.width, _CHANNELS[layout.color_type])
        if (pixels.shape[2], shape[2]) == (4, 3):
            pixels = without_opaque_alpha(pixels)
        elif (pixels.shape[2], shape[2]) == (3, 4):
            pixels = to_rgba(pixels)
        return pixels.shape == shape and png_filters.stand_for(self.passes[0], as_rows(pixels), layout.step)

    @property
    def slow_rows(self) -> int:
        """How many rows have a filter that is slow to undo."""
        return sum(int(np.count_nonzero(lines[:, 0] > png_filters.UP)) for lines in self.passes)

    @property
    def pixels(self) -> Pixels:
        """Shaped (height, width, 1 to 4 channels): uint16 for a 16-bit file, else uint8."""
        layout = self.layout
        parts = [
            _samples(_unfilter(lines, layout.step), len(columns), layout)
            for lines, (_, columns) in zip(self.passes, layout.passes(), strict=True)
        ]
        samples = _interleave(parts, layout) if layout.interlaced else parts[0]
        return _look_up(samples, layout, self.file) if layout.color_type == PALETTE else _scale(samples, layout)


def open_png(data: bytes, file: FilePath, limit: Limit = IMAGE_PIXELS) -> Png:
    chunks: dict[bytes, list[memoryview]] = {kind: [] for kind in _USED_CHUNKS}
    for kind, body in _chunks(data, file):
        chunks[kind].append(body)
        if kind == b"IHDR" and len(body) == 13:
            check_size(int.from_bytes(body[:4]), int.from_bytes(body[4:8]), file, limit)
    header, palette, transparency, stream = (b"".join(chunks[kind]) for kind in _USED_CHUNKS[:4])
    layout = _layout(header, palette, transparency, file)
    return Png(layout, _inflate(stream, layout, file), bool(chunks[b"acTL"]), file)


def check_size(width: int, height: int, file: FilePath, limit: Limit) -> None:
    IMAGE_SIDE.check(max(width, height), file=file)
    limit.check(width * height, file=file)


def _damaged(problem: str, file: FilePath) -> InputError:
    return InputError(f"damaged PNG: {problem}", file=file, remedy="Write or copy the file again.")


def _chunks(data: bytes, file: FilePath) -> Iterator[tuple[bytes, memoryview]]:
    if not data.startswith(SIGNATURE):
        remedy = "Copy it again in binary mode; for git, add `*.png binary` to .gitattributes."
        raise InputError("damaged PNG: it is cut short, or its line ends were converted", file=file, remedy=remedy)
    view, start, kind = memoryview(data), len(SIGNATURE), b""
    while kind != b"IEND":
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if end + 4 > len(data):
            raise _damaged("the file is cut short", file)
        kind = data[start + 4 : start + 8]
        if kind in _USED_CHUNKS:
            if isal_zlib.crc32(view[start + 4 : end]) != int.from_bytes(view[end : end + 4]):
                raise _damaged(f"its {kind.decode()} chunk has a wrong checksum", file)
            yield kind, view[start + 8 : end]
        elif not kind[:1].islower():
            raise _damaged(f"it needs the unknown chunk {repr(kind)[1:]}", file)
        start = end + 4


def _layout(header: bytes, palette: bytes, transparency: bytes, file: FilePath) -> Layout:
    if len(header) != 13:
        raise _damaged("it has no header", file)
    width, height, depth, color_type, compression, filtering, interlace = struct.unpack(">IIBBBBB", header)
    if not width * height or depth not in _DEPTHS.get(color_type, ()) or compression or filtering or interlace > 1:
        raise _damaged("its header is not valid", file)
    if color_type == PALETTE:
        if len(palette) % 3 or not 0 < len(palette) <= 3 * 256:
            raise _damaged("its palette is missing or has a wrong length", file)
    else:
        palette = b""
        if color_type in (4, 6) or len(transparency) != 2 * _CHANNELS[color_type]:
            transparency = b""
    return Layout(width, height, depth, color_type, bool(interlace), palette, transparency)


def _inflate(stream: bytes, layout: Layout, file: FilePath) -> list[U8]:
    shapes = [(len(rows), 1 + layout.row_bytes(len(columns))) for rows, columns in layout.passes()]
    size = sum(height * length for height, length in shapes)  # whole numbers: bytes
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    try:
        # One byte more than is needed, so that the inflater goes on to the checksum.
        inflated = np.frombuffer(inflater.decompress(stream, size + 1), np.uint8)
    except isal_zlib.error:  # type: ignore[misc]
        raise _damaged("its pixels cannot be decompressed", file) from None
    if len(inflated) < size:
        raise _damaged("some of its pixels are missing", file)
    passes = []
    for height, length in shapes:
        passes.append(inflated[: height * length].reshape(height, length))
        inflated = inflated[height * length :]
        if passes[-1][:, 0].max() > png_filters.PAETH:
            raise _damaged("a row has an unknown filter", file)
    return passes


def _samples(rows: U8, width: int, layout: Layout) -> Pixels:
    if layout.depth == 16:
        return rows.view(">u2").astype(np.uint16).reshape(len(rows), width, -1)
    if layout.depth == 8:
        return rows.reshape(len(rows), width, -1)
    shifts = np.arange(8 - layout.depth, -1, -layout.depth).astype(np.uint8)
    return ((rows[..., None] >> shifts) & np.uint8((1 << layout.depth) - 1)).reshape(len(rows), -1, 1)[:, :width]


def _interleave(parts: list[Pixels], layout: Layout) -> Pixels:
    samples = np.empty((layout.height, layout.width, parts[0].shape[2]), parts[0].dtype)
    for part, (rows, columns) in zip(parts, layout.passes(), strict=True):
        samples[rows.start :: rows.step, columns.start :: columns.step] = part
    return samples


def _look_up(indices: U8, layout: Layout, file: FilePath) -> U8:
    colors = np.frombuffer(layout.palette, np.uint8).reshape(-1, 3)
    if indices.max() >= len(colors):
        raise _damaged("a pixel lies outside its palette", file)
    opacities = np.frombuffer(layout.transparency.ljust(len(colors), b"\xff"), np.uint8, len(colors))
    return np.column_stack((colors, opacities)).view(np.uint32).reshape(-1)[indices[..., 0]][..., None].view(np.uint8)


def _scale(samples: Pixels, layout: Layout) -> Pixels:
    """Stretches 1, 2 and 4 bits to 8, and turns the one transparent colour into alpha."""
    top = (1 << layout.depth) - 1
    scaled = samples * np.uint8(255 // top) if layout.depth < 8 else samples
    if not layout.transparency:
        return scaled
    opaque = (samples != np.frombuffer(layout.transparency, ">u2") & top).any(axis=2, keepdims=True)
    return np.concatenate((scaled, opaque * samples.dtype.type(max(top, 255))), axis=2)


def _unfilter(lines: U8, step: int) -> U8:
    """The rows that the lines stand for."""
    kinds = lines[:, 0].tolist()
    if max(kinds) > png_filters.UP:
        return _unfilter_in_pillow(lines, step)
    rows = lines[:, 1:].copy()
    above = np.zeros_like(rows[0])
    for row, kind in zip(rows, kinds, strict=True):
        if kind == png_filters.UP:
            row += above
        elif kind == png_filters.SUB:
            pixels = row.reshape(-1, step)
            np.cumsum(pixels, axis=0, dtype=np.uint8, out=pixels)
        above = row
    return rows


def _unfilter_in_pillow(lines: U8, step: int) -> U8:
    """Average and Paeth need each pixel before the next, so Pillow's C loop does them, on plain bytes."""
    from PIL.PngImagePlugin import PngImageFile

    height, length = lines.shape[0], lines.shape[1] - 1
    if step > 4:
        # Filters never mix a pixel's bytes, so the high and the low bytes of 16-bit colour are two 8-bit images.
        rows = np.empty((height, length), np.uint8)
        for half in (0, 1):
            rows[:, half::2] = _unfilter_in_pillow(np.hstack((lines[:, :1], lines[:, 1 + half :: 2])), step // 2)
        return rows
    stored = chunk(b"IDAT", zlib.compress(np.ascontiguousarray(lines).data, 0))
    file = b"".join((header(length // step, height, 8, COLOR_TYPES[step]), stored, chunk(b"IEND", b"")))
    with PngImageFile(io.BytesIO(file)) as image:
        return np.frombuffer(image.tobytes(), np.uint8).reshape(height, length)
