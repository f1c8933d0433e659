from dataclasses import dataclass

import simcli


class Drag(simcli.Force):
    @dataclass(frozen=True)
    class Options:
        strength: float = 1.0

    def acceleration(self, masses, time, world):
        return masses.velocity * -self.options.strength
