"""`simcli merge`"""

from pathlib import Path
from typing import Any

import click

from simcli.cli.options import results_option
from simcli.cli.reporting import Reporter, report_options


@click.command("merge", short_help="Join the results of a suite's shards.")
@click.argument("sources", metavar="DIR|ZIP...", nargs=-1, required=True, type=click.Path(path_type=Path))
@results_option("--output", "-o", help="The results folder to make.")
@report_options
def command(sources: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Join the results of `simcli test --shard I/N` into one results folder and report, which `accept` works from.

    The exit status is that of the whole suite. A missing or repeated shard is an error.
    """
    from simcli.base.terminal import printable
    from simcli.harness.commands.merge import merge
    from simcli.harness.report.text import tally

    reporter = Reporter.taking_from(options)
    run = merge(sources, output)
    width = max((len(verdict.name) for verdict in run.scenes), default=0)
    for verdict in run.scenes:
        reporter.tell(verdict, output, width)
    for name in run.stale:
        reporter.say(printable(f"stale golden, with no scene: {name}"))
    reporter.say(tally(run))
    reporter.finish(run, output)
