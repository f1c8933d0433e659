"""The ways of stepping time, by the names that scenes use."""

from typing import Protocol

from simcli.model.gravity import GravitySpec
from simcli.sim.gravity.integrators.adaptive import Adaptive
from simcli.sim.gravity.integrators.leapfrog import LEAPFROG
from simcli.sim.gravity.integrators.symplectic_euler import SYMPLECTIC_EULER
from simcli.sim.gravity.integrators.yoshida4 import YOSHIDA4
from simcli.sim.gravity.system import Kinematics, System

FIXED_STEP = {"symplectic-euler": SYMPLECTIC_EULER, "leapfrog": LEAPFROG, "yoshida4": YOSHIDA4}


class Integrator(Protocol):
    """A step has two halves, so that contacts are dealt with before any force is felt at the new positions."""

    def move(self, system: System, motion: Kinematics, time: float, span: float) -> tuple[Kinematics, float]:
        """Steps by at most `span`. Returns the motion, whose acceleration is stale, and the length of the step."""

    def finish(self, system: System, motion: Kinematics, time: float, span: float) -> Kinematics:
        """Completes the step of that length which began at that time."""


def integrator_for(spec: GravitySpec, substep: float) -> Integrator:
    return Adaptive(spec.tolerance, substep) if spec.integrator == "adaptive" else FIXED_STEP[spec.integrator]
