"""Writes PNG files: by default as fast as possible, or as small as possible for goldens."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np
from isal import isal_zlib

from simcli.base.arrays import U8
from simcli.formats import png_filters
from simcli.formats.atomic import write_atomically
from simcli.formats.pixels import Pixels, without_opaque_alpha
from simcli.formats.text import FilePath

SIGNATURE = b"\x89PNG\r\n\x1a\n"
PALETTE = 3
COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
"""The header's colour type for each number of channels."""


def write_png(path: FilePath, pixels: Pixels, *, small: bool = False, follow_links: bool = True) -> None:
    write_atomically(path, encode_png(pixels, small=small), follow_links=follow_links)


def encode_png(pixels: Pixels, *, small: bool = False) -> bytes:
    """Encodes uint8 or uint16 grey, grey and alpha, RGB or RGBA. Alpha is left out when every pixel is opaque."""
    pixels = _with_channels(pixels)
    if small:
        return min(_small_encodings(without_opaque_alpha(pixels)), key=len)
    pixels = without_opaque_alpha(pixels)
    return _file(pixels, compress_quickly(pixels))


def chunk(kind: bytes, body: bytes) -> bytes:
    checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)))


def header(width: int, height: int, depth: int, color_type: int) -> bytes:
    return SIGNATURE + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))


def compress_quickly(pixels: Pixels, level: int = 1) -> bytes:
    rows = as_rows(pixels)
    lines = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    lines[:, 0] = png_filters.UP
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    return isal_zlib.compress(lines.data, level)


def _compress_well(pixels: Pixels) -> bytes:
    """Tries each way to filter with a quick compressor, and gives the winner to the best one."""
    choices = png_filters.filterings(as_rows(pixels), pixels.shape[2] * pixels.itemsize)
    best = min(choices, key=lambda lines: len(isal_zlib.compress(lines.data, 2)))
    compressor = zlib.compressobj(9, memLevel=9)
    return compressor.compress(best.data) + compressor.flush()


def _with_channels(pixels: Pixels) -> Pixels:
    shaped = pixels[..., None] if pixels.ndim == 2 else pixels
    if shaped.ndim != 3 or shaped.shape[2] > 4 or not shaped.size or shaped.dtype.str[1:] not in ("u1", "u2"):
        raise ValueError(f"cannot write {pixels.dtype} pixels of shape {pixels.shape} as a PNG")
    return shaped


def as_rows(pixels: Pixels) -> U8:
    """Each row's bytes, as a file stores them before filtering."""
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(len(pixels), -1).view(np.uint8)


def _file(pixels: Pixels, stream: bytes, palette: bytes = b"") -> bytes:
    height, width, channels = pixels.shape
    start = header(width, height, 8 * pixels.itemsize, PALETTE if palette else COLOR_TYPES[channels])
    return b"".join((start, palette, chunk(b"IDAT", stream), chunk(b"IEND", b"")))


def _small_encodings(pixels: Pixels) -> Iterator[bytes]:
    if pixels.shape[2] == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., :1]
    yield _file(pixels, _compress_well(pixels))
    if pixels.dtype == np.uint8 and pixels.shape[2] >= 3:
        yield from _with_palette(pixels)


def _with_palette(pixels: U8) -> Iterator[bytes]:
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    rgba[..., : pixels.shape[2]] = pixels
    words = rgba.view("<u4")
    used = np.unique(words)
    if len(used) <= 256:
        colors = used.view(np.uint8).reshape(-1, 4)
        opacities = colors[:, 3].tobytes().rstrip(b"\xff")
        palette = chunk(b"PLTE", colors[:, :3].tobytes()) + (chunk(b"tRNS", opacities) if opacities else b"")
        indices = np.searchsorted(used, words).astype(np.uint8)
        yield _file(indices, _compress_well(indices), palette)
