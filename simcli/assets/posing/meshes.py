"""Moves the vertices of a mesh: by morph targets, then by a skin or by a node."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli import maths
from simcli.assets.normals import triangle_normals, unit_or_up
from simcli.assets.posing.clips import Posture
from simcli.base.arrays import F32, F64, I32
from simcli.model.geometry import Binding, Mesh
from simcli.model.rig import MorphTarget, Rig

_VERTICES_AT_ONCE = 8192
"""Few enough that their matrices stay in the cache."""


def placed(mesh: Mesh, transforms: F64) -> Mesh:
    """One mesh holding a copy for each of the (k, 3, 4) transforms. Faces keep their front under a mirror."""
    copies = len(transforms)
    mirrors = np.asarray(maths.determinant(transforms)) < 0
    starts = np.arange(copies, dtype=np.int32) * np.int32(len(mesh.positions))
    triangles = mesh.triangles + starts[:, None, None]
    triangles[mirrors] = triangles[mirrors][..., [0, 2, 1]]
    normals = tangents = None
    if mesh.normals is not None:
        normals = unit_or_up(
            maths.transform_vectors(maths.normal_matrix(transforms)[:, None], mesh.normals).reshape(-1, 3)
        )
    if mesh.tangents is not None:
        along = unit_or_up(maths.transform_vectors(transforms[:, None], mesh.tangents[:, :3]).reshape(-1, 3))
        tangents = np.column_stack(
            [along, np.where(mirrors[:, None], -mesh.tangents[:, 3], mesh.tangents[:, 3]).ravel()]
        )
    return Mesh(
        (maths.transform_points(transforms[:, None], mesh.positions) + 0.0).reshape(-1, 3),
        triangles.reshape(-1, 3),
        normals,
        repeated(mesh.uvs, copies),
        repeated(mesh.colors, copies),
        tangents,
        tuple(repeated(uvs, copies) for uvs in mesh.more_uvs),
    )


def repeated(values: F32 | None, copies: int) -> Any:
    return values if values is None or copies == 1 else np.tile(values, (copies, 1))


def rigid_transforms(binding: Binding, posture: Posture) -> F64 | None:
    """Where the copies stand, unless one of them changes shape."""
    morphing = binding.targets and any(posture.morphs[n].any() for n in binding.nodes.tolist() if n in posture.morphs)
    if morphing or (binding.skins >= 0).any():
        return None
    return maths.compose(posture.transforms[binding.nodes], binding.offsets)


def deformed(binding: Binding, rig: Rig, posture: Posture) -> Mesh:
    if (transforms := rigid_transforms(binding, posture)) is not None:
        return placed(binding.mesh, transforms)
    # Flat normals come from the faces in the end.
    start = replace(binding.mesh, normals=None) if binding.flat else binding.mesh
    copies = []
    for node, offset, skin in zip(binding.nodes.tolist(), binding.offsets, binding.skins.tolist(), strict=True):
        mesh = _morphed(start, binding.targets, posture.morphs[node]) if node in posture.morphs else start
        if skin < 0:
            copies.append(placed(mesh, maths.compose(posture.transforms[node], offset)[None]))
        else:
            assert binding.joints is not None and binding.weights is not None
            palette = maths.compose(posture.transforms[rig.skins[skin].joints], rig.skins[skin].inverse_binds)
            copies.append(_skinned(mesh, palette, binding.joints, binding.weights))
    whole = _joined(copies)
    return _with_flat_normals(whole) if binding.flat and binding.mesh.normals is not None else whole


def _morphed(mesh: Mesh, targets: tuple[MorphTarget, ...], weights: F64) -> Mesh:
    changed: dict[str, Any] = {}
    for target, weight in zip(targets, weights.tolist(), strict=False):
        for name in ("positions", "normals", "tangents") if weight else ():
            if (deltas := getattr(target, name)) is not None and (values := getattr(mesh, name)) is not None:
                if name not in changed:
                    changed[name] = values.astype(np.float64)
                changed[name][target.vertices, :3] += deltas.astype(np.float64) * weight
    if "tangents" in changed:
        changed["tangents"] = changed["tangents"].astype(np.float32)
    return replace(mesh, **changed)


def _skinned(mesh: Mesh, palette: F64, joints: I32, weights: F64) -> Mesh:
    """Linear blend skinning. Each of a matrix's twelve numbers has a row of its own, which numpy runs along fastest."""
    count = len(mesh.positions)
    mirroring = np.asarray(maths.determinant(palette)) < 0
    mirrored = bool(mirroring.any()) and 2 * int(np.count_nonzero(mirroring[joints[0]])) > count
    positions = np.empty((count, 3))
    normals = None if mesh.normals is None else np.empty((count, 3), np.float32)
    tangents = None if mesh.tangents is None else mesh.tangents * np.array([1, 1, 1, -1 if mirrored else 1], np.float32)
    numbers, stretching = np.ascontiguousarray(palette.T.reshape(12, -1)), _stretches(palette)
    for start in range(0, count, _VERTICES_AT_ONCE):
        some = slice(start, start + _VERTICES_AT_ONCE)
        blended = _weighted(numbers, joints[0, some], weights[0, some])
        for places, shares in zip(joints[1:, some], weights[1:, some], strict=True):
            blended += _weighted(numbers, places, shares)
        x, y, z, shift = blended.reshape(4, 3, -1)
        shift += _combined(x, y, z, mesh.positions[some])
        _store(positions[some], shift)
        if normals is not None and mesh.normals is not None:
            axes = (_cross(y, z), _cross(z, x), _cross(x, y)) if stretching else (x, y, z)
            directions = _combined(*axes, mesh.normals[some])
            _store(normals[some], _unit(-directions if mirrored and stretching else directions))
        if tangents is not None:
            _store(tangents[some], _unit(_combined(x, y, z, tangents[some])))
    triangles = np.ascontiguousarray(mesh.triangles[:, [0, 2, 1]]) if mirrored else mesh.triangles
    return replace(mesh, positions=positions, triangles=triangles, normals=normals, tangents=tangents)


def _stretches(palette: F64) -> bool:
    """Whether a joint does more than turn, move and resize. Only then do normals need the inverse transpose."""
    axes = palette[:, :, :3].swapaxes(1, 2)
    products = maths.dot(axes[:, :, None], axes[:, None])
    size = products[:, :1, :1]
    return bool((np.abs(products - size * np.eye(3)) > 1e-3 * size).any())


def _weighted(numbers: F64, joints: I32, weights: F64) -> F64:
    matrices = numbers.take(joints, axis=1, mode="wrap")  # the quickest mode; no joint is out of range
    matrices *= weights
    return matrices


def _store(vectors: NDArray[Any], rows: F64) -> None:
    for axis, row in enumerate(rows):
        np.add(row, 0.0, out=vectors[:, axis], casting="same_kind")


def _combined(x: F64, y: F64, z: F64, vectors: NDArray[Any]) -> F64:
    amounts = np.ascontiguousarray(vectors.T, np.float64)
    result = x * amounts[0]
    result += y * amounts[1]
    result += z * amounts[2]
    return result


def _cross(a: F64, b: F64) -> F64:
    result = np.empty_like(a)
    for row, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        np.subtract(a[i] * b[j], a[j] * b[i], out=result[row])
    return result


def _unit(rows: F64) -> F64:
    size = np.sqrt(rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2])
    if 0 < size.min() <= size.max() < np.inf:
        return rows * (1 / size)
    return unit_or_up(rows.T).T.astype(np.float64)


def _with_flat_normals(mesh: Mesh) -> Mesh:
    normals = np.empty((len(mesh.positions), 3), np.float32)
    normals[mesh.triangles] = unit_or_up(triangle_normals(mesh.positions, mesh.triangles))[:, None]
    return replace(mesh, normals=normals)


def _joined(copies: list[Mesh]) -> Mesh:
    first = copies[0]
    if len(copies) == 1:
        return first

    def whole(name: str) -> Any:
        return None if getattr(first, name) is None else np.concatenate([getattr(mesh, name) for mesh in copies])

    triangles = [mesh.triangles + np.int32(index * len(first.positions)) for index, mesh in enumerate(copies)]
    more_uvs = tuple(repeated(uvs, len(copies)) for uvs in first.more_uvs)
    attributes = {name: whole(name) for name in ("positions", "normals", "uvs", "colors", "tangents")}
    return Mesh(triangles=np.concatenate(triangles), more_uvs=more_uvs, **attributes)
