"""The steps of one scene's test. A pass takes one run; only a failure or an update records a second."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import InputError
from simcli.base.version import __version__
from simcli.harness.commands.settings import Settings
from simcli.harness.judge.expectations import Unmet
from simcli.harness.judge.matching import Match, SecondOpinion, match
from simcli.harness.record import store
from simcli.harness.record.inputs import input_changes, inputs_of
from simcli.harness.record.recording import Golden, UnusableGolden
from simcli.harness.record.results import ACTUAL, clear, keep_expected
from simcli.harness.record.verdict import Verdict
from simcli.harness.record.writer import key_frames_of, record
from simcli.harness.sources.scene import Replay
from simcli.model.scene import Scene
from simcli.pipeline.rendering import Renderer


@dataclass(frozen=True)
class Trial:
    scene: Scene
    settings: Settings
    folder: Path
    """The scene's results folder."""
    renderer: Renderer
    """Draws what the golden holds."""
    gl: Renderer | None
    """Is compared with `renderer`."""
    passed: Verdict

    def run(self) -> Verdict:
        if not self.scene.spec.golden.enabled:
            return self._expectations_alone()
        try:
            golden = store.find_golden(self.settings.golden, self.scene.name)
            golden.verify()
            outcome, verdict = self._match(golden)
            if not self.settings.update:
                return verdict if outcome.same else self._explain(golden, outcome.first_frame)
            if outcome.same and self._is_current(golden):
                return dataclasses.replace(verdict, golden="unchanged")
        except UnusableGolden as trouble:
            if not self.settings.update:
                return self._explain(None, None, str(trouble))
        return self._update()

    def _replay(self) -> Replay:
        return Replay(self.scene, self.settings.jobs, self.settings.progress)

    def _expectations_alone(self) -> Verdict:
        if not self.scene.spec.expect:
            return _failed(self.passed, "nothing to check: the golden is disabled, and there is no [[expect]]")
        return _with_unmet(self.passed, self._replay().watch.unmet(self.renderer))

    def _match(self, golden: Golden) -> tuple[Match, Verdict]:
        """The verdict holds only if the run is the same as the golden."""
        replay, verdict = self._replay(), self.passed
        if self.gl:
            from simcli.harness.commands.gl_check import GlCheck
            from simcli.harness.judge.album import Album

            check = GlCheck(self.scene.names, Album(self.folder))
            outcome = match(replay, self.renderer, golden, SecondOpinion(self.gl, check.judge))
            verdict = check.applied_to(verdict)
        else:
            outcome = match(replay, self.renderer, golden)
        return outcome, _with_unmet(verdict, replay.watch.unmet(self.renderer)) if outcome.same else verdict

    def _is_current(self, golden: Golden) -> bool:
        changes = input_changes(golden.inputs(), inputs_of(self.scene))
        if golden.manifest.simcli != __version__:  # another release may decode the same file to other arrays
            changes = [change for change in changes if change.kind != "asset"]
        return not changes and golden.manifest.key_frames == key_frames_of(self.scene)

    def _explain(self, golden: Golden | None, first_frame: int | None, trouble: str = "") -> Verdict:
        from simcli.harness.judge.album import Album, frames_to_glimpse
        from simcli.harness.judge.finding import diagnose

        clear(self.folder)
        replay, album = self._replay(), Album(self.folder)
        glimpsed = frames_to_glimpse(first_frame, self.scene.spec.time.frames)
        glimpsed |= frozenset(golden.manifest.key_frames if golden else ())
        actual = record(replay, self.renderer, self.folder / ACTUAL, glimpsed, album.keep_actual)
        verdict = _failed(self.passed, trouble)
        if golden:
            verdict = diagnose(verdict, self.scene, golden, actual)
            keep_expected(self.folder, golden)
        notes = [] if golden else ["--update writes it"]
        notes += ["every frame is one flat colour"] if actual.manifest.blank else []
        verdict = dataclasses.replace(verdict, details=(*verdict.details, *notes))
        album.keep_stored(golden, actual, glimpsed)
        verdict = dataclasses.replace(verdict, pictures=album.pictures(verdict.differing_frames))
        return _with_unmet(verdict, replay.watch.unmet(self.renderer))

    def _update(self) -> Verdict:
        root, name = self.settings.golden, self.scene.name
        clear(self.folder)
        replay, existed = self._replay(), (root / name).exists()
        new = record(replay, self.renderer, self.folder / ACTUAL)
        if unmet := replay.watch.unmet(self.renderer):
            clear(self.folder)
            return dataclasses.replace(_with_unmet(self.passed, unmet), details=("the golden was not updated",))
        refuse_blank(new, self.settings, name)
        changed = store.install(new, root, name)
        clear(self.folder)
        verdict = self._match(store.find_golden(root, name))[1] if self.gl else self.passed
        return dataclasses.replace(verdict, golden="unchanged" if not changed else "updated" if existed else "created")


def refuse_blank(new: Golden, settings: Settings, name: str) -> None:
    if not new.manifest.blank or settings.allow_blank:
        return
    try:
        if store.find_golden(settings.golden, name).manifest.blank:
            return
    except UnusableGolden:
        pass
    remedy = "Check that the camera sees something, or pass --allow-blank."
    raise InputError("the golden would be blank: every frame is one flat colour", place=name, remedy=remedy)


def _failed(passed: Verdict, summary: str) -> Verdict:
    return dataclasses.replace(passed, status="fail", exit_status=1, cause="missing", summary=summary)


def _with_unmet(verdict: Verdict, unmet: Sequence[Unmet]) -> Verdict:
    if not unmet:
        return verdict
    verdict = dataclasses.replace(verdict, failed_expectations=tuple(item.message for item in unmet))
    if verdict.status == "fail":
        return verdict
    first = min(unmet, key=lambda item: (item.cause != "simulation", item.tick))
    on_a_frame = first.cause == "rendering" and first.tick % verdict.ticks_per_frame == 0
    return dataclasses.replace(
        _failed(verdict, first.message),
        cause=first.cause,
        first_tick=first.tick if first.cause == "simulation" else None,
        first_frame=first.tick // verdict.ticks_per_frame if on_a_frame else None,
        objects=tuple(dict.fromkeys(item.object for item in unmet if item.object)),
    )
