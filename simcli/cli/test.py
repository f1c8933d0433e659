"""`simcli test`"""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simcli.base.terminal import printable
from simcli.cli.options import (
    BACKEND,
    code_option,
    golden_option,
    jobs_option,
    progress,
    results_option,
    scheduler_option,
    set_option,
    shard_option,
)
from simcli.cli.reporting import Reporter, report_options

if TYPE_CHECKING:
    from simcli.pipeline.selection import Shard


@click.command("test", short_help="Check scenes against their goldens.")
@click.argument("scenes", metavar="[SCENE]...", nargs=-1)
@golden_option
@click.option(
    "--backend",
    type=BACKEND,
    help="gl is compared with software, under a tolerance.  [default: software; gl where it drew the golden]",
)
@click.option("--update", is_flag=True, help="Write the goldens that are missing or differ.")
@click.option("--upgrade", is_flag=True, help="With --update, also rewrite older goldens with today's fuller checks.")
@click.option("--allow-blank", is_flag=True, help="Let --update write a golden whose frames are one flat colour.")
@click.option("--prune", is_flag=True, help="Delete the goldens that belong to no scene.")
@report_options
@results_option("--results", help="Where verdicts, images of failures and results to accept are left.")
@set_option
@jobs_option
@shard_option
@scheduler_option
@code_option
def command(scenes: tuple[str, ...], prune: bool, shard: "Shard | None", scheduler: str | None, **options: Any) -> None:
    """Check each SCENE against its golden and its expectations, and explain what differs.

    SCENE may also be a model file, or a folder of scenes and models. The default is all in ./scenes.
    """
    from simcli.harness.commands import suite
    from simcli.harness.commands.check import check_file
    from simcli.harness.commands.settings import Settings
    from simcli.harness.record.results import RUN, write_run
    from simcli.harness.record.verdict import ShardInfo, ShardRun, SuiteResult
    from simcli.harness.report.text import describe_skipped, tally
    from simcli.pipeline.renderers import open_renderers

    reporter, results = Reporter.taking_from(options), options["results"]
    if options["upgrade"] and not options["update"]:
        raise click.UsageError("--upgrade rewrites goldens, so it needs --update.")
    if prune and not suite.is_whole_suite(scenes):
        raise click.UsageError("--prune needs the whole suite: name no scenes, or only folders.")
    found = suite.find_suite(scenes, options["golden"], options["update"])
    whole = found.names
    paths = shard.pick(list(whole)) if shard else list(whole)
    with contextlib.suppress(OSError):  # if this run is cut short, a merge must not take the last one for it
        (results / RUN).unlink()
    with reporter.guarding_json(), open_renderers(scheduler) as open_renderer:
        settings = Settings(progress=progress, open_renderer=open_renderer, **options)
        width = max((len(whole[path]) for path in paths), default=0)
        verdicts = tuple(reporter.tell(check_file(path, settings, whole[path]), results, width) for path in paths)
    for line in describe_skipped(found.skipped):
        reporter.say(line)
    stale: tuple[str, ...] = ()
    if whole and suite.is_whole_suite(scenes):
        untested = suite.untested_goldens(settings.golden, found, scenes, results)
        stale = _stale(untested, settings.golden, prune, reporter)
    run = SuiteResult(verdicts, stale)
    if shard:
        run = ShardRun(verdicts, stale, ShardInfo(shard.index, shard.count, tuple(whole.values())))
    if whole:
        reporter.say(f"shard {shard}: {tally(run)}" if shard else tally(run))
        with contextlib.suppress(OSError):  # the scenes have already warned of a folder that cannot be written
            write_run(results, run)
    else:
        click.echo(printable(f"{tally(run)} in {', '.join(scenes) or './scenes'}"), err=True)
    reporter.finish(run, results)


def _stale(untested: dict[str, Path | None], golden: Path, prune: bool, reporter: Reporter) -> tuple[str, ...]:
    """Lists the goldens that the run did not use, and returns those with no scene that are still there."""
    from simcli.harness.record import store
    from simcli.harness.wording import shown_path, some_of

    if kept := [f"{name} ({shown_path(file)})" for name, file in untested.items() if file]:
        reporter.say(printable(f"not tested, since their files lie elsewhere: {some_of(kept, 8)}"))
    stale = tuple(name for name, file in untested.items() if not file)
    for name in stale:
        if prune:
            store.prune(golden, name)
        note = "deleted" if prune else "--prune deletes it"
        reporter.say(printable(f"stale golden, with no scene: {(golden / name).as_posix()} ({note})"))
    return () if prune else stale
