"""Order 16, with steps as long as the tolerance allows: Gauss–Legendre collocation at eight stages.

J. C. Butcher, "Implicit Runge-Kutta processes", Mathematics of Computation 18, 50 (1964).

The accelerations at the stages are found by iteration, all eight at once. They define a polynomial of degree 7 in
time. The step's own error is of about twice that degree, so the square of the last coefficient estimates it.
"""

import math
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64
from simcli.sim.gravity.integrators.gauss_legendre import STAGES, tableau
from simcli.sim.gravity.system import Fault, Kinematics, System, dot, is_finite

_EPSILON = math.ldexp(1.0, -53)
_MOST_ITERATIONS = 20
_MOST_GROWTH = 4.0
_JUMP_TIMING = 1e-11  # how closely a jump in the extra force is located, as a share of a sub-step
# A run has stalled when so many tries cover less than this share of a sub-step.
_PATIENCE, _LEAST_HEADWAY = 2000, 1e-4


class _Stages(NamedTuple):
    acceleration: F64
    extra: F64 | None
    """The part that is due to the extra force."""
    scale: F64
    """For each body, the acceleration against which its errors are measured."""
    unsettled: F64 | float
    """For each body, the last change of an iteration that stopped improving."""


class _Trial(NamedTuple):
    sums: F64
    """The stages' accelerations, weighed by `Tableau.whole_step`."""
    excess: F64
    """For each body, the last coefficient over what the tolerance allows."""


class Adaptive:
    """Serves one sub-step, and counts its tries so as never to hang."""

    def __init__(self, tolerance: float, substep: float) -> None:
        self._tolerance = max(tolerance, 1e-20)  # below this, only rounding is left to measure
        self._substep = substep
        self._tries = 0
        self._headway = 0.0

    def move(self, system: System, motion: Kinematics, time: float, span: float) -> tuple[Kinematics, float]:
        wanted = motion.step
        while True:
            # Equal steps to the end of the span, rounded so that what is left of it stays exact.
            step = span if wanted >= span else span - (span - span / np.ceil(span / wanted))
            trial = self._try(system, motion, time, step)
            worst = float(trial.excess.max())
            self._tries += 1
            if self._tries % _PATIENCE == 0:
                if self._headway < _LEAST_HEADWAY * self._substep:
                    raise _stalled(system, motion, trial)
                self._headway = 0.0
            factor = 0.85 / math.sqrt(math.sqrt(math.sqrt(worst + 1e-30))) if worst < 1e8 else 0.1
            if worst <= 1.0:
                self._headway += step
                if step > 0.4 * min(wanted, self._substep):  # a step cut short says little about the next
                    wanted = step * min(factor, _MOST_GROWTH)
                if wanted < 4.0 * _EPSILON * self._substep:
                    raise _stalled(system, motion, trial)
                return _add_step(motion, trial.sums, step, float(wanted)), float(step)
            wanted = step * factor
            if wanted < 4.0 * _EPSILON * self._substep:
                raise _stalled(system, motion, trial)

    def finish(self, system: System, motion: Kinematics, time: float, span: float) -> Kinematics:
        return motion._replace(acceleration=system.finite_gravity(motion.position))

    def _try(self, system: System, motion: Kinematics, time: float, step: float) -> _Trial:
        stages = _solve(system, motion, time, step, self._tolerance)
        sums = _weigh(tableau().whole_step, stages.acceleration)
        roughness = np.maximum(np.maximum(_largest(sums[2:3]) / 32.0, _largest(sums[3:])), stages.unsettled)
        # No shorter step cures the noise from rounded positions.
        noise = _largest(motion.position[None]) * (_EPSILON / 16.0) / step / step
        allowed = stages.scale * math.sqrt(self._tolerance) + np.fmin(noise, 1e-3 * stages.scale)
        if stages.extra is not None:
            # No stage lies at either end of the step, so a force that switches on there needs its own check.
            end, inset = _add_step(motion, sums, step, step), _JUMP_TIMING * step
            at_ends = np.array(
                [system.extra_force(*motion[:2], time + inset), system.extra_force(*end[:2], time + (step - inset))]
            )
            roughness = np.maximum(roughness, _largest(at_ends - _weigh(tableau().ends, stages.extra)))
            allowed += np.maximum(_largest(stages.extra), _largest(at_ends)) * (_JUMP_TIMING * self._substep / step)
        excess = roughness / allowed
        return _Trial(sums, np.where(excess == excess, excess, math.inf))


def _solve(system: System, motion: Kinematics, time: float, step: float, tolerance: float) -> _Stages:
    table = tableau()
    coasting = table.nodes[:, None, None] * (motion.velocity * step)
    if motion.rounding is not None:
        coasting += motion.rounding[0]
    falling = table.stage_position * (step * step)
    stages = np.broadcast_to(motion.acceleration, coasting.shape)
    extra = None
    last_change = math.inf
    for iteration in range(_MOST_ITERATIONS):
        position = motion.position + (coasting + _weigh(falling, stages))
        previous, stages = stages, system.gravity(position)
        if system.extra is not None:
            velocity = motion.velocity + _weigh(table.stage_velocity * step, previous)
            times = (time + table.nodes * step).tolist()
            extra = np.array([system.extra_force(*stage) for stage in zip(position, velocity, times, strict=True)])
            stages += extra
        if iteration == 0:
            scale = _largest(stages)
            # Where pulls cancel, what is left is rounding, and no measure of the error.
            scale += 1e-4 * scale.max(where=scale < math.inf, initial=1e-280)
        changes = np.abs(stages - previous)
        change = float((changes / scale).max())
        next_change = change * min(1.0, change / last_change) if iteration > 1 else change
        if next_change <= tolerance / 16.0:
            return _Stages(stages, extra, scale, 0.0)
        if not change < (last_change if iteration > 2 else math.inf):
            break
        last_change = change
    return _Stages(stages, extra, scale, _largest(changes))


def _weigh(weights: F64, stages: F64) -> F64:
    """One sum over the stages for each column of weights."""
    if stages.shape[2] < 8:
        return np.add.accumulate(weights[:, :, None, None] * stages[:, None])[-1]
    result = weights[0, :, None, None] * stages[0]
    for stage in range(1, STAGES):
        result += weights[stage, :, None, None] * stages[stage]
    return result


def _largest(stack: F64) -> F64:
    """For each body, the largest size of any component."""
    return np.maximum.reduce(np.abs(stack), axis=(0, 1))


def _add_step(motion: Kinematics, sums: F64, step: float, next_step: float) -> Kinematics:
    """Compensated summation: what rounding drops from one step is added to the next."""
    before = np.array([motion.position, motion.velocity])
    change = np.array([motion.velocity + sums[0] * step, sums[1]]) * step
    if motion.rounding is not None:
        change += motion.rounding
    after = before + change
    return Kinematics(after[0], after[1], motion.acceleration, change - (after - before), next_step)


def _stalled(system: System, motion: Kinematics, trial: _Trial) -> Fault:
    troubled = trial.excess >= 0.5 * trial.excess.max()
    felt = float(np.sqrt(dot(motion.acceleration, motion.acceleration))[troubled].max())
    by_gravity = felt > 0 and (system.extra is None or is_finite(trial.sums))
    return system.fault(motion.position, troubled, least_pull=0.25 * felt if by_gravity else math.inf)
