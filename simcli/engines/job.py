"""What an engine is asked to do, and what comes back."""

import contextlib
import dataclasses
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from simcli.base import limits
from simcli.base.errors import InputError, SimcliError
from simcli.engines.drawing import Drawing, PictureChecker
from simcli.engines.state import Entities, entities_of
from simcli.model.scene import Engine, Event
from simcli.sim.input import Input, inputs_by_tick


class EngineStep(NamedTuple):
    tick: int
    state: Entities
    picture: Any
    """What `Job.finish` made of the drawing; None if there was none."""


@dataclass(frozen=True)
class Job:
    """It can be pickled, so that a Python engine's pictures are digested in its own process, and never copied."""

    engine: Engine
    dt: float
    last_tick: int
    events: tuple[Event, ...]
    first_input: Input
    """Has the cursor's start and the bindings."""
    size: tuple[int, int] | None
    """`render.size`, if the scene gives one."""
    drawn: Container[int]
    """The ticks to draw. If the first of them gives no picture, the engine is not asked again."""
    finish: Callable[[int, Drawing], Any]

    def inputs(self) -> Iterator[tuple[int, Input]]:
        """Each tick, with the input that leads to it. Tick 0 has none."""
        yield 0, self.first_input
        commands = inputs_by_tick(self.events, self.first_input.cursor)
        bindings = self.first_input.bindings
        for tick, command in zip(range(1, self.last_tick + 1), commands, strict=False):
            yield tick, dataclasses.replace(command, bindings=bindings) if bindings else command


class ReplyChecker:
    """Checks what an engine gives, tick by tick."""

    def __init__(self, job: Job) -> None:
        self._job, self._pictures = job, PictureChecker(job.size)
        self._draws: bool | None = None

    def wants_picture(self, tick: int) -> bool:
        return self._draws is not False and tick in self._job.drawn

    def step(self, tick: int, state: Any, drawn: Any) -> EngineStep:
        entities = entities_of(state)
        limits.FIELDS.check(sum(map(len, entities.values())))
        if not self.wants_picture(tick):
            return EngineStep(tick, entities, None)
        if self._draws and drawn is None:
            raise InputError("the engine gave no picture", remedy="Draw whenever it is asked for, or never.")
        self._draws = drawn is not None
        return EngineStep(tick, entities, None if drawn is None else self._job.finish(tick, self._pictures.read(drawn)))


@contextlib.contextmanager
def at_tick(job: Job, tick: Callable[[], int]) -> Iterator[None]:
    """Gives simcli's errors the scene's file and the tick."""
    try:
        yield
    except SimcliError as error:
        if error.file != job.engine.file:
            error.problem = ": ".join(filter(None, (error.file, error.place, error.problem)))
            error.file, error.place = job.engine.file, f"tick {tick()}"
        raise
