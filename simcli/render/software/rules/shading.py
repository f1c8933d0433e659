"""The colour of a sample, in float32 and linear light."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, dot, fold, gather, product
from simcli.render.software.rules.placement import distance_of
from simcli.render.software.rules.sampling import locate, sample_at
from simcli.render.software.rules.surfaces import COLOR, COLOR_CHANGES, NORMAL, ORIGIN, TOTAL, UV, WEIGHTS, Surface
from simcli.render.srgb import WHITE

LIGHT_SIZE = 8
"""A light is its colour, its direction or position in view space, 1 / range², and 1 if it is a point or else 0."""
_TINY = 1e-36


class Interpolated(NamedTuple):
    """All that goes into a sample's colour but its texels. What a batch has no use for is empty."""

    tint: Group
    lookup: Group
    """For `sample_at`."""
    fade: Group
    """Towards the rim of a disc."""
    light: Group


def interpolate(screen: Record, batch: Record, surface: Surface, column: Lanes, row: Lanes, z: Lanes) -> Interpolated:
    """At a float32 column and row where the surface has the reversed Z `z`."""
    plane = planes_at(surface, column, row)

    def varying(*entries: int) -> Lanes:
        return surface[entries[0]] + surface[entries[1]] * second + surface[entries[2]] * third

    def vertex_colors() -> Group:
        return tuple(varying(COLOR + k, COLOR_CHANGES + k, COLOR_CHANGES + 4 + k) for k in range(4))

    def weights() -> Group:
        # Snapping can put a sample outside a sliver, where the true weights are wild.
        return tuple(clamp(plane(start) * perspective, 0, 1) for start in (WEIGHTS, WEIGHTS + 3))

    def lit() -> Group:
        normal = tuple(varying(start, start + 1, start + 2) for start in range(NORMAL, NORMAL + 9, 3))
        return _light(screen, normal, lambda: _position(screen, column, row, z))

    perspective = 1 / plane(TOTAL)
    second, third = branch(batch.lit | batch.vertex_colors, weights, lambda: (np.float32(0),) * 2)
    tint = branch(batch.vertex_colors, vertex_colors, lambda: tuple(surface[COLOR + k] for k in range(4)))
    lookup, fade = _mapped(batch, surface, plane, perspective) if batch.mapped else ((), ())
    return Interpolated(tint, lookup, fade, branch(batch.lit, lit))


def shade(screen: Record, batch: Record, inputs: Interpolated) -> Group:
    """RGBA."""
    tint, lookup, fade, light = inputs
    base = product(tint, sample_at(batch, *lookup)) if lookup else tint
    color, alpha = product(base[:3], light) if light else base[:3], base[3] * fade[0] if fade else base[3]
    return *(clamp(a + b, 0, screen.ceiling) for a, b in zip(color, batch.emissive, strict=True)), clamp(alpha, 0, 1)


def planes_at(surface: Surface, column: Lanes, row: Lanes) -> Callable[[int], Lanes]:
    """Gives the value of the plane that starts at an entry."""
    right, down = column - surface[ORIGIN], row - surface[ORIGIN + 1]
    return lambda start: surface[start] * right + surface[start + 1] * down + surface[start + 2]


def is_kept(batch: Record, alpha: Lanes) -> Lanes:
    return alpha >= batch.cutoff


def blended(color: Lanes, alpha: Lanes, behind: Lanes) -> Lanes:
    return color * alpha + behind * (1 - alpha)


def encode(table: Any, color: Lanes) -> Lanes:
    """8-bit sRGB from `srgb.ENCODE`."""
    return gather(table, (clamp(color, 0, 1) * WHITE + 0.5).astype(np.int32), 1)[0]


def depth_of(screen: Record, z: Lanes) -> Lanes:
    """What a frame's depth buffer holds."""
    return np.where(z > -np.inf, (distance_of(screen, z) * screen.unit).astype(np.float32), np.inf)


def _mapped(batch: Record, surface: Surface, plane: Callable[[int], Lanes], perspective: Lanes) -> tuple[Group, Group]:
    offsets = plane(UV) * perspective, plane(UV + 4) * perspective
    u, v = offsets[0] + surface[UV + 3], offsets[1] + surface[UV + 7]

    def slopes() -> Group:
        return tuple(
            (surface[start + axis] - offset * surface[TOTAL + axis]) * perspective
            for axis in (0, 1)
            for start, offset in zip((UV, UV + 4), offsets, strict=True)
        )

    def disc() -> Group:
        x, y = u - 0.5, v - 0.5
        t = clamp((1 - 2 * np.sqrt(x * x + y * y)) / batch.rim, 0, 1)
        return (t * t * (3 - 2 * t),)

    return branch(batch.textured, lambda: locate(batch, u, v, slopes)), branch(batch.disc, disc)


def _position(screen: Record, column: Lanes, row: Lanes, z: Lanes) -> Group:
    """In view space, in multiples of the screen's `unit`."""
    distance = distance_of(screen, z)
    sides = screen.sample_width, screen.sample_height
    across, down = branch(screen.perspective, lambda: tuple(distance * side for side in sides), lambda: sides)
    return (column - screen.gaze_column) * across, (screen.gaze_row - row) * down, -distance


def _light(screen: Record, normal: Group, find_position: Callable[[], Group]) -> Group:
    to_unit = 1 / np.sqrt(np.fmax(dot(normal, normal), _TINY))
    position = branch(screen.has_point_light, find_position, lambda: (np.float32(0),) * 3)

    def add_light(index: Lanes, total: Group) -> Group:
        light = gather(screen.lights, index * LIGHT_SIZE, LIGHT_SIZE)

        def point() -> Group:
            towards = tuple(a - b for a, b in zip(light[3:6], position, strict=True))
            squared = np.fmax(dot(towards, towards), _TINY)
            fade = np.fmax(1 - squared * light[6], 0)
            return (dot(normal, towards) / np.sqrt(squared) * (fade * fade),)

        (facing,) = branch(light[7] > 0, point, lambda: (dot(normal, light[3:6]),))
        strength = np.fmax(facing * to_unit, 0)
        return tuple(before + color * strength for before, color in zip(total, light[:3], strict=True))

    return fold(screen.light_count, add_light, tuple(screen.ambient))
