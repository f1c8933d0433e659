"""The elementary functions in float32, from operations that give the same bits everywhere.

`simcli.maths` has them in float64 to the last bit, which is several times too slow for a shader. The polynomials are
minimax fits. Goldens hold their results, so no coefficient and no order of operations may change.
"""

import math

import numpy as np

from simcli.compiler import Lanes

# Odd powers, to a quarter of a turn.
_SINE_OF_TURNS = (6.283185273791, -41.34167747839, 81.6022312425, -76.57499217638, 39.71091810001)
_EXP2 = (1.0, 0.6931513, 0.2401646, 0.055799514, 0.009017481, 0.0018669525)  # from 0 to 1
_LOG2 = (2.88539, 0.9618215, 0.57464164, 0.47895253)  # odd powers of (x - 1) / (x + 1), from √½ to √2
_ARCTANGENT = (
    1.0, -0.33333167, 0.19994147, -0.14214285, 0.10679223, -0.07581154, 0.04356009, -0.016585084, 0.002975537,
)  # fmt: skip
_LN2, _LOG2_E = 0.6931471805599453, 1.4426950408889634
_SMALLEST = float(np.finfo(np.float32).smallest_normal)
_ROOT_HALF_BITS = 0x3F3504F3


def where(flag: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(flag, yes, no)


def _at_most(x: Lanes, limit: Lanes) -> Lanes:
    """Unlike `fmin`, this compiles to one instruction, and lets NaN through."""
    return where(limit < x, limit, x)


def _at_least(x: Lanes, limit: Lanes) -> Lanes:
    return where(x < limit, limit, x)


def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = result * x + coefficient
    return result


def _odd(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    return x * _polynomial(x * x, coefficients)


def _signed(magnitude: Lanes, x: Lanes) -> Lanes:
    return where(x < 0, -magnitude, magnitude)


def _turns(angle: Lanes) -> Lanes:
    """From -½ to ½, in float64, since hashes take the sine of millions and magnify its last bit."""
    turns = angle.astype(np.float64) * (0.5 / math.pi)
    return turns - np.rint(turns)


def _sine_of_turns(turns: Lanes) -> Lanes:
    return _odd(turns, _SINE_OF_TURNS).astype(np.float32)


def sin(x: Lanes) -> Lanes:
    turns = _turns(x)
    return _sine_of_turns(_at_least(_at_most(turns, 0.5 - turns), -0.5 - turns))


def cos(x: Lanes) -> Lanes:
    return _sine_of_turns(0.25 - abs(_turns(x)))


def tan(x: Lanes) -> Lanes:
    return sin(x) / cos(x)


def atan2(y: Lanes, x: Lanes) -> Lanes:
    across, up = abs(x), abs(y)
    steep = up > across
    ratio = where(steep, across, up) / where(steep, up, across)
    angle = _odd(where(up == 0, 0, where(up == across, 1, ratio)), _ARCTANGENT)
    angle = where(steep, math.pi / 2 - angle, angle)
    return _signed(where(x < 0, math.pi - angle, angle), y)


def atan(x: Lanes) -> Lanes:
    return atan2(x, np.float32(1))


def asin(x: Lanes) -> Lanes:
    return atan2(x, np.sqrt((1 - x) * (1 + x)))


def acos(x: Lanes) -> Lanes:
    return atan2(np.sqrt((1 - x) * (1 + x)), x)


def exp2(x: Lanes) -> Lanes:
    """The exponent field is 0 at the lower bound, which gives 0, and all ones at the upper, which gives infinity."""
    x = _at_least(_at_most(x, 128), -127)
    whole = np.floor(x)
    scale = ((whole + (2**23 + 127)).view(np.int32) << 23).view(np.float32)
    return _polynomial(x - whole, _EXP2) * scale


def log2(x: Lanes) -> Lanes:
    bits = x.view(np.int32)
    exponent = (bits - _ROOT_HALF_BITS) >> 23
    mantissa = (bits - (exponent << 23)).view(np.float32)
    result = exponent.astype(np.float32) + _odd((mantissa - 1) / (mantissa + 1), _LOG2)
    special = where(x < 0, np.float32(np.nan), np.float32(-np.inf))
    return where(x < _SMALLEST, special, where(x < np.inf, result, x))


def exp(x: Lanes) -> Lanes:
    return exp2(x * _LOG2_E)


def log(x: Lanes) -> Lanes:
    return log2(x) * _LN2


def power(x: Lanes, y: Lanes) -> Lanes:
    return where(y == 0, 1, exp2(y * log2(abs(x))))


def cosh(x: Lanes) -> Lanes:
    half = exp2(abs(x) * _LOG2_E - 1)
    return half + 0.25 / half


def sinh(x: Lanes) -> Lanes:
    half = exp2(abs(x) * _LOG2_E - 1)
    return _near_zero(x, (1, 1 / 6, 1 / 120, 1 / 5040), half - 0.25 / half)


def tanh(x: Lanes) -> Lanes:
    return _near_zero(x, (1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835), 1 - 2 / (exp(2 * abs(x)) + 1))


def asinh(x: Lanes) -> Lanes:
    return _near_zero(x, (1, -1 / 6, 3 / 40, -15 / 336, 105 / 3456), _log_of_sum(abs(x), x * x + 1))


def acosh(x: Lanes) -> Lanes:
    return _log_of_sum(x, (x - 1) * (x + 1))


def atanh(x: Lanes) -> Lanes:
    return _near_zero(x, (1, 1 / 3, 1 / 5, 1 / 7, 1 / 9), 0.5 * log((1 + abs(x)) / (1 - abs(x))))


def _log_of_sum(x: Lanes, square: Lanes) -> Lanes:
    """log(x + √square), where the square is near x² and may overflow."""
    is_huge = x > 1e9
    return log(where(is_huge, x, x + np.sqrt(square))) + where(is_huge, np.float32(_LN2), 0)


def _near_zero(x: Lanes, series: tuple[float, ...], magnitude: Lanes) -> Lanes:
    """An odd function, whose closed form cancels near 0."""
    return where(abs(x) < 0.25, _odd(x, series), _signed(magnitude, x))
