"""`simcli test`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simcli.cli.options import code_option, jobs_option, progress, set_option

if TYPE_CHECKING:
    from simcli.harness.settings import Settings
    from simcli.harness.verdict import Run, Verdict

_FOLDER = click.Path(file_okay=False, path_type=Path)
golden_option = click.option(
    "--golden", type=_FOLDER, default="golden", show_default=True, metavar="DIR", help="Holds a golden for each scene."
)


@click.command("test", short_help="Check scenes against their goldens.")
@click.argument("scenes", metavar="[SCENE]...", nargs=-1)
@golden_option
@click.option(
    "--backend",
    type=click.Choice(["software", "numpy", "numba", "gl"]),
    help="gl is compared with software, under a tolerance.  [default: software; gl for a scene with shaders]",
)
@click.option("--update", is_flag=True, help="Write the goldens that are missing or differ.")
@click.option("--allow-blank", is_flag=True, help="Let --update write a golden whose frames are one flat colour.")
@click.option("--prune", is_flag=True, help="Delete the goldens that belong to no scene.")
@click.option("--json", "json_file", metavar="FILE", help="Write the verdicts as JSON; - is standard output.")
@click.option(
    "--results",
    type=_FOLDER,
    default="simcli-results",
    show_default=True,
    metavar="DIR",
    help="Where verdicts, images of failures and results to accept are left.",
)
@set_option
@jobs_option
@code_option
def command(scenes: tuple[str, ...], prune: bool, json_file: str | None, **options: Any) -> None:
    """Check each SCENE against its golden and its expectations, and explain what differs.

    SCENE may also be a model file, or a folder of scenes and models. The default is all in ./scenes.
    """
    from simcli.harness import suite
    from simcli.harness.golden import store
    from simcli.harness.settings import Settings
    from simcli.harness.text import printable, tally
    from simcli.harness.verdict import Run

    settings, aside = Settings(progress=progress, **options), json_file == "-"
    if prune and not suite.is_whole_suite(scenes):
        raise click.UsageError("--prune needs the whole suite: name no scenes, or only folders.")
    paths = suite.find_suite(scenes)
    verdicts = _check(paths, settings, aside)
    stale = suite.stale_goldens(settings.golden, paths) if paths and suite.is_whole_suite(scenes) else ()
    for name in stale:
        if prune:
            store.prune(settings.golden, name)
        note = "deleted" if prune else "--prune deletes it"
        click.echo(printable(f"stale golden, with no scene: {(settings.golden / name).as_posix()} ({note})"), err=aside)
    run = Run(verdicts, () if prune else stale)
    click.echo(tally(run) + ("" if paths else f" in {', '.join(scenes) or './scenes'}"), err=aside or not paths)
    _save(run, settings.results, json_file)
    click.get_current_context().exit(run.exit_status)


def _check(paths: list[Path], settings: "Settings", aside: bool) -> "tuple[Verdict, ...]":
    from simcli.harness.check import check_file
    from simcli.harness.text import describe, printable

    width = max((len(path.stem) for path in paths), default=0)
    verdicts = []
    for path in paths:
        verdict = check_file(path, settings)
        click.echo("\n".join(describe(verdict, settings.results, width)), err=aside)
        if verdict.exit_status > 1:
            click.echo("\n".join(map(printable, f"error: {verdict.summary}".split("\n"))), err=True)
        verdicts.append(verdict)
    return tuple(verdicts)


def _save(run: "Run", results: Path, json_file: str | None) -> None:
    import contextlib

    from simcli.formats.atomic import write_atomically
    from simcli.harness.results import run_json, write_run

    if run.scenes:
        with contextlib.suppress(OSError):  # the scenes have already warned of a folder that cannot be written
            write_run(results, run)
    if json_file == "-":
        click.echo(run_json(run), nl=False)
    elif json_file is not None:
        write_atomically(json_file, run_json(run))
