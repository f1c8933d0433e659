"""A scene's engine. It changes and draws in step, and is run once for a verdict."""

import dataclasses
import functools
from collections import deque
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass

from simcli.base import limits
from simcli.base.errors import InputError, warn
from simcli.engines.drawing import Drawing
from simcli.engines.job import EngineStep
from simcli.harness.judge.expectations import Expectations, Unmet
from simcli.harness.record.digests import Values, ValuesByName
from simcli.harness.record.stills import FrameDigester, Still
from simcli.harness.record.writer import Description, Tick
from simcli.harness.sources.scene import SceneSource
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.engine_run import EngineRun


class EngineSource:
    runs_once = True

    def __init__(self, scene: Scene, scenery: SceneSource, environment: Mapping[str, str] | None = None) -> None:
        """`scenery` draws for an engine that does not."""
        self.scene, self.renderer = scene, scenery.renderer
        self._scenery, self._environment = scenery, environment
        self._expectations: Expectations | None = None
        self.draws_itself = False
        """Known once it has run."""

    def describe(self) -> Description:
        return dataclasses.replace(self._scenery.describe(self.scene), source="engine", members={}, objects=())

    def play(self, observe: Callable[[Tick], None], digester: FrameDigester) -> Generator[Still, None, None]:
        spec, time = self.scene.spec, self.scene.spec.time
        expectations = Expectations(spec.expect, time, self.scene.path)
        limits.TICKS.check(
            last_tick := max(time.last_tick, expectations.last_tick), file=self.scene.path, place="expect"
        )
        frames = range(0, time.last_tick + 1, time.ticks_per_frame) if spec.golden.enabled else range(0)
        drawn = frozenset({0, *frames, *expectations.drawn_ticks}) if expectations.drawn_ticks else frames
        finish = _DigestDrawing(digester, frames, expectations.drawn_ticks)

        def see(step: EngineStep, still: Callable[[], Still]) -> bool:
            """Whether it is a frame."""
            if step.tick <= time.last_tick:
                observe(Tick(step.tick, step.state))
            expectations.see(step.tick, _EngineTick(step.state, still))
            expectations.refuse_nan(step.tick, step.state)
            return step.tick in frames

        with EngineRun(self.scene, last_tick, drawn, finish, self._environment) as run:
            self.draws_itself = run.draws_itself
            if expectations.drawn_ticks:
                run.require_pictures()
            if run.draws_itself or not run.has_scenery:
                self._check_keys()
                steps = (step for step in run.steps if see(step, lambda step=step: step.picture))  # type: ignore[misc]
                stills = (step.picture for step in steps if step.picture)
                yield from self._scenery.counted(stills) if run.draws_itself else stills
            else:
                posed = (pose() for step, pose in run.posed() if see(step, functools.partial(self._look, pose)))
                yield from self._scenery.draw(self._scenery.counted(posed), digester)
        self._expectations = expectations

    def unmet(self) -> list[Unmet]:
        if self._expectations is None:
            deque(self.play(lambda _: None, FrameDigester()), 0)
        assert self._expectations
        return self._expectations.unmet()

    def _look(self, pose: Callable[[], Snapshot]) -> Still:
        (still,) = self._scenery.draw([pose()], FrameDigester(detailed=True))
        return still

    def _check_keys(self) -> None:
        golden, name = self.scene.spec.golden, self.scene.name
        if self.draws_itself and self.renderer.driver:
            warn(f"{name}: the engine draws its own pictures, so --backend gl plays no part")
        if self.draws_itself and golden.has_pixel_tolerances and not golden.tolerant:
            warn(f'{name}: the tolerances for pixels are not used, since golden.pixels is "exact"')


@dataclass(frozen=True)
class _DigestDrawing:
    digester: FrameDigester
    frames: range
    drawn_ticks: frozenset[int]

    def __call__(self, tick: int, drawing: Drawing) -> Still:
        number = self.frames.index(tick) if tick in self.frames else -1
        digester = self.digester if number >= 0 else FrameDigester()
        if tick in self.drawn_ticks:  # an expectation counts pixels here
            kept = range(number, number + 1) if digester.known is not None else digester.kept
            digester = dataclasses.replace(digester, detailed=True, known=None, kept=kept)
        return digester(number, drawing.color, drawing.ids, drawing.names, drawing.depth)


@dataclass(frozen=True)
class _EngineTick:
    state: ValuesByName
    still: Callable[[], Still]

    def values(self, name: str) -> Values | None:
        return self.state.get(name)

    def energy(self) -> float:
        raise NotImplementedError("the loader refuses to expect it of an engine")

    def pixels(self, name: str) -> int:
        if not (seen := self.still().object_stats):
            raise InputError("`visible` needs ids, and the engine gives none", place="expect", remedy="Return some.")
        return seen.get(name, {}).get("pixels", 0)
