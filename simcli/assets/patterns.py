"""Generated textures and colour ramps."""

from collections.abc import Sequence

import numpy as np

from simcli import maths
from simcli.assets.primitives import sphere_points
from simcli.base.arrays import F32, F64, U8, in_pieces
from simcli.model.spec.looks import TextureSpec
from simcli.model.values import Color

_ROWS_AT_ONCE = 64


def pattern_size(spec: TextureSpec) -> tuple[int, int]:
    return spec.size * (2 if spec.pattern == "planet" else 1), spec.size


def generate_pattern(spec: TextureSpec) -> U8:
    if spec.pattern == "checker":
        squares = np.arange(spec.size) * spec.cells // spec.size
        return np.array(spec.colors, np.uint8)[(squares[:, None] + squares) % len(spec.colors)]
    width, _ = pattern_size(spec)
    across, down = (np.arange(width) + 0.5) / width, (np.arange(spec.size) + 0.5) / spec.size
    values = in_pieces(lambda strip: _noise(spec, np.stack(np.meshgrid(across, strip), axis=-1)), down, _ROWS_AT_ONCE)
    return np.rint(_blend(np.array(spec.colors, np.float64), stretch(values))).astype(np.uint8)


def linear_ramp(colors: Sequence[Color], shares: F64) -> F32:
    """Linear RGBA at each share, from 0 to 1, of the way through evenly spaced colours."""
    return _blend(np.array([color.linear for color in colors]), shares).astype(np.float32)


def stretch(values: F64) -> F64:
    """Spreads values over 0 to 1."""
    low, high = values.min(), values.max()
    return (values - low) / (high - low) if high > low else np.zeros_like(values)


def _noise(spec: TextureSpec, uvs: F64) -> F64:
    if spec.pattern == "noise":
        return maths.fractal_noise(uvs * spec.cells, spec.seed, spec.octaves, period=spec.cells)
    points = sphere_points(uvs) * (1.0 / spec.bands, 1.0, 1.0 / spec.bands) * (spec.cells / 2)
    return maths.fractal_noise(points + 0.37, spec.seed, spec.octaves)  # off the lattice, whose planes would show


def _blend(stops: F64, shares: F64) -> F64:
    along = shares * (len(stops) - 1)
    lower = np.floor(along).astype(np.intp)
    upper = np.minimum(lower + 1, len(stops) - 1)
    return stops[lower] + (stops[upper] - stops[lower]) * (along - lower)[..., None]
