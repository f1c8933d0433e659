"""`simcli render`"""

import re
from pathlib import Path
from typing import Any

import click

from simcli.cli import options


def _size(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"0*([1-9][0-9]{0,17})[xX×]0*([1-9][0-9]{0,17})", text)):
        raise click.BadParameter(f"{text!r} is not a size such as 1280x720.")
    return int(match[1]), int(match[2])


@click.command("render")
@click.argument("name", metavar="SCENE", required=False)
@click.option(
    "--frames", "selection", is_flag=False, flag_value="", metavar="[SPEC]",
    help="120, 10:20, 0:100:10 or 0,30,59. The whole scene by default.",
)  # fmt: skip
@options.backend_option
@click.option("--size", callback=_size, metavar="WxH", help="The picture's size; the scene's by default.")
@options.jobs_option
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="DIR",
    help="A folder (out/SCENE by default), or a .gif, .apng, .webp or .png file.",
)  # fmt: skip
@click.option("--full", is_flag=True, help="Show a model as its golden checks it: from all sides, posed, in PBR.")
@click.option("--sheet", is_flag=True, help="Write one contact sheet instead of frames.")
@click.option(
    "--fps", type=click.FloatRange(0.1, 1000), metavar="N", help="An animation's speed; real time by default."
)
@click.option("--depth", is_flag=True, help="Also write depth, as .npy and as 16-bit PNG, and cameras.json.")
@click.option("--ids", is_flag=True, help="Also write object ids as 16-bit PNG, and ids.json.")
@click.option("--redraw", is_flag=True, help="Also draw the frames that an earlier run has left up to date.")
@options.shard_option
@options.scheduler_option
@options.set_option
@options.code_option
def command(
    name: str | None, selection: str | None, overrides: tuple[str, ...], allow_code: bool, full: bool, **rest: Any
) -> None:
    """Render a scene or a model to PNGs, an animation or a sheet."""
    if name is None:
        if not selection or re.fullmatch(r"[\d:,]+", selection):
            raise click.UsageError("Missing argument 'SCENE'.")
        name, selection = selection, None  # a bare --frames took the scene for its value

    from simcli.base.terminal import printable
    from simcli.pipeline.loading import load_scene
    from simcli.pipeline.pictures import RenderOptions, render
    from simcli.scene.reader import warn_of_unplayed

    scene = load_scene(name, overrides=overrides, allow_code=allow_code, full=full)
    if selection is None:
        warn_of_unplayed(scene)
    if full and not selection:
        selection = "0:"  # a sheet leaves out none of the views
    output, frames, kept, drawn_by = render(scene, RenderOptions(selection=selection, **rest), options.progress)
    summary = f"{scene.name}: {frames} frame{'s' * (frames != 1)} to {output.as_posix()}"
    summary += f" with {drawn_by}" if kept < frames else ""
    click.echo(printable(summary + (f"; kept {kept} from an earlier run" if kept else "")))
