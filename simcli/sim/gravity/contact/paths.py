"""The straight paths of bodies through one step, and where they first touch. A moment runs from 0 to 1."""

import math
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity.system import Kinematics, dot

_ROUNDING = math.ldexp(1.0, -49)
_SETTLED = 1e-4  # what is left of a contact's change of path, once it counts as dealt with
_RESTING_GAP = 0.05  # of `detail`
_SAG = 0.01  # of `detail`
_TREMOR = 0.05  # of the travel that the force causes in a step
_CLOSE_ENOUGH = 1e-9  # of `detail`


class Touches(NamedTuple):
    """Sorted by moment."""

    pairs: I64
    moment: F64
    normal: F64
    """From the first body to the second."""
    impact: Bools
    """They ran into each other. Otherwise they rest on each other, and only this step's force brought them closer."""

    def only(self, chosen: I64 | Bools) -> "Touches":
        return Touches(self.pairs[:, chosen], self.moment[chosen], self.normal[:, chosen], self.impact[chosen])


class Paths:
    """Contacts bend these in place. A body's path holds from the moment of its last contact, `since`."""

    def __init__(self, before: Kinematics, after: Kinematics, span: float) -> None:
        self.end = after.position.copy()
        self.travel = after.position - before.position
        self.coasting = before.velocity * span
        """The travel without any force."""
        self.tremor = size(self.travel - self.coasting) * _TREMOR
        """Bodies that lean on each other are never quite still. Closing in by less than this is no impact."""
        self.gain = after.velocity * span - self.coasting
        """For `adaptive`: the acceleration, with the step as the unit of time."""
        self.velocity = after.velocity.copy()
        self.since = np.zeros(self.end.shape[1])
        self.jolt = np.zeros(self.end.shape[1])
        """The largest change of travel so far."""

    def at(self, rows: I64 | slice, moment: F64) -> F64:
        return self.end[:, rows] - self.travel[:, rows] * (1.0 - moment)

    def bend(self, rows: I64, moment: F64, change: F64) -> None:
        self.travel[:, rows] += change
        self.end[:, rows] += change * (1.0 - moment)
        self.since[rows] = moment
        self.jolt[rows] = np.maximum(self.jolt[rows], size(change))

    def keep(self, rows: I64) -> None:
        for name, values in vars(self).items():
            setattr(self, name, values.take(rows, axis=-1))

    def touches(self, spec: GravitySpec, bodies: Bodies, pairs: I64) -> Touches:
        """The pairs that close in until they touch, and for merging those that overlap however they move."""
        since = np.maximum(*self.since[pairs])
        offset = self.at(pairs[1], since) - self.at(pairs[0], since)
        travel = relative(self.travel, pairs)
        reach = np.add(*bodies.radius[pairs])
        distance = size(offset)
        # Going back from the closest approach loses no digits, however fast the bodies are.
        closest = -dot(offset, travel) / dot(travel, travel)
        miss = offset + travel * closest
        entry = closest - np.sqrt((reach * reach - dot(miss, miss)) / dot(travel, travel))
        entry = np.where(distance <= reach, 0.0, np.maximum(entry, 0.0))
        normal = offset + travel * entry
        normal /= size(normal)
        closing = -dot(normal, travel)
        noise = self.jolt * _SETTLED + (size(self.end) + size(self.travel)) * _ROUNDING
        touching = (closing > np.add(*noise[pairs])) & (since + entry <= 1.0)
        if spec.contact == "merge":
            touching |= distance <= reach
        unforced = -dot(normal, relative(self.coasting, pairs))
        impact = (1.5 * unforced > closing) & (unforced > np.maximum(*self.tremor[pairs]))
        resting_gap = _RESTING_GAP * _detail(bodies, pairs)
        if spec.integrator == "adaptive":  # uneven steps make a sliding body hop, but by less than that gap
            impact &= unforced * unforced > -2.0 * dot(normal, relative(self.gain, pairs)) * resting_gap
        impact |= distance - reach > resting_gap
        found = Touches(pairs, since + entry, normal, impact).only(touching)
        return found.only(np.lexsort((*found.pairs[::-1], found.moment)))

    def share_before_impact(self, bodies: Bodies, touches: Touches) -> float:
        """How much of the step to take instead, so that the first impact falls in a step too short to feel a force."""
        if not touches.impact.any():
            return 1.0
        first = touches.only(touches.impact.nonzero()[0][:1])
        blur = 1e3 * _ROUNDING * size(self.at(first.pairs[1], first.moment))
        close = np.maximum(_CLOSE_ENOUGH * _detail(bodies, first.pairs), blur)
        brief, moment = float((close / size(relative(self.travel, first.pairs)))[0]), float(first.moment[0])
        if not brief < 0.25:
            return 1.0
        return 2.0 * brief if moment < brief else 0.9999 * moment


def straight_share(bodies: Bodies, pairs: I64, before: Kinematics, after: Kinematics, span: float) -> float:
    """The share of the step, perhaps over 1, in which paths are straight enough to tell where these pairs touch."""
    sag = size(relative(after.velocity - before.velocity, pairs)) * (span / 8.0)
    offset = relative(before.position, pairs)
    travel = relative(after.position, pairs) - offset
    closest = np.fmin(np.fmax(-dot(offset, travel) / dot(travel, travel), 0.0), 1.0)
    near = size(offset + travel * closest) < np.add(*bodies.radius[pairs]) + 2.0 * sag
    return float(np.sqrt(_SAG * _detail(bodies, pairs) / sag).min(where=near, initial=math.inf))


def relative(vectors: F64, pairs: I64) -> F64:
    return vectors[:, pairs[1]] - vectors[:, pairs[0]]


def size(vectors: F64) -> F64:
    return np.sqrt(dot(vectors, vectors))


def _detail(bodies: Bodies, pairs: I64) -> F64:
    """The length against which a pair's gaps are judged: the smaller radius, within reason."""
    radius = bodies.radius[pairs]
    return np.maximum(np.minimum(*radius), 1e-3 * np.maximum(*radius))
