"""Verdicts and comparisons as entries."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simcli.formats.images import IMAGE_SUFFIXES
from simcli.harness.judge.comparison import Comparison, FileResult, series_of
from simcli.harness.record.results import ACTUAL, EXPECTED, SCENES
from simcli.harness.record.spans import Span, add_frame
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.advice import accept_options, scene_word
from simcli.harness.report.entry import Accept, Entry, EntryStatus, FrameView, failures_by_turns
from simcli.harness.report.frames import Frames, timeline
from simcli.harness.report.gallery import coarse_to_fine
from simcli.harness.report.plots import scene_plot, table_plot
from simcli.harness.report.text import describe, describe_change
from simcli.harness.wording import command_line, count_of, frames_phrase, shown_path, some_of

Outcome = Verdict | Comparison
NO_SCENES = Entry("simcli test", "fail", None, "no scenes to test")

_NO_FILES = "nothing to compare: the folders hold no images or CSV files"
_ABSENT = {"missing": "This file is missing", "extra": "No such file is expected"}
_NUMBER = re.compile(r"[0-9]+(?=\.\w+\Z)")
_MOST_ROWS, _MOST_SIGNATURES, _SHORTEST_SEQUENCE = 100, 12, 3


def entries_of(outcomes: Iterable[Outcome], results: Path) -> Iterator[Entry]:
    """One for each scene or file. `results` is where the scenes left their folders."""
    for outcome in outcomes:
        if isinstance(outcome, Verdict):
            yield _scene(outcome, results)
        elif outcome.files:
            yield from _files(outcome)
        else:
            yield Entry("simcli compare", "fail", None, _NO_FILES, facts=_places(outcome))


def with_series_joined(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Pictures whose names differ only in a closing number become one entry."""
    groups: dict[int, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(id(entry.series or entry), []).append(entry)
    for group in groups.values():
        yield _sequence(series, group) if (series := group[0].series) else group[0]


def _scene(verdict: Verdict, results: Path) -> Entry:
    lines = [line.strip() for line in describe(verdict, results)[1:]]
    status = "error" if verdict.exit_status > 1 else verdict.status
    entry = Entry(verdict.name, status, verdict.cause, verdict.summary, lines, verdict.scene)
    scene = verdict.scene and scene_word(verdict)
    backend = "" if verdict.backend == "software" else verdict.backend  # an engine that draws has that name too
    facts = {"scene": scene, "back end": backend, "driver": verdict.driver, "golden": verdict.golden}
    entry.facts = {label: text for label, text in facts.items() if text}
    inputs = [[describe_change(change)] for change in verdict.input_changes]
    if not inputs and verdict.accept and verdict.scene and verdict.cause != "missing":
        inputs = [["none of the scene's inputs"]]
    entry.tables = _table("Changed since the golden", (), inputs)
    if verdict.status == "pass":
        return entry
    folder = results / SCENES / verdict.name
    unmet = [f"expectation: {text}" for text in verdict.failed_expectations if text != verdict.summary]
    entry.notes = [*verdict.details, *unmet]
    entry.commands = {"Reproduce": verdict.reproduce, "Accept": verdict.accept}
    if verdict.accept:
        entry.accept = Accept(("accept", *accept_options(verdict, results)), (scene_word(verdict),))
    objects = [
        [each.name, each.kind, frames_phrase(each.frames), f"{each.expected_pixels:,}", f"{each.actual_pixels:,}"]
        for each in verdict.object_changes
    ]
    entry.tables = [
        *entry.tables,
        *_table("Objects", ("Name", "Change", "Where", "Expected pixels", "Actual pixels"), objects),
    ]
    if verdict.pictures:
        frames = Frames(verdict, folder)
        entry.timeline, entry.shots = frames.timeline(), frames.shots
    if divergence := verdict.divergence:
        entry.plot = lambda: scene_plot(verdict, divergence, folder)
    return entry


def _files(comparison: Comparison) -> Iterator[Entry]:
    groups: dict[str, list[FileResult]] = {}
    for file in comparison.files:
        groups.setdefault(series_of(file.name), []).append(file)
    series = {}
    for name, files in groups.items():
        if len(files) >= _SHORTEST_SEQUENCE and any(file.pictures or _is_image(file) for file in files):
            own = any("--tolerance-levels" in file.passing_flags for file in files)
            part = replace(comparison, files=(*files,), passing_tolerance=comparison.passing_tolerance if own else None)
            series[name] = Entry(name, "pass", None, count_of(len(files), "image"), facts=_places(comparison))
            _advise(series[name], comparison, part.passing_flags, files)
    for file in comparison.files:
        entry = _file(file)
        entry.series = series.get(series_of(file.name))
        _advise(entry, comparison, file.passing_flags, [file])
        yield entry


def _advise(entry: Entry, comparison: Comparison, flags: Sequence[str], files: Sequence[FileResult]) -> None:
    entry.commands = {"Would pass, in place of --exact" if comparison.exact else "Would pass with": shlex.join(flags)}
    if any(file.acceptable for file in files) and (words := comparison.accept_command()):
        entry.accept = Accept((*words[1:], *["--"] * entry.name.startswith("-")), (entry.name,))
        entry.commands = {"Accept": command_line(*entry.accept.start, entry.name), **entry.commands}
        if any(file.cause == "missing" for file in files):
            entry.notes = ["Accepting this deletes what is missing from the expected folder too."]


def _file(file: FileResult) -> Entry:
    status: EntryStatus = "pass" if file.passed else "error" if file.cause == "unreadable" else "fail"
    lines = [f"{role}: {shown_path(path)}" for role, path in file.pictures.items()]
    places = _places(file)
    entry = Entry(file.name, status, file.cause, file.summary, lines, next(iter(places.values()), ""), places)
    entry.signature = file.signature
    if (table := file.table) and (expected := file.expected) and (actual := file.actual) and not file.passed:
        rows = [[each.column, each.row, each.expected, each.actual, f"{each.rows:,}"] for each in table.divergences]
        entry.tables = _table("Columns that differ", ("Column", "First at", "Expected", "Actual", "Rows"), rows)
        entry.plot = lambda: table_plot(expected, actual, table)
    elif file.pictures or (_is_image(file) and file.cause not in ("timing", "bytes", "values")):
        entry.shots = lambda: [_file_view(file)]
    return entry


def _sequence(series: Entry, images: Sequence[Entry]) -> Entry:
    failures = {index: each for index, each in enumerate(images) if each.status != "pass"}
    if not failures:
        return replace(series, facts={})
    spans: list[Span] = []
    signatures: dict[str, list[int]] = {}
    for index, each in failures.items():
        add_frame(spans, index)
        signatures.setdefault(each.signature, []).append(index)
    alike = [
        signatures[each.signature] for each in failures_by_turns(images[indices[0]] for indices in signatures.values())
    ]
    leaders = [indices[0] for indices in alike]
    opening = next(
        (index for index, each in failures.items() if each.status == "fail" and each.cause not in _ABSENT), 0
    )
    # The frame before the first failure shows what things looked like while they were right.
    chosen = dict.fromkeys((max(opening, leaders[0]), *leaders, *coarse_to_fine([*failures]), max(leaders[0] - 1, 0)))
    rows = [[images[index].name, images[index].summary] for index in dict.fromkeys((*leaders, *failures))]
    first = min(failures.values(), key=lambda each: each.status != "error")
    return replace(
        series,
        status=first.status,
        cause=first.cause,
        summary=f"{len(failures):,} of {series.summary} failed",
        signature=first.signature,
        notes=[
            *(_repeats([images[index] for index in indices]) for indices in alike[:_MOST_SIGNATURES]),
            *series.notes,
        ],
        tables=_table("Failed images", ("File", "Finding"), rows),
        timeline=timeline(len(images), spans, (Path(images[0].name).name, Path(images[-1].name).name)),
        shots=lambda: [
            FrameView(shot.files, shot.facts | {"frame": at}) for at in chosen for shot in images[at].shots()
        ],
    )


def _repeats(alike: Sequence[Entry]) -> str:
    others = some_of([(_NUMBER.findall(each.name) or [each.name])[0] for each in alike[1:]])
    return f"{alike[0].name}: {alike[0].summary}" + (f". Likewise {others}" if others else "")


def _file_view(file: FileResult) -> FrameView:
    box = (file.image or file.array or {}).get("box")
    facts = {"frame": 0, "label": Path(file.name).name, "note": file.summary, "differs": not file.passed}
    facts["preview"] = file.preview and ("numbers" if file.array else "labels")
    facts["boxes"] = [{"label": "", "expected": box, "actual": box}] if box else []
    facts["absent"] = dict.fromkeys((EXPECTED, ACTUAL), _ABSENT.get(file.cause or "", "This file cannot be read"))
    return FrameView({role: path for role, path in _sides(file).items() if path.is_file()} | {**file.pictures}, facts)


def _is_image(file: FileResult) -> bool:
    return Path(file.name).suffix.lower() in IMAGE_SUFFIXES


def _sides(pair: Comparison | FileResult) -> dict[str, Path]:
    return {role: path for role, path in (("expected", pair.expected), ("actual", pair.actual)) if path}


def _places(pair: Comparison | FileResult) -> dict[str, str]:
    return {role: shown_path(path) for role, path in _sides(pair).items()}


def _table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """One table, or none if it would be empty."""
    shown = {"title": title, "head": head, "rows": rows[:_MOST_ROWS], "more": max(0, len(rows) - _MOST_ROWS)}
    return [shown] if rows else []
