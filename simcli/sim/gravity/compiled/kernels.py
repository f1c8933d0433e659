"""The compiled sums over many bodies. Each gives the bits of its numpy counterpart, which states the rule.

`softening` is always squared.
"""

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.base.jit import helper, kernel
from simcli.sim.gravity.compiled.lanes import AX, AY, AZ, SOFTENING, SPARE, X, Y, Z, add_pull, whole_vectors
from simcli.sim.gravity.direct import BLOCK, ROW, STRENGTH, inverse_cube
from simcli.sim.gravity.tree import gap

helper(gap)

_OTHER_X, _OTHER_Y, _OTHER_Z, _TILE = range(SPARE, SPARE + 4 * BLOCK, BLOCK)
_TILE_ROW = BLOCK + 8  # so that a column does not fall on the same few cache lines
SPARE_FOR_BOTH_WAYS = _TILE + BLOCK * _TILE_ROW - SPARE


@kernel
def pull(targets: F64, points: F64, chosen: I64, softening: float, lanes: F64, out: F64) -> None:
    """Adds the pull of the chosen points to `out`, which is (n, 3)."""
    start = 0
    while start < len(targets):
        count = min(BLOCK, len(targets) - start)
        for lane in range(count):
            for field in range(5):
                lanes[field * BLOCK + lane] = targets[start + lane, field]
            lanes[SOFTENING + lane] = softening
        for index in range(len(chosen)):
            at = chosen[index]
            x, y, z = points[at, 0], points[at, 1], points[at, 2]
            add_pull(lanes, whole_vectors(count), x, y, z, points[at, STRENGTH], points[at, ROW])
            if index % BLOCK == BLOCK - 1 or index == len(chosen) - 1:
                for axis in range(3):
                    for lane in range(BLOCK):
                        if lane < count:
                            out[start + lane, axis] += lanes[AX + axis * BLOCK + lane]
                        lanes[AX + axis * BLOCK + lane] = 0.0
        start += count


@kernel
def pull_both_ways(points: F64, start: int, softening: float, lanes: F64, out: F64) -> None:
    """For the block at `start`: its pull on each earlier point, and that of all up to its end on it.

    `out` is (blocks, 3 × 64). Square roots and divisions set the pace, so each 1 / r³ is kept in a tile and used again
    for the opposite pull.
    """
    count = min(BLOCK, len(points) - start)
    own = start // BLOCK
    for lane in range(count):
        lanes[X + lane], lanes[Y + lane] = points[start + lane, 0], points[start + lane, 1]
        lanes[Z + lane], lanes[SOFTENING + lane] = points[start + lane, 2], softening
    for other in range(own + 1):
        for place in range(count if other == own else BLOCK):
            at, index = other * BLOCK + place, place & (BLOCK - 1)
            x, y, z, strength = points[at, 0], points[at, 1], points[at, 2], points[at, STRENGTH]
            lanes[_OTHER_X + index], lanes[_OTHER_Y + index], lanes[_OTHER_Z + index] = x, y, z
            if other == own:
                lanes[SOFTENING + index] = np.inf
            for lane in range(BLOCK):
                dx, dy, dz = x - lanes[X + lane], y - lanes[Y + lane], z - lanes[Z + lane]
                weight = inverse_cube(dx * dx + dy * dy + dz * dz + lanes[SOFTENING + lane])
                lanes[_TILE + index * _TILE_ROW + lane] = weight
                weight *= strength
                lanes[AX + lane] += dx * weight
                lanes[AY + lane] += dy * weight
                lanes[AZ + lane] += dz * weight
            if other == own:
                lanes[SOFTENING + index] = softening
        _move_sums(lanes, out, own, other > 0)
        if other == own:
            return
        for place in range(count):
            at, index = start + place, place & (BLOCK - 1)
            x, y, z, strength = points[at, 0], points[at, 1], points[at, 2], points[at, STRENGTH]
            for lane in range(BLOCK):
                weight = lanes[_TILE + lane * _TILE_ROW + index] * strength
                lanes[AX + lane] += (x - lanes[_OTHER_X + lane]) * weight
                lanes[AY + lane] += (y - lanes[_OTHER_Y + lane]) * weight
                lanes[AZ + lane] += (z - lanes[_OTHER_Z + lane]) * weight
        _move_sums(lanes, out, other, False)


@helper
def _move_sums(lanes: F64, out: F64, block: int, add: bool) -> None:
    for place in range(3 * BLOCK):
        out[block, place] = lanes[AX + place] + (out[block, place] if add else 0.0)
        lanes[AX + place] = 0.0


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
