"""Masses that have stuck together in this step, and so move as one for the rest of it."""

import numpy as np

from simcli.base.arrays import F64, I64


class Clumps:
    def __init__(self, mass: F64) -> None:
        self._mass = mass
        self.label = np.arange(len(mass))
        """For each body, the lowest row in its clump."""

    def join(self, pairs: I64) -> None:
        while True:
            first, second = self.label[pairs]
            if (first == second).all():
                return
            np.minimum.at(self.label, np.maximum(first, second), np.minimum(first, second))
            while ((above := self.label[self.label]) != self.label).any():
                self.label = above

    def around(self, rows: I64) -> I64:
        """The members of these bodies' clumps, leaving out those that are alone."""
        sizes = np.bincount(self.label, minlength=len(self.label))
        return np.flatnonzero(np.isin(self.label, self.label[rows]) & (sizes[self.label] > 1))

    def shared(self, vectors: F64, rows: I64) -> F64:
        """For each of the rows, which make up whole clumps, the mean over its clump by mass."""
        label, mass = self.label[rows], self._mass[rows]
        share = mass / np.bincount(label, mass)[label]
        return np.array([np.bincount(label, share * values)[label] for values in vectors[:, rows]])

    def most(self, values: F64, rows: I64) -> F64:
        """Likewise the largest, of values from 0."""
        largest = np.zeros(len(self.label))
        np.maximum.at(largest, self.label[rows], values[rows])
        return largest[self.label[rows]]
