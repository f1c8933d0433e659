"""Mouse look, which several controllers share."""

from dataclasses import dataclass

from simcli.model.options import option
from simcli.sim.input import Input
from simcli.sim.plugins import Actor

_PITCH_LIMIT = 89.0


@dataclass(frozen=True, kw_only=True)
class MouseOptions:
    mouse_sensitivity: float = option(0.0573, "Degrees per mouse count.")


def look(me: Actor, input: Input, options: MouseOptions) -> None:
    for dx, dy in input.moves:
        me.heading -= dx * options.mouse_sensitivity
        me.pitch = hold_pitch(me.pitch - dy * options.mouse_sensitivity)


def hold_pitch(pitch: float) -> float:
    return max(-_PITCH_LIMIT, min(pitch, _PITCH_LIMIT))
