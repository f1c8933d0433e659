"""Divides each mesh into clusters once, and finds those that a frame may show before any triangle is looked at."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simcli.base.arrays import F64, I32
from simcli.compiler import LANE, WIDTH, Array, If, Lanes, LaneTable, Memory, Range, routine, scalar, unchecked
from simcli.model.geometry import Mesh
from simcli.render.software.compiled.blocks import each_lane
from simcli.render.software.compiled.layout import BATCH, CLUSTER, CLUSTER_TRIANGLES, SCREEN
from simcli.render.software.flat import Flat
from simcli.render.software.rules.coverage import sortable
from simcli.render.software.rules.culling import footprint
from simcli.render.software.rules.lanes import Record, clamp, gather
from simcli.render.software.rules.modes import BLEND

# How many times as long as a square patch of the surface a mesh's clusters may be, before it is sorted.
_MOST_SPRAWL = 8
_CELL_BITS = 10
_COLUMNS = CLUSTER.itemsize // 4


class Clusters(NamedTuple):
    boxes: F64
    """Flat: the lowest, then the highest corner of each."""
    order: I32
    """The triangles' indices and a vector of padding; empty where they keep the mesh's order."""


_divided: WeakKeyDictionary[Mesh, dict[bool, Clusters]] = WeakKeyDictionary()


def clusters_of(mesh: Mesh, positions: F64, triangles: I32, *, any_order: bool) -> Clusters:
    """Every band looks into every cluster that touches it, so scattered triangles are sorted if `any_order` allows."""
    known = _divided.get(mesh) or _divided.setdefault(mesh, {})
    if any_order not in known:
        boxes, order = np.empty(math.ceil(len(mesh.triangles) / CLUSTER_TRIANGLES) * 6), np.empty(0, np.int32)
        fill_boxes.build("compiled")(positions, triangles, order, boxes)
        if any_order and _sprawls(boxes):
            order = np.concatenate([_z_order(mesh), np.zeros(WIDTH, np.int32)])
            fill_boxes.build("compiled")(positions, triangles, order, boxes)
        # Another thread may have got there first, and be using its addresses.
        known.setdefault(any_order, Clusters(boxes, order))
    return known[any_order]


def _sprawls(boxes: F64) -> bool:
    low, high = boxes.reshape(-1, 2, 3).swapaxes(0, 1)
    if len(low) <= _MOST_SPRAWL * _MOST_SPRAWL:
        return False
    with np.errstate(all="ignore"):
        # `np.median` would import `numpy.ma`, which takes longer than all of this.
        typical, whole = np.sort((high - low).max(axis=1))[len(low) // 2], (high.max(axis=0) - low.min(axis=0)).max()
        return bool(typical > _MOST_SPRAWL * whole / math.sqrt(len(low)))


def _z_order(mesh: Mesh) -> I32:
    """Triangles along a Morton curve through their first vertices."""
    low, high = mesh.bounds
    cells = np.arange(1 << _CELL_BITS)
    spaced = np.bitwise_or.reduce([(cells >> bit & 1) << 3 * bit for bit in range(_CELL_BITS)])
    codes = np.zeros(len(mesh.positions), np.int64)
    for axis, column in enumerate(mesh.positions.T):
        with np.errstate(all="ignore"):
            share = clamp((column - low[axis]) / (high - low).max(), 0, 1)
        codes |= spaced.take((share * cells[-1]).astype(np.intp)) << axis
    keys = codes.take(mesh.triangles[:, 0]) << 32 | np.arange(len(mesh.triangles))
    return np.sort(keys).astype(np.int32)


@routine(Array(np.float64), Array(np.int32), Array(np.int32), Array(np.float64, writable=True))
@unchecked()
def fill_boxes(positions: Memory, triangles: Memory, order: Memory, boxes: Memory) -> None:
    for cluster in Range(boxes.size // 6):
        start = cluster * CLUSTER_TRIANGLES
        lows, highs = [scalar(np.inf) for _ in range(3)], [scalar(-np.inf) for _ in range(3)]
        for place in Range(start, np.minimum(start + CLUSTER_TRIANGLES, triangles.size // 3)):
            triangle = scalar(place)
            with If(order.size > 0):
                triangle.set(order[place])
            for vertex in triangles.gather(triangle * 3, 3):
                for value, low, high in zip(positions.gather(vertex.astype(np.int64) * 3, 3), lows, highs, strict=True):
                    low.set(np.fmin(value, low))
                    high.set(np.fmax(value, high))
        for index, bound in enumerate((*lows, *highs)):
            boxes[cluster * 6 + index] = bound


def visible_clusters(screen: Flat, batches: Flat) -> tuple[Flat, int]:
    """Opaque ones from near to far, then masked ones likewise, then blended ones in order; and how many are solid."""
    counts = batches["boxes"]["size"] // 6 * batches["instance_count"]
    rows = np.empty((np.cumsum(counts).max(initial=0), _COLUMNS), np.int32)
    rows = rows[: find_clusters.build("compiled")(screen, batches, np.empty(_COLUMNS * WIDTH, np.int32), rows)]
    passes = np.minimum(batches["mode"], BLEND).astype(np.uint8).take(rows[:, 0])
    solid = passes < BLEND
    # The order of solid clusters changes only the speed. A rough one keeps neighbours together in memory, and numpy
    # sorts 16 bits in linear time.
    distance_rank = (~sortable(rows[:, -1]) >> 21).astype(np.int16) * solid
    ordered = rows.take(np.lexsort((distance_rank, passes)), axis=0)
    return ordered.view(CLUSTER).reshape(-1), int(np.count_nonzero(solid))


@routine(Array(SCREEN), Array(BATCH), Array(np.int32, writable=True), Array(np.int32, writable=True))
@unchecked()
def find_clusters(screens: Memory, batches: Memory, found: Memory, clusters: Memory) -> Lanes:
    """Fills rows of `clusters`, which has the columns of `CLUSTER`, in drawing order. Returns how many."""
    count = scalar(0)
    for index in Range(batches.size):
        batch = batches[index]
        total = batch.boxes.size // 6 * batch.instance_count
        for start in Range(0, total, WIDTH):
            for lane in each_lane(_look(screens[0], batch, start, total, found)):
                clusters[count * _COLUMNS] = index
                for column in range(1, _COLUMNS):
                    clusters[count * _COLUMNS + column] = found[(column - 1) * WIDTH + lane]
                count += 1
    return count


def _look(screen: Record, batch: Record, start: Lanes, total: Lanes, found: Memory) -> Lanes:
    wanted = start.astype(np.int32) + LANE
    number = np.minimum(wanted, total.astype(np.int32) - 1)
    per_instance = (batch.boxes.size.astype(np.float64) / 6).astype(np.int32)
    instance = ((number.astype(np.float64) + 0.5) / per_instance).astype(np.int32)
    cluster = number - instance * per_instance
    left, top, right, bottom, reversed_z = footprint(screen, batch, instance, gather(batch.boxes, cluster * 6, 6))
    first = cluster * CLUSTER_TRIANGLES
    place = batch.first + instance * batch.triangle_count + first
    count = np.minimum(batch.triangle_count - first, CLUSTER_TRIANGLES)
    LaneTable(found).fill((place, count, left, top, right, bottom, reversed_z.view(np.int32)))
    return ((left <= right) & (wanted == number)).bits()
