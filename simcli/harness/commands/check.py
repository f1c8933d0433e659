"""Tests one scene against its golden and its expectations."""

import contextlib
import functools
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import InputError, SimcliError, warn
from simcli.harness.commands.golden import GoldenCheck
from simcli.harness.commands.settings import DEFAULT_GOLDEN, Settings
from simcli.harness.judge.failure_images import FailureImages
from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.policy import Policy
from simcli.harness.record import results, store
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import Recording, UnusableGolden, open_recording
from simcli.harness.record.stills import FrameDigester, Still
from simcli.harness.record.store import find_golden
from simcli.harness.record.verdict import Invocation, Verdict
from simcli.harness.report.advice import with_commands
from simcli.harness.report.prose import failed, gl_verdict, verdict_of
from simcli.harness.sources.scene import SceneSource
from simcli.harness.wording import count_of, shown_path, some_of
from simcli.model.scene import Scene
from simcli.pipeline.backends import software_problem
from simcli.pipeline.loading import is_model_file, load_scene
from simcli.scene.reader import warn_of_unplayed

_IGNORED_SKINS = "0.1.0"
_CHECKS_LESS = (
    "an older model golden checks only a turntable in diffuse light. "
    "`simcli test --update --upgrade` would also check materials, rigs, clips and the underside"
)


def check_file(path: Path, settings: Settings, name: str | None = None) -> Verdict:
    """Like `check_scene`, but a scene that cannot be loaded or run gives a verdict too, so that a suite goes on."""
    name = name or path.stem
    try:
        scene = load_for_golden(path, settings, settings.golden / name, advise=True)
        return check_scene(replace(scene, name=name), settings)
    except SimcliError as error:
        verdict = Verdict(
            name=name, status="fail", summary=str(error), exit_status=error.exit_status, scene=shown_path(path)
        )
    with contextlib.suppress(SimcliError), results.empty_scene_folder(settings.results, verdict.name) as folder:
        results.write_verdict(folder, verdict)
    return verdict


def check_scene(scene: Scene, settings: Settings) -> Verdict:
    """Leaves the verdict, and for a failure all that explains it, in the scene's folder of `settings.results`."""
    with results.empty_scene_folder(settings.results, scene.name) as folder:
        verdict = check_in(folder, scene, settings.golden / scene.name, settings)
        if verdict.status == "fail":
            verdict = with_corrections(verdict, scene, settings.golden / scene.name)
            verdict = _with_advice(verdict, settings, folder, scene.inventory is not None)
        results.write_verdict(folder, verdict)
    return verdict


def check_in(folder: Path, scene: Scene, golden: Path, settings: Settings) -> Verdict:
    time, keys, by_gl = scene.spec.time, scene.spec.golden, is_gl_golden(scene, golden, settings)
    backend = settings.backend or ("gl" if by_gl else "software")
    if by_gl and backend != "gl" and not _needs_driver(scene):
        remedy = "Use --backend gl, or make it a software golden with --update --upgrade."
        raise InputError("GL drew this golden", place=scene.name, remedy=remedy)
    if scene.engine and backend == "gl" and not by_gl:
        warn(f"{scene.name}: an engine is run only once, so its frames are not also drawn with gl")
        backend = "software"
    warn_of_unplayed(scene)
    with contextlib.ExitStack() as stack:
        # With two back ends, software is checked against the golden, and gl against software.
        names = ("gl", "software") if backend == "gl" and not by_gl else (backend,)
        sources = [stack.enter_context(settings.open_source(scene, name)) for name in names]
        first, source = sources[0], sources[-1]
        passed = Verdict(
            name=scene.name,
            status="pass",
            summary=count_of(len(scene.spec.expect), "expectation") if scene.spec.expect else "",
            scene=shown_path(scene.path) if scene.path else "",
            backend=backend,
            driver=first.renderer.driver,
            frames=time.frames,
            ticks_per_frame=time.ticks_per_frame,
            ticks=time.last_tick + 1,
        )
        if not keys.enabled:
            if not scene.spec.expect:
                return failed(passed, "missing", "nothing to check: the golden is disabled, and there is no [[expect]]")
            return verdict_of(Finding(unmet=source.unmet()), passed)
        if settings.update:
            store.tidy(golden.parent)
        redraw = functools.partial(_redraw, scene, replace(settings, progress=None), names[-1])
        golden_check = GoldenCheck(
            golden, folder, Policy.of(keys, by_gl), passed, settings.update, settings.allow_blank, redraw
        )
        while True:
            before, verdict = _version_of(golden / MANIFEST), golden_check.run(source)
            if verdict.status == "pass" or settings.update or _version_of(golden / MANIFEST) == before:
                break
            results.clear(folder)  # another run replaced the golden while this one was reading it
        if verdict.status == "pass" and isinstance(first, SceneSource) and isinstance(source, SceneSource):
            return verdict if first is source else _check_gl(first, source, folder, verdict)
        return verdict


def _redraw(
    scene: Scene, settings: Settings, backend: str, golden: Recording, frames: Collection[int]
) -> tuple[dict[int, Still], str]:
    from simcli.harness.sources.redraw import redraw

    return redraw(scene, golden, frames, functools.partial(settings.open_source, backend=backend))


def is_gl_golden(scene: Scene, golden: Path, settings: Settings) -> bool:
    """One that GL drew stays so until it is upgraded. A new one is GL's only for a shader that software cannot draw."""
    with contextlib.suppress(UnusableGolden):
        by_gl = store.find_golden(golden).manifest.driver is not None
        if not (settings.upgrade if by_gl else settings.update):
            return by_gl
    return _needs_driver(scene)


def _needs_driver(scene: Scene) -> bool:
    return scene.needs_gl and software_problem(scene) is not None


def _version_of(file: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return (status := file.stat()).st_ino, status.st_mtime_ns
    return None


def _check_gl(gl: SceneSource, software: SceneSource, folder: Path, passed: Verdict) -> Verdict:
    """The software frames match the golden, so GL is compared with every one of them."""
    images, every = FailureImages(folder, passed.frames), range(passed.frames)
    expected = software.draw(software.simulation().snapshots(every), FrameDigester(True, every))
    actual = gl.draw(gl.simulation().snapshots(every), FrameDigester(False, every))
    frames = images.see_all(mismatches(expected, actual, Policy.of(gl.scene.spec.golden, tolerant=True).image))
    return replace(gl_verdict(frames, passed), pictures=images.pictures())


def _with_advice(verdict: Verdict, settings: Settings, folder: Path, full: bool) -> Verdict:
    acceptable = blank = False
    if folder != results.scene_folder(settings.results, verdict.name):
        verdict = replace(verdict, pictures=())
    elif verdict.scene and not verdict.failed_expectations:
        with contextlib.suppress(UnusableGolden):
            blank, acceptable = open_recording(folder / results.ACTUAL).manifest.blank, True
    golden = shown_path(settings.golden)
    given = Invocation(
        settings.overrides, golden * (golden != DEFAULT_GOLDEN.as_posix()), blank and settings.allow_blank, full
    )
    return with_commands(replace(verdict, invocation=given), settings.results, acceptable)


def load_for_golden(path: Path, settings: Settings, golden: Path, *, advise: bool = False) -> Scene:
    """A model's golden keeps its kind until it is upgraded. The advice is the same for all, so it is shown once."""
    full = is_model_file(path)
    if full and not (settings.update and settings.upgrade):
        with contextlib.suppress(UnusableGolden):
            full = find_golden(golden).manifest.has_inventory
        if advise and not full:
            warn(_CHECKS_LESS)
    return load_scene(path, overrides=settings.overrides, allow_code=settings.allow_code, full=full)


def with_corrections(verdict: Verdict, scene: Scene, golden: Path) -> Verdict:
    """Says so where a failure may come from the skins that the first release left at their nodes."""
    names = [name for name, shape in scene.shapes.items() if shape.model.rig and shape.model.rig.displaces]
    with contextlib.suppress(UnusableGolden):
        if verdict.status == "fail" and names and find_golden(golden).manifest.simcli == _IGNORED_SKINS:
            note = (
                f"simcli {_IGNORED_SKINS} made this golden, and ignored the skin of {some_of(names)}; that is corrected"
            )
            return replace(verdict, details=(*verdict.details, note))
    return verdict
