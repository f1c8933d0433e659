"""Splits the sums over many bodies into tasks for the kernels, each short enough for Ctrl-C to be felt."""

import functools

import numpy as np

from simcli.base.arrays import F64
from simcli.base.threads import Threads
from simcli.sim.gravity.compiled import kernels, mutual
from simcli.sim.gravity.compiled.lanes import scratch
from simcli.sim.gravity.direct import BLOCK
from simcli.sim.gravity.tree import Groups, Tree

_PAIRS_IN_A_TASK = 200_000  # also about the least that is worth a thread
_GROUPS_IN_A_TASK = 8
_FLOATS_IN_A_WAVE = 1 << 22


def pull(targets: F64, sources: F64, softening: float, threads: Threads) -> F64:
    result = np.zeros((len(targets), 3))
    every, kernel = np.arange(len(sources)), kernels.pull.build("compiled")
    stride = BLOCK * (1 + _PAIRS_IN_A_TASK // (BLOCK * len(sources)))

    def work(start: int) -> None:
        some = slice(start, start + stride)
        kernel(targets[some], sources, every, softening, result[some])

    threads.run(work, range(0, len(targets), stride))
    return result.T


def pull_each_other(points: F64, softening: float, threads: Threads) -> F64:
    """The same as `pull(points, points)`, a third sooner."""
    count, block_count = len(points), -(-len(points) // BLOCK)
    jobs = min(threads.jobs, 1 + count * count // (4 * _PAIRS_IN_A_TASK))
    wave = min(block_count, max(jobs, _FLOATS_IN_A_WAVE // (3 * count)))
    parts, result = scratch(wave, block_count, 3 * BLOCK), np.zeros((block_count, 3 * BLOCK))
    padded, blocks = np.zeros((block_count * BLOCK, 4)), scratch(block_count, 4, BLOCK)
    padded[:count] = points[:, :4]
    blocks[:] = padded.reshape(-1, BLOCK, 4).swapaxes(1, 2)
    kernel, tiles = mutual.pull_both_ways.build("compiled"), [scratch(mutual.TILE_SIZE) for _ in range(jobs)]
    for start in range(0, block_count, wave):
        stop, tickets = min(start + wave, block_count), np.zeros(1, np.int64)
        threads.run(functools.partial(kernel, blocks, count, start, stop, softening, tickets, parts), tiles)
        for own, part in zip(range(start, stop), parts, strict=False):
            result[: own + 1] += part[: own + 1]
    return result.reshape(-1, 3, BLOCK).swapaxes(0, 1).reshape(3, -1)[:, :count]


def pull_by_tree(targets: F64, groups: Groups, tree: Tree, softening: float, threads: Threads) -> F64:
    """For targets in the order of their groups."""
    result = np.zeros((len(targets), 3))
    bounds = groups.bounds.tolist()
    walk, pull_on = kernels.walk.build("compiled"), kernels.pull.build("compiled")

    def work(first: int) -> None:
        chosen = np.empty(len(tree.points) - len(tree.reach), np.int64)
        for group in range(first, min(first + _GROUPS_IN_A_TASK, len(groups.boxes))):
            count = walk(*tree, groups.boxes[group], chosen)
            some = slice(bounds[group], bounds[group + 1])
            pull_on(targets[some], tree.points, chosen[:count], softening, result[some])

    threads.run(work, range(0, len(groups.boxes), _GROUPS_IN_A_TASK))
    return result.T


def add_depths(points: F64, start: int, stop: int, softening: float, depth: F64, threads: Threads) -> None:
    stride, kernel = 4 * BLOCK, kernels.add_depths.build("compiled")

    def work(first: int) -> None:
        kernel(points, first, min(first + stride, stop), softening, depth)

    threads.run(work, reversed(range(start, stop, stride)), None if stop > 1000 else 1)
