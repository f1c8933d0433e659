"""Promotes saved results to goldens, without running anything again."""

import contextlib
import os
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import InputError, SimcliError, suggest
from simcli.harness.commands.golden import write_golden
from simcli.harness.commands.names import long_name
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.suite import find_suite
from simcli.harness.judge.inventory import changes_between
from simcli.harness.record.archive import unpacked
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.pending import promote, read_pending
from simcli.harness.record.recording import Recording, UnusableGolden, open_recording
from simcli.harness.record.results import ACTUAL, DIFF, PENDING, SCENES, VERDICT, read_verdict
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.text import describe_change
from simcli.harness.sources.inputs import inputs_of
from simcli.harness.wording import some_of
from simcli.pipeline.loading import find_scene, load_scene
from simcli.render import PIXEL_REVISION
from simcli.sim import PHYSICS_REVISION

_RERUN = "Run `simcli test` again."


@dataclass(frozen=True)
class Acceptance:
    name: str
    outcome: str
    """`accepted`, `unchanged`, or why there was nothing to accept or it was refused."""
    exit_status: int = 0


def accept(words: Sequence[str], settings: Settings) -> Iterator[Acceptance]:
    """Accepts the named scenes or, with no words, all that have a result to accept in `settings.results`."""
    source = settings.results
    with unpacked(source, [ACTUAL]) if source.exists() else contextlib.nullcontext(dict[Path, Path]()) as copies:
        saved = _by_name(copies, source)
        named = {name: file for word in words for name, file in _expand(word, saved, settings.golden).items()}
        for name in named if words else [name for name, (_, copy) in saved.items() if (copy / ACTUAL).exists()]:
            if name not in saved:
                yield Acceptance(name, f"there is no result in {source}. {suggest(name, saved)}", 1)
                continue
            try:
                yield _accept_one(*saved[name], named.get(name), settings)
            except SimcliError as error:
                message = str(error).replace(str(saved[name][1]), str(saved[name][0]))
                yield Acceptance(name, message, max(error.exit_status, 2))


def _by_name(copies: Mapping[Path, Path], source: Path) -> dict[str, tuple[Path, Path]]:
    """Each scene's results folder and its copy. Those nearest the top hide any further down."""
    copies = {place: copy for place, copy in copies.items() if place.name != DIFF}
    found = [(place, file.parent) for place, copy in copies.items() for file in sorted(copy.glob(f"*/*/{VERDICT}"))]
    top = min((len(place.parts) for place, _ in found), default=0)
    found = [(place / SCENES / copy.name, copy) for place, copy in found if len(place.parts) == top]
    if len(by_name := {copy.name: (origin, copy) for origin, copy in found}) < len(found):
        raise InputError("this holds several results of one scene", file=source, remedy="Name the folder of one run.")
    return by_name


def _expand(word: str, saved: Container[str], root: Path) -> dict[str, str]:
    """The files that a word stands for, by the names of their results. The run may have covered more files."""
    if word in saved:
        return {word: word}
    if not os.path.exists(word):  # noqa: PTH110
        return {Path(word).stem: word}
    suite = find_suite([word], root)
    named = {}
    for path in (*suite.names, *suite.skipped):
        name = long_name(path, root)
        if name in saved or path in suite.names:
            named[name if name in saved else suite.names[path]] = str(path)
    return named


def _accept_one(origin: Path, folder: Path, word: str | None, settings: Settings) -> Acceptance:
    name, verdict, actual = folder.name, read_verdict(folder), folder / ACTUAL
    if verdict.failed_expectations:
        problem = f"an expectation failed: {verdict.failed_expectations[0]}"
        raise InputError(problem, place=name, remedy="Mend the scene or the expectation, and test again.")
    if not actual.exists():
        return Acceptance(name, "nothing to accept", int(verdict.status == "fail"))
    pending = read_pending(actual) if (actual / PENDING).exists() else None
    if pending and pending.kind != "scene":
        changed = promote(actual, pending.kind, pending.target)
    else:
        recorded = _recorded(actual)
        if not pending:
            _refuse_other_inputs(recorded, _scene_file(verdict, word, origin, settings), settings)
        target = pending.target if pending else settings.golden / name
        changed = write_golden(recorded, target, settings.allow_blank, origin if origin.is_dir() else folder)
    return Acceptance(name, "accepted" if changed else "unchanged")


def _recorded(actual: Path) -> Recording:
    try:
        recorded = open_recording(actual)
        recorded.verify()
    except UnusableGolden as error:
        raise InputError(str(error), remedy=_RERUN) from None
    if (recorded.manifest.pixel_revision, recorded.manifest.physics_revision) != (PIXEL_REVISION, PHYSICS_REVISION):
        problem = f"the result was made by simcli {recorded.manifest.simcli}, which has other revisions"
        raise InputError(problem, place=actual.parent.name, remedy=_RERUN)
    return recorded


def _scene_file(verdict: Verdict, word: str | None, origin: Path, settings: Settings) -> Path:
    """Loading a scene can run its code, so a verdict may not point to a scene that came along with it."""
    if word and word != verdict.name:
        return find_scene(word)
    stated, source = Path(verdict.scene), settings.results
    is_file = verdict.scene.isprintable() and os.path.isfile(stated)  # noqa: PTH113
    if is_file and verdict.name in (stated.stem, long_name(stated, settings.golden)):
        foreign = origin.parent if Path.cwd().resolve().is_relative_to(source.resolve()) else source
        if not stated.resolve().is_relative_to(foreign.resolve()):
            return stated
    return find_scene(verdict.name)


def _refuse_other_inputs(recorded: Recording, path: Path, settings: Settings) -> None:
    scene = load_scene(
        path, overrides=settings.overrides, allow_code=settings.allow_code, full=recorded.manifest.has_inventory
    )
    changes = changes_between(recorded.inventory(), scene.inventory)
    if changes := changes or [*map(describe_change, input_changes(recorded.inputs(), inputs_of(scene)))]:
        problem = f"the result was made from other inputs ({some_of(changes, 3, '; ')})"
        raise InputError(problem, place=scene.name, remedy=_RERUN)
