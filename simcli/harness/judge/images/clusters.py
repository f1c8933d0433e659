"""Groups scattered pixels into those that touch."""

import numpy as np

from simcli.base.arrays import I64


def label_clusters(places: I64, pitch: int) -> I64:
    """For each of the ascending flat indices, the position of the first one that it is connected to, also diagonally.

    Rows are `pitch` apart, and must end in a margin that holds no pixel.
    """
    ends = np.concatenate([_pairs(places, step) for step in (1, pitch - 1, pitch, pitch + 1)], axis=1)
    labels = np.arange(len(places))
    while ends.size:
        labels[ends.max(axis=0)] = ends.min(axis=0)
        while not np.array_equal(labels, shorter := labels[labels]):
            labels = shorter
        ends = labels[ends]
        ends = ends[:, ends[0] != ends[1]]
    return labels


def _pairs(places: I64, step: int) -> I64:
    others = np.searchsorted(places, places + step).clip(max=len(places) - 1)
    touching = np.flatnonzero(places[others] == places + step)
    return np.stack((touching, others[touching]))
