"""The six planes that bound what is rasterised. Plain arithmetic, so that scalars serve as well as arrays."""

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record
from simcli.render.software.rules.placement import divisor

GUARD = 16384.0
"""How many samples from the middle of the screen a triangle may reach unclipped."""
NEAR, FAR, PLANES = 0, 1, 6
MOST_CORNERS = 3 + PLANES


def clearance(plane: int, x: Lanes, y: Lanes, distance: Lanes, w: Lanes, near: Lanes, far: Lanes) -> Lanes:
    """How far a placed point is inside a plane; negative outside."""
    if plane == NEAR:
        return distance - near
    if plane == FAR:
        return far - distance
    side = x if plane < 4 else y
    return GUARD * w - side if plane % 2 else GUARD * w + side


def crossing(p: Lanes, q: Lanes, p_clearance: Lanes, q_clearance: Lanes) -> Lanes:
    """A coordinate of the point where an edge meets a plane. Swapping the ends changes no bit, so no crack opens."""
    return (p_clearance * q - q_clearance * p) / (p_clearance - q_clearance)


def is_inside(batch: Record, point: Group) -> Lanes:
    """Whether no plane's `clearance` is negative."""
    x, y, distance = point
    return (
        (distance >= batch.near)
        & (distance <= batch.far)
        & (np.fmax(abs(x), abs(y)) <= GUARD * divisor(batch, distance))
    )


def misses_depth_range(batch: Record, corners: list[Group]) -> Lanes:
    a, b, c = (corner[2] for corner in corners)
    return (np.fmax(np.fmax(a, b), c) < batch.near) | (np.fmin(np.fmin(a, b), c) > batch.far)
