"""What is played: a scene that simcli simulates, or an engine. Either steps exactly as it does in a replay."""

import contextlib
import functools
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import Listener

from simcli.base import limits
from simcli.base.arrays import U8
from simcli.base.cores import core_count
from simcli.engines.job import EngineStep
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.engine_run import EngineRun
from simcli.play.feed import LiveJob, color_alone
from simcli.sim.input import first_controls, inputs_by_tick
from simcli.sim.simulation import Simulation

LONG_RUN = 100_000
"""In ticks or frames: enough for compiling to pay."""
_TICKS_APART, _CHECKPOINTS = 30, 48


class SimulatedRun:
    """Keeps earlier states to go back to, fewer the older they are."""

    def __init__(self, scene: Scene, jobs: int | None) -> None:
        self._simulation = Simulation(scene, jobs=jobs or core_count(), ticks=LONG_RUN)
        self.state = self._simulation.start()
        self._checkpoints = [self.state]

    @property
    def tick(self) -> int:
        return self.state.tick

    def step(self, draw: bool) -> None:
        self.state = self._simulation.advance(self.state)
        if self.tick % _TICKS_APART == 0:
            self._checkpoints.append(self.state)
            if len(self._checkpoints) > _CHECKPOINTS:
                del self._checkpoints[1 : _CHECKPOINTS // 2 : 2]

    def back_before(self, tick: int) -> None:
        """Goes to some tick before that one, or to 0."""
        self._checkpoints[1:] = [state for state in self._checkpoints[1:] if state.tick < tick]
        self.state = self._checkpoints[-1]

    def view(self) -> Snapshot | U8 | None:
        return self._simulation.snapshot(self.state)

    def close(self, gently: bool = True) -> None:
        pass


class LiveEngineRun:
    """An engine, fed a tick at a time. Its state cannot be put back, so going back starts it again."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._start()

    def _start(self) -> None:
        scene = self._scene
        with contextlib.ExitStack() as stack, _listening() as listener:
            live = functools.partial(LiveJob, pipe=listener.address)
            run = stack.enter_context(EngineRun(scene, limits.TICKS.most, {0}, color_alone, make_job=live))
            self._pipe = stack.enter_context(listener.accept())
            run.require_pictures()
            self._steps: Iterator[tuple[EngineStep, Callable[[], Snapshot] | None]]
            self._steps = ((step, None) for step in run.steps) if run.draws_itself else run.posed()
            self.latest, self._snapshot = next(self._steps)
            self._stack = stack.pop_all()
        self._inputs = inputs_by_tick(scene.events, first_controls(scene.spec.render.size).cursor)

    @property
    def tick(self) -> int:
        return self.latest.tick

    def step(self, draw: bool) -> None:
        with contextlib.suppress(OSError):  # it has ended, and its next step says how
            self._pipe.send((self.tick + 1, next(self._inputs), draw))
        self.latest, self._snapshot = next(self._steps)

    def back_before(self, tick: int) -> None:
        self.close()
        self._start()

    def view(self) -> Snapshot | U8 | None:
        """None if this tick was not drawn."""
        return self._snapshot() if self._snapshot else self.latest.picture

    def close(self, gently: bool = True) -> None:
        """With `gently`, the engine is left to finish and close, and is not killed."""
        with self._stack:
            if gently:
                self._pipe.close()
                deque(self._steps, 0)


@contextlib.contextmanager
def _listening() -> Iterator[Listener]:
    """The folder that Python would choose is removed only at an orderly exit, which Ctrl-C is not."""
    with (
        tempfile.TemporaryDirectory(prefix="simcli-") as folder,
        Listener(None if sys.platform == "win32" else f"{folder}/input") as listener,
    ):
        yield listener


def open_run(scene: Scene, jobs: int | None) -> SimulatedRun | LiveEngineRun:
    return LiveEngineRun(scene) if scene.engine else SimulatedRun(scene, jobs)
