"""`simcli diff`"""

from pathlib import Path
from typing import Any

import click

from simcli.cli.options import golden_option, results_option
from simcli.cli.reporting import Reporter, report_options


@click.command("diff", short_help="Explain how goldens changed between revisions or folders.")
@click.argument("old")
@click.argument("new", required=False)
@golden_option
@report_options
@results_option("--results", help="Where the report is left, and in diff/ the images.")
def command(old: str, new: str | None, golden: Path, results: Path, **options: Any) -> None:
    """Explain how the goldens of NEW differ from those of OLD, without running anything.

    Each is a git revision or a folder of goldens. NEW is the working tree by default. The JSON and the exit status are
    those of `simcli test`, so 1 means that a golden changed, came or went.
    """
    from simcli.harness.commands.diff import diff
    from simcli.harness.record.results import DIFF
    from simcli.harness.record.verdict import SuiteResult
    from simcli.harness.wording import count_of

    reporter = Reporter.taking_from(options)
    run = SuiteResult(tuple(diff(old, new, golden, results / DIFF)))
    width = max((len(verdict.name) for verdict in run.scenes), default=0)
    for verdict in run.scenes:
        reporter.tell(verdict, results / DIFF, width)
    if run.scenes:
        changed = [verdict for verdict in run.scenes if verdict.status == "fail"]
        reporter.say(f"{count_of(len(run.scenes), 'golden')}: {len(changed) or 'none'} changed")
    else:
        click.echo("neither side has a golden. Name their folder with --golden.", err=True)
    reporter.finish(run, results, "diff", results / DIFF)
