"""Runs changed scenes against the original's checks, each only as far as it takes to notice the change."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from simcli.base.errors import SimcliError, SimulationError, warn
from simcli.harness.commands.audit.mutations import Mutation, mutations
from simcli.harness.commands.check import is_gl_golden
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.trial import match
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import StateJudge
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Still, Study
from simcli.harness.record.store import find_golden
from simcli.harness.sources import Source
from simcli.harness.sources.scene import SceneSource, tick_of
from simcli.model.scene import Scene

Check = Literal["state", "pixels", "expectation"]


class FailingScene(SimcliError):
    """A scene that fails as it is cannot be audited, since it would seem to catch everything."""

    exit_status = 1


@dataclass(frozen=True)
class Outcome:
    change: Literal["hide", "tint", "nudge", "drop"]
    subject: str
    caught_by: Check | None
    within_gl_tolerance: bool | None = None
    """Whether every frame would pass `compare`'s default rule. None unless that was asked."""


def try_mutations(scene: Scene, settings: Settings, *, gl_tolerance: bool = False) -> Iterator[Outcome]:
    target, keys = settings.golden / scene.name, scene.spec.golden
    golden, by_gl = find_golden(target) if keys.enabled else None, is_gl_golden(scene, target, settings)
    open_source = functools.partial(settings.open_source, backend="gl" if by_gl else "software")
    with open_source(scene) as original:
        judge = functools.partial(_catch, golden, Policy.of(keys, by_gl))
        if golden:
            golden.verify()
        length = scene.spec.time.last_tick + 1, scene.spec.time.ticks_per_frame
        if (golden and golden.manifest.length[1:] != length) or judge(original):
            raise FailingScene("it fails as it is", place=scene.name, remedy="`simcli test` says why.")
        shortcuts = _Shortcuts(original, golden, Policy.of(keys, by_gl)) if isinstance(original, SceneSource) else None
        if gl_tolerance and not shortcuts:
            warn(f"{scene.name}: --gl-tolerance is not tried on an engine")
        has_scenery = isinstance(original, SceneSource) or (bool(scene.shapes) and not original.draws_itself)
        if not (has_scenery or scene.events):
            raise FailingScene("there is nothing to change", place=scene.name, remedy="Give the engine a script.")
        for mutation in mutations(scene, has_scenery):
            caught_by: Check | None = "state"
            within = False
            with contextlib.suppress(SimulationError), open_source(mutation.scene) as changed:
                if shortcuts and isinstance(changed, SceneSource):
                    caught_by = shortcuts.catch(mutation, changed) or judge(changed)
                    within = gl_tolerance and (caught_by is None or shortcuts.looks_alike(mutation, changed))
                else:
                    caught_by = judge(changed)
            yield Outcome(mutation.kind, mutation.subject, caught_by, within if gl_tolerance and shortcuts else None)


def _catch(golden: Recording | None, policy: Policy, source: Source) -> Check | None:
    if golden:
        split, frames = match(source, golden, policy)
        if split or frames.failed:
            return "state" if split else "pixels"
    return "expectation" if source.unmet() else None


class _Shortcuts:
    """A scene can start at any tick and draw any frame, so most changes are caught without a whole run."""

    def __init__(self, original: SceneSource, golden: Recording | None, policy: Policy) -> None:
        self._original, self._golden, self._policy = original, golden, policy
        self._first_seen: dict[str, int] = {}
        for number, (_, seen) in enumerate(golden.frames() if golden else ()):
            self._first_seen = dict.fromkeys(seen, number) | self._first_seen
        self._simulation = original.simulation()
        self._state = self._simulation.start()

    def catch(self, mutation: Mutation, changed: SceneSource) -> Check | None:
        if (golden := self._golden) and mutation.kind in ("nudge", "drop"):
            return "state" if self._state_differs(mutation, changed, golden) else None
        if golden and (frame := self._first_seen.get(mutation.subject)) is not None:
            # The first frame that shows the object nearly always settles it.
            pairs = mismatches(
                itertools.islice(golden.stills(), frame, None), _draw(changed, [frame]), self._policy.image
            )
            return None if all(each.passed for each in pairs) else "pixels"
        return None

    def looks_alike(self, mutation: Mutation, changed: SceneSource) -> bool:
        time = changed.scene.spec.time
        first = self._first_seen.get(mutation.subject, 0) if mutation.kind in ("hide", "tint") else 0
        frames = range(max(first, mutation.tick // time.ticks_per_frame), time.frames)
        pairs = mismatches(_draw(self._original, frames), _draw(changed, frames), ImageRule())
        return all(each.passed for each in pairs)

    def _state_differs(self, mutation: Mutation, changed: SceneSource, golden: Recording) -> bool:
        """Draws nothing, and starts where the change does. Mutations come in the order of their ticks."""
        if mutation.tick >= golden.manifest.ticks:
            return False
        simulation, judge = changed.simulation(), StateJudge(golden, self._policy, start=mutation.tick)
        self._state = self._simulation.advance(self._state, mutation.tick - self._state.tick)
        state = self._state if mutation.tick else simulation.start()
        for tick in range(mutation.tick, golden.manifest.ticks):
            state = simulation.advance(state, tick - state.tick)
            judge.see(tick, tick_of(changed.scene, state).table)
            if judge.split:
                return True
        return False


def _draw(source: SceneSource, frames: Iterable[int]) -> Iterator[Still]:
    return source.draw(
        source.simulation().snapshots(frames),
        Study(kept=range(source.scene.spec.time.frames), ignored=source.scene.spec.golden.ignore_regions),
    )
