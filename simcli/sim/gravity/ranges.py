"""Many ranges of indices at once."""

import numpy as np

from simcli.base.arrays import I64


def expand(starts: I64, counts: I64) -> I64:
    """The ranges that have these starts and lengths, one after another."""
    shifts = np.repeat(starts + counts - np.cumsum(counts), counts)
    return shifts + np.arange(len(shifts))
