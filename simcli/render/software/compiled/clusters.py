"""Finds the clusters that may be seen, before any triangle is looked at."""

import numpy as np

from simcli.base.arrays import F64, I32
from simcli.base.jit import kernel
from simcli.render.software.compiled.layout import CLUSTER_TRIANGLES
from simcli.render.software.compiled.memory import Table
from simcli.render.software.compiled.tracing import lowest_lane, traced
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules.lanes import Lanes, Record, gather
from simcli.render.software.rules.placement import footprint
from simcli.render.software.stage import Flat

FOUND_SIZE = 7 * WIDTH


@kernel
def box_clusters(positions: F64, triangles: I32, boxes: F64) -> None:
    """The lowest and the highest corner of each cluster of a mesh. All arrays are flat."""
    for cluster in range(len(boxes) // 6):
        start = cluster * CLUSTER_TRIANGLES * 3
        low_x = low_y = low_z = np.inf
        high_x = high_y = high_z = -np.inf
        for corner in range(start, min(start + CLUSTER_TRIANGLES * 3, len(triangles))):
            at = triangles[corner] * 3
            x, y, z = positions[at], positions[at + 1], positions[at + 2]
            low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
            high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
        for index, value in enumerate((low_x, low_y, low_z, high_x, high_y, high_z)):
            boxes[cluster * 6 + index] = value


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
    wanted = start.astype(np.int32) + np.arange(WIDTH, dtype=np.int32)
    number = np.minimum(wanted, total.astype(np.int32) - 1)
    per_instance = (batch.boxes.size.astype(np.float64) / 6).astype(np.int32)
    instance = ((number.astype(np.float64) + 0.5) / per_instance).astype(np.int32)
    cluster = number - instance * per_instance
    left, top, right, bottom, nearness = footprint(screen, batch, instance, gather(batch.boxes, cluster * 6, 6))
    first = cluster * CLUSTER_TRIANGLES
    serial = batch.first + instance * batch.triangle_count + first
    count = np.minimum(batch.triangle_count - first, CLUSTER_TRIANGLES)
    Table(found).fill((serial, count, left, top, right, bottom, nearness.view(np.int32)))
    return ((left <= right) & (wanted == number)).bits()
