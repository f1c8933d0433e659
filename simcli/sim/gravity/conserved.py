"""Energy, momentum and angular momentum. A fixed body counts as being at rest."""

from contextlib import closing

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.base.threads import Threads
from simcli.compiler import Engine
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct


def energy(spec: GravitySpec, bodies: Bodies, *, engine: Engine = "numpy", jobs: int = 1) -> float:
    """Kinetic plus potential, summed over every pair whatever the solver.

    What can never change is left out: the potential between two fixed bodies, and of a fixed body in the field.
    """
    with np.errstate(all="ignore"):
        # With the fixed bodies first, the pairs that count are those of a free body with any body before it.
        order = np.argsort(~bodies.fixed, kind="stable")
        order = order[bodies.mass[order] != 0]
        position, velocity, mass = bodies.position[order], bodies.velocity[order], bodies.mass[order]
        first_free = int(np.count_nonzero(bodies.fixed[order]))
        depth = np.zeros(len(order))
        if spec.G != 0:
            points = np.ascontiguousarray(np.vstack([position.T, mass * spec.G]))
            arguments = points, first_free, len(order), float(spec.softening * spec.softening), depth
            if engine == "compiled":
                from simcli.sim.gravity.compiled import sums

                with closing(Threads(jobs)) as threads:
                    sums.add_depths(*arguments, threads)
            else:
                _add_depths(*arguments)
        per_mass = 0.5 * maths.dot(velocity, velocity) - maths.dot(position, spec.field) - depth
        return float(maths.total((mass * per_mass)[first_free:])) + 0.0


def momentum(bodies: Bodies) -> F64:
    with np.errstate(all="ignore"):
        return maths.total(_momenta(bodies)) + 0.0


def angular_momentum(bodies: Bodies) -> F64:
    """About the origin."""
    with np.errstate(all="ignore"):
        return maths.total(maths.cross(bodies.position, _momenta(bodies))) + 0.0


def _momenta(bodies: Bodies) -> F64:
    return np.where(bodies.fixed, 0.0, bodies.mass)[:, None] * bodies.velocity


def _add_depths(points: F64, start: int, stop: int, softening_squared: float, depth: F64) -> None:
    """For each point from `start` to `stop`, adds G m / r of every point before it, in order."""
    for source in range(stop - 1):
        later = slice(max(start, source + 1), stop)
        offset = points[:3, source, None] - points[:3, later]
        offset *= offset
        square = offset[0] + offset[1] + offset[2] + softening_squared
        depth[later] += points[direct.STRENGTH, source] / np.sqrt(square)
