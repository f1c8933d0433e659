"""Makes Draco's numbers the same on every machine.

Draco stores integers, and the library turns them into floats with operations that ARM builds fuse. It does not hand
out the integers, so the lattice that the floats lie on is found again, and they are worked out anew from it.
"""

import numpy as np

from simcli import maths
from simcli.base.arrays import F32, F64, Bools

_ROUNDING = 2.5e-7
_SAMPLES = 16
_MOST_NORMAL_BITS = 16


def snapped(values: F32, stream: bytes) -> F32:
    """Searches the stream for the header that quantised these values: an origin and a range, then a byte of bits."""
    width = values.shape[1]
    size = 4 * width + 4
    if len(stream) <= size or not len(values):
        return values
    floats = np.ndarray((len(stream) - size, width + 1), "<f4", stream, 0, (1, 4))
    bits = np.frombuffer(stream, np.uint8)[size:]
    places = np.flatnonzero((bits >= 1) & (bits <= 22))
    origins, spans = floats[places, :width].astype(np.float64), floats[places, width]
    steps = (spans / ((1 << bits[places].astype(np.int64)) - 1).astype(np.float32)).astype(np.float64)
    slack = _ROUNDING * (np.abs(origins).max(axis=1) + spans)
    low, high = values.min(axis=0), values.max(axis=0)
    covers = (origins <= low + slack[:, None]) & (high <= origins + (spans + slack)[:, None])
    rows = np.flatnonzero(covers.all(axis=1) & (2 * slack < steps) & (steps <= (high - low).max() + slack))
    samples = values[:: -(-len(values) // _SAMPLES), None]
    rows = rows[_fits(samples - origins[rows], steps[rows, None], slack[rows, None]).all(axis=(0, 2))]
    for row in rows[np.argsort(-steps[rows], kind="stable")][:_SAMPLES]:
        if _fits(offsets := values - origins[row], steps[row], slack[row]).all():
            return (np.rint(offsets / steps[row]) * steps[row]).astype(np.float32) + origins[row].astype(np.float32)
    return values


def snapped_normals(normals: F32) -> F32 | None:
    """None unless they lie on the lattice of Draco's octahedral encoding."""
    on_octahedron = normals / maths.total(np.abs(normals).T)[:, None]
    if not (np.abs(maths.length(normals) - 1) < 4 * _ROUNDING).all():
        return None
    for bits in range(2, _MOST_NORMAL_BITS + 1):
        radius = (1 << bits - 1) - 1
        if all(_fits(some, 1 / radius, 4 * _ROUNDING).all() for some in (on_octahedron[:_SAMPLES], on_octahedron)):
            return (maths.normalize(np.rint(on_octahedron * radius)) + 0.0).astype(np.float32)
    return None


def _fits(offsets: F64, step: F64 | float, slack: F64 | float) -> Bools:
    return np.abs(offsets - np.rint(offsets / step) * step) <= slack
