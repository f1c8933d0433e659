"""Joins the results of a suite's shards into one results folder."""

import dataclasses
import itertools
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from simcli.base import limits
from simcli.base.errors import InputError
from simcli.formats.atomic import atomic_write
from simcli.harness.commands.merge_sources import SavedRun, find_runs
from simcli.harness.commands.settings import DEFAULT_RESULTS
from simcli.harness.record import results
from simcli.harness.record.locking import locked
from simcli.harness.record.shards import Part
from simcli.harness.record.store import name_problem
from simcli.harness.record.verdict import Run, Verdict
from simcli.harness.wording import command_line, shown_path, some_of


def merge(sources: Sequence[Path], target: Path) -> Run:
    """Everything is read and checked before `target` is touched, so it may be one of the sources."""
    with tempfile.TemporaryDirectory(prefix="simcli-") as scratch:
        staged = Path(scratch)
        saved = [run for index, source in enumerate(sources) for run in find_runs(source, staged / str(index), target)]
        suite = _whole_suite(saved)
        found = {each.name: (_checked(each, run, target), run) for run in saved for each in run.run.scenes}
        (target / results.RUN).unlink(missing_ok=True)
        for verdict, run in found.values():
            if not name_problem(verdict.name):
                _install(verdict, results.scene_folder(run.folder, verdict.name), target)
    stale = dict.fromkeys(name for run in saved for name in run.run.stale)
    merged = Run(tuple(found[name][0] for name in suite), tuple(stale))
    results.write_run(target, merged)
    return merged


def _whole_suite(saved: Sequence[SavedRun]) -> tuple[str, ...]:
    """The names of the scenes, if the runs are each shard of one suite exactly once."""
    parts = [run.run.shard or Part(1, 1, tuple(verdict.name for verdict in run.run.scenes)) for run in saved]
    first, remedy = parts[0], "Give the results of each shard of one run, once."
    places: dict[int, str] = {}
    for run, part in zip(saved, parts, strict=True):
        which = f"shard {part.index}/{part.count}"
        if not 1 <= part.index <= part.count:
            raise InputError(f"there is no {which}", file=run.place, remedy=remedy)
        if part.count != first.count:
            problem = f"this is {which}, but {saved[0].place} is shard {first.index}/{first.count}"
            raise InputError(problem, file=run.place, remedy=remedy)
        if part.index in places:
            raise InputError(f"{which} is repeated: {places[part.index]} has it too", file=run.place, remedy=remedy)
        if odd := sorted(set(part.suite) ^ set(first.suite)):
            problem = f"this shard and {saved[0].place} come from different suites: only one has {some_of(odd)}"
            raise InputError(problem, file=run.place, remedy=remedy)
        places[part.index] = run.place
    if lacking := first.count - len(places):
        absent = itertools.islice((index for index in range(1, first.count + 1) if index not in places), 10)
        listed = ", ".join(f"{index}/{first.count}" for index in absent) + ", ..." * (lacking > 10)
        problem = f"shard {listed} is missing" if lacking == 1 else f"shards {listed} are missing"
        raise InputError(problem, remedy="Upload each shard's results, whether it passes or fails.")
    names = [verdict.name for run in saved for verdict in run.run.scenes]
    if sorted(names) != sorted(set(first.suite)):
        odd = [name for name in dict.fromkeys((*first.suite, *names)) if names.count(name) != (name in first.suite)]
        raise InputError(f"the shards do not hold exactly one verdict for {some_of(odd)}", remedy=remedy)
    return first.suite


def _checked(verdict: Verdict, run: SavedRun, target: Path) -> Verdict:
    remedy = "Run that shard again, and keep its whole results folder."
    if verdict.exit_status not in ((0,) if verdict.status == "pass" else (1, 2, 3)):
        raise InputError("its status and exit status disagree", file=run.place, place=verdict.name, remedy=remedy)
    if problem := name_problem(verdict.name):
        if verdict.exit_status < 2:
            raise InputError(problem, file=run.place, remedy=remedy)
        return Verdict(name=verdict.name, status="fail", summary=verdict.summary, exit_status=verdict.exit_status)
    if not all(0 <= picture.frame < limits.FRAMES.most for picture in verdict.pictures):
        raise InputError("a picture's frame is out of range", file=run.place, place=verdict.name, remedy=remedy)
    folder = results.scene_folder(run.folder, verdict.name)
    results.write_verdict(folder, verdict)
    try:
        results.read_verdict(folder)  # checks that its pictures lie inside
    except InputError as error:
        raise InputError(error.problem, file=run.place, place=verdict.name, remedy=remedy) from None
    accept = _words(verdict.accept, "accept")
    if "--results" in accept:
        del accept[accept.index("--results") : accept.index("--results") + 2]
    if accept and shown_path(target) != DEFAULT_RESULTS.as_posix():
        accept += ["--results", shown_path(target)]
    reproduce = _words(verdict.reproduce, "render", "dump")
    return dataclasses.replace(
        verdict,
        accept=command_line(*accept) if accept and (folder / results.ACTUAL).is_dir() else None,
        reproduce=command_line(*reproduce) if reproduce else None,
    )


def _words(command: str | None, *subcommands: str) -> list[str]:
    """People paste these into a shell, so one that came in an artifact is taken apart and quoted again."""
    try:
        words = shlex.split(command or "")
    except ValueError:
        return []
    return words[1:] if words[:2] in (["simcli", name] for name in subcommands) else []


def _install(verdict: Verdict, staged: Path, target: Path) -> None:
    folder = results.make_scene_folder(target, verdict.name)
    with locked(folder):
        results.clear(folder)
        for file in staged.glob("*/*"):
            copy = folder / file.relative_to(staged)
            with file.open("rb") as reading, atomic_write(copy, follow_links=False) as writing:
                shutil.copyfileobj(reading, writing)
        results.write_verdict(folder, verdict)
