"""Whole fixed steps of a few bodies, without returning to Python, up to the first that needs more care."""

import numpy as np

from simcli.base.arrays import I64
from simcli.compiler import Array, Break, If, Lanes, Memory, Range, While, lift, routine, scalar, unchecked, width
from simcli.sim.gravity.compiled.lanes import READ, WRITTEN, add_pull, narrow, scratch, zeros
from simcli.sim.gravity.direct import BLOCK
from simcli.sim.gravity.integrators import FIXED_STEP
from simcli.sim.gravity.system import Kinematics, System

_PAIRS_IN_A_CALL = 10_000_000  # some tens of milliseconds, so that Ctrl-C is felt
# The state is rows of 64 bodies each. These are where quantities begin; the first five are a point's fields.
_X, _STRENGTH, _ROW, _SOFTENING, _ACCELERATION, _VELOCITY, _FIELD, _START, _RADIUS, _SIZE = (
    row * BLOCK for row in (0, 3, 4, 5, 6, 9, 12, 15, 18, 19)
)


def take_plain_steps(
    system: System, motion: Kinematics, watched: I64, step: float, most: int
) -> tuple[Kinematics, int]:
    """Stops before a step in which a watched pair may touch, or the state stops being finite. Counts those taken."""
    method, count = FIXED_STEP[system.spec.integrator], len(system.free)
    lanes, kernel = scratch(_SIZE), plain_steps.build("compiled")
    rows = lanes.reshape(-1, BLOCK)[:, :count]
    lanes[:] = 0.0
    lanes[_ROW : _ROW + 2 * BLOCK] = np.inf  # no body, and no pull, in the lanes left over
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
        taken = kernel(lanes, *settings, wanted)
        done += taken
        if taken < wanted:  # going over them again is cheaper than saving the state at every step
            lanes[:] = saved
            kernel(lanes, *settings, taken)
            break
    position, velocity, acceleration = (
        rows[at // BLOCK : at // BLOCK + 3].copy() for at in (_X, _VELOCITY, _ACCELERATION)
    )
    return Kinematics(position, velocity, acceleration), done


@routine(WRITTEN, np.int64, Array(np.int64), Array(np.int64), READ, np.int64, width=narrow)
@unchecked()
def plain_steps(state: Memory, count: Lanes, sources: Memory, watched: Memory, shares: Memory, steps: Lanes) -> Lanes:
    """Leaves the state spoilt if it returns fewer steps than were asked for. `shares` is the kicks, then the drifts."""
    stages, done = shares.size // 2 - 1, scalar(0)
    with While(lambda: done < steps):
        finite = scalar(True)
        for stage in Range(stages):
            opening, drift = np.where(stage == 0, shares[0], 0.0), shares[stages + 1 + stage]
            for first in Range(0, count, width()):
                _kick_and_drift(state, first, opening, drift)
            for first in Range(0, count, width()):
                finite &= _pull_and_kick(state, first, sources, shares[stage + 1])
        Break(~finite)
        with If(watched.size > 0):
            Break(_may_touch(state, watched))
            for at in Range(0, 3 * BLOCK, width()):
                state.store(_START + at, state.load(_X + at))
        done += 1
    return done


def _kick_and_drift(state: Memory, first: Lanes, kick: Lanes, drift: Lanes) -> None:
    for axis in range(3):
        at = axis * BLOCK + first
        velocity = state.load(_VELOCITY + at) + state.load(_ACCELERATION + at) * kick
        state.store(_VELOCITY + at, velocity)
        state.store(_X + at, state.load(_X + at) + velocity * drift)


def _pull_and_kick(state: Memory, first: Lanes, sources: Memory, kick: Lanes) -> Lanes:
    """Returns whether all is still finite."""
    *targets, softening = (state.load(field * BLOCK + first) for field in range(6))
    sums, finite = zeros(), lift(True)
    for index in Range(sources.size):
        source = sources[index]
        add_pull(sums, tuple(state[field * BLOCK + source] for field in range(5)), tuple(targets), softening)
    for axis, total in enumerate(sums):
        at = axis * BLOCK + first
        acceleration = total + state.load(_FIELD + at)
        velocity = state.load(_VELOCITY + at) + acceleration * kick
        state.store(_ACCELERATION + at, acceleration)
        state.store(_VELOCITY + at, velocity)
        finite = finite & np.isfinite(velocity + targets[axis])
    return ~np.any(~finite)


def _may_touch(state: Memory, watched: Memory) -> Lanes:
    pairs, apart = watched.size // 2, scalar(True)
    for pair in Range(pairs):
        a, b = watched[pair], watched[pairs + pair]
        reach = state[_RADIUS + a] + state[_RADIUS + b]
        apart.set(False)
        for axis in range(0, 3 * BLOCK, BLOCK):
            start, end = (state[at + axis + a] - state[at + axis + b] for at in (_START, _X))
            apart |= ((start > reach) & (end > reach)) | ((start < -reach) & (end < -reach))
        Break(~apart)
    return ~apart
