"""The options and the output that `test`, `diff`, `merge` and `compare` share."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import click

from simcli.cli.options import write_json

if TYPE_CHECKING:
    from simcli.harness.record.verdict import SuiteResult, Verdict
    from simcli.harness.report.outputs import Outputs


def _file(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path == Path("-"):
        raise click.BadParameter("name a file; only --json can go to standard output.")
    return path


def report_options(command: Callable[..., None]) -> Callable[..., None]:
    file: dict[str, Any] = {"type": click.Path(dir_okay=False, path_type=Path), "callback": _file, "metavar": "FILE"}
    for option in (
        click.option("--html", **file, help="Write the HTML report here, even for a pass.  [default: for a failure]"),
        click.option("--junit", **file, help="Write the results as JUnit XML."),
        click.option("--json", metavar="FILE", help="Write the results as JSON; - is standard output."),
    ):
        command = option(command)
    return command


@dataclass(frozen=True)
class Reporter:
    json: str | None
    junit: Path | None
    html: Path | None

    @classmethod
    def taking_from(cls, options: dict[str, Any]) -> Self:
        return cls(*map(options.pop, ("json", "junit", "html")))

    def say(self, text: str) -> None:
        """Goes to standard error when standard output is for JSON."""
        click.echo(text, err=self.json == "-")

    def guarding_json(self) -> contextlib.AbstractContextManager[object]:
        """Keeps what a scene's own code prints out of the JSON."""
        return contextlib.redirect_stdout(sys.stderr if self.json == "-" else sys.stdout)

    def outputs(self, command: str, results: Path, scenes: Path | None = None) -> "Outputs":
        from simcli.harness.report.outputs import Outputs

        return Outputs(command, results, self.say, self.junit, self.html, scenes)

    def tell(self, verdict: "Verdict", results: Path, width: int) -> "Verdict":
        from simcli.base.terminal import printable_lines
        from simcli.harness.report.text import describe

        is_error = verdict.exit_status > 1
        self.say("\n".join(describe(replace(verdict, summary="") if is_error else verdict, results, width)))
        if is_error:
            click.echo(printable_lines(f"error: {verdict.summary}"), err=True)
        return verdict

    def finish(self, run: "SuiteResult", results: Path, command: str = "test", scenes: Path | None = None) -> NoReturn:
        from simcli.harness.record.results import run_json

        write_json(self.json, run_json(run))
        self.outputs(command, results, scenes).write(run.scenes, run.status == "pass")
        click.get_current_context().exit(run.exit_status)
