"""Tests one scene against its golden and its expectations."""

import contextlib
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import SimcliError
from simcli.harness.commands.settings import DEFAULT_GOLDEN, Settings
from simcli.harness.commands.trial import Trial
from simcli.harness.judge.album import Album
from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.record import results, store
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import UnusableGolden, open_recording
from simcli.harness.record.stills import Study
from simcli.harness.record.verdict import Invocation, Verdict
from simcli.harness.report.advice import with_commands
from simcli.harness.report.prose import failed, gl_verdict, verdict_of
from simcli.harness.sources.scene import SceneSource
from simcli.harness.wording import count_of, shown_path
from simcli.model.scene import Scene
from simcli.pipeline.loading import load_scene


def check_file(path: Path, settings: Settings) -> Verdict:
    """Like `check_scene`, but a scene that cannot be loaded or run gives a verdict too, so that a suite goes on."""
    try:
        return check_scene(load_scene(path, overrides=settings.overrides, allow_code=settings.allow_code), settings)
    except SimcliError as error:
        verdict = Verdict(
            name=path.stem, status="fail", summary=str(error), exit_status=error.exit_status, scene=shown_path(path)
        )
    with contextlib.suppress(SimcliError), results.workplace(settings.results, verdict.name) as folder:
        results.write_verdict(folder, verdict)
    return verdict


def check_scene(scene: Scene, settings: Settings) -> Verdict:
    """Leaves the verdict, and for a failure all that explains it, in the scene's folder of `settings.results`."""
    with results.workplace(settings.results, scene.name) as folder:
        verdict = check_in(folder, scene, settings.golden / scene.name, settings)
        if verdict.status == "fail":
            verdict = _with_advice(verdict, settings, folder)
        results.write_verdict(folder, verdict)
    return verdict


def check_in(folder: Path, scene: Scene, golden: Path, settings: Settings) -> Verdict:
    time, backend = scene.spec.time, settings.backend or ("gl" if scene.needs_gl else "software")
    with contextlib.ExitStack() as stack:
        # The last draws what the golden holds, and the first is compared with it.
        names = ("gl", "software") if backend == "gl" and not scene.needs_gl else (backend,)
        sources = [stack.enter_context(settings.open_source(scene, name)) for name in names]
        length = [count_of(time.frames, "frame"), count_of(time.last_tick + 1, "tick")] * scene.spec.golden.enabled
        passed = Verdict(
            name=scene.name,
            status="pass",
            summary=", ".join(length + [count_of(len(scene.spec.expect), "expectation")] * bool(scene.spec.expect)),
            scene=shown_path(scene.path) if scene.path else "",
            backend=backend,
            driver=sources[0].renderer.driver,
            frames=time.frames,
            ticks_per_frame=time.ticks_per_frame,
        )
        if not scene.spec.golden.enabled:
            if not scene.spec.expect:
                return failed(passed, "missing", "nothing to check: the golden is disabled, and there is no [[expect]]")
            return verdict_of(Finding(unmet=sources[-1].unmet()), passed)
        trial = Trial(sources[-1], golden, folder, passed, scene.spec.render.size)
        if settings.update:
            store.tidy(golden.parent)
        verdict = trial.update(settings.allow_blank) if settings.update else _check_steadily(trial)
        return (
            _check_gl(sources[0], sources[1], folder, verdict)
            if len(sources) > 1 and verdict.status == "pass"
            else verdict
        )


def _check_steadily(trial: Trial) -> Verdict:
    """Another run may replace the golden while this one is reading it."""
    while True:
        before, verdict = _version_of(trial.target / MANIFEST), trial.check()
        if verdict.status == "pass" or _version_of(trial.target / MANIFEST) == before:
            return verdict
        results.clear(trial.folder)


def _version_of(file: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return (status := file.stat()).st_ino, status.st_mtime_ns
    return None


def _check_gl(gl: SceneSource, software: SceneSource, folder: Path, passed: Verdict) -> Verdict:
    """The golden vouches for the software frames, so GL is compared with every one of them."""
    album, every = Album(folder), range(passed.frames)
    expected = software.draw(software.simulation().snapshots(every), Study(True, every))
    actual = gl.draw(gl.simulation().snapshots(every), Study(False, every))
    frames = album.sample(mismatches(expected, actual, ImageRule()), passed.frames)
    return replace(gl_verdict(frames, passed), pictures=album.pictures(frames.failed))


def _with_advice(verdict: Verdict, settings: Settings, folder: Path) -> Verdict:
    acceptable = blank = False
    if folder != results.scene_folder(settings.results, verdict.name):
        verdict = replace(verdict, pictures=())
    elif verdict.scene and not verdict.failed_expectations:
        with contextlib.suppress(UnusableGolden):
            blank, acceptable = open_recording(folder / results.ACTUAL).manifest.blank, True
    golden = shown_path(settings.golden)
    given = Invocation(
        settings.overrides, golden * (golden != DEFAULT_GOLDEN.as_posix()), blank and settings.allow_blank
    )
    return with_commands(replace(verdict, invocation=given), settings.results, acceptable)
