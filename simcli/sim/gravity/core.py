"""Moves bodies from tick to tick."""

from contextlib import closing
from dataclasses import KW_ONLY, dataclass

import numpy as np

from simcli.base.threads import Threads
from simcli.compiler import Engine
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity.results import Diverged, IntegratorState, Progress
from simcli.sim.gravity.run import Run
from simcli.sim.gravity.system import Extra, Fault
from simcli.sim.gravity.workers import Workers


@dataclass(frozen=True)
class Gravity:
    """Settings only. The same bodies and memory give the same bits, on either engine and with any number of jobs."""

    spec: GravitySpec
    dt: float
    """The length of a tick."""
    _: KW_ONLY
    engine: Engine = "numpy"
    jobs: int = 1

    def advance(
        self, bodies: Bodies, ticks: int = 1, *, memory: IntegratorState | None = None, extra: Extra | None = None
    ) -> Progress:
        """Pass the memory that came with the bodies, or None if they were changed since. Raises `Diverged`.

        `extra` is called several times in a step, always with the rows of `bodies`, and not in order of time.
        """
        if ticks <= 0 or not len(bodies.ids):
            return Progress(bodies, memory, ())
        substeps = ticks * self.spec.substeps
        with np.errstate(all="ignore"), closing(Threads(self.jobs)) as threads:
            run = Run(self.spec, self.dt, Workers(self.engine, threads), bodies, extra)
            try:
                run.begin(memory)
                while run.done < substeps:
                    run.take_compiled_substeps(substeps - run.done)
                    if run.done < substeps:
                        run.take_substep()
            except Fault as fault:
                raise Diverged(run.tick, fault.ids) from None
        return run.progress()
