"""Joins the results of a suite's shards into one results folder."""

import contextlib
import dataclasses
import itertools
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from simcli.base import limits
from simcli.base.errors import InputError
from simcli.formats.atomic import copy_atomically
from simcli.harness.record import results
from simcli.harness.record.archive import unpacked
from simcli.harness.record.locking import locked
from simcli.harness.record.store import name_problem
from simcli.harness.record.typed_json import from_plain, parse_json, to_json
from simcli.harness.record.verdict import Invocation, ShardInfo, ShardRun, SuiteResult, Verdict
from simcli.harness.report.advice import with_commands
from simcli.harness.wording import some_of


class SavedRun(NamedTuple):
    place: Path
    run: ShardRun
    folder: Path
    """A copy of its results folder."""


def merge(sources: Sequence[Path], target: Path) -> SuiteResult:
    """Everything is read and checked before `target` is touched, so it may be one of the sources."""
    with contextlib.ExitStack() as stack:
        saved = [run for source in sources for run in _runs(source, stack.enter_context(unpacked(source)), target)]
        suite = _whole_suite(saved)
        found = {each.name: (_checked(each, run, target), run) for run in saved for each in run.run.scenes}
        (target / results.RUN).unlink(missing_ok=True)
        for verdict, run in found.values():
            if not name_problem(verdict.name):
                _install(verdict, results.scene_folder(run.folder, verdict.name), target)
    stale = dict.fromkeys(name for run in saved for name in run.run.stale)
    merged = SuiteResult(tuple(found[name][0] for name in suite), tuple(stale))
    results.write_run(target, merged)
    return merged


def _runs(source: Path, copies: Mapping[Path, Path], target: Path) -> list[SavedRun]:
    runs = []
    for place, copy in copies.items():
        try:
            if (copy / results.RUN).exists():
                runs.append(SavedRun(place, from_plain(ShardRun, parse_json((copy / results.RUN).read_bytes())), copy))
                to_json(runs[-1].run)  # refuses NaN, which Python's parser lets through
        except ValueError as error:
            problem = f"not the record of a run: {error}"
            raise InputError(problem, file=place / results.RUN, remedy="Run that shard again.") from None
    if not runs:
        remedy = "Name the results folders that `simcli test --shard` left, or zip files of them."
        raise InputError(f"there is no {results.RUN} in here, so no finished run", file=source, remedy=remedy)
    # `--json test.json` leaves a copy above the results folder, and an earlier merge may lie among the shards.
    runs = [run for run in runs if not any(run.place in each.place.parents and run.run == each.run for each in runs)]
    return [run for run in runs if run.run.shard or run.place.resolve() != target.resolve()] or runs


def _whole_suite(saved: Sequence[SavedRun]) -> tuple[str, ...]:
    """The names of the scenes, if the runs are each shard of one suite exactly once."""
    parts = [run.run.shard or ShardInfo(1, 1, tuple(verdict.name for verdict in run.run.scenes)) for run in saved]
    first, remedy = parts[0], "Give the results of each shard of one run, once."
    places: dict[int, Path] = {}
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
    if verdict.status == "pass" or verdict.exit_status > 1:
        return dataclasses.replace(verdict, accept=None, reproduce=None)
    verdict = dataclasses.replace(verdict, invocation=verdict.invocation or _invocation_of_old(verdict))
    return with_commands(verdict, target, bool(verdict.accept) and (folder / results.ACTUAL).is_dir())


def _invocation_of_old(verdict: Verdict) -> Invocation:
    """The first release saved only the commands."""
    words: list[str] = []
    with contextlib.suppress(ValueError):
        words = shlex.split(verdict.accept or verdict.reproduce or "")
    pairs = list(itertools.pairwise(words))
    overrides = tuple(value for flag, value in pairs if flag == "--set")
    return Invocation(overrides, dict(pairs).get("--golden", ""), "--allow-blank" in words)


def _install(verdict: Verdict, staged: Path, target: Path) -> None:
    folder = results.make_scene_folder(target, verdict.name)
    with locked(folder):
        results.clear(folder)
        for file in staged.glob("*/*"):
            copy = folder / file.relative_to(staged)
            copy_atomically(file, copy)
        results.write_verdict(folder, verdict)
