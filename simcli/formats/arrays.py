"""Reads arrays and floating-point pictures, in their own units."""

import atexit
import functools
import gc
import io
import math
import warnings
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from simcli.base.errors import InputError, SetupError, SimcliError
from simcli.base.limits import FILE_BYTES, IMAGE_PIXELS
from simcli.formats.images import decode_image
from simcli.formats.png_reader import check_size
from simcli.formats.text import read_bytes

if TYPE_CHECKING:
    from PIL import Image

Array = NDArray[Any]

ARRAY_SUFFIXES = frozenset({".npy", ".npz", ".exr", ".hdr", ".pfm"})
_DAMAGED = "Write or copy the file again."
_RGBA = ("R", "G", "B", "A")


def holds_arrays(path: Path) -> bool:
    """Whether the file is for `read_arrays`. A TIFF is if its samples are floats, signed, or over 16 bits."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return path.suffix.lower() in ARRAY_SUFFIXES
    data = read_bytes(path)
    return data[:2] in (b"II", b"MM") and ((image := _opened_by_pillow(data)) is None or image.mode in ("F", "I"))


def read_array(path: Path) -> Array:
    """The file's only array, or an image's pixels as stored."""
    if not holds_arrays(path):
        return decode_image(read_bytes(path), path)
    if len(arrays := read_arrays(path)) != 1:
        raise InputError(f"this holds {len(arrays)} arrays", file=path, remedy="Save one array or layer to a file.")
    return next(iter(arrays.values()))


def read_arrays(path: Path) -> dict[str, Array]:
    """By name: the members of an npz, or a picture's layers, with the top row first. The main one's name is empty.

    Raises SetupError if the format needs a library that is not installed.
    """
    data = read_bytes(path)
    if path.suffix.lower() in (".npy", ".npz"):
        arrays = _from_numpy(data, path)
    elif (image := _opened_by_pillow(data)) and image.mode in ("F", "I"):
        arrays = _from_pillow(image, path)
    else:
        arrays = _from_picture(path)
    return {name: array.astype(array.dtype.newbyteorder("="), copy=False) for name, array in arrays.items()}


def _opened_by_pillow(data: bytes) -> "Image.Image | None":
    """It reads one channel of floats, as in a depth map, but has no mode for floats in colour."""
    from PIL import Image

    warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata, which is not read
    try:
        return Image.open(io.BytesIO(data), formats=("TIFF", "PPM"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _from_pillow(image: "Image.Image", file: Path) -> dict[str, Array]:
    from PIL import ImageSequence

    arrays = {}
    try:
        for part, page in enumerate(ImageSequence.Iterator(image)):
            check_size(*page.size, file, IMAGE_PIXELS)
            FILE_BYTES.check(4 * (part + 1) * page.width * page.height, file=file)
            arrays[f"part {part}" * (part > 0)] = np.asarray(page)
    except (OSError, ValueError, EOFError, SyntaxError, TypeError) as error:
        raise InputError(f"damaged image: {error}", file=file, remedy=_DAMAGED) from None
    return arrays


def _from_numpy(data: bytes, file: Path) -> dict[str, Array]:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                FILE_BYTES.check(math.fsum(member.file_size for member in archive.infolist()), file=file)
        elif not data.startswith(np.lib.format.MAGIC_PREFIX):
            raise InputError("this is not a numpy file", file=file, remedy="Write it with numpy.save.")
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else {key: np.asarray(loaded[key]) for key in loaded}
    except SimcliError:
        raise
    except Exception as error:  # numpy, zipfile and zlib raise many kinds
        if "allow_pickle" in str(error):
            remedy = "Save numbers: loading objects can run code."
            raise InputError("this holds Python objects", file=file, remedy=remedy) from None
        raise InputError(f"damaged array: {error}", file=file, remedy=_DAMAGED) from None
    return {
        ".".join(filter(None, (name, field))): array[field] if field else array
        for name, array in arrays.items()
        for field in array.dtype.names or ("",)
    }


@functools.cache
def _open_image_io() -> Any:
    import OpenImageIO  # type: ignore[import-not-found, unused-ignore]

    # The command freezes the collector to exit sooner, and these bindings would then list their objects as leaks.
    atexit.register(gc.unfreeze)
    return OpenImageIO


def _from_picture(path: Path) -> dict[str, Array]:
    try:
        library = _open_image_io()
    except ImportError:
        remedy = "Install it: pip install 'simcli[hdr]'"
        raise SetupError("reading this format needs OpenImageIO", file=path, remedy=remedy) from None
    hints = library.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    arrays: dict[str, Array] = {}
    if (file := library.ImageInput.open(str(path), hints)) is None:
        raise InputError(f"damaged image: {_first_line(library.geterror())}", file=path, remedy=_DAMAGED)
    try:
        part = count = 0
        while file.seek_subimage(part, 0):
            spec = file.spec()
            check_size(spec.width, spec.height, path, IMAGE_PIXELS)
            FILE_BYTES.check(count := count + spec.image_bytes(), file=path)
            if spec.deep:
                raise InputError("this image has deep pixels", file=path, remedy="Flatten it.")
            for layer, channels in _layers(spec.channelnames).items():
                planes: list[Any] = [
                    file.read_image(part, 0, each, each + 1, spec.channelformat(each)) for each in channels
                ]
                if any(plane is None for plane in planes):
                    raise InputError(f"damaged image: {_first_line(file.geterror())}", file=path, remedy=_DAMAGED)
                pixels = _upright(np.concatenate(planes, axis=-1), spec.get_int_attribute("Orientation", 1))
                name = " ".join(filter(None, (f"part {part}" * (part > 0), layer)))
                arrays[name] = pixels[..., 0] if len(channels) == 1 else pixels
            part += 1
        file.geterror()  # else it is printed as the program ends
    finally:
        file.close()
    return arrays


def _layers(names: tuple[str, ...]) -> dict[str, list[int]]:
    """Colour is one array, and each other channel, such as depth, is its own, since it has its own units."""
    color = [names.index(name) for name in _RGBA if name in names] if set(_RGBA[:3]) <= set(names) else []
    others = {name if len(names) > 1 else "": [index] for index, name in enumerate(names) if index not in color}
    return {"": color, **others} if color else others


def _upright(pixels: Array, orientation: int) -> Array:
    """As TIFF numbers the eight ways to store a picture."""
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0] or "it cannot be read"
