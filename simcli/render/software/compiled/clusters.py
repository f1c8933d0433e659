"""Finds the clusters that may be seen, before any triangle is looked at."""

import numpy as np

from simcli.compiler import LANE, WIDTH, Array, Lanes, Memory, Range, routine, scalar, unchecked
from simcli.render.software.compiled.blocks import Table, each_lane
from simcli.render.software.compiled.layout import BATCH, CLUSTER, CLUSTER_TRIANGLES, SCREEN
from simcli.render.software.flat import Flat
from simcli.render.software.rules.coverage import sortable
from simcli.render.software.rules.culling import footprint
from simcli.render.software.rules.lanes import Record, gather
from simcli.render.software.rules.modes import BLEND

_COLUMNS = CLUSTER.itemsize // 4


def visible_clusters(screen: Flat, batches: Flat) -> tuple[Flat, int]:
    """Opaque ones from near to far, then masked ones likewise, then blended ones in order; and how many are solid."""
    counts = batches["boxes"]["size"] // 6 * batches["instance_count"]
    rows = np.empty((np.cumsum(counts).max(initial=0), _COLUMNS), np.int32)
    rows = rows[: find_clusters.build("compiled")(screen, batches, np.empty(_COLUMNS * WIDTH, np.int32), rows)]
    passes = np.minimum(batches["mode"], BLEND).astype(np.uint8).take(rows[:, 0])
    solid = passes < BLEND
    # The order of solid clusters changes only the speed. A rough one keeps neighbours together in memory, and numpy
    # sorts 16 bits in linear time.
    farness = (~sortable(rows[:, -1]) >> 21).astype(np.int16) * solid
    ordered = rows.take(np.lexsort((farness, passes)), axis=0)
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
    left, top, right, bottom, nearness = footprint(screen, batch, instance, gather(batch.boxes, cluster * 6, 6))
    first = cluster * CLUSTER_TRIANGLES
    place = batch.first + instance * batch.triangle_count + first
    count = np.minimum(batch.triangle_count - first, CLUSTER_TRIANGLES)
    Table(found).fill((place, count, left, top, right, bottom, nearness.view(np.int32)))
    return ((left <= right) & (wanted == number)).bits()
