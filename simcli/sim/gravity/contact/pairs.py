"""Which bodies are worth testing against each other. Pairs are a (2, k) array of rows."""

import functools

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.model.gravity import Bodies
from simcli.sim.gravity.ranges import expand

_FEW = 32
_AT_ONCE = 1 << 18
_MOST = 1 << 22  # bounds memory when nearly everything overlaps; the rest are found in later rounds


@functools.lru_cache(maxsize=64)
def every_pair(count: int) -> I64:
    """In order of the first row, then the second, which is the greater."""
    return np.array(np.triu_indices(count, 1), np.int64)


def able_to_touch(bodies: Bodies, pairs: I64) -> I64:
    """Leaves out two fixed bodies, two points, and two free bodies without mass. Puts the greater of each first."""
    mass, fixed, radius = bodies.mass[pairs], bodies.fixed[pairs], bodies.radius[pairs]
    solid = (mass != 0) | fixed
    able = (solid[0] | solid[1]) & ~(fixed[0] & fixed[1]) & (radius[0] + radius[1] > 0)
    rank = np.where(fixed, np.inf, mass)
    swap = (rank[1] > rank[0]) | ((rank[1] == rank[0]) & (pairs[1] < pairs[0]))
    return np.where(swap, pairs[::-1], pairs).compress(able, axis=1)


class Neighbours:
    """Finds pairs among one set of bodies."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        count = len(bodies.ids)
        self._all = able_to_touch(bodies, every_pair(count)) if count <= _FEW else None

    def near(self, start: F64, end: F64, radius: F64) -> I64:
        """At least the pairs of balls that overlap somewhere on the straight way from `start` to `end`."""
        if self._all is None:
            return self._sweep(np.minimum(start, end) - radius, np.maximum(start, end) + radius)
        ends = np.array([start, end]).take(self._all, axis=2)
        offsets = ends[:, :, 0] - ends[:, :, 1]
        reach = radius.take(self._all)
        reach = reach[0] + reach[1]
        apart = np.maximum(np.minimum(offsets[0], offsets[1]), -np.maximum(offsets[0], offsets[1])) > reach
        return self._all.compress(~(apart[0] | apart[1] | apart[2]), axis=1)

    def _sweep(self, low: F64, high: F64) -> I64:
        """Sorts the boxes along the axis on which they are most spread, and pairs each with those that start in it."""
        quartiles = np.sort(low, axis=1)[:, [low.shape[1] // 4, -(low.shape[1] // 4)]]
        axis = int(np.argmax(quartiles[:, 1] - quartiles[:, 0]))
        order = np.argsort(low[axis], kind="stable")
        low, high = low.take(order, axis=1), high.take(order, axis=1)
        solid = ((self._bodies.mass != 0) | self._bodies.fixed)[order]
        solids = solid.nonzero()[0]
        found, total = [np.empty((2, 0), np.int64)], 0
        for askers, others in ((solids, np.arange(len(order))), ((~solid).nonzero()[0], solids)):
            first = np.searchsorted(others, askers, side="right")
            counts = np.maximum(np.searchsorted(low[axis, others], high[axis, askers], side="right") - first, 0)
            cuts = np.diff(np.cumsum(counts) // _AT_ONCE).nonzero()[0] + 1
            for batch in np.split(np.arange(len(askers)), cuts):
                a, b = askers[batch].repeat(counts[batch]), others[expand(first[batch], counts[batch])]
                for other_axis in (axis - 1, axis - 2):
                    lows, highs = low[other_axis], high[other_axis]
                    overlap = (lows[a] <= highs[b]) & (lows[b] <= highs[a])
                    a, b = a[overlap], b[overlap]
                found.append(able_to_touch(self._bodies, order[np.array([a, b])]))
                total += found[-1].shape[1]
                if total > _MOST:
                    break
        return np.hstack(found)
