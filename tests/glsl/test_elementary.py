"""The float32 functions against numpy's float64 ones, to the bounds that docs/internals/checks.md gives."""

import hashlib

import numpy as np
import pytest

from tests.glsl.running import ENGINES, compiled, run

NAN, INF = np.nan, np.inf
COUNT = 20_000


def evaluate(call, x, y=0, engine="numpy"):
    shader = compiled(f"in float x, y; out float r; void main() {{ r = {call}; }}")
    return run(shader, engine, len(x), {"x": x, "y": y})["r"][:, 0]


def between(low, high):
    return np.float32(low + (high - low) * (np.arange(COUNT) + 0.37) / COUNT)


def magnitudes(low, high):
    """Floats that are evenly spread in their bits, and so over every order of magnitude."""
    first, last = np.float32([low, high]).view(np.int32).tolist()
    return np.int32(first + (last - first) * np.arange(COUNT) // COUNT).view(np.float32)


def both_signs(values):
    return np.concatenate([values, -values])


ANGLES = both_signs(np.concatenate([between(0, 7), magnitudes(1e-30, 1e7)]))
WIDE = both_signs(np.concatenate([between(0, 4), magnitudes(1e-30, 1e38)]))
UNIT = both_signs(np.concatenate([between(0, 1), magnitudes(1e-30, 1)]))
POSITIVE = np.concatenate([between(0.5, 2), magnitudes(2e-38, 3e38)])
# The inputs, and the most error in units of the last place, to which the exponentials add 2 |x|.
BOUNDS = {
    "sin": (np.sin, ANGLES, 0.6),
    "cos": (np.cos, ANGLES, 0.6),
    "tan": (np.tan, ANGLES, 3),
    "asin": (np.arcsin, UNIT, 4),
    "acos": (np.arccos, UNIT, 4),
    "atan": (np.arctan, WIDE, 4),
    "exp2": (np.exp2, between(-126, 127.9), 3),
    "exp": (np.exp, between(-87, 88), 3),
    "log2": (np.log2, POSITIVE, 4),
    "log": (np.log, POSITIVE, 4),
    "sinh": (np.sinh, WIDE[abs(WIDE) < 88], 16),
    "cosh": (np.cosh, WIDE[abs(WIDE) < 88], 16),
    "tanh": (np.tanh, WIDE, 16),
    "asinh": (np.arcsinh, WIDE, 16),
    "acosh": (np.arccosh, POSITIVE[POSITIVE > 1.1], 16),
    "atanh": (np.arctanh, UNIT, 16),
    "inversesqrt": (lambda x: 1 / np.sqrt(x), POSITIVE, 2),
}


def ulps(found, exact):
    return abs(found - exact) / np.spacing(np.float32(abs(exact)))


@pytest.mark.parametrize("name", BOUNDS)
def test_a_function_is_accurate(name):
    reference, x, most = BOUNDS[name]
    found, exact = evaluate(f"{name}(x)", x), reference(np.float64(x))
    errors = ulps(found, exact) - (2 * abs(x) if name in ("exp", "sinh", "cosh") else 0)
    if x is ANGLES:
        assert name == "tan" or abs(found - exact).max() < 4e-8
        errors = errors[abs(x) < 1e4]
    assert errors.max() <= most


def test_atan_of_two_is_accurate_in_every_quadrant():
    x, y = WIDE, np.roll(WIDE, 1) * np.resize(np.float32([1, -1, 0.3, -3]), len(WIDE))
    assert ulps(evaluate("atan(y, x)", x, y), np.arctan2(np.float64(y), x)).max() <= 4


def test_pow_is_as_accurate_as_its_definition():
    x, y = magnitudes(1e-3, 1e3), np.resize(np.float32([2.2, 1 / 2.2, -1.5, 8]), COUNT)
    assert (ulps(evaluate("pow(x, y)", x, y), np.float64(x) ** y) <= 4 + 3 * abs(y * np.log2(x))).all()


@pytest.mark.parametrize(
    ("call", "pairs"),
    [
        ("sin(x)", {0: 0, np.pi / 2: 1, 1e30: 0, INF: NAN}),
        ("cos(x)", {0: 1, np.pi: -1}),
        ("exp2(x)", {0: 1, 10: 1024, -126: 2.0**-126, -127: 0, -INF: 0, 128: INF, NAN: NAN}),
        ("log2(x)", {1: 0, 1024: 10, 0: -INF, 1e-40: -INF, -1: NAN, INF: INF, NAN: NAN}),
        ("pow(x, 2.2)", {0: 0, 1: 1, INF: INF}),
        ("atan(x, 0.)", {0: 0, 1: np.pi / 2, -INF: -np.pi / 2, NAN: NAN}),
        ("atan(0., x)", {1: 0, -1: np.pi}),
        ("acos(x)", {1: 0, -1: np.pi, 1.001: NAN}),
        ("tanh(x)", {1e30: 1, -INF: -1}),
    ],
)
def test_special_values(call, pairs):
    np.testing.assert_array_equal(evaluate(call, list(pairs)), np.float32(list(pairs.values())))


def test_sine_and_cosine_never_pass_1():
    assert evaluate("max(abs(sin(x)), abs(cos(x - 1.5707963)))", between(1.56, 1.58)).max() == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_the_bits_that_goldens_hold_do_not_move(engine):
    calls = [f"{name}(x)" for name in BOUNDS] + ["atan(x, y)", "pow(x, y)", "pow(x, 5.)", "smoothstep(y, 3., x)"]
    calls += ["mix(x, y, .3)", "mod(x, y)", "normalize(vec3(x, y, 1)).y", "inverse(mat3(x) + y)[1].z"]
    lines = "".join(f"r[{k}] = {call};" for k, call in enumerate(calls))
    shader = compiled(f"in float x, y; out float r[{len(calls)}]; void main() {{ {lines} }}")
    x = np.concatenate([ANGLES[::41], np.float32([0, -0.0, INF, -INF, NAN, 1e-40])])
    found = run(shader, engine, len(x), {"x": x, "y": x[::-1] / 7})["r"]
    assert hashlib.sha256(found.tobytes()).hexdigest()[:16] == "0634c25f57e822ba"
