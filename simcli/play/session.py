"""Runs the fixed tick against the clock, and carries out the player's orders."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, Protocol, cast

from simcli.base.arrays import U8
from simcli.base.errors import SimcliError, warn
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.rendering import Renderer
from simcli.play.input_log import InputLog
from simcli.play.live_input import LiveInput
from simcli.play.runs import LONG_RUN, LiveEngineRun, SimulatedRun, open_run
from simcli.play.watch import FileWatcher

Command = Literal["pause", "step", "step back", "rewind", "take over", "quit"]

_SLICE = 0.04
"""The seconds of ticks after which the window gets its turn."""
_MOST_LAG = 0.25
"""Further behind the clock than this, the game slows down, and does not race to make it up."""
_WATCH_EVERY, _NOTICE_LASTS, _NAP = 0.2, 4.0, 0.002


class Screen(Protocol):
    def poll(self, live: LiveInput) -> list[Command]: ...

    def show(self, picture: U8 | None, status: str) -> None:
        """Without a picture, the last one stays."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class PlaySettings:
    backend: str = "software"
    jobs: int | None = None
    speed: float = 1.0
    paused: bool = False


class Session(contextlib.AbstractContextManager["Session"]):
    """Pictures are drawn on a thread of their own, one at a time, so that a slow one holds up no tick and no key."""

    def __init__(
        self,
        scene: Scene,
        load: Callable[[], Scene],
        settings: PlaySettings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._load, self._settings, self._clock = load, settings, clock
        self.log, self.live, self.paused = InputLog(scene), LiveInput(), settings.paused
        self.scene, self._watch = scene, FileWatcher(scene)
        self.run, self._renderer = self._open(scene, self.log)
        self._render_thread = ThreadPoolExecutor(1)
        self._rendering: Future[U8] | None = None
        self._has_shown, self._is_stale = False, True
        self._lag, self._pace = 0.0, 1.0
        self._then = self._watched = clock()
        self._notice, self._notice_ends = "", 0.0

    def __exit__(self, kind: object, *_: object) -> None:
        self._render_thread.shutdown(wait=kind is None)  # Ctrl-C must not wait for a thread that is compiling
        self.run.close(gently=kind is None)
        if kind is None:
            self._renderer.close()

    def play(self, screen: Screen) -> None:
        while self.turn(screen):
            time.sleep(_NAP)

    def turn(self, screen: Screen) -> bool:
        """Reads the input, runs the ticks that are due and shows the latest picture. False once the window closes."""
        for command in screen.poll(self.live):
            if command == "quit":
                return False
            self._carry_out(command)
        if self._clock() > self._watched + _WATCH_EVERY:
            self._watched = self._clock()
            if self._watch.has_changed():
                self._reload()
        self._run_due_ticks()
        screen.show(self._picture(), self._status())
        return True

    def _open(self, scene: Scene, log: InputLog) -> tuple[SimulatedRun | LiveEngineRun, Renderer]:
        with contextlib.ExitStack() as stack:
            renderer = Renderer(scene, self._settings.backend, jobs=self._settings.jobs, frames=LONG_RUN)
            stack.enter_context(renderer)
            run = open_run(dataclasses.replace(scene, events=cast(Any, log.events)), self._settings.jobs)
            stack.pop_all()
        return run, renderer

    def _carry_out(self, command: Command) -> None:
        if command == "pause":
            self.paused, self._then = not self.paused, self._clock()
        elif command == "take over":
            self.log.take_over()
        elif command == "step":
            self.paused = True
            self._add_tick()
        else:
            ticks = 1 if command == "step back" else max(1, round(1 / self._seconds_a_tick))
            self.log.rewind(max(0, self.log.length - ticks))
            self.paused = True
            if self.run.tick and self.run.tick >= self.log.length:
                self.run.back_before(self.log.length)
                self._is_stale = True

    def _reload(self) -> None:
        """The new scene plays the same input up to the same tick. If it is broken, the old one goes on."""
        try:
            scene = self._load()
            log = InputLog(scene, self.log)
            run, renderer = self._open(scene, log)
        except (SimcliError, OSError) as error:
            warn(f"not reloaded: {error}")
            self._notice, self._notice_ends = f"not reloaded: {error}", float("inf")
            return
        old, self.run = self.run, run
        old.close(gently=False)
        self._render_thread.submit(self._renderer.close)
        self.scene, self.log, self._renderer, self._watch = scene, log, renderer, FileWatcher(scene)
        self._is_stale, self._then = True, self._clock()
        self._notice, self._notice_ends = "reloaded", self._clock() + _NOTICE_LASTS

    @property
    def _seconds_a_tick(self) -> float:
        return self.scene.spec.time.step / self._settings.speed

    def _add_tick(self) -> None:
        self.log.add(self.live.events(self.log.length, self.log.controls))

    def _run_due_ticks(self) -> None:
        start, log, step = self._clock(), self.log, self._seconds_a_tick
        passed, self._then = start - self._then, start
        if self.paused or self.run.tick < log.length or not self._has_shown:
            self._lag, self._pace = 0.0, 1.0
            self.live.forget_motion()
        elif passed > 0:
            excess = max(0.0, self._lag + passed - max(_MOST_LAG, 2 * step))
            self._lag += passed - excess
            self._pace += (1 - excess / passed - self._pace) * min(1.0, passed)
        while self.run.tick < log.length or self._lag >= step:
            is_late = self._clock() > start + _SLICE
            if is_new := self.run.tick == log.length:
                self._add_tick()
                self._lag -= step
            is_last = self.run.tick + 1 == log.length and self._lag < step
            self.run.step(draw=is_last or (is_late and is_new))
            self._is_stale = True
            if is_late:
                break

    def _picture(self) -> U8 | None:
        picture = None
        if self._rendering:
            if not self._rendering.done():
                return None
            picture, self._rendering = self._rendering.result(), None
        if self._is_stale and self.run.tick == self.log.length:
            self._is_stale = False
            if isinstance(view := self.run.view(), Snapshot):
                self._rendering = self._render_thread.submit(_color_of, self._renderer, view)
            elif view is not None:
                picture = view
        self._has_shown |= picture is not None
        return picture

    def _status(self) -> str:
        log = self.log
        parts = [
            f"tick {log.length}",
            "starting" * (not self._has_shown),
            f"replaying, at {self.run.tick}" * (self.run.tick < log.length),
            "paused" * self.paused,
            f"script until {log.handover}" * (not log.is_live),
            f"slowed to {self._pace:.0%}" * (self._pace < 0.9),
            self._notice * (self._clock() < self._notice_ends),
        ]
        return "  |  ".join(filter(None, parts))


def _color_of(renderer: Renderer, snapshot: Snapshot) -> U8:
    return renderer.draw(snapshot).color
