"""Moves bodies from tick to tick."""

import dataclasses

import numpy as np

from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity.engines import Engine, Workers
from simcli.sim.gravity.integrators import integrator_for
from simcli.sim.gravity.results import Diverged, Memory, Progress
from simcli.sim.gravity.system import Extra, Fault, Motion, System


@dataclasses.dataclass(frozen=True)
class Gravity:
    spec: GravitySpec
    dt: float
    _: dataclasses.KW_ONLY
    engine: Engine = "numpy"
    jobs: int = 1

    def advance(
        self, bodies: Bodies, ticks: int = 1, *, memory: Memory | None = None, extra: Extra | None = None
    ) -> Progress:
        if ticks <= 0 or not len(bodies.ids):
            return Progress(bodies, memory, ())
        substep = self.dt / self.spec.substeps
        done = 0
        with np.errstate(all="ignore"):
            system = System(self.spec, bodies, Workers(self.engine, self.jobs), extra)
            position, velocity = bodies.position.T.copy(), np.where(system.free, bodies.velocity.T, 0.0)
            try:
                if memory is None:
                    motion = Motion(position, velocity, system.finite_gravity(position))
                else:
                    motion = Motion(position, velocity, memory.acceleration, memory.rounding, memory.step)
                for done in range(ticks * self.spec.substeps):
                    integrator, left = integrator_for(self.spec, substep), substep
                    while left > 0:
                        time = done * substep + (substep - left)
                        motion, span = integrator.move(system, motion, time, left)
                        motion = integrator.finish(system, motion, time, span)
                        left -= span
                system.require_finite(motion.velocity)
            except Fault as fault:
                raise Diverged(done // self.spec.substeps + 1, fault.ids) from None
        moved = dataclasses.replace(bodies, position=motion.position.T.copy(), velocity=motion.velocity.T.copy())
        return Progress(moved, Memory(*motion[2:]), ())
