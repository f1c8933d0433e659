"""Rotations (3 × 3) and affine transforms (3 × 4) that act on column vectors. Angles are degrees."""

import math

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import F64, Vec2, Vec3
from simcli.maths.elementary import atan2, degrees, sin_cos_degrees, wrap_degrees
from simcli.maths.vectors import cross, dot, normalize


def rotation_x(angle: float) -> F64:
    sine, cosine = sin_cos_degrees(angle)
    return np.array([[1.0, 0.0, 0.0], [0.0, cosine, -sine], [0.0, sine, cosine]])


def rotation_y(angle: float) -> F64:
    sine, cosine = sin_cos_degrees(angle)
    return np.array([[cosine, 0.0, sine], [0.0, 1.0, 0.0], [-sine, 0.0, cosine]])


def rotation_z(angle: float) -> F64:
    sine, cosine = sin_cos_degrees(angle)
    return np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])


def rotation_in_order(angles: Vec3, order: str) -> F64:
    """Turns by (x, y, z) about the fixed axes, the first letter of `order` first."""
    turns = {"x": rotation_x(angles[0]), "y": rotation_y(angles[1]), "z": rotation_z(angles[2])}
    return matmul(turns[order[2]], matmul(turns[order[1]], turns[order[0]]))


def orientation(heading: float, pitch: float = 0.0, roll: float = 0.0) -> F64:
    """Ry(heading) · Rx(−pitch) · Rz(roll). Its columns are left, up and gaze."""
    (sh, ch), (sp, cp), (sr, cr) = sin_cos_degrees(heading), sin_cos_degrees(pitch), sin_cos_degrees(roll)
    return np.array(
        [
            [ch * cr - sh * sp * sr, -ch * sr - sh * sp * cr, sh * cp],
            [cp * sr, cp * cr, sp],
            [-sh * cr - ch * sp * sr, sh * sr - ch * sp * cr, ch * cp],
        ]
    )


def angles_of(rotation: F64) -> Vec3:
    """Heading, pitch and roll: the inverse of `orientation`. Looking straight up or down, roll is 0."""
    (left_x, _, gaze_x), (left_y, up_y, gaze_y), (left_z, _, gaze_z) = rotation.tolist()
    heading, pitch = aim((gaze_x, gaze_y, gaze_z))
    if gaze_x * gaze_x + gaze_z * gaze_z < 1e-24:
        return wrap_degrees(degrees(atan2(-left_z, left_x))), pitch, 0.0
    return heading, pitch, wrap_degrees(degrees(atan2(left_y, up_y)))


def aim(direction: ArrayLike) -> Vec2:
    """The heading and pitch that look along a vector."""
    x, y, z = np.asarray(direction, np.float64).tolist()
    return wrap_degrees(degrees(atan2(x, z))), degrees(atan2(y, math.sqrt(x * x + z * z))) + 0.0


def rotation_from_quaternion(x: float, y: float, z: float, w: float) -> F64:
    """The quaternion may have any length; a zero one does not turn."""
    x, y, z, w = normalize((x, y, z, w)).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def matmul(a: F64, b: F64) -> F64:
    """The product over the last two axes, summed in a fixed order."""
    product = a[..., :, :1] * b[..., :1, :]
    for k in range(1, a.shape[-1]):
        product = product + a[..., :, k : k + 1] * b[..., k : k + 1, :]
    return product


def affine(linear: ArrayLike, translation: ArrayLike = (0.0, 0.0, 0.0)) -> F64:
    matrix = np.empty((*np.shape(linear)[:-2], 3, 4))
    matrix[..., :3], matrix[..., 3] = linear, translation
    return matrix


def compose(outer: F64, inner: F64) -> F64:
    """The affine transform that applies `inner`, then `outer`."""
    product = matmul(outer[..., :3, :3], inner[..., :3, :])
    product[..., 3] += outer[..., :3, 3]
    return product


def transform_vectors(matrix: F64, vectors: ArrayLike) -> F64:
    """Applies the 3 × 3 part."""
    v = np.asarray(vectors, np.float64)
    return v[..., :1] * matrix[..., :3, 0] + v[..., 1:2] * matrix[..., :3, 1] + v[..., 2:] * matrix[..., :3, 2]


def transform_points(matrix: F64, points: ArrayLike) -> F64:
    return transform_vectors(matrix, points) + matrix[..., :3, 3]


def determinant(matrix: F64) -> float:
    """Of the 3 × 3 part; negative where it mirrors."""
    return dot(matrix[..., 0, :3], cross(matrix[..., 1, :3], matrix[..., 2, :3]))


def normal_matrix(matrix: F64) -> F64:
    """The inverse transpose of the 3 × 3 part times |determinant|, which exists even for a flattened transform."""
    cofactors = cross(matrix[..., [1, 2, 0], :3], matrix[..., [2, 0, 1], :3])
    return cofactors * np.where(determinant(matrix) < 0, -1.0, 1.0)[..., None, None]


def invert(matrix: F64) -> F64:
    """The affine transform that undoes one whose determinant is not 0."""
    linear = normal_matrix(matrix).T / abs(determinant(matrix))
    return affine(linear, -transform_vectors(linear, matrix[:3, 3]))
