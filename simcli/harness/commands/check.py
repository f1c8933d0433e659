"""Tests one scene against its golden and its expectations."""

import contextlib
import dataclasses
import errno
import tempfile
from collections.abc import Iterator
from pathlib import Path

from simcli.base.errors import SimcliError, warn
from simcli.harness.commands.settings import DEFAULT_GOLDEN, DEFAULT_RESULTS, Settings
from simcli.harness.commands.trial import Trial
from simcli.harness.record import results, store
from simcli.harness.record.inputs import spell_event
from simcli.harness.record.locking import locked
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import UnusableGolden, open_golden
from simcli.harness.record.verdict import ScriptLine, Verdict
from simcli.harness.wording import command_line, count_of, shown_path
from simcli.model.scene import Scene
from simcli.pipeline.loading import load_scene

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


def check_file(path: Path, settings: Settings) -> Verdict:
    """Like `check_scene`, but a scene that cannot be loaded or run gives a verdict too, so that a suite goes on."""
    try:
        return check_scene(load_scene(path, overrides=settings.overrides, allow_code=settings.allow_code), settings)
    except SimcliError as error:
        verdict = Verdict(
            name=path.stem, status="fail", summary=str(error), exit_status=error.exit_status, scene=shown_path(path)
        )
    with contextlib.suppress(SimcliError), workplace(settings.results, verdict.name) as folder:
        results.write_verdict(folder, verdict)
    return verdict


def check_scene(scene: Scene, settings: Settings) -> Verdict:
    """Leaves the verdict, and for a failure all that explains it, in the scene's folder of `settings.results`."""
    with workplace(settings.results, scene.name) as folder, contextlib.ExitStack() as renderers:
        if settings.update:
            store.tidy(settings.golden)
        trial = _prepare(scene, settings, folder, renderers)
        watched = settings.golden / scene.name / MANIFEST
        while True:
            before = _version_of(watched)
            verdict = trial.run()
            if verdict.status == "pass" or settings.update or _version_of(watched) == before:
                break
            results.clear(folder)  # another run replaced the golden while this one was reading it
        if verdict.status == "fail":
            verdict = _with_advice(verdict, scene, settings, folder)
        results.write_verdict(folder, verdict)
    return verdict


@contextlib.contextmanager
def workplace(root: Path, name: str) -> Iterator[Path]:
    """The scene's results folder, locked and empty. An error leaves it empty."""
    with contextlib.ExitStack() as stack:
        try:
            folder = results.make_scene_folder(root, name)
            stack.enter_context(locked(folder))
            results.clear(folder)
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
            warn(f"{root} cannot be written, so no results are kept. Choose another folder with --results.")
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simcli-")))
        try:
            yield folder
        except BaseException:
            with contextlib.suppress(OSError):
                results.clear(folder)
            raise


def _prepare(scene: Scene, settings: Settings, folder: Path, renderers: contextlib.ExitStack) -> Trial:
    time = scene.spec.time
    backend = settings.backend or ("gl" if scene.needs_gl else "software")
    names = ("gl", "software") if backend == "gl" and not scene.needs_gl else (backend,)
    opened = [
        renderers.enter_context(settings.open_renderer(scene, name, jobs=settings.jobs, frames=time.frames))
        for name in names
    ]
    length = [count_of(time.frames, "frame"), count_of(time.last_tick + 1, "tick")]
    checked = length if scene.spec.golden.enabled else []
    checked += [count_of(len(scene.spec.expect), "expectation")] if scene.spec.expect else []
    passed = Verdict(
        name=scene.name,
        status="pass",
        summary=", ".join(checked),
        scene=shown_path(scene.path) if scene.path else "",
        backend=backend,
        driver=opened[0].driver,
        frames=time.frames,
        ticks_per_frame=time.ticks_per_frame,
    )
    return Trial(scene, settings, folder, opened[-1], opened[0] if len(opened) > 1 else None, passed)


def _version_of(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _with_advice(verdict: Verdict, scene: Scene, settings: Settings, folder: Path) -> Verdict:
    lines = (ScriptLine(event.tick, event.text or f"{event.tick} {spell_event(event)}") for event in scene.events)
    verdict = dataclasses.replace(verdict, script=tuple(dict.fromkeys(lines)))
    if folder != results.scene_folder(settings.results, scene.name):
        verdict = dataclasses.replace(verdict, pictures=())
    elif verdict.scene and not verdict.failed_expectations:
        with contextlib.suppress(UnusableGolden):
            accept = _accept_command(verdict.scene, settings, open_golden(folder / results.ACTUAL).manifest.blank)
            verdict = dataclasses.replace(verdict, accept=accept)
    return dataclasses.replace(verdict, reproduce=_reproduce_command(verdict, settings))


def _reproduce_command(verdict: Verdict, settings: Settings) -> str | None:
    if verdict.scene and verdict.first_frame is not None:
        # Without the comma it would be a count of frames.
        backend = ("--backend", verdict.backend) if verdict.backend != "software" else ()
        return command_line("render", verdict.scene, "--frames", f"{verdict.first_frame},", *backend, *_sets(settings))
    if verdict.scene and verdict.first_tick is not None:
        return command_line("dump", verdict.scene, "--ticks", str(verdict.first_tick), *_sets(settings))
    return None


def _accept_command(scene: str, settings: Settings, blank: bool) -> str:
    words = ["accept", scene, *_sets(settings), *(["--allow-blank"] if blank and settings.allow_blank else [])]
    for flag, folder, usual in (
        ("--golden", settings.golden, DEFAULT_GOLDEN),
        ("--results", settings.results, DEFAULT_RESULTS),
    ):
        words += [flag, shown_path(folder)] if shown_path(folder) != usual.as_posix() else []
    return command_line(*words)


def _sets(settings: Settings) -> list[str]:
    return [word for override in settings.overrides for word in ("--set", override)]
