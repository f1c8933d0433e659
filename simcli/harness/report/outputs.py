"""Writes the reports that a command was asked for. A plain pass imports none of them."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from simcli.base.errors import InputError, reason_of, warn
from simcli.base.terminal import printable
from simcli.formats.atomic import write_atomically

if TYPE_CHECKING:
    from simcli.harness.record.verdict import Verdict
    from simcli.harness.report.entry import Entry
    from simcli.harness.report.outcomes import Outcome

REPORT = "report.html"
_OWNER = "test"
"""The command whose report always has that name. Another's is renamed to `COMMAND-report.html`."""


@dataclass(frozen=True)
class Outputs:
    command: str
    """`test`, `diff`, `compare` or `pytest`."""
    results: Path
    say: Callable[[str], None]
    junit: Path | None = None
    html: Path | None = None
    scenes: Path | None = None
    """The results folder that has the scenes' own folders, if that is not `results`."""

    def write(self, outcomes: "Sequence[Outcome]", passed: bool) -> None:
        usual = UsualReport(self.results, self.command, self.say)
        earlier = usual.clear(outcomes)
        on_github = os.environ.get("GITHUB_ACTIONS") == "true"
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if passed and not (earlier or self.html or self.junit or on_github or summary):
            return
        from simcli.harness.report import ci
        from simcli.harness.report.outcomes import NO_SCENES, entries_of
        from simcli.harness.wording import shown_path, some_of

        entries = [*entries_of(outcomes, self.scenes or self.results)]
        report = None
        if self.html:
            from simcli.harness.report.html import write_html

            write_html(report := self.html, usual.title, entries)
        elif entries and not passed:
            report = usual.write(entries, earlier)
        if report:
            self.say(printable(f"report: {shown_path(report)}"))
        if earlier and (self.html or passed or not entries) and (kept := usual.write([], earlier)):
            names = some_of([verdict.name for verdict in earlier])
            self.say(printable(f"failed in an earlier run: {names} (see {shown_path(kept)})"))
        entries = entries or ([] if passed else [NO_SCENES])
        for line in ci.annotations(entries, self.command) if on_github else ():
            self.say(line)
        if summary:
            ci.append_summary(Path(summary), usual.title, entries, shown_path(report) if report else None)
        if self.junit:
            write_atomically(self.junit, ci.junit_xml(self.command, entries))


class UsualReport:
    """The report in the results folder, which several runs and commands share without losing each other's failures."""

    def __init__(self, results: Path, command: str, say: Callable[[str], None]) -> None:
        self.title = f"simcli {command}"
        self._results, self._command, self._say = results, command, say

    def clear(self, outcomes: "Sequence[Outcome]") -> "list[Verdict]":
        """Deletes this command's report, and returns the failed scenes in it that this run has not tested again."""
        earlier = self._untested(outcomes) if self._command == _OWNER else []
        for name in (REPORT, f"{self._command}-{REPORT}"):
            remove_report(self._results / name, self.title)
        return earlier

    def write(self, entries: "Sequence[Entry]", earlier: "Sequence[Verdict]") -> Path | None:
        from simcli.harness.record.results import make_results_folder
        from simcli.harness.report.html import write_html
        from simcli.harness.report.outcomes import entries_of

        kept = [replace(entry, earlier=True) for entry in entries_of(earlier, self._results)]
        path = self._results / REPORT
        try:
            other = _command_of(_only_ours(path))
            if other and self._command == _OWNER:
                path.replace(aside := _only_ours(path.with_name(f"{other}-{REPORT}")))
                self._say(printable(f"the report of simcli {other} is now {aside.as_posix()}"))
            elif other:
                path = _only_ours(path.with_name(f"{self._command}-{REPORT}"))
            make_results_folder(self._results)
            write_html(path, self.title, [*entries, *kept], follow_links=False)
        except (OSError, InputError) as error:  # the verdict matters more than its report
            reason = reason_of(error)
            warn(f"{path}: cannot write the report: {reason}. Choose another place with --html.")
            return None
        return path

    def _untested(self, outcomes: "Sequence[Outcome]") -> "list[Verdict]":
        if _command_of(self._results / REPORT) != self._command:
            return []
        from simcli.harness.record.results import read_verdict, scene_folder

        names, verdicts = [], []
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            data = (self._results / REPORT).read_bytes().partition(b'id="data">')[2].partition(b"</script>")[0]
            names = [entry["name"] for entry in json.loads(data)["entries"] if entry["status"] != "pass"]
        tested = {getattr(outcome, "name", None) for outcome in outcomes}
        for name in (name for name in names if name not in tested):
            with contextlib.suppress(OSError, InputError):
                verdict = read_verdict(scene_folder(self._results, name))
                if verdict.status == "fail" and Path(verdict.scene).exists():
                    verdicts.append(verdict)
        return verdicts


def remove_report(path: Path, title: str) -> None:
    """Deletes the file only if `write_html` made it under this title: a passing `compare` says nothing of `test`."""
    if f"simcli {_command_of(path)}" == title:
        with contextlib.suppress(OSError):
            path.unlink()


def _only_ours(path: Path) -> Path:
    if path.is_file() and not path.is_symlink() and not _command_of(path):
        raise InputError(f"another program's file has the name {path.name}")
    return path


def _command_of(path: Path) -> str | None:
    """The one that wrote this report. None for any other file."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                found = re.search(rb'<meta name="simcli-report" content="simcli ([a-z]+)"', file.read(300))
            return found[1].decode() if found else None
    return None
