"""The outcome of comparing files. Text and JSON are views of it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from simcli.harness.compare.tables import TableDifference
from simcli.harness.compare.wording import count_of, some_of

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
        failures = self.failures
        levels = [file.image["passing_tolerance"] for file in failures if file.image and file.cause == "pixels"]
        flags = ["--tolerance-levels", str(max(levels))] if levels else []
        amounts: dict[str, float] = {}
        for each in (each for file in failures if file.table for each in file.table.divergences):
            if each.passing_abs_tolerance is not None:
                amounts[each.column] = max(each.passing_abs_tolerance, amounts.get(each.column, 0))
        return flags + [word for name, amount in amounts.items() for word in ("--abs-tolerance", f"{name}={amount:g}")]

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
            instead = " instead of --exact" if self.exact else ""
            lines.append(f"smallest tolerance that would pass{instead}: {shlex.join(flags)}")
        if any(file.pictures for file in failures):
            lines.append(f"expected, actual and diff images are in {self.results}")
        if len(self.files) > 1:
            total = count_of(len(self.files), "file")
            lines.append(f"{len(failures):,} of {total} failed" if failures else f"all {total} passed")
        # A file name or a cell could otherwise steer the terminal, or start a line that CI takes for a command.
        return "\n".join("".join(each if each.isprintable() else repr(each)[1:-1] for each in line) for line in lines)


def _status(passed: bool) -> str:
    return "pass" if passed else "fail"
