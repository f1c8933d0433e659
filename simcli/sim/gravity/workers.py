"""Hands a sum of forces to numpy or to the compiled kernels."""

from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64
from simcli.base.threads import Threads
from simcli.compiler import Engine
from simcli.model.gravity import GravitySpec
from simcli.sim.gravity import direct, tree


class Workers(NamedTuple):
    engine: Engine
    threads: Threads

    def pull(self, spec: GravitySpec, targets: F64, sources: F64) -> F64:
        """The (3, n) accelerations of one set of points by another."""
        softening = float(spec.softening * spec.softening)
        if spec.solver == "tree":
            return self._pull_by_tree(targets, sources, softening, spec.opening_angle)
        if self.engine == "numpy":
            return direct.pull(targets, sources, softening)
        from simcli.sim.gravity.compiled import sums

        pulling = targets[:, direct.STRENGTH] != 0
        if not worth_both_ways(int(np.count_nonzero(pulling)), len(sources)):
            return sums.pull(targets, sources, softening, self.threads)
        mutual = sums.pull_each_other(sources, softening, self.threads)
        if len(targets) == len(sources) and pulling.all():
            return mutual
        result = np.empty((3, len(targets)))
        result[:, pulling] = mutual[:, np.searchsorted(sources[:, direct.ROW], targets[pulling, direct.ROW])]
        result[:, ~pulling] = sums.pull(targets[~pulling], sources, softening, self.threads)
        return result

    def _pull_by_tree(self, targets: F64, sources: F64, softening: float, opening_angle: float) -> F64:
        groups, cells = tree.build(targets.T, sources.T, opening_angle)
        targets = targets.take(groups.order, axis=0)
        result = np.empty((3, len(targets)))
        if self.engine == "compiled":
            from simcli.sim.gravity.compiled import sums

            result[:, groups.order] = sums.pull_by_tree(targets, groups, cells, softening, self.threads)
            return result
        for start, stop, box in zip(groups.bounds, groups.bounds[1:], groups.boxes, strict=False):
            chosen = cells.points[tree.walk(cells, box)]
            result[:, groups.order[start:stop]] = direct.pull(targets[start:stop], chosen, softening)
        return result


def worth_both_ways(free_sources: int, sources: int) -> bool:
    return free_sources >= max(4 * direct.BLOCK, 0.8 * sources)
