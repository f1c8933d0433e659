"""Decodes a primitive under KHR_draco_mesh_compression."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.gltf.dequantize import snapped, snapped_normals
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.base.arrays import I64
from simcli.base.limits import NESTING, TRIANGLES

EXTENSION = "KHR_draco_mesh_compression"
_HAS_METADATA = 0x8000
_BYTES_A_VERTEX = 16
"""Of each attribute, at most."""


def is_compressed(document: Document, primitive: Item) -> bool:
    """A file may hold the plain data too, for readers without Draco. Then that is read."""
    if EXTENSION not in primitive.child("extensions") or "POSITION" not in primitive.child("attributes"):
        return False
    return "bufferView" not in document.follow(primitive.child("attributes"), "POSITION", "accessors")


def decode(document: Document, primitive: Item) -> tuple[I64, dict[str, NDArray[Any]]]:
    """The corners of the triangles, and the attributes by name."""
    import DracoPy

    compression = primitive.extension(EXTENSION)
    data, ids = bytes(document.view(compression)[0]), compression.child("attributes")
    try:
        faces, vertices = _stated_size(io.BytesIO(data))
    except (IndexError, OverflowError, ValueError):
        raise compression.fault("bufferView", "this is not the start of a Draco mesh") from None
    TRIANGLES.check(faces, file=document.source.path, place=compression.place)
    _check_against_accessors(document, primitive, faces, vertices)
    document.count_decoded(12 * faces + vertices * _BYTES_A_VERTEX * len(ids.fields), compression)
    try:
        mesh = DracoPy.decode(data)
        corners = np.asarray(mesh.faces, np.int64).ravel()
        decoded = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    except MemoryError:
        raise
    except Exception as error:  # the library raises many kinds
        raise compression.fault("", f"the compressed data does not decode ({error})") from None
    ids.integer("POSITION")
    for name in ids.fields:
        if decoded.get(ids.integer(name)) is None:
            raise ids.fault(name, f"the compressed data has no attribute {ids.integer(name)}")
    return corners, {name: _portable(decoded[ids.integer(name)], name, data) for name in ids.fields}


def _portable(values: NDArray[Any], name: str, data: bytes) -> NDArray[Any]:
    values = values[:, None] if values.ndim == 1 else values
    if values.dtype != np.float32:
        return values
    normals = snapped_normals(values) if name == "NORMAL" and values.shape[1] == 3 else None
    return snapped(values, data) if normals is None else normals


def _check_against_accessors(document: Document, primitive: Item, faces: int, vertices: int) -> None:
    """The limits were checked on the accessors' counts. Encoders drop degenerate faces, so there may be fewer."""
    positions = document.follow(primitive.child("attributes"), "POSITION", "accessors")
    corners = document.follow(primitive, "indices", "accessors") if "indices" in primitive else positions
    if faces * (3 if primitive.integer("mode", 4) == 4 else 1) > corners.integer("count"):
        raise corners.fault("count", f"the compressed data holds {faces:,} triangles, which is more")
    if vertices > max(positions.integer("count"), 3 * faces):
        raise positions.fault("count", f"the compressed data holds {vertices:,} vertices, which is more")


def _stated_size(stream: io.BytesIO) -> tuple[int, int]:
    """Faces and vertices, from the header of version 2.2 of the bitstream, which glTF prescribes."""
    header = stream.read(11)
    if header[:8] != b"DRACO\2\2\1":
        raise ValueError
    if int.from_bytes(header[9:], "little") & _HAS_METADATA:
        for _ in range(_number(stream)):
            _number(stream)
            _skip_metadata(stream, 1)
        _skip_metadata(stream, 1)
    if header[8] == 0:
        return _number(stream), _number(stream)
    stream.read(1)  # the kind of Edgebreaker traversal
    vertices = _number(stream)
    return _number(stream), vertices


def _skip_metadata(stream: io.BytesIO, depth: int) -> None:
    if depth > NESTING.most:
        raise ValueError
    for _ in range(_number(stream)):
        stream.read(stream.read(1)[0])
        stream.read(_number(stream))
    for _ in range(_number(stream)):
        stream.read(stream.read(1)[0])
        _skip_metadata(stream, depth + 1)


def _number(stream: io.BytesIO) -> int:
    """LEB128."""
    value = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError
