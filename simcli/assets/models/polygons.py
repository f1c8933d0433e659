"""Splits polygons into triangles. One with n corners always gives n − 2, wound as it is."""

from bisect import bisect_left, bisect_right
from collections import deque
from pathlib import Path

import numpy as np

from simcli.assets.normals import sum_by, triangle_normals
from simcli.base.arrays import F64, I64, joined_ranges
from simcli.base.limits import CONCAVE_CORNERS
from simcli.maths import dot

_RESCANS = 8


def triangulate(positions: F64, vertices: I64, sizes: I64, file: Path) -> I64:
    """Triangles, in the order of their polygons, as places in `vertices`, which lists every polygon's corners."""
    if len(vertices) == 3 * len(sizes):
        return np.arange(len(vertices)).reshape(-1, 3)
    starts, counts = np.cumsum(sizes) - sizes, sizes - 2
    polygon = np.repeat(np.arange(len(sizes)), counts)
    second = joined_ranges(starts + 1, counts)
    triangles = np.stack([starts[polygon], second, second + 1], axis=1)

    # A fan is right unless one of its triangles is folded over.
    pieces = triangle_normals(positions, vertices[triangles])
    normals = sum_by(polygon, pieces, len(sizes))
    folded = np.unique(polygon[dot(pieces, normals[polygon]) < 0])
    rows = np.cumsum(counts) - counts
    quads = folded[sizes[folded] == 4]
    triangles[rows[quads]] = starts[quads, None] + (1, 2, 3)
    triangles[rows[quads] + 1] = starts[quads, None] + (1, 3, 0)
    for index in folded[sizes[folded] > 4].tolist():
        start, size = starts[index], sizes[index]
        CONCAVE_CORNERS.check(size, file=file, place=f"face {index + 1}")
        outline = _flatten(positions[vertices[start : start + size]], normals[index])
        triangles[rows[index] : rows[index] + size - 2] = start + np.array(_Outline(outline).clip_ears())
    return triangles


def _flatten(points: F64, normal: F64) -> F64:
    """Drops one axis, so that the outline runs anticlockwise."""
    axis = int(np.abs(normal).argmax())
    kept = [(axis + 1) % 3, (axis + 2) % 3]
    return points[:, kept if normal[axis] > 0 else kept[::-1]]


class _Outline:
    """Ear clipping (Meisters, 1975). The outline may touch itself, as where a slit leads to a hole."""

    def __init__(self, points: F64) -> None:
        count = len(points)
        self.points: list[list[float]] = points.tolist()
        self.before: list[int] = [count - 1, *range(count - 1)]
        self.after: list[int] = [*range(1, count), 0]
        self.left = dict.fromkeys(range(count))
        self.triangles: list[tuple[int, int, int]] = []
        # Only a corner that is not convex can be the first to reach into an ear.
        self.reflex_corners = sorted((self.points[i][0], i) for i in range(count) if self._turn(i) <= 0)

    def clip_ears(self) -> list[tuple[int, int, int]]:
        self._clip_spikes(list(self.left))
        # Clipping an ear changes only its neighbours, so one scan is enough unless the outline crosses itself.
        for _ in range(_RESCANS):
            waiting = deque(self.left)
            while waiting and len(self.left) > 3:
                corner = waiting.popleft()
                if corner in self.left and self._is_ear(corner):
                    waiting.extend(self._clip_spikes(self._clip(corner)))
        for corner in list(self.left)[:-2]:
            self._clip(corner)
        return self.triangles

    def _clip(self, corner: int) -> list[int]:
        before, after = self.before[corner], self.after[corner]
        self.after[before], self.before[after] = after, before
        del self.left[corner]
        self.triangles.append((before, corner, after))
        return [before, after]

    def _clip_spikes(self, corners: list[int]) -> list[int]:
        """Removes repeated points and dead ends, which hide where the inside is. Returns the corners looked at."""
        for corner in corners:  # The list grows.
            if corner in self.left and len(self.left) > 3 and self._turn(corner) == 0:
                (ax, ay), (bx, by), (cx, cy) = self._around(corner)
                if (bx - ax) * (cx - bx) + (by - ay) * (cy - by) <= 0:
                    corners.extend(self._clip(corner))
        return corners

    def _around(self, corner: int) -> tuple[list[float], list[float], list[float]]:
        return self.points[self.before[corner]], self.points[corner], self.points[self.after[corner]]

    def _turn(self, corner: int) -> float:
        (ax, ay), (bx, by), (cx, cy) = self._around(corner)
        return (bx - ax) * (cy - by) - (by - ay) * (cx - bx)

    def _is_ear(self, corner: int) -> bool:
        if self._turn(corner) <= 0:
            return False
        (ax, ay), (bx, by), (cx, cy) = ear = self._around(corner)
        first = bisect_left(self.reflex_corners, (min(ax, bx, cx), -1))
        last = bisect_right(self.reflex_corners, (max(ax, bx, cx), len(self.points)))
        low, high = min(ay, by, cy), max(ay, by, cy)
        for _, other in self.reflex_corners[first:last]:
            x, y = point = self.points[other]
            if (
                low <= y <= high
                and other in self.left
                and (bx - ax) * (y - ay) >= (by - ay) * (x - ax)
                and (cx - bx) * (y - by) >= (cy - by) * (x - bx)
                and (ax - cx) * (y - cy) >= (ay - cy) * (x - cx)
                and point not in ear
            ):
                return False
        return True
