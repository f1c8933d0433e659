"""Whole fixed steps of a few bodies, without returning to Python, up to the first that needs more care."""

import functools
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.base.jit import helper, kernel
from simcli.sim.gravity.contact.pairs import able_to_touch, every_pair
from simcli.sim.gravity.direct import inverse_cube
from simcli.sim.gravity.integrators import FIXED_STEP
from simcli.sim.gravity.system import Motion, System

helper(inverse_cube)

_PAIRS_IN_A_CALL = 4_000_000  # some tens of milliseconds, so that Ctrl-C is felt
# The columns of the state, which has a row for each body.
_POSITION, _VELOCITY, _ACCELERATION, _FIELD, _START, _STRENGTH, _RADIUS, _FREE, _COLUMNS = (
    0,
    3,
    6,
    9,
    12,
    15,
    16,
    17,
    18,
)


def take_plain_steps(system: System, motion: Motion, step: float, most: int) -> tuple[Motion, int]:
    """Stops before a step in which bodies may touch or the state stops being finite. Returns how many were taken."""
    bodies, method = system.bodies, FIXED_STEP[system.spec.integrator]
    pairs = every_pair(len(bodies.ids))
    pulls, free = (system.strength != 0)[pairs], system.free[pairs]
    pulling = pairs.T[(pulls[0] & free[1]) | (pulls[1] & free[0])].astype(np.uint64)
    watched = (pairs[:, :0] if system.spec.contact == "pass" else able_to_touch(bodies, pairs)).T.astype(np.uint64, "C")
    state = np.vstack(
        [*motion[:3], system.field, motion.position, system.strength, bodies.radius, system.free]
    ).T.copy()
    shares = np.array([method.kicks, (*method.drifts, 0.0)]) * step
    stride = _PAIRS_IN_A_CALL // (len(pulling) + len(watched) + len(state))
    done = 0
    while done < most:
        tried, wanted = state.copy(), min(stride, most - done)
        taken = plain_steps(tried.ravel(), pulling, watched, shares, system.softening_squared, wanted)
        done += taken
        if taken < wanted:  # going over them again is cheaper than saving the state at every step
            plain_steps(state.ravel(), pulling, watched, shares, system.softening_squared, taken)
            break
        state = tried
    return Motion(*state[:, :_FIELD].T.copy().reshape(3, 3, -1)), done


@kernel
def plain_steps(state: F64, pulling: I64, watched: I64, shares: F64, softening: float, steps: int) -> int:
    """Leaves the state spoilt if it returns fewer steps than were asked for."""
    count = len(state) // _COLUMNS
    body = state.reshape(count, _COLUMNS)
    stages = shares.shape[1] - 1
    closing_kick = shares[0, stages]
    for step in range(steps):
        for stage in range(stages):
            kick, drift = shares[0, stage], shares[1, stage]
            for i in range(count):
                for axis in range(3):
                    velocity = body[i, _VELOCITY + axis] + body[i, _ACCELERATION + axis] * kick
                    body[i, _VELOCITY + axis] = velocity
                    body[i, _POSITION + axis] += velocity * drift
                    body[i, _ACCELERATION + axis] = 0.0
            # Pairs come in order, so each body still meets its sources from first to last.
            for pair in range(len(pulling)):
                a, b = pulling[pair, 0], pulling[pair, 1]
                dx, dy, dz = body[b, 0] - body[a, 0], body[b, 1] - body[a, 1], body[b, 2] - body[a, 2]
                weight = inverse_cube(dx * dx + dy * dy + dz * dz + softening)
                on_a, on_b = weight * body[b, _STRENGTH], weight * body[a, _STRENGTH]
                body[a, _ACCELERATION] += dx * on_a
                body[a, _ACCELERATION + 1] += dy * on_a
                body[a, _ACCELERATION + 2] += dz * on_a
                body[b, _ACCELERATION] -= dx * on_b
                body[b, _ACCELERATION + 1] -= dy * on_b
                body[b, _ACCELERATION + 2] -= dz * on_b
            for i in range(count):
                for axis in range(3):
                    body[i, _ACCELERATION + axis] = (
                        body[i, _ACCELERATION + axis] * body[i, _FREE] + body[i, _FIELD + axis]
                    )
        finite = True
        for i in range(count):
            for axis in range(3):
                velocity = body[i, _VELOCITY + axis] + body[i, _ACCELERATION + axis] * closing_kick
                if closing_kick != 0.0:
                    body[i, _VELOCITY + axis] = velocity
                finite &= abs(velocity + body[i, _POSITION + axis]) < np.inf
        if not finite:
            return step
        for pair in range(len(watched)):
            a, b = watched[pair, 0], watched[pair, 1]
            reach = body[a, _RADIUS] + body[b, _RADIUS]
            apart = False
            for axis in range(3):
                start, end = body[a, _START + axis] - body[b, _START + axis], body[a, axis] - body[b, axis]
                apart |= ((start > reach) & (end > reach)) | ((start < -reach) & (end < -reach))
            if not apart:
                return step
        if len(watched):
            for i in range(count):
                for axis in range(3):
                    body[i, _START + axis] = body[i, axis]
    return steps
