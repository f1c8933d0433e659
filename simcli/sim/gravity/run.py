"""One call's worth of motion, sub-step by sub-step, with the contacts on the way."""

import dataclasses
import math

import numpy as np

from simcli.base.arrays import F64
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity.contact.pairs import Neighbours
from simcli.sim.gravity.contact.paths import Paths, Touches, size, straight_share
from simcli.sim.gravity.contact.response import Collisions
from simcli.sim.gravity.engines import runs_whole_steps
from simcli.sim.gravity.integrators import Integrator, integrator_for
from simcli.sim.gravity.results import Contact, ContactKind, IntegratorState, Progress
from simcli.sim.gravity.system import Extra, Kinematics, System
from simcli.sim.gravity.workers import Workers

# Closing in on an impact takes a few short steps of every body, which only a small set can afford.
_MOST_BODIES_TO_CUT = 256
_MOST_CUTS = 64
_NO_PAIRS = np.empty((2, 0), np.int64)


class Run:
    def __init__(self, spec: GravitySpec, dt: float, workers: Workers, bodies: Bodies, extra: Extra | None) -> None:
        self.spec, self.substep = spec, dt / spec.substeps
        self._workers, self._given, self._extra = workers, bodies, extra
        self.done = 0
        """Sub-steps."""
        self._cuts = 0
        self._contacts: list[Contact] = []
        self._adopt(bodies)
        position, velocity = bodies.position.T.copy(), np.where(self.system.free, bodies.velocity.T.copy(), 0.0)
        velocity += 0.0  # with no −0, adding nothing changes no bit
        self.motion = Kinematics(position, velocity, np.zeros_like(position))

    @property
    def tick(self) -> int:
        """The one under way, counted from 1."""
        return self.done // self.spec.substeps + 1

    def begin(self, memory: IntegratorState | None) -> None:
        if memory is not None:
            self.motion = Kinematics(*self.motion[:2], memory.acceleration, memory.rounding, memory.step)
            return
        self.system.require_finite(np.vstack(self.motion[:2]))
        if self.spec.contact == "merge":  # before any force, which is infinite for bodies placed on each other
            collisions = Collisions(self.spec, self.system.bodies, Paths(self.motion, self.motion, 0.0))
            if len((touches := collisions.find()).moment):
                self.motion = self._collide(collisions, touches, self.motion)
        self.motion = self.motion._replace(acceleration=self.system.finite_gravity(self.motion.position))

    def take_compiled_substeps(self, most: int) -> None:
        """As many as the compiled engine can take by itself, which may be none."""
        compiled = self._workers.engine == "compiled" and self._extra is None
        if compiled and runs_whole_steps(self.spec, len(self.system.free)):
            from simcli.sim.gravity.integrators.compiled import take_plain_steps

            watched = _NO_PAIRS if self.spec.contact == "pass" else np.ascontiguousarray(self._neighbours.every)
            self.motion, taken = take_plain_steps(self.system, self.motion, watched, self.substep, most)
            self.done += taken

    def take_substep(self) -> None:
        integrator = integrator_for(self.spec, self.substep)
        left = longest = self.substep
        self._cuts = 0
        while left > 0:
            time = self.done * self.substep + (self.substep - left)
            if self.spec.contact == "pass":
                moved, span = integrator.move(self.system, self.motion, time, left)
                self.motion = integrator.finish(self.system, moved, time, span)
            else:
                span, cut = self._step_with_contacts(integrator, time, left, longest)
                longest = span if cut else math.inf
            left -= span
        if (self.done + 1) % self.spec.substeps == 0:
            self.system.require_finite(self.motion.velocity)
            self.system.require_finite(self.motion.position)
        self.done += 1

    def progress(self) -> Progress:
        position, velocity, acceleration, rounding, step = self.motion
        bodies = dataclasses.replace(self.system.bodies, position=position.T.copy(), velocity=velocity.T.copy())
        return Progress(bodies, IntegratorState(acceleration, rounding, step), tuple(self._contacts))

    def _step_with_contacts(
        self, integrator: Integrator, time: float, left: float, longest: float
    ) -> tuple[float, bool]:
        """Returns the length of the step, and whether it was cut short to stop before an impact."""
        bodies, before = self.system.bodies, self.motion
        adaptive = self.spec.integrator == "adaptive"
        exact = (adaptive or self.spec.contact == "bounce") and len(bodies.ids) <= _MOST_BODIES_TO_CUT
        span, cut, touches = min(left, longest), False, None
        while True:
            moved, span = integrator.move(self.system, before, time, span)
            sag = size(moved.velocity - before.velocity) * (span / 4.0) if adaptive else 0.0
            pairs = self._neighbours.near(before.position, moved.position, bodies.radius + sag)
            if not pairs.size:
                touches = None
                break
            straight = straight_share(bodies, pairs, before, moved, span) if adaptive else math.inf
            moved = moved._replace(step=min(moved.step, 0.8 * straight * span))
            if straight < 1.0:
                shorter = span * max(0.25, 0.8 * straight)
                before = before._replace(step=shorter)
            else:
                paths = Paths(before, moved, span)
                touches = paths.touches(self.spec, bodies, pairs)
                share = paths.share_before_impact(bodies, touches) if exact and self._cuts < _MOST_CUTS else 1.0
                shorter = left - (left - span * share)
                if share == 1.0 or not 0 < shorter < span:
                    break
                cut, self._cuts = True, self._cuts + 1
            span = shorter

        if not cut and longest >= left:
            self._cuts = 0
        if touches is None or not len(touches.moment):
            self.motion = integrator.finish(self.system, moved, time, span)
            return span, cut
        collisions = Collisions(self.spec, bodies, paths)
        moved = self._collide(collisions, touches, moved)
        moved = integrator.finish(self.system, moved, time, span)
        self.motion = moved._replace(velocity=collisions.settle(moved.velocity))
        return span, False

    def _collide(self, collisions: Collisions, touches: Touches, moved: Kinematics) -> Kinematics:
        collisions.resolve(touches)
        kind: ContactKind = "merge" if self.spec.contact == "merge" else "hit"
        self._contacts += [Contact(self.tick, kind, *ids) for ids in collisions.events]
        if collisions.bodies is not self.system.bodies:
            self._adopt(collisions.bodies)
        return Kinematics(collisions.paths.end, collisions.paths.velocity, moved.acceleration, None, moved.step)

    def _adopt(self, bodies: Bodies) -> None:
        extra = self._extra
        if extra is not None and len(bodies.ids) < len(self._given.ids):
            extra = _with_every_row(extra, self._given, bodies)
        self.system = System(self.spec, bodies, self._workers, extra)
        if self.spec.contact != "pass":
            self._neighbours = Neighbours(bodies)


def _with_every_row(extra: Extra, given: Bodies, remaining: Bodies) -> Extra:
    """Users' code keeps seeing the rows that the call began with. Those merged away stay as they began."""
    rows = np.searchsorted(given.ids, remaining.ids)

    def padded(position: F64, velocity: F64, time: float) -> F64:
        all_positions, all_velocities = given.position.copy(), given.velocity.copy()
        all_positions[rows], all_velocities[rows] = position, velocity
        return np.broadcast_to(extra(all_positions, all_velocities, time), all_positions.shape)[rows]

    return padded
