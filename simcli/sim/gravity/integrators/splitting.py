"""Fixed-step methods that take turns to change velocities (a kick) and positions (a drift)."""

from dataclasses import dataclass

from simcli.base.arrays import F64
from simcli.sim.gravity.system import Kinematics, System


@dataclass(frozen=True)
class Splitting:
    """Kick, drift, kick, ..., drift, kick, each for its share of the step."""

    order: int
    kicks: tuple[float, ...]
    drifts: tuple[float, ...]

    def move(self, system: System, motion: Kinematics, time: float, span: float) -> tuple[Kinematics, float]:
        position, velocity, acceleration = motion[:3]
        for stage, drift in enumerate(self.drifts):
            if stage:
                acceleration = system.finite_gravity(position)
            velocity = self._kick(system, position, velocity, acceleration, time, self.kicks[stage] * span)
            position = position + velocity * (drift * span)
            time += drift * span
        return Kinematics(position, velocity, acceleration), span

    def finish(self, system: System, motion: Kinematics, time: float, span: float) -> Kinematics:
        position, velocity = motion[:2]
        acceleration = system.finite_gravity(position)
        if self.kicks[-1]:
            velocity = self._kick(system, position, velocity, acceleration, time + span, self.kicks[-1] * span)
        return Kinematics(position, velocity, acceleration)

    def _kick(self, system: System, position: F64, velocity: F64, gravity: F64, time: float, span: float) -> F64:
        if system.extra is None:
            return velocity + gravity * span

        def slope(at: F64) -> F64:
            return gravity + system.extra_force(position, at, time)

        # A force such as drag changes during the kick. A Runge–Kutta step of the method's own order follows that.
        mean = first = slope(velocity)
        if self.order > 1:
            mean = second = slope(velocity + first * (0.5 * span))
            if self.order > 2 and (second != first).any():
                third = slope(velocity + second * (0.5 * span))
                mean = (first + 2.0 * (second + third) + slope(velocity + third * span)) / 6.0
        system.require_finite(mean)
        return velocity + mean * span
