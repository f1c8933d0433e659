"""The bodies as integrators see them: what moves, and the forces that move it.

Vectors are (3, n) arrays here, a row for each axis, so that loops over bodies run along memory.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct
from simcli.sim.gravity.workers import Workers

Extra = Callable[[F64, F64, float], F64]
"""Takes (n, 3) positions and velocities and the seconds into the call. Returns (n, 3) accelerations."""


class Kinematics(NamedTuple):
    position: F64
    velocity: F64
    acceleration: F64
    """Of gravity and the uniform field, without the extra force."""
    rounding: F64 | None = None
    """For `adaptive`: (2, 3, n), what rounding has taken off the positions and the velocities."""
    step: float = math.inf
    """For `adaptive`: the length to try next."""


class Fault(Exception):
    """These bodies cannot be moved any further."""

    def __init__(self, ids: I64) -> None:
        self.ids = tuple(ids.tolist())


class System:
    """Holds for as long as no mass changes and no body becomes fixed or vanishes."""

    def __init__(self, spec: GravitySpec, bodies: Bodies, workers: Workers, extra: Extra | None = None) -> None:
        self.spec, self.bodies, self.workers, self.extra = spec, bodies, workers, extra
        self.free = ~bodies.fixed
        self.strength = bodies.mass * spec.G
        self.sources = self.strength.nonzero()[0]
        self.softening_squared = float(spec.softening * spec.softening)
        self.field = np.where(self.free, np.array(spec.field)[:, None] + 0.0, 0.0)

    def gravity(self, position: F64) -> F64:
        """The accelerations at one set of positions, or at a stack of sets. They may not be finite."""
        if self._tables is not None:
            sources = position if len(self.sources) == len(self.free) else position.take(self.sources, axis=-1)
            return direct.pull_of_few(position, sources, *self._tables) + self.field
        if position.ndim == 3:
            return np.array([self.gravity(one) for one in position])
        if not (len(self.sources) and self.free.any()):
            return self.field.copy()
        count = len(self.free)
        points = np.empty((count, 5))
        points[:, :3], points[:, direct.STRENGTH], points[:, direct.ROW] = position.T, self.strength, np.arange(count)
        sources = points if len(self.sources) == count else points.take(self.sources, axis=0)
        if self.free.all():
            return np.add(self.workers.pull(self.spec, points, sources), self.field, order="C")
        result = self.field.copy()
        result[:, self.free] += self.workers.pull(self.spec, points.compress(self.free, axis=0), sources)
        return result

    @functools.cached_property
    def _tables(self) -> tuple[F64, F64] | None:
        """For so few bodies that numpy, all at once, is the quickest way on either engine."""
        count, sources = len(self.free), len(self.sources)
        most_pairs = 8192 if self.workers.engine == "numpy" else 512
        if self.spec.solver == "tree" or not 0 < sources <= direct.BLOCK or count * sources > most_pairs:
            return None
        left_out = (self.sources[:, None] == np.arange(count)) | self.bodies.fixed
        strength = self.strength[self.sources, None].repeat(count, axis=1)
        return strength, np.where(left_out, np.inf, self.softening_squared)

    def finite_gravity(self, position: F64) -> F64:
        acceleration = self.gravity(position)
        if not is_finite(acceleration):
            self.require_finite(position)
            raise self.fault(position, _not_finite(acceleration), least_pull=math.inf)
        return acceleration

    def extra_force(self, position: F64, velocity: F64, time: float) -> F64:
        assert self.extra is not None
        added = np.asarray(self.extra(position.T.copy(), velocity.T.copy(), time), np.float64)
        return np.where(self.free, np.broadcast_to(added, position.T.shape).T, 0.0)

    def require_finite(self, vectors: F64) -> None:
        if not is_finite(vectors):
            raise Fault(self.bodies.ids[_not_finite(vectors)])

    def fault(self, position: F64, troubled: Bools, least_pull: float) -> Fault:
        """Blames the troubled bodies, and whatever pulls the first few of them at least so hard."""
        blamed = troubled.copy()
        for row in troubled.nonzero()[0][:100]:
            offset = position[:, self.sources] - position[:, row, None]
            square = dot(offset, offset) + self.softening_squared
            pull = np.abs(self.strength[self.sources]) * direct.inverse_cube(square) * np.sqrt(square)
            blamed[self.sources[~(pull < least_pull)]] = True
        return Fault(self.bodies.ids[blamed])


def is_finite(values: F64) -> bool:
    return np.count_nonzero(np.isfinite(values)) == values.size


def _not_finite(vectors: F64) -> Bools:
    return np.logical_not(np.isfinite(vectors).all(axis=0))


def dot(a: F64, b: F64) -> F64:
    """Of (3, n) vectors."""
    products = a * b
    return products[0] + products[1] + products[2]
