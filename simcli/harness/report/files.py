"""What the page shows of a comparison."""

import dataclasses
import functools
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from simcli.formats.images import IMAGE_SUFFIXES
from simcli.harness.judge.comparison import Comparison, FileResult
from simcli.harness.record.verdict import Span
from simcli.harness.report.cases import NO_FILES, file_case
from simcli.harness.report.entry import Entry, table, timeline
from simcli.harness.report.gallery import Shot, spread
from simcli.harness.report.plots import table_plot
from simcli.harness.wording import add_frame, count_of, shown_path

_NUMBER = re.compile(r"[0-9]+(?=\.\w+\Z)")
_SHORTEST_SEQUENCE = 3
_ABSENT = {"missing": "This file is missing", "extra": "No such file is expected"}


def comparison_entries(comparison: Comparison) -> list[Entry]:
    """Images whose names differ only in a closing number are one entry."""
    groups: dict[tuple[str, bool], list[FileResult]] = {}
    for file in comparison.files:
        pattern, numbers = _NUMBER.subn("*", file.name) if _is_image(file) else (file.name, 0)
        groups.setdefault((pattern, bool(numbers)), []).append(file)
    flags = comparison.passing_flags
    # The one flag for images comes first.
    split = 0 if comparison.passing_tolerance is None else 2
    label = "Would pass, in place of --exact" if comparison.exact else "Would pass with"
    entries = []
    for (pattern, _), group in groups.items():
        for files in [group] if len(group) >= _SHORTEST_SEQUENCE else [[file] for file in group]:
            entry = _sequence(pattern, files, comparison) if len(files) > 1 else _single(files[0])
            if entry.case.status == "fail" and all(file.could_pass for file in files):
                entry.commands = {label: shlex.join(flags[split:] if files[0].table else flags[:split])}
            entries.append(entry)
    return entries or [Entry(NO_FILES, _places(comparison))]


def _single(file: FileResult) -> Entry:
    entry = Entry(file_case(file), _places(file))
    if file.passed:
        return entry
    if file.table and file.expected and file.actual:
        rows = [
            [each.column, each.row, each.expected, each.actual, f"{each.rows:,}"] for each in file.table.divergences
        ]
        entry.tables = table("Columns that differ", ("Column", "First at", "Expected", "Actual", "Rows"), rows)
        entry.plot = functools.partial(table_plot, file.expected, file.actual, file.table)
    elif file.pictures or _is_image(file):
        entry.shots = [_shot(0, file)]
    return entry


def _sequence(pattern: str, files: Sequence[FileResult], comparison: Comparison) -> Entry:
    failures = [(index, file) for index, file in enumerate(files) if not file.passed]
    if not failures:
        return Entry(dataclasses.replace(file_case(files[0]), name=pattern, summary=count_of(len(files), "image")))
    spans: list[Span] = []
    for index, _ in failures:
        add_frame(spans, index)
    first = next((file for _, file in failures if file.cause == "unreadable"), failures[0][1])
    summary = f"{len(failures):,} of {count_of(len(files), 'image')} failed. {first.name}: {first.summary}"
    # The frame before the first failure shows what things looked like while they were right.
    before = [(index, files[index]) for index in [failures[0][0] - 1] if index >= 0]
    return Entry(
        dataclasses.replace(file_case(first), name=pattern, summary=summary),
        _places(comparison),
        tables=table("Failed images", ("File", "Finding"), [[file.name, file.summary] for _, file in failures]),
        timeline=timeline(len(files), spans, (Path(files[0].name).name, Path(files[-1].name).name)),
        shots=[_shot(index, file) for index, file in (*spread(failures), *before)],
    )


def _shot(index: int, file: FileResult) -> Shot:
    box = file.image.get("box") if file.image else None
    facts = {
        "frame": index,
        "label": Path(file.name).name,
        "note": file.summary,
        "differs": not file.passed,
        "boxes": [{"label": "", "expected": box, "actual": box}] if box else [],
        "absent": dict.fromkeys(("expected", "actual"), _ABSENT.get(file.cause or "", "This file cannot be read")),
    }
    originals = {role: path for role, path in _sides(file).items() if path.is_file()}
    return Shot({**originals, **file.pictures}, facts)


def _sides(pair: Comparison | FileResult) -> dict[str, Path]:
    return {role: path for role, path in (("expected", pair.expected), ("actual", pair.actual)) if path}


def _places(pair: Comparison | FileResult) -> dict[str, str]:
    return {role: shown_path(path) for role, path in _sides(pair).items()}


def _is_image(file: FileResult) -> bool:
    return Path(file.name).suffix.lower() in IMAGE_SUFFIXES
