"""Reads images of any common format at their full depth."""

import io
import itertools
import re
import struct
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simcli.base.arrays import U8, U16
from simcli.base.errors import InputError, SetupError, SimcliError
from simcli.base.limits import ANIMATION_PIXELS, IMAGE_PIXELS, Limit
from simcli.formats.pixels import Pixels, to_8_bits, to_16_bits, to_rgba
from simcli.formats.png_reader import check_size, open_png
from simcli.formats.text import FilePath, read_bytes

if TYPE_CHECKING:
    from PIL import Image

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".bmp", ".tga", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm"}
)
# Some of Pillow's other formats start outside programs. TGA comes last, as it has no signature.
_PILLOW_FORMATS = ("JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM", "DDS", "QOI", "TGA")
_PPM_HEADER = re.compile(rb"P[36](?:(?:\s|#[^\r\n]*+)++(\d+)){3}")
"""Captures the last of width, height and the largest sample."""
_KTX2_SIZE = struct.Struct("<20xII")


class TimedFrame(NamedTuple):
    pixels: Pixels
    milliseconds: float = 0
    """How long it shows. 0 in a still image, and in the pages of a TIFF."""
    plays: int = 1
    """How often the whole animation plays, or 0 for ever."""


def read_rgba8(path: FilePath, *, limit: Limit = IMAGE_PIXELS) -> U8:
    return decode_rgba8(read_bytes(path), path, limit=limit)


def read_rgba16(path: FilePath, *, limit: Limit = IMAGE_PIXELS) -> U16:
    return decode_rgba16(read_bytes(path), path, limit=limit)


def decode_rgba8(data: bytes, file: FilePath, *, limit: Limit = IMAGE_PIXELS) -> U8:
    if is_png(data):
        return to_rgba(to_8_bits(open_png(data, file, limit).pixels))
    return to_rgba(to_8_bits(next(_frames_from_pillow(data, file, limit, full_depth=False)).pixels))


def decode_rgba16(data: bytes, file: FilePath, *, limit: Limit = IMAGE_PIXELS) -> U16:
    return to_rgba(to_16_bits(decode_image(data, file, limit=limit)))


def decode_image(data: bytes, file: FilePath, *, limit: Limit = IMAGE_PIXELS) -> Pixels:
    """The pixels as stored: uint8 or uint16, shaped (height, width, 1 to 4). `limit` bounds their number."""
    if is_png(data):
        return open_png(data, file, limit).pixels
    return next(_frames_from_pillow(data, file, limit, full_depth=True)).pixels


def decode_frames(data: bytes, file: FilePath) -> Iterator[Pixels]:
    """Each frame of an animation, or the one of a still image, as `decode_image` gives it."""
    return (frame.pixels for frame in decode_timed_frames(data, file))


def decode_timed_frames(data: bytes, file: FilePath) -> Iterator[TimedFrame]:
    if is_png(data) and not (png := open_png(data, file)).animated:
        yield TimedFrame(png.pixels)
    else:
        yield from _frames_from_pillow(data, file, IMAGE_PIXELS, full_depth=True)


def is_png(data: bytes) -> bool:
    return data.startswith(b"\x89PNG")


def _frames_from_pillow(data: bytes, file: FilePath, limit: Limit, *, full_depth: bool) -> Iterator[TimedFrame]:
    from PIL import Image, ImageSequence, UnidentifiedImageError

    # They concern metadata, which is not read, and sizes, which are checked here.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        with Image.open(io.BytesIO(data), formats=("PNG",) if is_png(data) else _PILLOW_FORMATS) as image:
            # A GIF counts its repeats, and without them plays once.
            plays = image.info.get("loop", 1) + bool(image.format == "GIF" and image.info.get("loop"))
            # A camera's JPEG may carry a preview, and an APNG a still for programs that cannot play it.
            first, end = int(image.info.get("default_image", 0)), 1 if image.format == "MPO" else None
            for count, frame in enumerate(itertools.islice(ImageSequence.Iterator(image), first, end), 1):
                check_size(*frame.size, file, limit)
                ANIMATION_PIXELS.check(count * frame.width * frame.height, file=file)
                if full_depth and _is_cut_to_8_bits(frame, data):
                    problem = f"16-bit colour cannot be read from this {image.format} file"
                    raise InputError(problem, file=file, remedy="Save it as a still PNG.")
                pixels = _pixels_of(frame, file)
                # A TGA that declares no alpha bits has only padding there, though some textures use it all the same.
                padded = image.format == "TGA" and frame.mode == "RGBA" and not data[17] & 15
                if padded and (full_depth or not pixels[..., 3].any()):
                    pixels = pixels[..., :3]
                yield TimedFrame(pixels, frame.info.get("duration", 0), plays)
    except UnidentifiedImageError:
        problem = "this is not an image of a known format" if data else "the file is empty"
        raise InputError(problem, file=file, remedy="Use PNG, JPEG, BMP, TGA, GIF, WebP, TIFF or PPM.") from None
    except Image.DecompressionBombError:
        raise InputError(f"over the limit of {limit.most:,} {limit.what}", file=file, remedy=limit.remedy) from None
    except (SimcliError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        raise InputError(f"damaged image: {error}", file=file, remedy="Write or copy the file again.") from None


def _is_cut_to_8_bits(image: "Image.Image", data: bytes) -> bool:
    """Pillow has no mode for 16-bit colour, and drops the low bytes without a word."""
    from PIL.TiffImagePlugin import BITSPERSAMPLE, TiffImageFile

    if image.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(image, TiffImageFile):
        return 16 in image.tag_v2.get(BITSPERSAMPLE, ())
    if image.format == "PPM" and (header := _PPM_HEADER.match(data)):
        return int(header[1]) > 255
    return is_png(data) and data[24] == 16


def _pixels_of(image: "Image.Image", file: FilePath) -> Pixels:
    if image.mode == "F" or image.mode.startswith("I"):
        values = np.asarray(image)[..., None]
        top = 1 if image.mode == "F" else 65535
        if not (values.min() >= 0 and values.max() <= top):
            problem = f"its samples run from {values.min():g} to {values.max():g}, outside 0 to {top}"
            raise InputError(problem, file=file, remedy="Save it as a 16-bit PNG.")
        return np.rint(values * np.float64(65535 // top)).astype(np.uint16)
    if image.mode not in ("L", "RGB", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA")
    return np.asarray(image).reshape(image.height, image.width, -1)


def is_ktx2(data: bytes) -> bool:
    return data.startswith(b"\xabKTX 20\xbb") and len(data) >= _KTX2_SIZE.size


def decode_ktx2(data: bytes, file: FilePath, limit: Limit) -> U8:
    """The largest level, as RGBA."""
    width, height = _KTX2_SIZE.unpack_from(data)
    check_size(width, height, file, limit)
    try:
        import opengl_basisu
    except ImportError:
        remedy = "Run `pip install 'simcli[ktx2]'`, or export the textures as PNG, JPEG or WebP."
        raise SetupError("KTX2 textures need the ktx2 extra", file=file, remedy=remedy) from None
    try:
        return np.array(opengl_basisu.open(data).transcode(opengl_basisu.Target.RGBA8).data, np.uint8)
    except opengl_basisu.BasisuError as error:
        remedy = "Encode it again, as ETC1S or UASTC."
        raise InputError(f"the KTX2 image does not decode: {error}", file=file, remedy=remedy) from None
