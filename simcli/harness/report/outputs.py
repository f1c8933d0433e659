"""Writes the reports that a command was asked for. A plain pass imports none of them."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from simcli.base.errors import InputError, warn
from simcli.base.terminal import printable
from simcli.formats.atomic import write_atomically

if TYPE_CHECKING:
    from simcli.harness.report.entries import Outcome
    from simcli.harness.report.entry import Entry

REPORT = "report.html"


@dataclass(frozen=True)
class Outputs:
    command: str
    """`test` or `compare`."""
    results: Path
    say: Callable[[str], None]
    junit: Path | None = None
    html: Path | None = None

    def write(self, outcomes: "Sequence[Outcome]", passed: bool) -> None:
        remove_report(self.results / REPORT, self._title)
        on_github = os.environ.get("GITHUB_ACTIONS") == "true"
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if passed and not (self.html or self.junit or on_github or summary):
            return
        from simcli.harness.report import github, junit
        from simcli.harness.report.entries import NO_SCENES, entries_of
        from simcli.harness.wording import shown_path

        entries = [*entries_of(outcomes, self.results)]
        if report := self._write_html(entries) if self.html or (entries and not passed) else None:
            self.say(printable(f"report: {shown_path(report)}"))
        entries = entries or ([] if passed else [NO_SCENES])
        for line in github.annotations(entries) if on_github else ():
            self.say(line)
        if summary:
            github.append_summary(Path(summary), self._title, entries, shown_path(report) if report else None)
        if self.junit:
            write_atomically(self.junit, junit.junit_xml(self.command, entries))

    @property
    def _title(self) -> str:
        return f"simcli {self.command}"

    def _write_html(self, entries: "Sequence[Entry]") -> Path | None:
        from simcli.harness.record.results import make_results_folder
        from simcli.harness.report.html import write_html

        if self.html:
            write_html(self.html, self._title, entries)
            return self.html
        usual = self.results / REPORT
        try:
            if usual.is_file() and not usual.is_symlink() and not _is_report(usual, ""):
                raise InputError("another program's file has that name")
            make_results_folder(self.results)
            write_html(usual, self._title, entries, follow_links=False)
        except (OSError, InputError) as error:  # the verdict matters more than its report
            reason = error.problem if isinstance(error, InputError) else (error.strerror or str(error)).lower()
            warn(f"{usual}: cannot write the report: {reason}. Choose another place with --html.")
            return None
        return usual


def remove_report(path: Path, title: str) -> None:
    """Deletes the file only if `write_html` made it under this title: a passing `compare` says nothing of `test`."""
    with contextlib.suppress(OSError):
        if path.is_file() and _is_report(path, f'{title}"'):
            path.unlink()


def _is_report(path: Path, title_start: str) -> bool:
    with path.open("rb") as file:
        return f'<meta name="simcli-report" content="{title_start}'.encode() in file.read(300)
