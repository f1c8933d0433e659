import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcli import maths

ANGLE = st.floats(-179, 179)


@pytest.mark.parametrize(
    ("vector", "angle", "result"),
    [
        ((1, 0, 0), math.pi, (-1, 0, 0)),
        ((-1, 0, 0), math.pi, (1, 0, 0)),
        ((0.5, 0, 0), math.pi / 2, (0, 0, -0.5)),
        ((0.5, 0, 0), -math.pi / 2, (0, 0, 0.5)),
        ((0, 1, 0), math.pi / 2, (0, 1, 0)),
        ((0, 0, 1), math.pi / 4, (1 / math.sqrt(2), 0, 1 / math.sqrt(2))),
    ],
)
def test_rotate_y(vector, angle, result):
    maths.assert_vectors_equal(maths.rotate_y(vector, angle), result)


@pytest.mark.parametrize("actual", [(1, 2, 3.001), (1, 2), (1, 2, math.nan)])
def test_unequal_vectors_are_both_shown(actual):
    with pytest.raises(AssertionError, match=r"actual: +\[1.0, 2.0.*\n.*expected: \[1.0, 2.0, 3.0\]"):
        maths.assert_vectors_equal(actual, (1, 2, 3))


@given(ANGLE, st.floats(-89, 89), ANGLE)
def test_orientation_is_the_stated_product_and_can_be_undone(heading, pitch, roll):
    rotation = maths.orientation(heading, pitch, roll)
    h, p = math.radians(heading), math.radians(pitch)
    assert np.allclose(rotation, maths.rotation_y(heading) @ maths.rotation_x(-pitch) @ maths.rotation_z(roll))
    assert np.allclose(rotation[:, 2], (math.sin(h) * math.cos(p), math.sin(p), math.cos(h) * math.cos(p)))
    assert np.allclose(maths.angles_of(rotation), (heading, pitch, roll), atol=1e-9)


@pytest.mark.parametrize("pitch", [90, -90])
def test_angles_at_the_poles_give_the_same_rotation(pitch):
    rotation = maths.orientation(30, pitch, 20)
    assert np.allclose(maths.orientation(*maths.angles_of(rotation)), rotation)


def test_quaternion_of_a_quarter_turn():
    assert np.allclose(maths.rotation_from_quaternion(0, 3, 0, 3), maths.rotation_y(90))


def test_affine_algebra_matches_numpy():
    a, b = np.random.default_rng(2).normal(size=(2, 3, 4))
    full_a, full_b = np.vstack([a, (0, 0, 0, 1)]), np.vstack([b, (0, 0, 0, 1)])
    assert np.allclose(maths.compose(a, b), (full_a @ full_b)[:3])
    assert np.allclose(maths.invert(a), np.linalg.inv(full_a)[:3])
    assert np.allclose(maths.transform_points(a, b.T), (a[:, :3] @ b).T + a[:, 3])
    assert np.allclose(maths.normal_matrix(a), np.linalg.inv(a[:, :3]).T * abs(np.linalg.det(a[:, :3])))


def test_normalize_any_length():
    vectors = [(3e200, 4e200, 0), (3e-200, 4e-200, 0), (0, 0, 0)]
    assert np.allclose(maths.normalize(vectors), [(0.6, 0.8, 0), (0.6, 0.8, 0), (0, 0, 0)])
