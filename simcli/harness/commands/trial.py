"""Holds one source against its golden, or makes it the golden."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from simcli.base.errors import InputError
from simcli.base.version import __version__
from simcli.harness.judge.album import Album
from simcli.harness.judge.finding import Finding, explain
from simcli.harness.judge.frames import Mismatch, mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.state import StateJudge
from simcli.harness.record import results, store
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.manifest import FRAMES
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.stills import Still, Study
from simcli.harness.record.verdict import Verdict
from simcli.harness.record.writer import Description, Writer
from simcli.harness.report.prose import failed, verdict_of
from simcli.harness.sources import Source


def rule_for(golden: Recording) -> ImageRule:
    return ImageRule(exact=golden.manifest.driver is None)


def matches(source: Source, golden: Recording) -> bool:
    """The quick way to tell: it writes nothing, finds no objects, and stops at the first frame that differs."""
    states, rule = StateJudge(golden), rule_for(golden)
    study = Study(known=None if rule.exact else _digests(golden))
    with contextlib.closing(source.play(lambda tick: states.see(tick.number, tick.table), study)) as stills:
        return all(each.passed for each in mismatches(golden.stills(), stills, rule)) and not states.split


@dataclass(frozen=True)
class Trial:
    """A pass takes one run; only a failure or an update records a second."""

    source: Source
    target: Path
    """The golden's folder."""
    folder: Path
    """The results folder, which is empty."""
    passed: Verdict
    size: tuple[int, int]

    def check(self) -> Verdict:
        try:
            if self._matches(golden := self._golden()):
                return verdict_of(Finding(unmet=self.source.unmet()), self.passed)
            return self._explain(golden)
        except UnusableGolden as trouble:
            results.clear(self.folder)
            return self._explain(None, str(trouble))

    def update(self, allow_blank: bool) -> Verdict:
        about = self.source.describe()
        with contextlib.suppress(UnusableGolden):
            if _is_current(golden := self._golden(), about) and self._matches(golden):
                return replace(verdict_of(Finding(unmet=self.source.unmet()), self.passed), golden="unchanged")
        with Writer(self.folder / results.ACTUAL, about) as writer:
            for _ in writer.frames(self.source.play(writer.tick, Study(True, about.pictured))):
                pass
            new = writer.finish(self.size)
        try:
            if unmet := self.source.unmet():
                return replace(verdict_of(Finding(unmet=unmet), self.passed), details=("the golden was not updated",))
            existed = self.target.exists()
            changed = install(new, self.target, allow_blank)
            return replace(self.passed, golden="unchanged" if not changed else "updated" if existed else "created")
        finally:
            results.clear(self.folder)

    def _golden(self) -> Recording:
        golden = store.find_golden(self.target)
        golden.verify()
        return golden

    def _matches(self, golden: Recording) -> bool:
        length = (self.passed.frames, self.passed.ticks_per_frame)
        return golden.manifest.length == length and matches(self.source, golden)

    def _explain(self, golden: Recording | None, trouble: str = "") -> Verdict:
        about, album, rule = self.source.describe(), Album(self.folder), rule_for(golden) if golden else ImageRule()
        key_frames = {*about.key_frames, *(golden.manifest.key_frames if golden else ())}
        with Writer(self.folder / results.ACTUAL, about) as writer:
            stills = self.source.play(writer.tick, Study(True, about.pictured, _digests(golden) if golden else None))
            pairs = mismatches(golden.stills() if golden else (), writer.frames(stills), rule)
            frames = album.sample(pairs, self.passed.frames, key_frames)
            actual = writer.finish(self.size)
        finding = Finding(actual=actual.manifest, trouble=trouble)
        if golden:
            finding = explain(golden, actual, frames, about.script, about.members)
            results.keep_expected(self.folder, golden)
        for frame in key_frames:
            album.keep(Mismatch(frame, golden.still(frame) if golden else Still(None), actual.still(frame), rule))
        verdict = self.passed
        if finding.matches:
            summary = "one run differed from the golden and the next did not, so the scene is not deterministic"
            verdict = failed(verdict, "simulation", summary, "`simcli verify` finds why")
        verdict = verdict_of(replace(finding, unmet=self.source.unmet()), verdict)
        return replace(verdict, pictures=album.pictures(frames.failed), script=tuple(dict.fromkeys(about.script)))


def install(new: Recording, target: Path, allow_blank: bool, workshop: Path | None = None) -> bool:
    """Says whether any file changed. A golden that is blank already may stay so."""
    with contextlib.suppress(UnusableGolden):
        allow_blank = allow_blank or (new.manifest.blank and store.find_golden(target).manifest.blank)
    if new.manifest.blank and not allow_blank:
        remedy = "Check that the camera sees something, or pass --allow-blank."
        raise InputError("the golden would be blank: every frame is one flat colour", place=target.name, remedy=remedy)
    return store.install(new, target, workshop or new.folder.parent)


def _is_current(golden: Recording, about: Description) -> bool:
    changes = input_changes(golden.inputs(), about.inputs)
    if golden.manifest.simcli != __version__:  # another release may decode the same file to other arrays
        changes = [change for change in changes if change.kind != "asset"]
    return not changes and golden.manifest.key_frames == about.key_frames


def _digests(golden: Recording) -> np.ndarray:
    return np.fromiter((int(digest, 16) for digest in golden.digests(FRAMES)), np.uint64)
