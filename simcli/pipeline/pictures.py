"""Renders a scene to disk: as numbered files, an animation or a contact sheet."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from simcli.base.arrays import U8
from simcli.base.cores import core_count
from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically
from simcli.formats.png import write_png
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.camera_file import noting_cameras
from simcli.pipeline.engine_files import write_drawings, write_legend
from simcli.pipeline.frame_files import FrameFiles
from simcli.pipeline.renderers import open_renderers
from simcli.pipeline.rendering import Renderer
from simcli.pipeline.selection import Shard, parse_frames, sheet_frames
from simcli.sim.simulation import Simulation

if TYPE_CHECKING:
    from simcli.engines.drawing import Drawing

Form = Literal["frames", "picture", "animation", "sheet"]
Progress = Callable[[Iterable[Any], int, str], Iterator[Any]]

_FILE_SUFFIXES = (".png", ".apng", ".gif", ".webp")
_SLOWEST_FPS, _FASTEST_FPS, _FALLBACK_FPS = 1.0, 120.0, 30.0


@dataclass(frozen=True, kw_only=True)
class RenderOptions:
    """The options of `simcli render`."""

    selection: str | None
    backend: str
    size: tuple[int, int] | None
    jobs: int | None
    output: Path | None
    sheet: bool
    fps: float | None
    depth: bool
    ids: bool
    redraw: bool
    shard: Shard | None
    scheduler: str | None


class RenderResult(NamedTuple):
    output: Path
    frames: int
    kept: int
    """How many of them were there already."""
    drawn_by: str


def render(scene: Scene, options: RenderOptions, progress: Progress) -> RenderResult:
    time, size = scene.spec.time, options.size or scene.spec.render.size
    frames = parse_frames(options.selection, time.frames)
    if options.sheet and not options.selection:
        frames = sheet_frames(time.frames)
    output, form = _destination(options.output or Path("out", scene.name), options, len(frames))
    if form != "frames":
        from simcli.formats import animation  # Pillow, which frames do without
    if form == "animation":
        animation.check_animation(output, size, len(frames))
    selected, frames = frames, (options.shard or Shard()).pick(frames)
    # Every shard lists the cameras of all, so that it does not matter whose cameras.json is kept.
    visited = selected if options.depth else frames
    with contextlib.ExitStack() as stack:
        drawn = _draw_engine(stack, scene, options, frames, visited) if scene.engine else None
        if isinstance(drawn, Drawings):
            pictures, kept, drawn_by = progress(drawn.each, len(frames), scene.name), 0, "its engine"
            if form == "frames":
                write_drawings(output, pictures, options.depth, options.ids, scene.path)
            colors: Iterator[U8] = (drawing.color for _, drawing in pictures)
        else:
            last_tick = visited[-1] * time.ticks_per_frame if visited else 0
            snapshots = drawn or Simulation(scene, jobs=options.jobs or core_count(), ticks=last_tick).snapshots(
                visited
            )
            if options.depth:
                snapshots = stack.enter_context(noting_cameras(output, scene, size, snapshots, frames))
            snapshots, kept = progress(snapshots, len(frames), scene.name), 0
            open_renderer = stack.enter_context(open_renderers(options.scheduler))
            renderer = open_renderer(scene, options.backend, size=size, jobs=options.jobs, frames=len(frames))
            stack.enter_context(renderer)
            if form == "frames":
                files = FrameFiles.of(scene, size, renderer.driver)
                kept = len(frames) - _write_missing(output, files, renderer, snapshots, options)
                if options.ids:
                    write_legend(output, dict(enumerate(scene.names[1:], 1)))
            colors = renderer.map(snapshots, color_of) if form != "frames" else iter(())
        if form == "picture":
            write_png(output, *colors, small=True)
        elif form == "sheet":
            write_png(output, animation.contact_sheet(colors, list(map(str, frames))))
        elif form == "animation":
            animation.write_animation(output, colors, fps=options.fps or _natural_fps(scene, frames))
    if not isinstance(drawn, Drawings):
        drawn_by = f"{renderer.name} ({renderer.driver})" if renderer.driver else renderer.name
    return RenderResult(output, len(frames), kept, drawn_by)


class Drawings(NamedTuple):
    each: "Iterator[tuple[int, Drawing]]"


def _draw_engine(
    stack: contextlib.ExitStack, scene: Scene, options: RenderOptions, frames: Sequence[int], visited: Sequence[int]
) -> Drawings | Iterator[Snapshot]:
    """The engine's own pictures of `frames` or, if it has none, the scene in its poses at all that are `visited`."""
    from simcli.pipeline.engine_run import EngineRun

    step = scene.spec.time.ticks_per_frame
    ticks, drawn = ({frame * step for frame in some} for some in (visited, frames))
    run = stack.enter_context(EngineRun(scene, max(ticks, default=0), {0, *ticks}))
    run.require_pictures()
    if not run.draws_itself:
        return (snapshot() for each, snapshot in run.posed() if each.tick in ticks)
    if options.size or options.scheduler or options.backend != "software":
        remedy = "Leave out --size, --backend and --scheduler."
        raise InputError("the engine draws its own pictures", file=scene.path, remedy=remedy)
    return Drawings((each.tick // step, each.picture) for each in run.steps if each.tick in drawn)


def _destination(output: Path, options: RenderOptions, frames: int) -> tuple[Path, Form]:
    suffix = "" if output.is_dir() else output.suffix.lower()
    is_file = suffix in _FILE_SUFFIXES
    if not (is_file or options.sheet):
        if output.exists() and not output.is_dir():
            raise InputError("this is a file, not a folder for frames", file=output, remedy="Give -o another name.")
        return output, "frames"
    for flag, given in (("--depth", options.depth), ("--ids", options.ids), ("--shard", options.shard)):
        if given:
            remedy = "Give -o a folder, and leave out --sheet." if options.sheet else "Give -o a folder."
            raise InputError(f"{flag} needs a file for each frame", file=output, remedy=remedy)
    if not options.sheet:
        return output, "picture" if suffix == ".png" and frames == 1 else "animation"
    if is_file and suffix != ".png":
        raise InputError("a contact sheet is a PNG", file=output, remedy="Give -o a folder or a .png file.")
    return output if is_file else output / "sheet.png", "sheet"


def _write_missing(
    folder: Path, files: FrameFiles, renderer: Renderer, snapshots: Iterable[Snapshot], options: RenderOptions
) -> int:
    """Returns how many frames had to be drawn."""
    missing = (
        each for each in snapshots if options.redraw or not files.are_in(folder, each, options.depth, options.ids)
    )
    drawn = 0
    for encoded in renderer.map(missing, files, options.depth, options.ids):
        for name, data in encoded.items():
            write_atomically(folder / name, data, follow_links=False)
        drawn += 1
    return drawn


def color_of(_: Snapshot, frame: Frame) -> U8:
    return frame.color


def _natural_fps(scene: Scene, frames: Sequence[int]) -> float:
    """Real time, unless the scene's seconds stand for something that no one could watch."""
    time = scene.spec.time
    fps = 1 / time.seconds(time.ticks_per_frame * (frames[1] - frames[0] if len(frames) > 1 else 1))
    return fps if _SLOWEST_FPS <= fps <= _FASTEST_FPS else _FALLBACK_FPS
