"""`simcli render`"""

import re
from pathlib import Path

import click

from simcli.base.errors import InputError
from simcli.cli.options import backend_option, code_option, jobs_option, progress, set_option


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
@backend_option
@click.option("--size", callback=_size, metavar="WxH", help="The picture's size; the scene's by default.")
@jobs_option
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="DIR",
    help="A folder (out/SCENE by default), or a .gif, .apng, .webp or .png file.",
)  # fmt: skip
@click.option("--sheet", is_flag=True, help="Write one contact sheet instead of frames.")
@click.option(
    "--fps", type=click.FloatRange(0.1, 1000), metavar="N", help="An animation's speed; real time by default."
)
@click.option("--depth", is_flag=True, help="Also write depth, as .npy and as 16-bit PNG.")
@click.option("--ids", is_flag=True, help="Also write object ids as 16-bit PNG, and ids.json.")
@set_option
@code_option
def command(
    name: str | None,
    selection: str | None,
    backend: str,
    size: tuple[int, int] | None,
    jobs: int | None,
    output: Path | None,
    sheet: bool,
    fps: float | None,
    depth: bool,
    ids: bool,
    overrides: tuple[str, ...],
    allow_code: bool,
) -> None:
    """Render a scene or a model file to PNG frames, an animation or a contact sheet."""
    if name is None:
        if not selection or re.fullmatch(r"[\d:,]+", selection):
            raise click.UsageError("Missing argument 'SCENE'.")
        name, selection = selection, None  # a bare --frames took the scene for its value

    from simcli.base.cores import core_count
    from simcli.formats.animation import check_animation, contact_sheet, write_animation
    from simcli.formats.png import write_png
    from simcli.pipeline import pictures
    from simcli.pipeline.loading import load_scene
    from simcli.pipeline.rendering import Renderer
    from simcli.pipeline.selection import parse_frames
    from simcli.sim.simulation import Simulation

    scene = load_scene(name, overrides=overrides, allow_code=allow_code)
    time = scene.spec.time
    frames = pictures.sheet_frames(time.frames) if sheet and not selection else parse_frames(selection, time.frames)
    output = output or Path("out", scene.name)
    suffix = "" if output.is_dir() else output.suffix.lower()
    if sheet and suffix != ".png":
        output, suffix = output / "sheet.png", ".png"
    is_file = suffix in (*pictures.ANIMATION_SUFFIXES, ".png")
    if is_file and (depth or ids):
        raise InputError("--depth and --ids write a file for each frame", file=output, remedy="Give -o a folder.")

    if is_file and not sheet and (len(frames) > 1 or suffix != ".png"):
        check_animation(output, size or scene.spec.render.size, len(frames))

    simulation = Simulation(scene, jobs=jobs or core_count(), ticks=frames[-1] * time.ticks_per_frame)
    snapshots = simulation.snapshots(frames)
    with Renderer(scene, backend, size=size, jobs=jobs, frames=len(frames)) as renderer:
        if not is_file:
            files = renderer.map(snapshots, pictures.FrameFiles.of(scene), depth, ids)
            pictures.write_frames(output, progress(files, len(frames), scene.name))
            if ids:
                pictures.write_id_legend(output, scene)
        else:
            colors = progress(renderer.map(snapshots, pictures.color_of), len(frames), scene.name)
            if sheet:
                write_png(output, contact_sheet(colors, [str(frame) for frame in frames]))
            elif suffix == ".png" and len(frames) == 1:
                write_png(output, *colors, small=True)
            else:
                write_animation(output, colors, fps=fps or pictures.natural_fps(scene, frames))
    drawn_by = f"{renderer.name} ({renderer.driver})" if renderer.driver else renderer.name
    click.echo(f"{scene.name}: {len(frames)} frame{'s' * (len(frames) != 1)} to {output.as_posix()} with {drawn_by}")
