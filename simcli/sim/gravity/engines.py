"""Hands the sums of forces to numpy or to compiled kernels, and picks between the two."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simcli.base.arrays import F64
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import direct

Engine = Literal["numpy", "numba"]


@dataclass(frozen=True)
class Workers:
    engine: Engine
    jobs: int

    def pull(self, spec: GravitySpec, targets: F64, sources: F64) -> F64:
        return np.stack([direct.pull(t, s, spec.softening * spec.softening) for t, s in zip(targets, sources)])


def choose_engine(spec: GravitySpec, bodies: Bodies, ticks: int) -> Engine:
    return "numpy"
