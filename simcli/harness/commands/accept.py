"""Promotes saved results to goldens, without running anything again."""

import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from simcli.base.errors import InputError, SimcliError, suggest
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.suite import find_suite
from simcli.harness.commands.trial import refuse_blank
from simcli.harness.record import store
from simcli.harness.record.archive import saved_results
from simcli.harness.record.inputs import input_changes, inputs_of
from simcli.harness.record.locking import locked
from simcli.harness.record.manifest import PHYSICS_REVISION, PIXEL_REVISION
from simcli.harness.record.pending import promote, read_pending
from simcli.harness.record.recording import Golden, UnusableGolden, open_golden
from simcli.harness.record.results import ACTUAL, PENDING, read_verdict
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.text import describe_change
from simcli.harness.wording import some_of
from simcli.model.scene import Scene
from simcli.pipeline.loading import find_scene, load_scene

_RERUN = "Run `simcli test` again."


@dataclass(frozen=True)
class Acceptance:
    name: str
    outcome: str
    """`accepted`, `unchanged`, or why there was nothing to accept or it was refused."""
    exit_status: int = 0


def accept(words: Sequence[str], settings: Settings) -> Iterator[Acceptance]:
    """Accepts the named scenes or, with no words, all that have a result to accept in `settings.results`."""
    with saved_results(settings.results) as folders:
        files = [file for word in words for file in _expand(word, folders)]
        named = {word if word in folders else Path(word).stem: word for word in files}
        for name in named if words else [name for name, folder in folders.items() if (folder / ACTUAL).exists()]:
            if name not in folders:
                yield Acceptance(name, f"there is no result in {settings.results}. {suggest(name, folders)}", 1)
                continue
            try:
                with locked(folders[name]):
                    acceptance = _accept_one(folders[name], named.get(name), settings)
            except SimcliError as error:
                acceptance = Acceptance(name, str(error), max(error.exit_status, 2))
            yield acceptance


def _expand(word: str, names: Container[str]) -> list[str]:
    is_folder = word not in names and os.path.isdir(word)  # noqa: PTH112
    return [str(path) for path in find_suite([word])] if is_folder else [word]


def _accept_one(folder: Path, word: str | None, settings: Settings) -> Acceptance:
    name, verdict = folder.name, read_verdict(folder)
    if verdict.failed_expectations:
        problem = f"an expectation failed: {verdict.failed_expectations[0]}"
        raise InputError(problem, place=name, remedy="Mend the scene or the expectation, and test again.")
    if not (folder / ACTUAL).exists():
        return Acceptance(name, "nothing to accept", int(verdict.status == "fail"))
    if (folder / ACTUAL / PENDING).exists():
        return Acceptance(name, "accepted" if _accept_pytest_result(folder, settings) else "unchanged")
    recorded = _recorded(folder)
    path = _scene_file(verdict, word, folder, settings.results)
    _refuse_other_inputs(recorded, load_scene(path, overrides=settings.overrides, allow_code=settings.allow_code))
    refuse_blank(recorded, settings, name)
    return Acceptance(name, "accepted" if store.install(recorded, settings.golden, name) else "unchanged")


def _accept_pytest_result(folder: Path, settings: Settings) -> bool:
    pending = read_pending(folder / ACTUAL)
    if pending.kind != "scene":
        return promote(folder / ACTUAL, pending.kind, pending.target)
    recorded, root, name = _recorded(folder), pending.target.parent, pending.target.name
    _refuse_other_revisions(recorded, folder.name)
    refuse_blank(recorded, replace(settings, golden=root), name)
    return store.install(recorded, root, name)


def _recorded(folder: Path) -> Golden:
    try:
        recorded = open_golden(folder / ACTUAL)
        recorded.verify()
    except UnusableGolden as error:
        raise InputError(str(error), remedy=_RERUN) from None
    if any(path.is_symlink() for path in (recorded.folder, *recorded.folder.iterdir())):
        raise InputError("a result may not hold links", file=recorded.folder, remedy=_RERUN)
    return recorded


def _scene_file(verdict: Verdict, word: str | None, folder: Path, source: Path) -> Path:
    """Loading a scene can run its code, so a verdict may not point to a scene that came along with it."""
    if word and word != verdict.name:
        return find_scene(word)
    stated = Path(verdict.scene)
    if verdict.scene.isprintable() and stated.stem == verdict.name and os.path.isfile(stated):  # noqa: PTH113
        foreign = folder.parent if Path.cwd().resolve().is_relative_to(source.resolve()) else source
        if not stated.resolve().is_relative_to(foreign.resolve()):
            return stated
    return find_scene(verdict.name)


def _refuse_other_revisions(recorded: Golden, name: str) -> None:
    manifest = recorded.manifest
    if (manifest.pixel_revision, manifest.physics_revision) != (PIXEL_REVISION, PHYSICS_REVISION):
        problem = f"the result was made by simcli {manifest.simcli}, which has other revisions"
        raise InputError(problem, place=name, remedy=_RERUN)


def _refuse_other_inputs(recorded: Golden, scene: Scene) -> None:
    _refuse_other_revisions(recorded, scene.name)
    if changes := input_changes(recorded.inputs(), inputs_of(scene)):
        problem = f"the result was made from other inputs ({some_of([*map(describe_change, changes)], 3, '; ')})"
        raise InputError(problem, place=scene.name, remedy=_RERUN)
