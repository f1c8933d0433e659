"""The outcome of comparing files. Text and JSON are views of it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from simcli.base.terminal import printable
from simcli.formats.table import fold
from simcli.harness.judge.tables.difference import TableDifference
from simcli.harness.wording import count_of, some_of

Cause = Literal["pixels", "size", "values", "missing", "extra", "unreadable"]

_MOST_LINES = 20


@dataclass(frozen=True)
class FileResult:
    """One pair of files. It holds no pixels, so that a folder of any length fits in memory."""

    name: str
    """The path inside the folders, with forward slashes."""
    expected: Path | None
    actual: Path | None
    cause: Cause | None
    """None if the pair passes."""
    summary: str
    image: Mapping[str, Any] | None = None
    """`ImageDifference.to_json()`, for images that are not equal."""
    table: TableDifference | None = None
    pictures: Mapping[str, Path] = field(default_factory=dict)
    """The `expected`, `actual` and `diff` images that were saved."""

    @property
    def passed(self) -> bool:
        return self.cause is None

    @property
    def could_pass(self) -> bool:
        """Whether some tolerance would pass the pair."""
        if table := self.table:
            unmatched = table.missing_rows or table.extra_rows or table.missing_columns or table.extra_columns
            return table.compared_rows > 0 and not unmatched and all(each.numeric for each in table.divergences)
        return self.cause in (None, "pixels")

    def to_json(self) -> dict[str, Any]:
        view = {"name": self.name, "status": _status(self.passed), "cause": self.cause, "summary": self.summary}
        pictures = {role: path.as_posix() for role, path in self.pictures.items()}
        more = {"image": self.image, "table": self.table and self.table.to_json(), "pictures": pictures}
        return view | {key: value for key, value in more.items() if value}


@dataclass(frozen=True)
class Comparison:
    expected: Path
    actual: Path
    files: tuple[FileResult, ...]
    exact: bool = False
    skipped: tuple[str, ...] = ()
    """Files in the folders that are neither images nor tables."""
    results: Path | None = None
    """The folder for the pictures of failures."""
    passing_tolerance: int | None = None
    """The least `tolerance_levels` that passes every pair of images of one size. None if they pass already."""

    @property
    def passed(self) -> bool:
        return bool(self.files) and not self.failures

    @property
    def failures(self) -> list[FileResult]:
        return [file for file in self.files if not file.passed]

    @property
    def exit_status(self) -> int:
        return 2 if any(file.cause == "unreadable" for file in self.files) else int(not self.passed)

    @property
    def passing_flags(self) -> list[str]:
        """Flags to add, and to use instead of `--exact`, with which every pair that a tolerance can mend passes."""
        flags = [] if self.passing_tolerance is None else ["--tolerance-levels", str(self.passing_tolerance)]
        tables = [file.table for file in self.files if file.table]
        least: dict[str, float] = {}
        for column, amount in (item for table in tables for item in table.passing_abs_tolerance.items()):
            least[fold(column)] = max(amount, least.get(fold(column), 0))
        for column in dict.fromkeys(each.column for table in tables for each in table.divergences if each.numeric):
            flags += ["--abs-tolerance", f"{column}={least.get(fold(column), 0):g}"]
        return flags

    def to_json(self) -> dict[str, Any]:
        files = [file.to_json() for file in self.files]
        return {"status": _status(self.passed), "files": files, "skipped": [*self.skipped]}

    def to_text(self) -> str:
        if not self.files:
            return f"FAIL  nothing to compare: {self.expected} and {self.actual} hold no images or CSV files"
        failures = self.failures
        shown = self.files if len(self.files) == 1 else failures[:_MOST_LINES]
        width = max((len(file.name) for file in shown), default=0)
        lines = [f"{file.name:{width}}  {'pass' if file.passed else 'FAIL'}  {file.summary}" for file in shown]
        if len(failures) > _MOST_LINES:
            lines.append(f"also failing: {some_of([file.name for file in failures[_MOST_LINES:]])}")
        if self.skipped:
            lines.append(f"not compared, being neither images nor CSV files: {some_of(self.skipped)}")
        if flags := self.passing_flags:
            instead = ", instead of --exact" if self.exact else ""
            which = "" if all(file.could_pass for file in failures) else " the values that differ"
            lines.append(f"smallest tolerance that would pass{which}{instead}: {shlex.join(flags)}")
        if any(file.pictures for file in failures):
            lines.append(f"expected, actual and diff images are in {self.results}")
        if len(self.files) > 1:
            total = count_of(len(self.files), "file")
            lines.append(f"{len(failures):,} of {total} failed" if failures else f"all {total} passed")
        return "\n".join(map(printable, lines))


def _status(passed: bool) -> str:
    return "pass" if passed else "fail"
