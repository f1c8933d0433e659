"""The numba engine. Importing anything inside this package imports numba."""

import numpy as np

from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import Gravity, energy
from simcli.sim.gravity.direct import BLOCK


def warm() -> None:
    """Compiles every kernel, or loads it from the cache."""
    for count, spec in ((2, GravitySpec()), (4 * BLOCK, GravitySpec()), (2, GravitySpec(solver="tree"))):
        ids = np.arange(count)
        position = ids[:, None] * np.ones(3)
        bodies = Bodies(ids, position, position, np.ones(count), np.zeros(count), np.zeros(count, np.bool_))
        Gravity(spec, 1.0, engine="numba").advance(bodies)
    energy(spec, bodies, engine="numba")
