"""Compares one run with its golden, recording it as it goes, or makes it the golden."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from simcli.base.errors import InputError, warn
from simcli.base.version import __version__
from simcli.harness.judge.expectations import Unmet
from simcli.harness.judge.failure_images import FailureImages
from simcli.harness.judge.finding import Finding, explain
from simcli.harness.judge.frames import FrameFinding, mismatches, pair_up
from simcli.harness.judge.inventory import changes_between
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import StateJudge, StateSplit
from simcli.harness.record import results, store
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.stills import FrameDigester, Planes, Still
from simcli.harness.record.verdict import FrameImages, Verdict
from simcli.harness.record.writer import Description, Tick, Writer
from simcli.harness.report.prose import failed, verdict_of
from simcli.harness.sources import Source
from simcli.harness.wording import some_of
from simcli.render import PIXEL_REVISION
from simcli.sim import PHYSICS_REVISION

Redraw = Callable[[Recording, Collection[int]], tuple[Mapping[int, Still], str]]
"""Gives those frames of a golden that it can, and why not the others."""


def keys_of(golden: Recording) -> np.ndarray:
    return np.fromiter((still.key for still in golden.stills()), np.uint64)


class Capture(contextlib.ExitStack):
    """Use it in a `with` block. `play` it a source, or give it each `tick` and `frame`; then `finish`."""

    def __init__(self, folder: Path, about: Description, policy: Policy, golden: Recording | None = None) -> None:
        super().__init__()
        self.about, self.golden, self._folder, self._policy = about, golden, folder, policy
        self._writer = self.enter_context(Writer(folder / results.ACTUAL, about, PIXEL_REVISION, PHYSICS_REVISION))
        self._key_frames = {*(about.key_frames or ()), *(golden.manifest.key_frames if golden else ())}
        self.images = FailureImages(folder, golden.manifest.frames if golden else 0, self._key_frames)
        self._expected = zip(golden.stills(), golden.frames(), strict=False) if golden else iter(())
        self.digester = FrameDigester(
            True, about.wanted(), keys_of(golden) if golden else None, policy.image.ignore_regions
        )
        self.tick = self._writer.tick
        self._actual: Recording | None = None
        self._pairs: dict[int, tuple[Planes, Planes]] = {}
        self._absent = ""

    @property
    def counts(self) -> tuple[int, int]:
        """Of the ticks and the frames so far."""
        return self._writer.ticks, self._writer.frames

    def frame(self, still: Still) -> None:
        number = self._writer.frames
        before, (_, seen) = next(self._expected, (None, ("", {})))
        self._writer.frame(still, seen if still.object_stats is None else still.object_stats)
        if before and (mismatch := pair_up(number, before, still, self._policy.image, self._policy.depth_tolerance)):
            self.images.see(mismatch)

    def play(self, source: Source) -> None:
        with contextlib.closing(source.play(self.tick, self.digester)) as stills:
            for still in stills:
                self.frame(still)

    def redraw(self, draw: Redraw) -> None:
        """Gets the expected side of the frames that were kept of a failure."""
        if self.golden and (unpaired := self.images.unpaired):
            stills, self._absent = draw(self.golden, unpaired.keys())
            for frame, still in stills.items():
                self.images.keep(pair := replace(unpaired[frame], expected=still))
                if pair.expected.planes and pair.actual.planes:
                    self._pairs[frame] = pair.expected.planes, pair.actual.planes

    def finish(self, name: str, golden_problem: str = "") -> tuple[Recording, Finding]:
        """It may be called again, to update after a failure."""
        actual = self._actual = self._actual or self._writer.finish()
        if not (actual.manifest.frames or actual.manifest.has_state):
            remedy = "Give a state, pictures, or both."
            raise InputError("there is neither a state nor a picture to check", place=name, remedy=remedy)
        fields = ((entity, key) for _, table in actual.states() for entity, values in table.items() for key in values)
        if unused := self._policy.unused_keys(fields):
            warn(f"{name}: there is a tolerance for {some_of([*map(repr, unused)])}, but no such field or entity")
        if not self.golden:
            return actual, Finding(actual=actual.manifest, golden_problem=golden_problem)
        return actual, explain(self.golden, actual, self.images.finding, self._policy, self.about, self._pairs)

    def keep_evidence(self, actual: Recording) -> tuple[FrameImages, ...]:
        """Leaves what the report needs of a failure in the results folder."""
        if self.golden:
            results.keep_logs(self._folder / results.EXPECTED, self.golden)
        self.images.keep_stored(self.golden, actual, self._policy.image)
        return self.images.pictures(self._absent)


class _StateSplits(Exception):
    """Ends a run early."""


def match(
    source: Source, golden: Recording, policy: Policy, to_the_end: bool = False
) -> tuple[StateSplit | None, FrameFinding]:
    """The fast path: it writes nothing, finds no objects, and stops at the first tick or frame that fails."""
    states, frames, rule = StateJudge(golden, policy), FrameFinding(), policy.image

    def observe(tick: Tick) -> None:
        states.see(tick.number, tick.table)
        if states.split:
            raise _StateSplits

    digester = FrameDigester(known=None if rule.exact else keys_of(golden), ignored=rule.ignore_regions)
    with contextlib.suppress(_StateSplits), contextlib.closing(source.play(observe, digester)) as stills:
        for mismatch in mismatches(golden.stills(), stills, rule, policy.depth_tolerance):
            if frames.add(mismatch) and not to_the_end:
                break
    return states.split, frames


def find_intact(target: Path) -> tuple[Recording | None, str]:
    """The golden, or why it cannot be used."""
    try:
        golden = store.find_golden(target)
        golden.verify()
    except UnusableGolden as golden_problem:
        return None, str(golden_problem)
    return golden, ""


def _not_redrawn(_golden: Recording, _frames: Collection[int]) -> tuple[dict[int, Still], str]:
    return {}, "Only the test as it was could draw this frame. More key frames, or a tolerant golden, store it"


@dataclass(frozen=True)
class GoldenCheck:
    target: Path
    """The golden's folder."""
    folder: Path
    """The results folder, which is empty."""
    policy: Policy
    passed: Verdict
    update: bool = False
    allow_blank: bool = False
    redraw: Redraw = _not_redrawn

    def run(self, source: Source) -> Verdict:
        """A scene that passes is only digested; one that fails runs again, to be recorded. An engine runs once."""
        golden, golden_problem = find_intact(self.target)
        try:
            if golden and not source.runs_once and (verdict := self._pass_quickly(source, golden)):
                return verdict
            return self._record(source, None if self.update and not source.runs_once else golden, golden_problem)
        except UnusableGolden as damage:
            results.clear(self.folder)
            return self._record(source, None, str(damage))

    def conclude(
        self, capture: Capture, golden_problem: str, unmet: Sequence[Unmet], differed: bool = False
    ) -> Verdict:
        """`differed` says that an earlier run did not match."""
        if not self.update:
            capture.redraw(self.redraw)
        actual, finding = capture.finish(self.passed.name, golden_problem)
        passed, finding = self.passed, replace(finding, unmet=unmet)
        if self.update:
            verdict = verdict_of(Finding(actual=actual.manifest, unmet=unmet), passed)
            if unmet:
                verdict = replace(verdict, details=("the golden was not updated",))
            elif capture.golden and finding.matches and _is_current(capture.golden, capture.about):
                verdict = replace(verdict, golden="unchanged")
            else:
                existed, changed = self.target.exists(), write_golden(actual, self.target, self.allow_blank)
                verdict = replace(verdict, golden="unchanged" if not changed else "updated" if existed else "created")
        elif finding.matches and not differed:
            verdict = verdict_of(finding, passed)
        else:
            summary = "one run differed from the golden and the next did not, so the scene is not deterministic"
            passed = failed(passed, "simulation", summary, "`simcli verify` finds why") if finding.matches else passed
            script = tuple(dict.fromkeys(capture.about.script or finding.script))
            return replace(verdict_of(finding, passed), pictures=capture.keep_evidence(actual), script=script)
        results.clear(self.folder)
        return verdict

    def _pass_quickly(self, source: Source, golden: Recording) -> Verdict | None:
        if (golden.manifest.frames, golden.manifest.ticks_per_frame) != (
            self.passed.frames,
            self.passed.ticks_per_frame,
        ):
            return None
        if self.update and not _is_current(golden, source.describe()):
            return None
        if golden.manifest.has_inventory and changes_between(golden.inventory(), source.describe().inventory):
            return None
        split, frames = match(source, golden, self.policy)
        if split or frames.failed:
            return None
        changes = input_changes(golden.inputs(), source.describe().inputs) if frames.tolerated else ()
        finding = Finding(expected=golden.manifest, actual=golden.manifest, frames=frames, input_changes=tuple(changes))
        verdict = verdict_of(replace(finding, unmet=source.unmet()), self.passed)
        return replace(verdict, golden="unchanged") if self.update else verdict

    def _record(self, source: Source, golden: Recording | None, golden_problem: str) -> Verdict:
        with Capture(self.folder, source.describe(), self.policy, golden) as capture:
            capture.play(source)
            return self.conclude(capture, golden_problem, source.unmet(), differed=not source.runs_once)


def write_golden(new: Recording, target: Path, allow_blank: bool, scratch: Path | None = None) -> bool:
    """Says whether any file changed. A golden that is blank already may stay so."""
    with contextlib.suppress(UnusableGolden):
        allow_blank = allow_blank or (new.manifest.blank and store.find_golden(target).manifest.blank)
    if new.manifest.blank and not allow_blank:
        remedy = "Check that the camera sees something, or pass --allow-blank."
        raise InputError("the golden would be blank: every frame is one flat colour", place=target.name, remedy=remedy)
    return store.install(new, target, scratch or new.folder.parent)


def _is_current(golden: Recording, about: Description) -> bool:
    old, changes = golden.manifest, input_changes(golden.inputs(), about.inputs)
    if old.simcli != __version__:  # another release may decode the same file to other arrays
        changes = [change for change in changes if change.kind != "asset"]
    same_keys = about.key_frames is None or old.key_frames == tuple(n for n in about.key_frames if n < old.frames)
    return not changes and same_keys and (old.store_every, bool(old.driver)) == (about.store_every, bool(about.driver))
