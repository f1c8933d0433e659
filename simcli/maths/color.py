"""The sRGB transfer function (IEC 61966-2-1), on values from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import F64
from simcli.maths.elementary import power


def srgb_to_linear(encoded: ArrayLike) -> F64:
    value = np.asarray(encoded, np.float64)
    curve = power((np.maximum(value, 0.04045) + 0.055) / 1.055, 2.4)
    return np.where(value <= 0.04045, value / 12.92, np.where(value == 1.0, 1.0, curve))


def linear_to_srgb(linear: ArrayLike) -> F64:
    value = np.asarray(linear, np.float64)
    curve = 1.055 * power(np.maximum(value, 0.0031308), 1 / 2.4) - 0.055
    return np.where(value <= 0.0031308, value * 12.92, np.where(value == 1.0, 1.0, curve))
