"""Runs changed scenes against the original's checks, each only as far as it takes to notice the change."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from simcli.base.arrays import U8
from simcli.base.errors import SimcliError, SimulationError
from simcli.harness.commands.audit.mutations import Mutation, mutations
from simcli.harness.commands.settings import Settings
from simcli.harness.judge.images import compare_images
from simcli.harness.judge.matching import is_close, match
from simcli.harness.record.digests import StateDigester, digest_pixels
from simcli.harness.record.manifest import FRAMES, TRAJECTORY
from simcli.harness.record.recording import Golden
from simcli.harness.record.store import find_golden
from simcli.harness.sources.scene import Replay, read_state
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot, State
from simcli.pipeline.rendering import Renderer


class FailingScene(SimcliError):
    """A scene that fails as it is cannot be audited, since it would seem to catch everything."""

    exit_status = 1


@dataclass(frozen=True)
class Outcome:
    change: Literal["hide", "tint", "nudge", "drop"]
    subject: str
    caught_by: Literal["state", "pixels", "expectation"] | None
    within_gl_tolerance: bool | None = None
    """Whether every frame would pass `compare`'s default rule. None unless that was asked."""


def try_mutations(scene: Scene, settings: Settings, *, gl_tolerance: bool = False) -> Iterator[Outcome]:
    auditor = _Auditor(scene, settings)
    auditor.confirm()
    for mutation in mutations(scene):
        try:
            caught_by = auditor.catch(mutation)
            within = (caught_by is None or auditor.looks_alike(mutation)) if gl_tolerance else None
        except SimulationError:
            caught_by, within = "state", False if gl_tolerance else None
        yield Outcome(mutation.kind, mutation.subject, caught_by, within)


class _Auditor:
    def __init__(self, scene: Scene, settings: Settings) -> None:
        self._scene, self._settings = scene, settings
        self._golden: Golden | None = None
        self._first_seen: dict[str, int] = {}
        self._original = Replay(scene, settings.jobs).simulation
        self._state = self._original.start()

    def confirm(self) -> None:
        scene, replay = self._scene, Replay(self._scene, self._settings.jobs)
        if scene.spec.golden.enabled:
            self._golden = find_golden(self._settings.golden, scene.name)
            self._golden.verify()
            for number, (_, seen) in enumerate(self._golden.frames()):
                self._first_seen = dict.fromkeys(seen, number) | self._first_seen
        with self._renderer(scene) as renderer:
            if (self._golden and not match(replay, renderer, self._golden).same) or replay.watch.unmet(renderer):
                raise FailingScene("it fails as it is", place=scene.name, remedy="`simcli test` says why.")

    def catch(self, mutation: Mutation) -> Literal["state", "pixels", "expectation"] | None:
        replay = Replay(mutation.scene, self._settings.jobs)
        if self._golden and mutation.kind in ("nudge", "drop") and self._state_differs(mutation, replay, self._golden):
            return "state"
        with self._renderer(mutation.scene) as renderer:
            if self._golden and self._pixels_differ(mutation, replay, renderer, self._golden):
                return "pixels"
            return "expectation" if replay.watch.unmet(renderer) else None

    def looks_alike(self, mutation: Mutation) -> bool:
        scene = self._scene
        first = self._first_seen.get(mutation.subject, 0) if mutation.kind in ("hide", "tint") else 0
        first = max(first, mutation.tick // scene.spec.time.ticks_per_frame)
        frames = range(first, scene.spec.time.frames)
        with self._renderer(scene) as original, self._renderer(mutation.scene) as changed:
            pairs = zip(self._draw(scene, original, frames), self._draw(mutation.scene, changed, frames), strict=True)
            return all(compare_images(expected, actual).passed for expected, actual in pairs)

    def _state_differs(self, mutation: Mutation, replay: Replay, golden: Golden) -> bool:
        """Draws nothing, and starts where the change does."""
        if mutation.tick >= golden.manifest.ticks:
            return False
        state = self._original_state(mutation.tick) if mutation.tick else replay.simulation.start()
        digest = StateDigester(golden.manifest.listed)
        for tick, expected in itertools.islice(enumerate(golden.digests(TRAJECTORY)), mutation.tick, None):
            state = replay.simulation.advance(state, tick - state.tick)
            if digest(read_state(mutation.scene, state)[0]) != expected:
                return True
        return False

    def _original_state(self, tick: int) -> State:
        """Ticks are asked for in ascending order."""
        self._state = self._original.advance(self._state, tick - self._state.tick)
        return self._state

    def _pixels_differ(self, mutation: Mutation, replay: Replay, renderer: Renderer, golden: Golden) -> bool:
        if mutation.subject in self._first_seen and mutation.kind in ("hide", "tint"):
            # The first frame that shows the object nearly always settles it.
            frame = self._first_seen[mutation.subject]
            (drawn,) = self._draw(mutation.scene, renderer, [frame])
            expected = next(itertools.islice(golden.digests(FRAMES), frame, None))
            if digest_pixels(drawn) != expected and not is_close(golden, frame, drawn):
                return True
        return not match(replay, renderer, golden).same

    def _draw(self, scene: Scene, renderer: Renderer, frames: Iterable[int]) -> Iterator[U8]:
        return renderer.map(Replay(scene, self._settings.jobs).simulation.snapshots(frames), _color)

    def _renderer(self, scene: Scene) -> contextlib.AbstractContextManager[Renderer]:
        settings, backend = self._settings, "gl" if scene.needs_gl else "software"
        return settings.open_renderer(scene, backend, jobs=settings.jobs, frames=scene.spec.time.frames)


def _color(_: Snapshot, frame: Frame) -> U8:
    return frame.color
