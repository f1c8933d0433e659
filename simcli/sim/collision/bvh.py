"""A bounding volume hierarchy that answers many queries at once."""

import numpy as np

from simcli.base import limits
from simcli.base.arrays import F64, I64

_FANOUT = 8
_TOP = 512
"""Up to this many pairs of a query and a box, testing them all is quicker than descending the tree."""


class BoxTree:
    """The boxes lie in Morton order, and each node covers the next eight of the level below."""

    def __init__(self, low: F64, high: F64) -> None:
        """Both are (n, 3), and may be infinite."""
        self._order = np.argsort(_morton(np.nan_to_num(low / 2 + high / 2, posinf=0, neginf=0)), kind="stable")
        # With the upper ends negated, two boxes overlap where all six numbers compare the same way.
        boxes = np.concatenate([low, -high], axis=1)[self._order].T
        self._levels: list[F64] = []
        while boxes.shape[1] > _FANOUT:
            boxes = np.pad(boxes, ((0, 0), (0, -boxes.shape[1] % _FANOUT)), constant_values=np.nan)
            self._levels.insert(0, np.ascontiguousarray(boxes.reshape(6, -1, _FANOUT)))
            boxes = np.fmin.reduce(self._levels[0], axis=2)
        self._root = boxes

    def overlaps(self, low: F64, high: F64) -> tuple[I64, I64]:
        """Each pair of a query and a box that meet, in order of query."""
        wanted, levels, top = np.concatenate([high.T, -low.T]), self._levels, self._root
        while levels and len(low) * levels[0][0].size <= _TOP:
            top, levels = levels[0].reshape(6, -1), levels[1:]
        queries, nodes = np.nonzero((top[:, None] <= wanted[:, :, None]).all(axis=0))
        for level in levels:
            limits.NEAR_PAIRS.check(len(queries))
            pairs, children = np.nonzero(
                (level.take(nodes, axis=1) <= wanted.take(queries, axis=1)[..., None]).all(axis=0)
            )
            queries, nodes = queries[pairs], nodes[pairs] * _FANOUT + children
        return queries, self._order[nodes]


def _morton(points: F64) -> I64:
    if not len(points):
        return np.zeros(0, np.int64)
    offsets = points / 2 - points.min(axis=0) / 2
    cells = (offsets / (offsets.max() or 1.0) * 0xFFFFF).astype(np.int64)
    for shift, mask in ((32, 0x1F00000000FFFF), (16, 0x1F0000FF0000FF), (8, 0x100F00F00F00F00F)):
        cells = (cells | cells << shift) & mask
    for shift, mask in ((4, 0x10C30C30C30C30C3), (2, 0x1249249249249249)):
        cells = (cells | cells << shift) & mask
    return cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2
