import math

import mpmath
import numpy as np
import pytest

from simcli import maths

RNG = np.random.default_rng(1)
ANGLES = np.concatenate(
    [RNG.uniform(-7, 7, 500), RNG.uniform(-1e6, 1e6, 200), np.arange(1, 200) * (math.pi / 2), [1e-300, 1e-9]]
)


def worst_ulp(function, reference, *arguments):
    results = function(*arguments)
    worst = 0
    with mpmath.workprec(160):
        for result, *point in zip(results.tolist(), *(a.tolist() for a in arguments), strict=True):
            assert function(*point) == result, "a float and an array must give the same bits"
            exact = reference(*point)
            worst = max(worst, abs(result - exact) / math.ulp(float(exact)))
    return worst


@pytest.mark.parametrize(
    ("name", "inputs", "ulp"),
    [
        ("sin", ANGLES, 2),
        ("cos", ANGLES, 2),
        ("tan", ANGLES, 3),
        ("exp", np.concatenate([RNG.uniform(-700, 700, 400), RNG.uniform(-1, 1, 400)]), 2),
        ("log", np.concatenate([np.exp(RNG.uniform(-740, 700, 400)), RNG.uniform(0.5, 2, 400)]), 2),
        ("asin", RNG.uniform(-1, 1, 300), 4),
        ("acos", RNG.uniform(-1, 1, 300), 4),
    ],
)
def test_error_against_arbitrary_precision(name, inputs, ulp):
    assert worst_ulp(getattr(maths, name), getattr(mpmath, name), inputs) <= ulp


def test_atan2_in_every_quadrant():
    y, x = RNG.normal(size=(2, 1500)) * np.exp(RNG.normal(size=(2, 1500)) * 2)
    assert worst_ulp(maths.atan2, mpmath.atan2, y, x) <= 2


def test_special_values():
    assert [maths.atan2(y, x) for y, x in [(0, 0), (0, -1), (1, 0), (-1, 0)]] == [0, math.pi, math.pi / 2, -math.pi / 2]
    assert maths.atan2(math.inf, math.inf) == math.pi / 4
    assert [maths.exp(x) for x in (0, 1000, -1000, -math.inf)] == [1, math.inf, 0, 0]
    assert [maths.log(x) for x in (1, 0, math.inf)] == [0, -math.inf, math.inf]
    assert [maths.power(0.0, 2), maths.power(0.0, 0)] == [0, 1]
    assert all(math.isnan(f(math.nan)) for f in (maths.sin, maths.exp, maths.log, maths.asin, maths.wrap_degrees))
    assert math.isnan(maths.log(-1))
    assert abs(maths.sin(1e300)) <= 1


def test_right_angles_are_exact():
    turns = [maths.sin_cos_degrees(angle) for angle in (0, 90, 180, -90, 3600090)]
    assert turns == [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 0)]


def test_wrap_keeps_180_and_small_angles():
    assert [maths.wrap_degrees(a) for a in (180, -180, 540, 181, -0.1, 720)] == [180, 180, 180, -179, -0.1, 0]


def test_srgb_round_trip_and_mid_grey():
    levels = np.arange(256) / 255
    assert np.abs(maths.linear_to_srgb(maths.srgb_to_linear(levels)) - levels).max() < 1e-12
    assert maths.srgb_to_linear(0.5) == pytest.approx(0.21404114)
