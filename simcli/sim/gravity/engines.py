"""Hands the sums of forces to numpy or to the compiled kernels, and picks between the two."""

from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import warn
from simcli.base.threads import Threads
from simcli.compiler import CompileError, Engine, Variant, build_all
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct, tree

# Work is counted in the pairs that numpy sums in the same time.
_PAIRS_OF_A_SUM = 2500
_PAIRS_OF_STARTING = 8_000_000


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
        if self.engine == "compiled":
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
    """`compiled`, unless numpy would finish before that has started. The results are the same either way."""
    sources, targets = np.count_nonzero(bodies.mass * spec.G), np.count_nonzero(~bodies.fixed)
    steps = ticks * spec.substeps
    # There is no telling how many steps `adaptive` will take, but they are seldom few.
    sums = 40 * max(steps, 100) if spec.integrator == "adaptive" and steps else steps
    if not targets or sums * (int(sources) * int(targets) + _PAIRS_OF_A_SUM) < _PAIRS_OF_STARTING:
        return "numpy"
    try:
        build_all(_routines_for(spec, len(bodies.ids), int(sources)))
    except CompileError as error:
        warn(f"{error.problem}, so numpy moves the masses in the same way more slowly")
        return "numpy"
    return "compiled"


def all_routines() -> list[Variant]:
    from simcli.sim.gravity.compiled import kernels, mutual, steps

    routines = kernels.pull, kernels.walk, kernels.add_depths, mutual.sum_pairs, mutual.add_pairs, steps.plain_steps
    return list(map(Variant, routines))


def _routines_for(spec: GravitySpec, count: int, sources: int) -> list[Variant]:
    """Those that most of the time will go to. Others are built when they are first needed."""
    from simcli.sim.gravity.compiled import kernels, mutual, steps

    if runs_whole_steps(spec, count):
        return [Variant(steps.plain_steps)]
    if spec.solver == "tree":
        return [Variant(kernels.pull), Variant(kernels.walk)]
    if _worth_both_ways(sources, sources):
        return [Variant(mutual.sum_pairs), Variant(mutual.add_pairs)]
    return [Variant(kernels.pull)]


def _worth_both_ways(free_sources: int, sources: int) -> bool:
    return free_sources >= max(4 * direct.BLOCK, 0.8 * sources)
