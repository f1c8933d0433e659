"""KTX 2 textures in the Basis Universal codecs, through the `ktx2` extra."""

import struct

import numpy as np

from simcli.base.arrays import U8
from simcli.base.errors import InputError, SetupError
from simcli.base.limits import Limit
from simcli.formats.png_reader import check_size
from simcli.formats.text import FilePath

_SIZE = struct.Struct("<20xII")


def is_ktx2(data: bytes) -> bool:
    return data.startswith(b"\xabKTX 20\xbb") and len(data) >= _SIZE.size


def decode_ktx2(data: bytes, file: FilePath, limit: Limit) -> U8:
    """The largest level, as RGBA."""
    width, height = _SIZE.unpack_from(data)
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
