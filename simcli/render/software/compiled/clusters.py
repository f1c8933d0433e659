"""Finds the clusters that may be seen, before any triangle is looked at."""

import numpy as np

from simcli.base.arrays import I32
from simcli.base.jit import kernel
from simcli.render.software.compiled.layout import CLUSTER_TRIANGLES
from simcli.render.software.compiled.memory import Table
from simcli.render.software.compiled.tracing import lowest_lane, traced
from simcli.render.software.compiled.values import LANE, WIDTH
from simcli.render.software.rules.culling import footprint
from simcli.render.software.rules.lanes import Lanes, Record, gather
from simcli.render.software.stage import Flat

FOUND_SIZE = 7 * WIDTH


@kernel
def find_clusters(screens: Flat, batches: Flat, found: I32, clusters: I32) -> int:
    """Fills rows of `clusters`, which has the columns of `layout.CLUSTER`, in drawing order. Returns how many."""
    count = 0
    for index in range(len(batches)):
        batch = batches[index]
        total = batch.boxes.size // 6 * batch.instance_count
        for start in range(0, total, WIDTH):
            seen = _look(screens[0], batch, start, total, found)
            while seen:
                lane = lowest_lane(seen)
                seen &= seen - 1
                clusters[count, 0] = index
                for column in range(1, 8):
                    clusters[count, column] = found[(column - 1) * WIDTH + lane]
                count += 1
    return count


@traced
def _look(screen: Record, batch: Record, start: Lanes, total: Lanes, found: Record) -> Lanes:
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
