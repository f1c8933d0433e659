"""The six planes that bound what is rasterised."""

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record
from simcli.render.software.rules.placement import divisor

GUARD = 16384.0
"""How many samples from the middle of the screen a triangle may reach unclipped."""
PLANES = 6
_NEAR, _FAR, _LEFT, _RIGHT, _ABOVE, _BELOW = range(PLANES)
MOST_CORNERS = 3 + PLANES


def clearance(plane: int, point: Group, batch: Record) -> Lanes:
    """How far a placed point is inside a plane; negative outside."""
    x, y, distance = point
    if plane <= _FAR:
        return distance - batch.near if plane == _NEAR else batch.far - distance
    side, limit = x if plane < _ABOVE else y, GUARD * divisor(batch, distance)
    return limit - side if plane % 2 else limit + side


def crossing(plane: int, p: Group, q: Group, p_clearance: Lanes, q_clearance: Lanes, batch: Record) -> Group:
    """Where an edge meets a plane. Swapping its ends changes no bit, so no crack opens between triangles."""
    span = p_clearance - q_clearance
    x = (p_clearance * q[0] - q_clearance * p[0]) / span
    y = (p_clearance * q[1] - q_clearance * p[1]) / span
    distance = (p_clearance * q[2] - q_clearance * p[2]) / span
    # On a vast edge these cancel to noise, so the point is put on the plane outright.
    if plane <= _FAR:
        return x, y, batch.near if plane == _NEAR else batch.far
    side = (GUARD if plane % 2 else -GUARD) * divisor(batch, distance)
    return (side, y, distance) if plane < _ABOVE else (x, side, distance)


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
