"""Reads glTF's typed arrays: interleaved, sparse, normalised."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.base.arrays import F64, I64

_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_INDEX_COMPONENTS = {code: kind for code, kind in _COMPONENTS.items() if kind != "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_IMPLICIT_ZEROS = 65_536
"""An accessor with no buffer view is all zeros. Past this many VEC4s, the file must be large enough to justify it."""


def read_indices(document: Document, accessor: Item, vertices: int) -> I64:
    index = _read(document, accessor, _INDEX_COMPONENTS, ("SCALAR",))[:, 0].astype(np.int64)
    check_range(accessor, index, vertices)
    return index


def read_floats(
    document: Document,
    accessor: Item,
    *types: str,
    count: int,
    rows: I64 | None = None,
    decoded: NDArray[Any] | None = None,
) -> F64:
    """Only the given rows are converted, since many small primitives may share one large accessor.

    `decoded` stands in for the data of an accessor whose primitive is compressed.
    """
    stored = _read(document, accessor, _COMPONENTS, types) if decoded is None else _checked(accessor, types, decoded)
    if len(stored) < count:
        raise accessor.fault("count", f"there are {len(stored):,} elements where {count:,} are needed")
    values = (stored[:count] if rows is None else stored[rows]).astype(np.float64)
    if stored.dtype.kind != "f" and accessor.flag("normalized"):
        return np.maximum(values / np.iinfo(stored.dtype).max, -1.0)
    return values


def _checked(accessor: Item, types: tuple[str, ...], decoded: NDArray[Any]) -> NDArray[Any]:
    if decoded.shape[1] != accessor.choice("type", {name: _WIDTHS[name] for name in types}):
        raise accessor.fault("type", f"the compressed data has {decoded.shape[1]} numbers to an element")
    kind = np.dtype(accessor.choice("componentType", _COMPONENTS))
    return decoded if "f" in (kind.kind, decoded.dtype.kind) else decoded.astype(kind)


def _read(document: Document, accessor: Item, components: dict[int, str], types: tuple[str, ...]) -> NDArray[Any]:
    kind, count = accessor.choice("componentType", components), accessor.integer("count")
    width = accessor.choice("type", {name: _WIDTHS[name] for name in types})
    if "bufferView" in accessor:
        values = _stored(document, accessor, kind, count, width)
    elif count * width > 4 * _MOST_IMPLICIT_ZEROS and count * width > 4 * document.stored_bytes():
        raise accessor.fault("count", f"{count:,} elements is far more than the file has data for")
    else:
        values = np.zeros((count, width), kind)
    if "sparse" in accessor:
        sparse = accessor.child("sparse")
        places, changes = sparse.child("indices"), sparse.integer("count")
        rows = _stored(document, places, places.choice("componentType", _INDEX_COMPONENTS), changes, 1)[:, 0]
        check_range(places, rows, count)
        rows, first = np.unique(rows, return_index=True)
        values = values.copy()
        values[rows] = _stored(document, sparse.child("values"), kind, changes, width)[first]
    return values


def _stored(document: Document, owner: Item, kind: str, count: int, width: int) -> NDArray[Any]:
    data, stride = document.view(owner)
    step = np.dtype(kind).itemsize
    start, size = owner.integer("byteOffset", 0), step * width
    stride = stride if stride and count > 1 else size
    if stride < size:
        raise owner.fault("bufferView", f"a byteStride of {stride} is too small for elements of {size} bytes")
    if not count:
        return np.zeros((0, width), kind)
    if (end := start + stride * (count - 1) + size) > len(data):
        raise owner.fault("", f"its {count:,} elements end at byte {end:,} of a buffer view that has {len(data):,}")
    return np.ndarray((count, width), kind, data, start, (stride, step))


def check_range(owner: Item, index: NDArray[Any], count: int) -> None:
    if len(index) and not 0 <= int(index.min()) <= int(index.max()) < count:
        element = next(place for place in (index.argmax(), index.argmin()) if not 0 <= int(index[place]) < count)
        raise owner.fault("", f"index {index[element]} at element {element} is out of range: there are {count:,}")
