"""Turns polygons whose corners index each attribute separately into meshes with one index."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.polygons import triangulate
from simcli.assets.normals import is_zero, sum_by, triangle_normals, unit_or_up
from simcli.base.arrays import F64, I64
from simcli.base.limits import TRIANGLES
from simcli.maths import dot
from simcli.model.geometry import Mesh

_COSINE_OF_CREASE = 0.85


@dataclass(frozen=True, eq=False)
class Attribute:
    values: NDArray[Any]
    index: I64
    """One for each corner of each polygon, in order."""


@dataclass(frozen=True, eq=False)
class Faces:
    sizes: I64
    """The number of corners of each polygon, at least 3."""
    positions: Attribute
    normals: Attribute | None = None
    """Of any length. A zero one is made from the faces."""
    uvs: Attribute | None = None
    colors: Attribute | None = None
    materials: I64 | None = None
    smoothing: I64 | None = None
    """Polygons with the same number share the normals that are made for them; 0 and None are flat."""
    keep_creases: bool = False
    """Leaves a vertex sharp where its faces lean more than about 30° from their mean."""


def build_meshes(faces: Faces, file: Path) -> dict[int, Mesh]:
    """One mesh for each material in use."""
    if not len(faces.sizes):
        return {}
    TRIANGLES.check(len(faces.positions.index) - 2 * len(faces.sizes), file=file)
    triangles = triangulate(faces.positions.values, faces.positions.index, faces.sizes, file)
    normals = _complete_normals(faces, triangles)
    if faces.materials is None:
        return {0: _weld(faces, normals, triangles.ravel())}
    materials = np.repeat(faces.materials, faces.sizes - 2)
    order = np.argsort(materials, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(materials[order])) + 1)
    return {int(materials[rows[0]]): _weld(faces, normals, triangles.take(rows, axis=0).ravel()) for rows in groups}


def renumber(index: I64) -> tuple[I64, I64]:
    """The distinct values in ascending order, and the place of each entry among them."""
    lowest = index.min()
    span = index.max() - lowest + 1
    if span > 8 * len(index):
        return np.unique(index, return_inverse=True)
    index = index - lowest if lowest else index
    used = np.zeros(span, np.bool_)
    used[index] = True
    distinct = np.flatnonzero(used) + lowest
    return distinct, index if len(distinct) == span else (np.cumsum(used) - 1)[index]


def _weld(faces: Faces, normals: Attribute, corners: I64) -> Mesh:
    """Corners that agree in every attribute become one vertex."""
    distinct, vertex = renumber(faces.positions.index[corners])
    sample = np.empty(len(distinct), np.int64)
    sample[vertex] = corners
    for attribute in (normals, faces.uvs, faces.colors):
        if attribute is None or attribute.index is faces.positions.index:
            continue
        index = attribute.index[corners]
        if (attribute.index[sample][vertex] != index).any():
            distinct, vertex = renumber(index * len(sample) + vertex)
            sample = np.empty(len(distinct), np.int64)
            sample[vertex] = corners

    def pick(attribute: Attribute) -> Any:
        return attribute.values.take(attribute.index[sample], axis=0)

    return Mesh(
        pick(faces.positions),
        vertex.astype(np.int32).reshape(-1, 3),
        pick(normals),
        pick(faces.uvs) if faces.uvs else None,
        pick(faces.colors) if faces.colors else None,
    )


def _complete_normals(faces: Faces, triangles: I64) -> Attribute:
    if faces.normals is None:
        return _make_normals(faces, triangles)
    given = Attribute(unit_or_up(faces.normals.values), faces.normals.index)
    missing = is_zero(faces.normals.values)[given.index]
    if not missing.any():
        return given
    made = _make_normals(faces, triangles)
    return Attribute(
        np.concatenate([given.values, made.values]), np.where(missing, made.index + len(given.values), given.index)
    )


def _make_normals(faces: Faces, triangles: I64) -> Attribute:
    count, vertices = len(faces.sizes), faces.positions.index
    areas: F64 = triangle_normals(faces.positions.values, vertices[triangles])
    if len(areas) > count:
        areas = sum_by(np.repeat(np.arange(count), faces.sizes - 2), areas, count)
    polygon = np.repeat(np.arange(count), faces.sizes)
    flat = unit_or_up(areas)
    if faces.smoothing is None or not faces.smoothing.any():
        return Attribute(flat, polygon)

    group = faces.smoothing[polygon]
    distinct, shared = renumber(group * len(faces.positions.values) + vertices)
    sums = sum_by(shared, areas.take(polygon, axis=0), len(distinct))
    smooth, sharp = unit_or_up(sums), is_zero(sums)
    if faces.keep_creases:
        leaning = dot(smooth.take(shared, axis=0), flat.take(polygon, axis=0)) < _COSINE_OF_CREASE
        sharp[shared[leaning & ~is_zero(areas)[polygon]]] = True
    return Attribute(np.concatenate([flat, smooth]), np.where((group == 0) | sharp[shared], polygon, count + shared))
