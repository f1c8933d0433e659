"""Holds one source against its golden, or makes it the golden."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from simcli.base.errors import InputError
from simcli.base.version import __version__
from simcli.harness.commands.take import Redraw, Take, keys_of
from simcli.harness.judge.expectations import Unmet
from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import FrameFinding, mismatches
from simcli.harness.judge.inventory import changes_between
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import Split, StateJudge
from simcli.harness.record import results, store
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.stills import Still, Study
from simcli.harness.record.verdict import Verdict
from simcli.harness.record.writer import Description, Tick
from simcli.harness.report.prose import failed, verdict_of
from simcli.harness.sources import Source


class _StateSplits(Exception):
    """Ends a run early."""


def match(
    source: Source, golden: Recording, policy: Policy, to_the_end: bool = False
) -> tuple[Split | None, FrameFinding]:
    """The quick way to tell: it writes nothing, finds no objects, and stops at the first tick or frame that fails."""
    states, frames, rule = StateJudge(golden, policy), FrameFinding(), policy.image

    def observe(tick: Tick) -> None:
        states.see(tick.number, tick.table)
        if states.split:
            raise _StateSplits

    study = Study(known=None if rule.exact else keys_of(golden), ignored=rule.ignore_regions)
    with contextlib.suppress(_StateSplits), contextlib.closing(source.play(observe, study)) as stills:
        for mismatch in mismatches(golden.stills(), stills, rule, policy.depth_tolerance):
            if frames.add(mismatch) and not to_the_end:
                break
    return states.split, frames


def find_whole(target: Path) -> tuple[Recording | None, str]:
    """The golden, or why it cannot be used."""
    try:
        golden = store.find_golden(target)
        golden.verify()
    except UnusableGolden as trouble:
        return None, str(trouble)
    return golden, ""


def _not_redrawn(_golden: Recording, _frames: Collection[int]) -> tuple[dict[int, Still], str]:
    return {}, "Only the test as it was could draw this frame. More key frames, or a tolerant golden, store it"


@dataclass(frozen=True)
class Trial:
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
        golden, trouble = find_whole(self.target)
        try:
            if golden and not source.runs_once and (verdict := self._pass_quickly(source, golden)):
                return verdict
            return self._record(source, None if self.update and not source.runs_once else golden, trouble)
        except UnusableGolden as damage:
            results.clear(self.folder)
            return self._record(source, None, str(damage))

    def conclude(self, take: Take, trouble: str, unmet: Sequence[Unmet], differed: bool = False) -> Verdict:
        """`differed` says that an earlier run did not match."""
        if not self.update:
            take.redraw(self.redraw)
        actual, finding = take.finish(self.passed.name, trouble)
        passed, finding = self.passed, replace(finding, unmet=unmet)
        if self.update:
            verdict = verdict_of(Finding(actual=actual.manifest, unmet=unmet), passed)
            if unmet:
                verdict = replace(verdict, details=("the golden was not updated",))
            elif take.golden and finding.matches and _is_current(take.golden, take.about):
                verdict = replace(verdict, golden="unchanged")
            else:
                existed, changed = self.target.exists(), install(actual, self.target, self.allow_blank)
                verdict = replace(verdict, golden="unchanged" if not changed else "updated" if existed else "created")
        elif finding.matches and not differed:
            verdict = verdict_of(finding, passed)
        else:
            summary = "one run differed from the golden and the next did not, so the scene is not deterministic"
            passed = failed(passed, "simulation", summary, "`simcli verify` finds why") if finding.matches else passed
            script = tuple(dict.fromkeys(take.about.script or finding.script))
            return replace(verdict_of(finding, passed), pictures=take.keep_evidence(actual), script=script)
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

    def _record(self, source: Source, golden: Recording | None, trouble: str) -> Verdict:
        with Take(self.folder, source.describe(), self.policy, golden) as take:
            take.play(source)
            return self.conclude(take, trouble, source.unmet(), differed=not source.runs_once)


def install(new: Recording, target: Path, allow_blank: bool, workshop: Path | None = None) -> bool:
    """Says whether any file changed. A golden that is blank already may stay so."""
    with contextlib.suppress(UnusableGolden):
        allow_blank = allow_blank or (new.manifest.blank and store.find_golden(target).manifest.blank)
    if new.manifest.blank and not allow_blank:
        remedy = "Check that the camera sees something, or pass --allow-blank."
        raise InputError("the golden would be blank: every frame is one flat colour", place=target.name, remedy=remedy)
    return store.install(new, target, workshop or new.folder.parent)


def _is_current(golden: Recording, about: Description) -> bool:
    old, changes = golden.manifest, input_changes(golden.inputs(), about.inputs)
    if old.simcli != __version__:  # another release may decode the same file to other arrays
        changes = [change for change in changes if change.kind != "asset"]
    same_keys = about.key_frames is None or old.key_frames == tuple(n for n in about.key_frames if n < old.frames)
    return not changes and same_keys and (old.store_every, bool(old.driver)) == (about.store_every, bool(about.driver))
