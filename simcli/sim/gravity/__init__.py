"""Masses that pull each other."""

from simcli.compiler import Engine
from simcli.sim.gravity.conserved import angular_momentum, energy, momentum
from simcli.sim.gravity.core import Gravity
from simcli.sim.gravity.engines import choose_engine
from simcli.sim.gravity.results import Contact, Diverged, IntegratorState, Progress
from simcli.sim.gravity.system import Extra

__all__ = [
    "Contact",
    "Diverged",
    "Engine",
    "Extra",
    "Gravity",
    "IntegratorState",
    "Progress",
    "angular_momentum",
    "choose_engine",
    "energy",
    "momentum",
]
