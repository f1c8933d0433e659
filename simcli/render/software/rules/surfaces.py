"""What shading needs to know of a triangle: a table of float32 values, filled once for all of its samples.

Weights come from the unclipped corners in homogeneous form (Olano and Greer, 1997), so clipping moves no attribute.
A plane is (change per column, change per row, value at the origin). A varying is (value at the first corner, change to
the second, change to the third).
"""

from typing import Any

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, cross, dot, gather, product
from simcli.render.software.rules.placement import divisor, identify, place_vertices

Surface = Any
"""Lanes by the indices below. Only the entries that the batch needs are filled."""

ORIGIN = 0  # A column and a row near the triangle, which keeps the planes precise.
TOTAL = 2  # The plane by which the others are divided for perspective.
WEIGHTS = 5  # The planes of the second and third corners' weights.
NORMAL = 11  # Three varyings, in view space.
UV = 20  # For u and for v: a plane, then a value to add.
COLOR = 28  # RGBA at the first corner.
COLOR_CHANGES = 32  # From there to the second corner, then to the third.
SURFACE_SIZE = 40


def describe(screen: Record, batch: Record, primitive_id: Lanes, surface: Surface) -> None:
    instance, *indices = identify(batch, primitive_id)
    vertices = tuple(indices)

    def put(start: int, values: Group) -> Group:
        for offset, value in enumerate(values):
            surface[start + offset] = value.astype(np.float32, copy=False)
        return ()

    origin, weights, total, clockwise = weights_of(screen, batch, place_vertices(batch, instance, vertices))
    put(ORIGIN, (*origin, *total, *weights[1], *weights[2]))
    branch(batch.mapped, lambda: put(UV, _uv_planes(batch, vertices, weights)))
    branch(batch.lit, lambda: put(NORMAL, _normals(batch, instance, vertices, clockwise)))

    def instance_tint() -> Group:
        return product(batch.color, gather(batch.tints, instance * 4, 4))

    def vertex_colors() -> Group:
        a, b, c = (product(tint, gather(batch.colors, vertex * 4, 4)) for vertex in vertices)
        return put(COLOR, (*a, *(q - p for corner in (b, c) for p, q in zip(a, corner, strict=True))))

    tint = branch(batch.tinted, instance_tint, lambda: tuple(batch.color))
    branch(batch.vertex_colors, vertex_colors, lambda: put(COLOR, tint))


def weights_of(screen: Record, batch: Record, corners: list[Group]) -> tuple[Group, list[Group], Group, Lanes]:
    """The origin, the planes of the three weights and of their total, and a number with the sign of the area."""
    x, y, distance = corners[0]
    reciprocal = 1 / divisor(batch, distance)
    column = np.floor(clamp(x * reciprocal + screen.half_width, 0, screen.width))
    row = np.floor(clamp(y * reciprocal + screen.half_height, 0, screen.height))
    right, down = column + (0.5 - screen.half_width), row + (0.5 - screen.half_height)
    shifted = []
    for x, y, distance in corners:
        w = divisor(batch, distance)
        shifted.append((x - right * w, y - down * w, w))
    a, b, c = shifted
    weights = [cross(b, c), cross(c, a), cross(a, b)]
    total = tuple(p + q + r for p, q, r in zip(*weights, strict=True))
    winding = dot(a, weights[0])
    scale = np.where(winding > 0, 1.0, -1.0) / (abs(total[0]) + abs(total[1]) + abs(total[2]))
    scaled = [tuple(term * scale for term in plane) for plane in (*weights, total)]
    return (column, row), scaled[:3], scaled[3], winding


def _uv_planes(batch: Record, vertices: Group, weights: list[Group]) -> Group:
    def planes() -> Group:
        result: Group = ()
        for a, b, c in zip(*(gather(batch.uvs, vertex * 2, 2) for vertex in vertices), strict=True):
            # The triangle's value nearest to 0: a constant stays exact, and a vast floor stays sharp near its middle.
            anchor = np.fmin(np.fmax(np.fmin(np.fmin(a, b), c), 0), np.fmax(np.fmax(a, b), c)).astype(np.float64)
            offsets = (a - anchor, b - anchor, c - anchor)
            result += (*(dot(offsets, terms) for terms in zip(*weights, strict=True)), anchor)
        return tuple(value.astype(np.float32) for value in result)

    return branch(batch.has_uvs, planes, lambda: (np.float32(0),) * 8)


def _normals(batch: Record, instance: Lanes, vertices: Group, winding: Lanes) -> Group:
    own = tuple(value for vertex in vertices for value in gather(batch.normals, vertex * 3, 4)[:3])

    def instanced() -> Group:
        matrix = gather(batch.transforms, instance * 12, 12)
        a, b, c = matrix[0:3], matrix[4:7], matrix[8:11]
        cofactors = (*cross(b, c), *cross(c, a), *cross(a, b))
        size = abs(cofactors[0])
        for value in cofactors[1:]:
            size = size + abs(value)
        scale = 1 / size
        return _turned(tuple((value * scale).astype(np.float32) for value in cofactors), own)

    def seen_side() -> Group:
        side = np.where(winding * batch.front < 0, np.float32(-1), np.float32(1))
        return tuple(value * side for value in normals)

    normals = _turned(batch.normal_matrix, branch(batch.instanced, instanced, lambda: own))
    seen = branch(batch.double_sided, seen_side, lambda: normals)
    return tuple(value for a, b, c in (seen[0::3], seen[1::3], seen[2::3]) for value in (a, b - a, c - a))


def _turned(matrix: Group, normals: Group) -> Group:
    return tuple(dot(matrix[row : row + 3], normals[start : start + 3]) for start in (0, 3, 6) for row in (0, 3, 6))
