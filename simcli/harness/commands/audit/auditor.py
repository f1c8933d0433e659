"""Runs changed scenes against the original's checks, each only as far as it takes to notice the change."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from simcli.base.errors import SimcliError, SimcliWarning, SimulationError, warn
from simcli.harness.commands.audit.group_testing import GroupTest, by_halves
from simcli.harness.commands.audit.mutations import Mutation, Restyling, drawn_objects, drops, nudge, restyle
from simcli.harness.commands.check import is_gl_golden
from simcli.harness.commands.golden import match
from simcli.harness.commands.settings import Settings
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.inventory import changes_between
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import StateJudge
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import FrameDigester, Planes, Still
from simcli.harness.record.store import find_golden
from simcli.harness.sources import Source
from simcli.harness.sources.scene import SceneSource, tick_of
from simcli.model.scene import Scene
from simcli.model.state import State
from simcli.sim.simulation import Simulation

if TYPE_CHECKING:
    from simcli.harness.sources.engine import EngineSource

CaughtBy = Literal["state", "pixels", "expectation", "inventory"]


class FailingScene(SimcliError):
    """A scene that fails as it is cannot be audited, since it would seem to catch everything."""

    exit_status = 1


@dataclass(frozen=True)
class MutationResult:
    change: Literal["hide", "tint", "nudge", "drop", "break"]
    subject: str
    caught_by: CaughtBy | None
    within_gl_tolerance: bool | None = None
    """Whether every frame would pass `compare`'s default rule. None unless that was asked."""


def try_mutations(scene: Scene, settings: Settings, *, gl_tolerance: bool = False) -> Iterator[MutationResult]:
    target, keys = settings.golden / scene.name, scene.spec.golden
    golden, by_gl = find_golden(target) if keys.enabled else None, is_gl_golden(scene, target, settings)
    open_source = functools.partial(settings.open_source, backend="gl" if by_gl else "software")
    with open_source(scene) as original:
        policy = Policy.of(keys, by_gl)
        if golden:
            golden.verify()
        length = scene.spec.time.last_tick + 1, scene.spec.time.ticks_per_frame
        differs = golden and (
            golden.manifest.length[1:] != length or changes_between(golden.inventory(), scene.inventory)
        )
        if differs or _catch(golden, policy, original):
            raise FailingScene("it fails as it is", place=scene.name, remedy="`simcli test` says why.")
        auditor = _Auditor(original, golden, policy, open_source, gl_tolerance)
        has_scenery = isinstance(original, SceneSource) or (bool(scene.shapes) and not original.draws_itself)
        if not (has_scenery or scene.events):
            raise FailingScene("there is nothing to change", place=scene.name, remedy="Give the engine a script.")
        if has_scenery:
            yield from auditor.try_objects()
            yield auditor.try_mutation(nudge(scene))
        yield from map(auditor.try_mutation, drops(scene))
    for words, caught in try_sabotage(scene, golden):
        yield MutationResult("break", words, "inventory" if caught else None)


def _catch(golden: Recording | None, policy: Policy, source: Source) -> CaughtBy | None:
    if golden:
        split, frames = match(source, golden, policy)
        if split or frames.failed:
            return "state" if split else "pixels"
    return "expectation" if source.unmet() else None


class _Auditor:
    """A scene can start at any tick and draw any frame, so most changes are caught without a whole run."""

    def __init__(
        self,
        original: "SceneSource | EngineSource",
        golden: Recording | None,
        policy: Policy,
        open_source: Callable[[Scene], AbstractContextManager[Any]],
        gl_tolerance: bool,
    ) -> None:
        self._scene, self._golden, self._policy, self._open = original.scene, golden, policy, open_source
        self._original = original if isinstance(original, SceneSource) else None
        self._gl_tolerance = gl_tolerance and self._original is not None
        if gl_tolerance and not self._original:
            warn(f"{self._scene.name}: --gl-tolerance is not tried on an engine")
        self._first_seen: dict[str, int] = {}
        for number, (_, seen) in enumerate(golden.frames() if golden else ()):
            if policy.image.exact or (golden and golden.manifest.has_picture(number)):
                self._first_seen = dict.fromkeys(seen, number) | self._first_seen
        self._state: State | None = None

    def try_objects(self) -> Iterator[MutationResult]:
        names = drawn_objects(self._scene)
        hidden, tinted = (self._try_restyling(kind, names) for kind in ("hide", "tint"))
        return (outcomes[name] for name in names for outcomes in (hidden, tinted))

    def try_mutation(self, mutation: Mutation) -> MutationResult:
        caught: CaughtBy | None = "state"
        within = False
        with contextlib.suppress(SimulationError), self._open(mutation.scene) as changed:
            if not self._state_differs(mutation, changed):
                caught = _catch(self._golden, self._policy, changed)
            start = mutation.tick // self._scene.spec.time.ticks_per_frame
            within = self._gl_tolerance and (caught is None or self._looks_alike(changed, start))
        return MutationResult(mutation.kind, mutation.subject, caught, within if self._gl_tolerance else None)

    def _try_restyling(self, kind: Restyling, names: list[str]) -> dict[str, MutationResult]:
        def catch(group: set[str]) -> CaughtBy | None:
            with contextlib.suppress(SimulationError), self._open(restyle(self._scene, kind, group)) as changed:
                return _catch(self._golden, self._policy, changed)
            return "state"

        caught: dict[str, CaughtBy | None] = {}
        unlike = set()
        for name, trial, expected in self._group_tests(kind, names) if self._original else ():
            caught |= {name: "pixels"} if trial.shows(name, self._policy.image, expected) else {}
            unlike |= {name} if self._gl_tolerance and trial.shows(name, ImageRule()) else set()
        # Hiding what an expectation is about could mask the hiding of what covers it.
        alone = {each.object for each in self._scene.spec.expect}
        if not self._original:  # halving only saves runs among objects that are not seen
            alone |= self._first_seen.keys()
        caught |= {name: catch({name}) for name in names if name in alone and name not in caught}
        caught |= by_halves([name for name in names if name not in caught], catch)
        outcomes = {}
        for name in names:
            within = caught[name] is None
            if self._gl_tolerance and not (within or name in unlike):
                with self._open(restyle(self._scene, kind, {name})) as changed:
                    within = self._looks_alike(changed, 0)
            outcomes[name] = MutationResult(kind, name, caught[name], within if self._gl_tolerance else None)
        return outcomes

    def _group_tests(self, kind: Restyling, names: list[str]) -> Iterator[tuple[str, GroupTest, Planes | None]]:
        """Tests each object in the first frame that shows it, which nearly always catches the change."""

        def draw(frame: int, group: set[str]) -> Planes:
            with self._open(restyle(self._scene, kind, group)) as changed:
                return _planes(changed, frame, detailed=False)

        by_frame: dict[int, list[str]] = {}
        for name in (name for name in names if name in self._first_seen):
            by_frame.setdefault(self._first_seen[name], []).append(name)
        for frame, newcomers in by_frame.items():
            assert self._original and self._golden
            trial = GroupTest(_planes(self._original, frame, detailed=True), newcomers, functools.partial(draw, frame))
            expected = None if self._policy.image.exact else self._golden.still(frame).planes
            yield from ((name, trial, expected) for name in newcomers)

    def _looks_alike(self, changed: SceneSource, start: int) -> bool:
        assert self._original
        frames = range(start, self._scene.spec.time.frames)
        return all(
            each.passed for each in mismatches(_draw(self._original, frames), _draw(changed, frames), ImageRule())
        )

    def _state_differs(self, mutation: Mutation, changed: SceneSource) -> bool:
        """Draws nothing, and starts where the change does. Mutations come in the order of their ticks."""
        if not (self._original and (golden := self._golden)) or mutation.tick >= golden.manifest.ticks:
            return False
        simulation, judge = changed.simulation(), StateJudge(golden, self._policy, start=mutation.tick)
        state = self._state or self._simulation.start()
        self._state = self._simulation.advance(state, mutation.tick - state.tick)
        state = self._state if mutation.tick else simulation.start()
        for tick in range(mutation.tick, golden.manifest.ticks):
            state = simulation.advance(state, tick - state.tick)
            judge.see(tick, tick_of(changed.scene, state).table)
            if judge.split:
                return True
        return False

    @functools.cached_property
    def _simulation(self) -> Simulation:
        assert self._original
        return self._original.simulation()


def _draw(source: SceneSource, frames: Iterable[int], detailed: bool = False) -> Iterator[Still]:
    spec = source.scene.spec
    digester = FrameDigester(detailed, range(spec.time.frames), ignored=spec.golden.ignore_regions)
    return source.draw(source.simulation().snapshots(frames), digester)


def _planes(source: SceneSource, frame: int, detailed: bool) -> Planes:
    (still,) = _draw(source, [frame], detailed)
    assert still.planes
    return still.planes


def try_sabotage(scene: Scene, golden: Recording | None) -> list[tuple[str, bool]]:
    """Each change in words, and whether it was caught."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SimcliWarning)  # those of the file itself were given when it was loaded
        return list(_outcomes(scene, golden))


def _outcomes(scene: Scene, golden: Recording | None) -> Iterator[tuple[str, bool]]:
    if scene.path is None or golden is None or (expected := golden.inventory()) is None:
        return
    from simcli.assets.models import ModelFile
    from simcli.assets.models.inventory import inventory_of
    from simcli.assets.models.mutants import mutants_of

    for words, broken in mutants_of(ModelFile(scene.path)):
        yield words, bool(changes_between(expected, inventory_of(broken)))
