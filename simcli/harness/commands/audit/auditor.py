"""Runs changed scenes against the original's checks, each only as far as it takes to notice the change."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from simcli.base.errors import SimcliError, SimulationError
from simcli.harness.commands.audit.mutations import Mutation, mutations
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.trial import matches, rule_for
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.state import StateJudge
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Still, Study
from simcli.harness.record.store import find_golden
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
    open_source = functools.partial(settings.open_source, backend="gl" if scene.needs_gl else "software")
    with open_source(scene) as original:
        auditor = _Auditor(original, find_golden(settings.golden / scene.name) if scene.spec.golden.enabled else None)
        for mutation in mutations(scene):
            caught_by: Check | None = "state"
            within = False
            with contextlib.suppress(SimulationError), open_source(mutation.scene) as changed:
                caught_by = auditor.catch(mutation, changed)
                within = gl_tolerance and (caught_by is None or auditor.looks_alike(mutation, changed))
            yield Outcome(mutation.kind, mutation.subject, caught_by, within if gl_tolerance else None)


class _Auditor:
    def __init__(self, original: SceneSource, golden: Recording | None) -> None:
        self._original, self._golden, time = original, golden, original.scene.spec.time
        self._first_seen: dict[str, int] = {}
        if golden:
            golden.verify()
            for number, (_, seen) in enumerate(golden.frames()):
                self._first_seen = dict.fromkeys(seen, number) | self._first_seen
        length = time.frames, time.ticks_per_frame
        if (golden and not (golden.manifest.length == length and matches(original, golden))) or original.unmet():
            raise FailingScene("it fails as it is", place=original.scene.name, remedy="`simcli test` says why.")
        self._simulation = original.simulation()
        self._state = self._simulation.start()

    def catch(self, mutation: Mutation, changed: SceneSource) -> Check | None:
        if golden := self._golden:
            if mutation.kind in ("nudge", "drop"):
                if self._state_differs(mutation, changed, golden):
                    return "state"
            elif (frame := self._first_seen.get(mutation.subject)) is not None:
                # The first frame that shows the object nearly always settles it.
                expected = itertools.islice(golden.stills(), frame, None)
                if not all(each.passed for each in mismatches(expected, _draw(changed, [frame]), rule_for(golden))):
                    return "pixels"
            if not matches(changed, golden):
                return "pixels"
        return "expectation" if changed.unmet() else None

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
        simulation, judge = changed.simulation(), StateJudge(golden, start=mutation.tick)
        self._state = self._simulation.advance(self._state, mutation.tick - self._state.tick)
        state = self._state if mutation.tick else simulation.start()
        for tick in range(mutation.tick, golden.manifest.ticks):
            state = simulation.advance(state, tick - state.tick)
            judge.see(tick, tick_of(changed.scene, state).table)
            if judge.split:
                return True
        return False


def _draw(source: SceneSource, frames: Iterable[int]) -> Iterator[Still]:
    return source.draw(source.simulation().snapshots(frames), Study(kept=range(source.scene.spec.time.frames)))
