"""The compiled sums over many bodies. Each gives the bits of its numpy counterpart, which states the rule.

Targets are copied to one scratch array, at constant offsets. The compiler can then see that nothing overlaps, and
runs the loop over them in vector registers, while each target's sum keeps its order. `softening` is always squared.
"""

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.base.jit import helper, kernel
from simcli.sim.gravity.direct import BLOCK, ROW, STRENGTH, inverse_cube
from simcli.sim.gravity.tree import gap

helper(inverse_cube)
helper(gap)

_X, _Y, _Z, _STRENGTH, _ROW, _AX, _AY, _AZ, _OTHER_X, _OTHER_Y, _OTHER_Z, _ADDED, _TILE = range(0, 13 * BLOCK, BLOCK)
_TILE_ROW = BLOCK + 8  # so that a column does not fall on the same few cache lines
SCRATCH_SIZE = _TILE + BLOCK * _TILE_ROW


@kernel
def pull(targets: F64, points: F64, chosen: I64, softening: float, lanes: F64, out: F64) -> None:
    """Adds the pull of the chosen points to `out`, which is (n, 3)."""
    for start in range(0, len(targets), BLOCK):
        count = min(BLOCK, len(targets) - start)
        for lane in range(count):
            for field in range(5):
                lanes[field * BLOCK + lane] = targets[start + lane, field]
            lanes[_AX + lane] = lanes[_AY + lane] = lanes[_AZ + lane] = 0.0
        for index in range(len(chosen)):
            source = chosen[index]
            x, y, z = points[source, 0], points[source, 1], points[source, 2]
            strength, row = points[source, STRENGTH], points[source, ROW]
            for lane in range((count + 3) & (2 * BLOCK - 4)):
                dx, dy, dz = x - lanes[_X + lane], y - lanes[_Y + lane], z - lanes[_Z + lane]
                added = np.inf if lanes[_ROW + lane] == row else softening
                weight = inverse_cube(dx * dx + dy * dy + dz * dz + added) * strength
                lanes[_AX + lane] += dx * weight
                lanes[_AY + lane] += dy * weight
                lanes[_AZ + lane] += dz * weight
            if index % BLOCK == BLOCK - 1 or index == len(chosen) - 1:
                for lane in range(count):
                    for axis in range(3):
                        out[start + lane, axis] += lanes[_AX + axis * BLOCK + lane]
                        lanes[_AX + axis * BLOCK + lane] = 0.0


@kernel
def pull_both_ways(points: F64, start: int, softening: float, lanes: F64, out: F64) -> None:
    """For the block at `start`: its pull on each earlier point, and that of all up to its end on it. `out` is (3, n).

    Square roots and divisions set the pace, so each 1 / r³ is kept in a tile and used again for the opposite pull.
    """
    count = min(BLOCK, len(points) - start)
    for lane in range(BLOCK):
        for field in range(4):
            lanes[field * BLOCK + lane] = points[start + min(lane, count - 1), field]
        lanes[_AX + lane] = lanes[_AY + lane] = lanes[_AZ + lane] = 0.0
        lanes[_ADDED + lane] = softening
    for other in range(0, start + 1, BLOCK):
        for index in range(count if other == start else BLOCK):
            source = other + index
            x, y, z, strength = points[source, 0], points[source, 1], points[source, 2], points[source, STRENGTH]
            lanes[_OTHER_X + index], lanes[_OTHER_Y + index], lanes[_OTHER_Z + index] = x, y, z
            if other == start:
                lanes[_ADDED + index] = np.inf
            tile_row = _TILE + (index & (BLOCK - 1)) * _TILE_ROW
            for lane in range(BLOCK):
                dx, dy, dz = x - lanes[_X + lane], y - lanes[_Y + lane], z - lanes[_Z + lane]
                weight = inverse_cube(dx * dx + dy * dy + dz * dz + lanes[_ADDED + lane])
                lanes[tile_row + lane] = weight
                weight *= strength
                lanes[_AX + lane] += dx * weight
                lanes[_AY + lane] += dy * weight
                lanes[_AZ + lane] += dz * weight
            if other == start:
                lanes[_ADDED + index] = softening
        _move_sums(lanes, out, start, other != 0)
        if other == start:
            return
        for place in range(count):
            index = place & (BLOCK - 1)
            x, y, z, strength = lanes[_X + index], lanes[_Y + index], lanes[_Z + index], lanes[_STRENGTH + index]
            for lane in range(BLOCK):
                weight = lanes[_TILE + lane * _TILE_ROW + index] * strength
                lanes[_AX + lane] += (x - lanes[_OTHER_X + lane]) * weight
                lanes[_AY + lane] += (y - lanes[_OTHER_Y + lane]) * weight
                lanes[_AZ + lane] += (z - lanes[_OTHER_Z + lane]) * weight
        _move_sums(lanes, out, other, False)


@helper
def _move_sums(lanes: F64, out: F64, start: int, add: bool) -> None:
    for axis in range(3):
        for lane in range(BLOCK):
            place = np.uint64(start + lane)  # unsigned, or the test for a negative index stops vectorisation
            out[axis, place] = lanes[_AX + axis * BLOCK + lane] + (out[axis, place] if add else 0.0)
            lanes[_AX + axis * BLOCK + lane] = 0.0


@kernel
def walk(points: F64, reach: F64, links: I64, box: F64, chosen: I64) -> int:
    """Lists the points that pull on the group in this box, and returns how many they are."""
    count = cell = 0
    while cell < len(reach):
        dx = gap(points[cell, 0], box[0], box[3])
        dy = gap(points[cell, 1], box[1], box[4])
        dz = gap(points[cell, 2], box[2], box[5])
        if dx * dx + dy * dy + dz * dz > reach[cell]:
            chosen[count] = cell
            count += 1
            cell = links[cell, 0]
            continue
        if links[cell, 0] == cell + 1:
            for source in range(links[cell, 1], links[cell, 2]):
                chosen[count] = source
                count += 1
        cell += 1
    return count


@kernel
def add_depths(points: F64, start: int, stop: int, softening: float, depth: F64) -> None:
    for source in range(stop - 1):
        x, y, z, strength = points[0, source], points[1, source], points[2, source], points[STRENGTH, source]
        for index in range(max(start, source + 1), stop):
            target = np.uint64(index)
            dx, dy, dz = x - points[0, target], y - points[1, target], z - points[2, target]
            depth[target] += strength / np.sqrt(dx * dx + dy * dy + dz * dz + softening)
