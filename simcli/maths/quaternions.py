"""Rotations as rows of x, y, z and w."""

import numpy as np

from simcli.base.arrays import F64
from simcli.maths.elementary import acos, sin
from simcli.maths.transforms import determinant
from simcli.maths.vectors import dot, length, normalize

_NEARLY_PARALLEL = 0.9995


def nearly_unit(quaternions: F64) -> F64:
    """One that is rounded, as with 0.707 for √½, is taken as it is, which is what other viewers show."""
    rounded = np.abs(dot(quaternions, quaternions) - 1) < 0.01
    return quaternions if rounded.all() else np.where(rounded[:, None], quaternions, normalize(quaternions))


def to_matrices(quaternions: F64) -> F64:
    """A zero one does not turn."""
    x, y, z, w = quaternions.T
    left = [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)]
    up = [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)]
    ahead = [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)]
    return np.array([left, up, ahead]).T


def from_matrices(rotations: F64) -> F64:
    """Not yet of unit length. Each row of 4 q qᵀ is a multiple of q, and the largest is the most precise."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations.transpose(1, 2, 0)
    outer = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    return outer[outer.diagonal().argmax(axis=-1), :, np.arange(len(rotations))]


def slerp(start: F64, end: F64, share: F64) -> F64:
    """Along the shorter arc, at a steady rate."""
    start, end = nearly_unit(start), nearly_unit(end)
    cosine = dot(start, end)
    near = np.abs(cosine) > _NEARLY_PARALLEL
    angle = acos(np.where(near, 0.0, np.abs(cosine)))
    shares = np.stack([1 - share, share])
    first, second = np.where(near, shares, sin(shares * angle) / sin(angle))
    between = start * first[:, None] + end * np.where(cosine < 0, -second, second)[:, None]
    return np.where((near & (share > 0) & (start != end).any(axis=1))[:, None], normalize(between), between)


def decompose(transforms: F64) -> tuple[F64, F64, F64]:
    """Translations, rotations and scales of (k, 3, 4) transforms without shear. A mirror goes to the scale in X."""
    scale = length(transforms[:, :, :3].swapaxes(1, 2))
    scale[:, 0] *= np.where(np.asarray(determinant(transforms)) < 0, -1.0, 1.0)
    turn = np.where(scale[:, None] == 0, np.eye(3), transforms[:, :, :3] / np.where(scale == 0, 1.0, scale)[:, None])
    return transforms[:, :, 3].copy(), normalize(from_matrices(turn)), scale
