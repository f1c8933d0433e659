"""Reads a picture or an array with its values as they were stored."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.base.errors import InputError
from simcli.formats.images import decode_image
from simcli.formats.text import read_bytes


def read_array(path: Path) -> NDArray[Any]:
    data = read_bytes(path)
    try:
        if data.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(data))
        if data.startswith(b"Pf"):
            from PIL import Image

            return np.asarray(Image.open(io.BytesIO(data), formats=["PPM"]))
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"the file is damaged ({error})", file=path, remedy="Write it again.") from None
    return decode_image(data, path)
