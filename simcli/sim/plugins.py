"""The interface that built-in and users' controllers and forces share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simcli import maths
from simcli.base.arrays import F64
from simcli.sim.input import Input
from simcli.sim.world import World


@dataclass(slots=True)
class Actor:
    """The entity that a controller steers. Change its fields; the pose is relative to its parent, if it has one."""

    name: str
    position: F64
    velocity: F64
    """It moves by this after the controller's step: under gravity if it has a mass, in a straight line if not."""
    heading: float
    pitch: float
    roll: float
    zoom: float = 1.0
    """For the camera: how much the picture is magnified."""
    clip: str | int | None = None
    """The clip that its model plays. Another name or index starts that one, and None leaves the model at rest."""
    clip_time: float = 0.0
    clip_speed: float = 1.0
    clip_loop: bool = True

    @property
    def forward(self) -> F64:
        """Level, along its heading."""
        sine, cosine = maths.sin_cos_degrees(self.heading)
        return np.array([sine, 0.0, cosine])

    @property
    def right(self) -> F64:
        """Level, and at right angles to `forward`."""
        sine, cosine = maths.sin_cos_degrees(self.heading)
        return np.array([-cosine, 0.0, sine])

    @property
    def gaze(self) -> F64:
        return maths.orientation(self.heading, self.pitch)[:, 2]

    def look_at(self, point: ArrayLike) -> None:
        offset = np.asarray(point, np.float64) - self.position
        if offset.any():
            self.heading, self.pitch = maths.aim(offset)


@dataclass(frozen=True)
class Masses:
    """Everything with a mass, one row each, as a force sees it in the middle of a step. The arrays are read-only."""

    names: tuple[str, ...]
    mass: F64
    position: F64
    velocity: F64


class _Configured:
    @dataclass(frozen=True)
    class _Nothing:
        pass

    Options: ClassVar[type[Any]] = _Nothing
    """A dataclass of the keys that a scene may give."""
    State: ClassVar[type[Any]] = _Nothing
    """A dataclass of all that changes from tick to tick: numbers, and tuples of numbers, each with a default."""
    actions: ClassVar[Mapping[str, str | tuple[str, ...]]] = {}
    """Named actions and their default keys, which a scene can change."""

    options: Any
    state: Any

    def __init__(self, options: Any) -> None:
        self.options = options


class Controller(_Configured):
    """Steers one entity. Whatever it must remember belongs in `self.state`, which is saved, hashed and dumped."""

    def start(self, me: Actor, world: World) -> None:
        """Runs before tick 0, and for a camera mode whenever it is switched to."""

    def step(self, me: Actor, input: Input, world: World) -> None:
        """Takes the entity from `world.tick` to the next tick."""
        raise NotImplementedError(f"{type(self).__name__} needs a method step(self, me, input, world)")


class Force(_Configured):
    """Accelerates masses, on top of gravity."""

    def step(self, input: Input, world: World) -> None:
        """Runs once a tick, before the masses move. Only this may change `self.state`."""

    def acceleration(self, masses: Masses, time: float, world: World) -> ArrayLike:
        """One row for each mass, or one for all. The integrator may call this many times in a tick."""
        raise NotImplementedError(f"{type(self).__name__} needs a method acceleration(self, masses, time, world)")
