"""Splits the sums over many bodies into tasks for the kernels, each short enough for Ctrl-C to be felt."""

import functools

import numpy as np

from simcli.base.arrays import F64
from simcli.base.threads import Threads
from simcli.sim.gravity.compiled import kernels, mutual
from simcli.sim.gravity.compiled.lanes import narrow, scratch
from simcli.sim.gravity.direct import BLOCK
from simcli.sim.gravity.tree import Groups, Tree

_PAIRS_IN_A_TASK = 200_000  # also about the least that is worth a thread
_GROUPS_IN_A_TASK = 8
_BLOCK_PAIRS_IN_A_WAVE = 2048


def pull(targets: F64, sources: F64, softening: float, threads: Threads) -> F64:
    result = np.zeros((len(targets), 3))
    every, kernel = np.arange(len(sources)), kernels.pull.build("compiled")
    stride = BLOCK * (1 + _PAIRS_IN_A_TASK // (BLOCK * len(sources)))

    def work(start: int) -> None:
        some = slice(start, start + stride)
        kernel(targets[some], sources, every, softening, result[some], scratch(kernels.PULL_SCRATCH_SIZE))

    threads.run(work, range(0, len(targets), stride))
    return result.T


def pull_each_other(points: F64, softening: float, threads: Threads) -> F64:
    """The same as `pull(points, points)`, sooner."""
    count, blocks = len(points), -(-len(points) // BLOCK)
    pairs, jobs = blocks * (blocks + 1) // 2, min(threads.jobs, 1 + count * count // (4 * _PAIRS_IN_A_TASK))
    sum_pairs, add_pairs = mutual.sum_pairs.build("compiled"), mutual.add_pairs.build("compiled")
    result, spaces = np.zeros((blocks * BLOCK, 3)), list(scratch(jobs, mutual.SCRATCH_SIZE))
    for first in range(0, pairs, _BLOCK_PAIRS_IN_A_WAVE):
        wave, tickets = min(pairs - first, _BLOCK_PAIRS_IN_A_WAVE), np.zeros(1, np.int64)
        sums = scratch(wave + -wave % narrow(), mutual.SUMS_OF_A_PAIR)
        threads.run(functools.partial(sum_pairs, points, softening, first, tickets, sums), spaces)
        add_pairs(sums, first, wave, result)
    return result[:count].T


def pull_by_tree(targets: F64, groups: Groups, tree: Tree, softening: float, threads: Threads) -> F64:
    """For targets in the order of their groups."""
    result = np.zeros((len(targets), 3))
    kernel = kernels.pull_by_tree.build("compiled")

    def work(first: int) -> None:
        chosen, space = np.empty(len(tree.points) - len(tree.reach), np.int64), scratch(kernels.PULL_SCRATCH_SIZE)
        boxes = groups.boxes[first : first + _GROUPS_IN_A_TASK]
        kernel(targets, groups.bounds[first:], boxes, *tree, softening, result, chosen, space)

    threads.run(work, range(0, len(groups.boxes), _GROUPS_IN_A_TASK))
    return result.T


def add_depths(points: F64, start: int, stop: int, softening: float, depth: F64, threads: Threads) -> None:
    stride, kernel = 4 * BLOCK, kernels.add_depths.build("compiled")

    def work(first: int) -> None:
        kernel(points, first, min(first + stride, stop), softening, depth)

    threads.run(work, reversed(range(start, stop, stride)), None if stop > 1000 else 1)
