"""Hands the sums of forces to numpy or to the compiled kernels, and picks between the two."""

import sys
from typing import Literal, NamedTuple

import numpy as np

from simcli.base import cache
from simcli.base.arrays import F64
from simcli.base.threads import Threads
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct, tree

Engine = Literal["numpy", "numba"]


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
        if not _worth_both_ways(int(np.count_nonzero(pulling)), len(sources)):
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
        if self.engine == "numba":
            from simcli.sim.gravity.compiled import sums

            result[:, groups.order] = sums.pull_by_tree(targets, groups, cells, softening, self.threads)
            return result
        for start, stop, box in zip(groups.bounds, groups.bounds[1:], groups.boxes, strict=False):
            chosen = cells.points[tree.walk(cells, box)]
            result[:, groups.order[start:stop]] = direct.pull(targets[start:stop], chosen, softening)
        return result


def runs_whole_steps(spec: GravitySpec, count: int) -> bool:
    """Whether the compiled engine takes steps by itself, rather than only summing forces."""
    return count <= direct.BLOCK and spec.integrator != "adaptive" and spec.solver == "direct"


def choose_engine(spec: GravitySpec, bodies: Bodies, ticks: int) -> Engine:
    """numba, if it works and saves more than it takes to start. The results are the same either way."""
    pulling, free = (bodies.mass != 0) & (spec.G != 0), ~bodies.fixed
    count, sources, targets = len(free), int(np.count_nonzero(pulling)), int(np.count_nonzero(free))
    steps, pairs = ticks * spec.substeps, sources * targets
    # Seconds on an ordinary core. Only their ratios matter.
    if spec.solver == "tree":
        kernels, saving = ["walk", "pull"], targets * (6e-6 + 1.5e-8 * min(sources, 3000))
    elif runs_whole_steps(spec, count):
        kernels, saving = ["plain_steps"], (2.2e-5 if spec.contact == "pass" else 4e-5) + 1.5e-8 * pairs
    elif _worth_both_ways(int(np.count_nonzero(pulling & free)), sources):
        kernels, saving = ["pull_both_ways"], 5e-4 + 1e-8 * pairs
    else:
        kernels, saving = ["pull"], 1.4e-8 * max(0, pairs - 2000)
    # There is no telling how many steps `adaptive` will take, but they are seldom few.
    sums = {"adaptive": 40 * max(steps, 100 if steps else 0), "yoshida4": 3 * steps}.get(spec.integrator, steps)
    if not count or sums * saving < 0.02:
        return "numpy"
    start = 0.1 if "numba" in sys.modules else 0.45
    if cold := [name for name in kernels if not cache.is_warm("gravity", f".{name}")]:
        start += 0.75 + 0.6 * len(cold)
    return "numba" if sums * saving > start and cache.numba_problem() is None else "numpy"


def _worth_both_ways(free_sources: int, sources: int) -> bool:
    return free_sources >= max(4 * direct.BLOCK, 0.8 * sources)
