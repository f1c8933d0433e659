"""The outcome of comparing files. Text and JSON are views of it."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from simcli.base.terminal import printable
from simcli.formats.table import column_key
from simcli.harness.judge.tables.difference import TableDifference
from simcli.harness.wording import command_line, count_of, relative_path, some_of

FileCause = Literal["pixels", "size", "values", "timing", "bytes", "missing", "extra", "unreadable"]

DEFAULT_FOLDER = Path("simcli-results/compare")
_MOST_LINES = 20


@dataclass(frozen=True)
class FileResult:
    """One pair of files. It holds no pixels, so that a folder of any length fits in memory."""

    name: str
    """The path inside the folders, with forward slashes."""
    expected: Path | None
    actual: Path | None
    cause: FileCause | None
    """None if the pair passes."""
    summary: str
    image: Mapping[str, Any] | None = None
    """`ImageDifference.to_json()`, for images that are not equal."""
    table: TableDifference | None = None
    pictures: Mapping[str, Path] = field(default_factory=dict)
    """The `expected`, `actual` and `diff` images that were saved."""
    array: Mapping[str, Any] | None = None
    """`ArrayDifference.to_json()` of the first array that fails, with its `name` in the file."""
    preview: bool = False
    """Whether the pictures only stand for labels or floats, so that their levels are not the values."""
    passing_flags: Sequence[str] = ()
    """What to add for this pair to pass. Empty if nothing would, or only a tolerance that passes next to anything."""

    @property
    def passed(self) -> bool:
        return self.cause is None

    @property
    def could_pass(self) -> bool:
        return self.passed or bool(self.passing_flags)

    @property
    def acceptable(self) -> bool:
        return self.cause not in (None, "unreadable")

    @property
    def signature(self) -> str:
        """Equal for failures of the same thing in the same series of files."""
        detail = self.summary if self.cause == "size" else ""
        if self.table:
            detail = re.sub(r" differs from .*? rows?(?=;|$)|[\d,]+ ", "", self.summary)
        return f"{self.cause} {series_of(self.name)} {detail}"

    def to_json(self) -> dict[str, Any]:
        view = {"name": self.name, "status": _status(self.passed), "cause": self.cause, "summary": self.summary}
        pictures = {role: path.as_posix() for role, path in self.pictures.items()}
        more: dict[str, Any] = {"image": self.image, "array": self.array, "table": self.table and self.table.to_json()}
        more |= {"pictures": pictures, "passing_flags": [*self.passing_flags]}
        return view | {key: value for key, value in more.items() if value}


@dataclass(frozen=True)
class Comparison:
    expected: Path
    actual: Path
    files: tuple[FileResult, ...]
    exact: bool = False
    skipped: tuple[str, ...] = ()
    """Files in the folders that are no images, arrays, videos or tables."""
    results: Path | None = None
    """The folder for the pictures of failures."""
    passing_tolerance: int | None = None
    """The least `tolerance_levels` that passes every pair of images of one size. None unless that is useful."""
    skipped_differing: tuple[str, ...] = ()
    """The skipped files that have other bytes, or are on one side only."""
    kept: bool = False
    """Whether `results` holds what it takes to accept the failures."""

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
    def leading_failures(self) -> list[FileResult]:
        """The first of each cause and format, then the first of each other signature, then the repeats."""
        failures = self.failures
        broad = {(file.cause, Path(file.name).suffix.lower()): file.name for file in reversed(failures)}
        narrow = {file.signature: file.name for file in reversed(failures)}
        firsts, seconds = set(broad.values()), set(narrow.values())
        return sorted(failures, key=lambda file: (file.name not in firsts, file.name not in seconds))

    @property
    def passing_flags(self) -> list[str]:
        """Flags to add, and to use instead of `--exact`, with which all pairs pass. Empty if no useful ones do."""
        failures = self.failures
        if not all(file.could_pass for file in failures):
            return []
        own = [flag for file in failures for flag in file.passing_flags]
        if "--tolerance-levels" in own and self.passing_tolerance is None:
            return []
        flags = ["--ignore-invisible"] * ("--ignore-invisible" in own)
        flags += ["--tolerance-levels", str(self.passing_tolerance)] * (self.passing_tolerance is not None)
        tables = [file.table for file in self.files if file.table]
        least: dict[str, float] = {}
        for column, amount in (item for table in tables for item in table.passing_abs_tolerance.items()):
            least[column_key(column)] = max(amount, least.get(column_key(column), 0))
        amounts = {each.column: least.get(column_key(each.column), 0) for table in tables for each in table.divergences}
        if not all(table_flags(table, amounts) for table in tables if table.divergences):
            return []
        for file in failures:
            if file.array:
                series = series_of(file.name) if len(failures) > 1 else file.name
                amounts[series] = max(file.array["passing_abs_tolerance"], amounts.get(series, 0))
        return flags + tolerance_flags(amounts)

    def accept_command(self, names: Sequence[str] = ()) -> list[str] | None:
        """It names what it will overwrite, by a path that holds on another machine."""
        if not (self.kept and self.results):
            return None
        results = [] if self.results == DEFAULT_FOLDER else ["--results", relative_path(self.results)]
        return ["simcli", "accept", "--expected", relative_path(self.expected), *results, *names]

    def to_json(self) -> dict[str, Any]:
        files = [file.to_json() for file in self.files]
        skipped = {"skipped": [*self.skipped], "skipped_differing": [*self.skipped_differing]}
        return {"status": _status(self.passed), "files": files, **skipped}

    def to_text(self) -> str:
        failures, flags = self.leading_failures, self.passing_flags
        instead = ", instead of --exact" if self.exact else ""
        shown = self.files if len(self.files) == 1 else failures[:_MOST_LINES]
        width = max((len(file.name) for file in shown), default=0)
        lines = []
        for file in shown:
            line = f"{file.name:{width}}  {'pass' if file.passed else 'FAIL'}  {file.summary}"
            if file.passing_flags and [*file.passing_flags] != flags:
                line += f"; would pass with {shlex.join(file.passing_flags)}{instead}"
            lines.append(line)
        if not self.files:
            lines.append(f"FAIL  nothing to compare: {self.expected} and {self.actual} hold no images or CSV files")
        for cause, count in Counter(file.cause for file in failures[_MOST_LINES:]).items():
            names = [file.name for file in failures[_MOST_LINES:] if file.cause == cause]
            lines.append(f"{count:,} more failed ({cause}): {some_of(names)}")
        if differing := self.skipped_differing:
            option = shlex.join(
                ("--include", f"*{Path(differing[0]).suffix}" if Path(differing[0]).suffix else differing[0])
            )
            lines.append(f"not compared, and not the same: {some_of(differing, _MOST_LINES)}. To compare, add {option}")
        if same := sorted(set(self.skipped) - set(differing)):
            lines.append(f"not compared, but byte for byte the same: {some_of(same)}")
        if flags:
            what = "option" if flags == ["--ignore-invisible"] else "smallest tolerance"
            lines.append(f"{what} that would pass{instead}: {shlex.join(flags)}")
        if any(file.pictures for file in failures):
            lines.append(f"expected, actual and diff images are in {self.results}")
        if command := self.accept_command():
            lines.append(f"to overwrite what is expected: {command_line(*command[1:])}")
        if len(self.files) > 1:
            total = count_of(len(self.files), "file")
            lines.append(f"{len(failures):,} of {total} failed" if failures else f"all {total} passed")
        return "\n".join(map(printable, lines))


def series_of(name: str) -> str:
    """`depth_*.npy` for `depth_00012.npy`."""
    return re.sub(r"[0-9]+(?=\.\w+\Z)", "*", name)


def tolerance_flags(amounts: Mapping[str, float]) -> list[str]:
    return [word for name, amount in amounts.items() for word in ("--abs-tolerance", f"{name}={amount:g}")]


def is_useful(tolerance: float, spread: float, value: float) -> bool:
    """Half the spread would pass one constant for all the values. Where they are constant, their size is the scale."""
    return tolerance < spread / 2 if spread else tolerance <= max(abs(value) / 10, 1e-3)


def table_flags(table: TableDifference, amounts: Mapping[str, float] | None = None) -> list[str]:
    """The flags that pass the table, by default with its own least amounts, if all of them are useful."""
    unmatched = table.missing_rows or table.extra_rows or table.missing_columns or table.extra_columns
    if unmatched or not all(each.numeric for each in table.divergences):
        return []
    needed = {each.column: (amounts or table.passing_abs_tolerance).get(each.column, 0) for each in table.divergences}
    useful = (
        is_useful(needed[each.column], table.spreads.get(each.column, 0), _number(each.expected))
        for each in table.divergences
    )
    return tolerance_flags(needed) if all(useful) else []


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return 0


def _status(passed: bool) -> str:
    return "pass" if passed else "fail"
