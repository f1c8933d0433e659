"""Picks numpy or the compiled kernels for a run, and builds the kernels that it needs."""

import numpy as np

from simcli.base.errors import warn
from simcli.compiler import CompileError, Engine, Variant, build_all
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct
from simcli.sim.gravity.workers import worth_both_ways

# Work is counted in the pairs that numpy sums in the same time.
_PAIRS_OF_A_SUM = 2500
_PAIRS_OF_STARTING = 8_000_000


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
    from simcli.sim.gravity.compiled import kernels, mutual
    from simcli.sim.gravity.integrators.compiled import plain_steps

    routines = kernels.pull, kernels.pull_by_tree, kernels.add_depths, mutual.sum_pairs, mutual.add_pairs, plain_steps
    return list(map(Variant, routines))


def _routines_for(spec: GravitySpec, count: int, sources: int) -> list[Variant]:
    """Those that most of the time will go to. Others are built when they are first needed."""
    from simcli.sim.gravity.compiled import kernels, mutual
    from simcli.sim.gravity.integrators.compiled import plain_steps

    if runs_whole_steps(spec, count):
        return [Variant(plain_steps)]
    if spec.solver == "tree":
        return [Variant(kernels.pull_by_tree)]
    if worth_both_ways(sources, sources):
        return [Variant(mutual.sum_pairs), Variant(mutual.add_pairs)]
    return [Variant(kernels.pull)]
