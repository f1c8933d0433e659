"""Which bodies are worth testing against each other. Pairs are a (2, k) array of rows."""

import functools

import numpy as np

from simcli.base.arrays import F64, I64, Bools, joined_ranges
from simcli.model.gravity import Bodies
from simcli.sim.gravity.direct import BLOCK

_AT_ONCE = 1 << 18
_MOST = 1 << 22  # bounds memory when nearly everything overlaps; the rest wait for a later round or step


@functools.lru_cache(maxsize=BLOCK)
def _every_pair(count: int) -> I64:
    return np.array(np.triu_indices(count, 1), np.int64)


def _able_to_touch(bodies: Bodies, pairs: I64) -> I64:
    """Leaves out two fixed bodies, two points, and two free bodies without mass. Puts the greater of each first."""
    mass, fixed, radius = bodies.mass[pairs], bodies.fixed[pairs], bodies.radius[pairs]
    solid = (mass != 0) | fixed
    able = (solid[0] | solid[1]) & ~(fixed[0] & fixed[1]) & (radius[0] + radius[1] > 0)
    able &= bodies.is_ball[pairs[0]] & bodies.is_ball[pairs[1]]
    rank = np.where(fixed, np.inf, mass)
    swap = (rank[1] > rank[0]) | ((rank[1] == rank[0]) & (pairs[1] < pairs[0]))
    return np.where(swap, pairs[::-1], pairs).compress(able, axis=1)


class Neighbours:
    """Finds pairs among one set of bodies."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        count = len(bodies.ids)
        self.every = _able_to_touch(bodies, _every_pair(count)) if count <= BLOCK else None
        """All the pairs that could ever touch, if the bodies are few."""

    def near(self, start: F64, end: F64, radius: F64, among: Bools | None = None) -> I64:
        """At least the pairs of balls that overlap on the straight way from `start` to `end`, and have one `among`."""
        if self.every is None:
            wanted = (self._bodies.mass != 0) | self._bodies.fixed if among is None else among
            return self._sweep(np.minimum(start, end) - radius, np.maximum(start, end) + radius, wanted)
        ends = np.array([start, end]).take(self.every, axis=2)
        offsets = ends[:, :, 0] - ends[:, :, 1]
        reach = radius.take(self.every)
        reach = reach[0] + reach[1]
        apart = np.maximum(np.minimum(offsets[0], offsets[1]), -np.maximum(offsets[0], offsets[1])) > reach
        return self.every.compress(~(apart[0] | apart[1] | apart[2]), axis=1)

    def _sweep(self, low: F64, high: F64, wanted: Bools) -> I64:
        """Sorts the boxes along the axis on which they are most spread, and pairs each with those that start in it."""
        sample = np.sort(low[:, :: low.shape[1] // 32], axis=1)
        axis = int(np.argmax(sample[:, -8] - sample[:, 8]))
        order = np.argsort(low[axis], kind="stable")
        low, high = low.take(order, axis=1), high.take(order, axis=1)
        chosen, rest = wanted[order].nonzero()[0], (~wanted[order]).nonzero()[0]
        found, total = [np.empty((2, 0), np.int64)], 0
        for askers, others in ((chosen, np.arange(len(order))), (rest, chosen)):
            first = np.searchsorted(others, askers, side="right")
            counts = np.maximum(np.searchsorted(low[axis, others], high[axis, askers], side="right") - first, 0)
            cuts = np.diff(np.cumsum(counts) // _AT_ONCE).nonzero()[0] + 1
            for batch in np.split(np.arange(len(askers)), cuts):
                a, b = askers[batch].repeat(counts[batch]), others[joined_ranges(first[batch], counts[batch])]
                for other_axis in (axis - 1, axis - 2):
                    lows, highs = low[other_axis], high[other_axis]
                    overlap = (lows[a] <= highs[b]) & (lows[b] <= highs[a])
                    a, b = a[overlap], b[overlap]
                found.append(_able_to_touch(self._bodies, order[np.array([a, b])]))
                total += found[-1].shape[1]
                if total > _MOST:
                    break
        return np.hstack(found)
