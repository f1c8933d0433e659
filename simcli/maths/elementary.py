"""Elementary functions built from + − × ÷ alone, so that they give the same bits on every machine.

Each takes floats, float64 arrays or the compiler's values, runs the same arithmetic on all, and is within 2 ulp unless
it says otherwise. The polynomials are plain Taylor series, long enough that rounding is all the error left.
"""

import math
from typing import Any, TypeVar

import numpy as np

from simcli.base.arrays import F64

Real = TypeVar("Real", float, F64)
_NUMBER: Any = (float, int, np.generic)

# Constants are split into short pieces whose products with a whole number below 2²⁰ are exact.
_HALF_PI_PIECES = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32)
_LN2_PIECES = (0.6931471804855391, 7.440617110012397e-11)
_HALF_PI = (1.5707963267948966, 6.123233995736766e-17)
_EXACT_REDUCTION_LIMIT = 1.6e6
# atan(k / 8), and what rounding took off it.
_ATAN_EIGHTHS = np.array(
    [
        (0.0, 0.0),
        (0.12435499454676144, -3.1253241424539383e-18),
        (0.24497866312686414, 1.0698755618734451e-17),
        (0.35877067027057225, -2.4623815582638635e-17),
        (0.4636476090008061, 2.2698777452961687e-17),
        (0.5585993153435624, -5.4556305485916264e-18),
        (0.6435011087932844, 1.5834785051444286e-17),
        (0.7188299996216245, -2.1478388444456983e-17),
        (0.7853981633974483, 3.061616997868383e-17),
    ]
)

_SIN_SERIES = tuple((-1 if n % 2 else 1) / math.factorial(2 * n + 1) for n in range(1, 9))
_COS_SERIES = tuple((-1 if n % 2 else 1) / math.factorial(2 * n) for n in range(2, 10))
_ATAN_SERIES = tuple((-1 if n % 2 else 1) / (2 * n + 1) for n in range(1, 10))
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(2, 15))
_LOG_SERIES = tuple(2 / (2 * n + 1) for n in range(1, 12))


def sin_cos(x: Real) -> tuple[Real, Real]:
    """Both at once, of radians. Beyond 1.6 million the error grows, staying below the spacing of `x` itself."""
    value = _widen(x)
    value = _where(abs(value) > _EXACT_REDUCTION_LIMIT, _remainder(value, math.tau), value)
    quarters = _rint(value * (2 / math.pi))
    first, second, third, fourth = _HALF_PI_PIECES
    head, lost_first = _two_sum(value - quarters * first, -quarters * second)
    head, lost_second = _two_sum(head, -quarters * third)
    return _turn(head, (lost_first + lost_second) - quarters * fourth, quarters)


def sin_cos_degrees(angle: Real) -> tuple[Real, Real]:
    """Both at once, of degrees. Multiples of 90 give exactly 0 and ±1."""
    value = _remainder(_widen(angle), 360.0)
    quarters = _rint(value / 90.0)
    return _turn(radians(value - quarters * 90.0), 0.0, quarters)


def sin(x: Real) -> Real:
    return sin_cos(x)[0]


def cos(x: Real) -> Real:
    return sin_cos(x)[1]


def tan(x: Real) -> Real:
    """Within 3 ulp."""
    sine, cosine = sin_cos(x)
    return sine / cosine


def atan2(y: Any, x: Any) -> Any:
    """The angle of (x, y), from −π to π. The sign of a zero is ignored, since not every machine keeps it."""
    y, x = _widen(y), _widen(x)
    steep = abs(y) > abs(x)
    small, large = _where(steep, abs(x), abs(y)), _where(steep, abs(y), abs(x))
    ratio = _where(small == math.inf, 1.0, small) / _where((large == 0) | (small == math.inf), 1.0, large)
    eighths = _floor(_where(ratio == ratio, ratio, 0.0) * 8.0)
    rest = (ratio - eighths / 8.0) / (1.0 + ratio * (eighths / 8.0))
    known, known_error = _look_up(_ATAN_EIGHTHS, _whole(eighths))
    rest = rest + (known_error + rest * (rest * rest * _polynomial(rest * rest, _ATAN_SERIES)))
    quarters = _where(steep, 1.0, _where(x < 0, 2.0, 0.0))
    sign = _where(steep != (x < 0), -1.0, 1.0)
    head, lost = _two_sum(quarters * _HALF_PI[0], sign * known)
    angle = head + (sign * rest + (lost + quarters * _HALF_PI[1]))
    return _widen(_where(y < 0, -angle, angle))


def asin(x: Real) -> Real:
    """Within 4 ulp."""
    return atan2(x, _cathetus(x))


def acos(x: Real) -> Real:
    """Within 4 ulp."""
    return atan2(_cathetus(x), x)


def exp(x: Real) -> Real:
    value = _widen(x)
    held = _where(value > 800.0, 800.0, _where(value >= -800.0, value, -800.0))
    doublings = _rint(held * 1.4426950408889634)
    head, tail = held - doublings * _LN2_PIECES[0], doublings * _LN2_PIECES[1]
    rest = head - tail
    near_one = 1.0 + (head + (rest * rest * _polynomial(rest, _EXP_SERIES) - tail))
    with np.errstate(over="ignore", under="ignore"):
        return _widen(_where(value == value, np.ldexp(near_one, _whole(doublings)), math.nan))


def log(x: Real) -> Real:
    value = _widen(x)
    ordinary = (value > 0) & (value < math.inf)
    mantissa, exponent = np.frexp(_where(ordinary, value, 1.0))
    low = mantissa < 0.7071067811865476
    excess = _where(low, mantissa * 2.0, mantissa) - 1.0
    doublings = _widen(exponent) - _where(low, 1.0, 0.0)
    # log(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2s = f − sf keeps the leading term exact.
    s = excess / (2.0 + excess)
    correction = s * (excess - s * s * _polynomial(s * s, _LOG_SERIES)) - doublings * _LN2_PIECES[1]
    result = doublings * _LN2_PIECES[0] + (excess - correction)
    return _widen(_where(ordinary, result, _where(value == 0, -math.inf, _where(value > 0, math.inf, math.nan))))


def power(base: Any, exponent: Any) -> Any:
    """For a base that is not negative. The error is about 2 |exponent × log(base)| ulp."""
    return exp(exponent * log(_where(exponent == 0, 1.0, base)))


def radians(angle: Real) -> Real:
    return angle * (math.pi / 180.0)


def degrees(angle: Real) -> Real:
    return angle * (180.0 / math.pi)


def wrap_degrees(angle: Real) -> Real:
    """The same direction in (−180, 180]. An angle already there comes back exactly."""
    value = _remainder(_widen(angle), 360.0)
    return _where(value > 180.0, value - 360.0, _where(value <= -180.0, value + 360.0, value)) + 0.0


def _turn(head: Any, tail: Any, quarters: Any) -> tuple[Any, Any]:
    """Sine and cosine of head + tail + quarters × π/2, for |head| ≤ π/4."""
    square = head * head
    sine = head + (head * square * _polynomial(square, _SIN_SERIES) + tail * (1.0 - 0.5 * square))
    cosine = 1.0 - (0.5 * square - (square * square * _polynomial(square, _COS_SERIES) - head * tail))
    quadrant = quarters % 4.0
    odd = (quadrant == 1.0) | (quadrant == 3.0)
    sine, cosine = _where(odd, cosine, sine), _where(odd, -sine, cosine)
    sign = _where(quadrant >= 2.0, -1.0, 1.0)
    return sine * sign + 0.0, cosine * sign + 0.0


def _polynomial(x: Any, coefficients: tuple[float, ...]) -> Any:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = result * x + coefficient
    return result


def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum, and exactly what rounding lost (Knuth)."""
    rounded = a + b
    share_of_b = rounded - a
    return rounded, (a - (rounded - share_of_b)) + (b - share_of_b)


def _cathetus(x: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.sqrt((1.0 - _widen(x)) * (1.0 + _widen(x)))


# numpy takes a microsecond over each scalar, so the steps that differ between floats and arrays are kept apart here.


def _widen(x: Any) -> Any:
    if isinstance(x, _NUMBER):
        return float(x)
    if _is_traced(x):
        return x.astype(np.float64)
    return float(x) if np.ndim(x) == 0 else np.asarray(x, np.float64)


def _is_traced(x: Any) -> bool:
    return hasattr(x, "__array_ufunc__") and not hasattr(x, "__array__")


def _where(condition: Any, yes: Any, no: Any) -> Any:
    if isinstance(condition, _NUMBER):
        return yes if condition else no
    return np.where(condition, yes, no)


def _rint(x: Any) -> Any:
    return np.rint(x) if not isinstance(x, _NUMBER) else float(round(x)) if math.isfinite(x) else x


def _floor(x: Any) -> Any:
    return float(math.floor(x)) if isinstance(x, _NUMBER) else np.floor(x)


def _whole(x: Any) -> Any:
    return int(x) if isinstance(x, _NUMBER) else x.astype(np.int32)


def _look_up(rows: F64, index: Any) -> list[Any]:
    return [np.choose(index, column) if _is_traced(index) else column[index] for column in rows.T]


def _remainder(x: Any, period: float) -> Any:
    """Exact, with the sign of `x`."""
    return np.fmod(x, period) if not isinstance(x, _NUMBER) else math.fmod(x, period) if math.isfinite(x) else math.nan
