"""A batch's arrays as the rules index them: flat, contiguous and of fixed types."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simcli.model.drawlist import Batch
from simcli.model.geometry import Mesh
from simcli.render.software.texels import texels_of

Flat = NDArray[Any]

BATCH_ARRAYS = {
    "positions": np.float64,
    "triangles": np.int32,
    "normals": np.float32,
    "uvs": np.float32,
    "colors": np.float32,
    "transforms": np.float64,
    "tints": np.float32,
    "texels": np.uint32,
}
_ABSENT: Flat = np.empty(0)
_flat_meshes: WeakKeyDictionary[Mesh, tuple[Flat, ...]] = WeakKeyDictionary()


def arrays_of(batch: Batch) -> tuple[Flat, ...]:
    mesh, instances, texture = batch.mesh, batch.instances, batch.material.texture
    if (own := _flat_meshes.get(mesh)) is None:
        own = _flat_meshes[mesh] = _flatten(mesh)
    count = len(instances.transforms) if instances else 0
    return (
        *own,
        _flat(instances.transforms if instances else None, "transforms", count * 12),
        _flat(instances.colors if instances else None, "tints", count * 4),
        texels_of(texture) if texture else _ABSENT,
    )


def _flatten(mesh: Mesh) -> tuple[Flat, ...]:
    count = len(mesh.positions)
    triangles = _flat(mesh.triangles, "triangles", len(mesh.triangles) * 3)
    if triangles.view(np.uint32).max() >= count:
        raise ValueError(f"a triangle names a vertex that is not among the mesh's {count}")
    return (
        _flat(mesh.positions, "positions", count * 3),
        _padded(triangles),
        _padded(_flat(mesh.normals, "normals", count * 3)),
        _flat(mesh.uvs, "uvs", count * 2),
        _flat(mesh.colors, "colors", count * 4),
    )


def _padded(triples: Flat) -> Flat:
    """With one more value, since four load quicker than three."""
    return np.concatenate([triples, triples[:1]])


def _flat(array: Flat | None, name: str, size: int) -> Flat:
    """Compiled code reads these unchecked, so their types and sizes are made sure of here."""
    if array is None:
        return _ABSENT
    if array.size != size:
        raise ValueError(f"{name} of shape {array.shape} where {size} values are needed")
    return np.ascontiguousarray(array, BATCH_ARRAYS[name]).reshape(-1)
