"""Up to 64 bodies side by side in one scratch array, each quantity at a constant offset.

The compiler can then see that nothing overlaps, and runs a loop over the bodies in vector registers, while each body's
sum keeps its order.
"""

import numpy as np

from simcli.base.arrays import F64
from simcli.base.jit import helper
from simcli.sim.gravity.direct import BLOCK, inverse_cube

helper(inverse_cube)

# The first five are in the order of a point's fields. Each kernel lays out its own from `SPARE` on.
X, Y, Z, STRENGTH, ROW, SOFTENING, AX, AY, AZ, SPARE = range(0, 10 * BLOCK, BLOCK)


def scratch(spare: int = 0) -> F64:
    """Zeros, aligned to a cache line. The kernels that sum forces leave the sums at zero, so it can be used again."""
    space = np.zeros(SPARE + spare + 8)
    return space[-space.__array_interface__["data"][0] // 8 % 8 :][: SPARE + spare]


@helper
def whole_vectors(count: int) -> int:
    """Rounds up to a multiple of 4, in a way that shows the compiler an upper bound."""
    return ((count - 1) & (BLOCK - 4)) + 4


@helper
def add_pull(lanes: F64, width: int, x: float, y: float, z: float, strength: float, row: float) -> None:
    for lane in range(width):
        dx, dy, dz = x - lanes[X + lane], y - lanes[Y + lane], z - lanes[Z + lane]
        softening = lanes[SOFTENING + lane]
        added = np.inf if lanes[ROW + lane] == row else softening
        weight = inverse_cube(dx * dx + dy * dy + dz * dz + added) * strength
        lanes[AX + lane] += dx * weight
        lanes[AY + lane] += dy * weight
        lanes[AZ + lane] += dz * weight
