"""`simcli play`"""

import functools
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simcli.cli import options

if TYPE_CHECKING:
    from simcli.play.session import Session


def _speed(_context: click.Context, _parameter: click.Parameter, speed: float) -> float:
    if not 1e-100 <= speed <= 1e100:
        raise click.BadParameter(f"{speed:g} is not a speed such as 0.5 or 2.")
    return speed


@click.command("play")
@click.argument("name", metavar="SCENE")
@click.option("--record", type=click.Path(path_type=Path), metavar="FILE", help="Write what is played as a script.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--replay", is_flag=True, help="Play the scene's own script first, and take over from its end.")
@click.option(
    "--script", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="FILE",
    help="Play this script first, and take over from its end.",
)  # fmt: skip
@click.option("--paused", is_flag=True, help="Start paused.")
@click.option("--grab", is_flag=True, help="Start with the mouse held by the window, for looking around.")
@click.option("--speed", default=1.0, callback=_speed, metavar="X", help="The scene's seconds in one real second.")
@options.backend_option
@options.jobs_option
@options.set_option
@options.code_option
def command(
    name: str,
    record: Path | None,
    force: bool,
    replay: bool,
    script: Path | None,
    grab: bool,
    overrides: tuple[str, ...],
    allow_code: bool,
    **settings: Any,
) -> None:
    """Play a scene or an engine in a window, and record the input as a script."""
    if replay and script:
        raise click.UsageError("Give either --replay or --script.")

    from simcli.pipeline.loading import load_scene
    from simcli.play.script import check_destination
    from simcli.play.session import PlaySettings, Session

    if record:
        check_destination(record, force)
    first = [] if replay else [f"input.file={script.absolute()}" if script else "input.script="]
    load = functools.partial(load_scene, name, overrides=[*overrides, *first], allow_code=allow_code)
    scene = load()

    from simcli.play.window import Window

    with Window(scene, grab) as window, Session(scene, load, PlaySettings(**settings)) as session:
        try:
            session.play(window)
        finally:
            if record:
                _keep(session, record, force, name, overrides)


def _keep(session: "Session", file: Path, force: bool, name: str, overrides: tuple[str, ...]) -> None:
    from simcli.base.terminal import printable
    from simcli.play.script import save

    scene, ticks = session.scene, session.log.length
    if force and not ticks and file.is_file():
        click.echo(printable(f"{scene.name}: no tick was played, so {file} is as it was"), err=True)
        return
    frames = -(-ticks // scene.spec.time.ticks_per_frame) + 1
    save(file, f"{session.log.script()}# played to tick {ticks}: time.frames = {frames}\n", force)
    sets = [*overrides, f"input.file={file.absolute()}", f"time.frames={frames}"]
    again = shlex.join(["simcli", "render", name, *(word for each in sets for word in ("--set", each))])
    click.echo(printable(f"{scene.name}: {ticks} tick{'s' * (ticks != 1)} to {file}. To see it again:"), err=True)
    click.echo(printable(f"  {again}"), err=True)
