"""Whole fixed steps of a few bodies, without returning to Python, up to the first that needs more care."""

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.base.jit import kernel
from simcli.sim.gravity.compiled.lanes import AX, ROW, SPARE, STRENGTH, X, Y, Z, add_pull, scratch, whole_vectors
from simcli.sim.gravity.direct import BLOCK
from simcli.sim.gravity.integrators import FIXED_STEP
from simcli.sim.gravity.system import Motion, System

_PAIRS_IN_A_CALL = 10_000_000  # some tens of milliseconds, so that Ctrl-C is felt
_VELOCITY, _FIELD, _START, _RADIUS = range(SPARE, SPARE + 12 * BLOCK, 3 * BLOCK)
_SPARE = _RADIUS + BLOCK - SPARE


def take_plain_steps(system: System, motion: Motion, watched: I64, step: float, most: int) -> tuple[Motion, int]:
    """Stops before a step in which a watched pair may touch, or the state stops being finite. Counts those taken."""
    method, count = FIXED_STEP[system.spec.integrator], len(system.free)
    lanes = scratch(_SPARE)
    rows = lanes.reshape(-1, BLOCK)[:, :count]
    lanes[ROW : ROW + 2 * BLOCK] = np.inf  # no body, and no pull, in the lanes left over
    softening = np.where(system.free, system.softening_squared, np.inf)
    rows[:] = np.concatenate(
        [
            motion.position,
            [system.strength, np.arange(count), softening],
            motion.acceleration,
            motion.velocity,
            system.field,
            motion.position,
            [system.bodies.radius],
        ]
    )
    settings = count, system.sources, watched, np.array([method.kicks, (*method.drifts, 0.0)]) * step
    stride = _PAIRS_IN_A_CALL // ((count + 4) * (len(system.sources) + 4))
    done = 0
    while done < most:
        saved, wanted = lanes.copy(), min(stride, most - done)
        taken = plain_steps(lanes, *settings, wanted)
        done += taken
        if taken < wanted:  # going over them again is cheaper than saving the state at every step
            lanes[:] = saved
            plain_steps(lanes, *settings, taken)
            break
    position, velocity, acceleration = (rows[at // BLOCK : at // BLOCK + 3].copy() for at in (X, _VELOCITY, AX))
    return Motion(position, velocity, acceleration), done


@kernel
def plain_steps(lanes: F64, count: int, sources: I64, watched: I64, shares: F64, steps: int) -> int:
    """Leaves the lanes spoilt if it returns fewer steps than were asked for."""
    width = whole_vectors(count)
    for step in range(steps):
        finite = True
        for stage in range(shares.shape[1] - 1):
            opening, drift, closing = 0.0 if stage else shares[0, 0], shares[1, stage], shares[0, stage + 1]
            for lane in range(width):
                for axis in range(3):
                    at = axis * BLOCK + lane
                    velocity = lanes[_VELOCITY + at] + lanes[AX + at] * opening
                    lanes[_VELOCITY + at] = velocity
                    lanes[X + at] += velocity * drift
                    lanes[AX + at] = 0.0
            for index in range(len(sources)):
                at = sources[index] & (BLOCK - 1)
                add_pull(
                    lanes, width, lanes[X + at], lanes[Y + at], lanes[Z + at], lanes[STRENGTH + at], lanes[ROW + at]
                )
            for lane in range(width):
                for axis in range(3):
                    at = axis * BLOCK + lane
                    acceleration = lanes[AX + at] + lanes[_FIELD + at]
                    velocity = lanes[_VELOCITY + at] + acceleration * closing
                    lanes[AX + at], lanes[_VELOCITY + at] = acceleration, velocity
                    finite &= abs(velocity + lanes[X + at]) < np.inf
        if not finite:
            return step
        for pair in range(watched.shape[1]):
            a, b = watched[0, pair], watched[1, pair]
            reach = lanes[_RADIUS + a] + lanes[_RADIUS + b]
            apart = False
            for axis in range(3):
                first, second = axis * BLOCK + a, axis * BLOCK + b
                start, end = lanes[_START + first] - lanes[_START + second], lanes[X + first] - lanes[X + second]
                apart |= ((start > reach) & (end > reach)) | ((start < -reach) & (end < -reach))
            if not apart:
                return step
        if watched.shape[1]:
            for at in range(3 * BLOCK):
                lanes[_START + at] = lanes[X + at]
    return steps
