"""Renders a scene to disk: as numbered files, an animation or a contact sheet."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from simcli.base.arrays import U8
from simcli.base.cores import core_count
from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically
from simcli.formats.png import write_png
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.frame_files import FrameFiles
from simcli.pipeline.renderers import open_renderers
from simcli.pipeline.rendering import Renderer
from simcli.pipeline.selection import parse_frames, sheet_frames
from simcli.pipeline.shards import Shard
from simcli.sim.simulation import Simulation

Form = Literal["frames", "picture", "animation", "sheet"]
Progress = Callable[[Iterable[Any], int, str], Iterator[Any]]

_FILE_SUFFIXES = (".png", ".apng", ".gif", ".webp")
_SLOWEST_FPS, _FASTEST_FPS, _FALLBACK_FPS = 1.0, 120.0, 30.0


@dataclass(frozen=True, kw_only=True)
class Order:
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


class Receipt(NamedTuple):
    output: Path
    frames: int
    kept: int
    """How many of them were there already."""
    drawn_by: str


def render(scene: Scene, order: Order, progress: Progress) -> Receipt:
    time, size = scene.spec.time, order.size or scene.spec.render.size
    frames = parse_frames(order.selection, time.frames)
    if order.sheet and not order.selection:
        frames = sheet_frames(time.frames)
    output, form = _destination(order.output or Path("out", scene.name), order, len(frames))
    if form != "frames":
        from simcli.formats import animation  # Pillow, which frames do without
    if form == "animation":
        animation.check_animation(output, size, len(frames))
    frames = (order.shard or Shard()).pick(frames)
    last_tick = frames[-1] * time.ticks_per_frame if frames else 0
    simulation = Simulation(scene, jobs=order.jobs or core_count(), ticks=last_tick)
    kept = 0
    with (
        open_renderers(order.scheduler) as open_renderer,
        open_renderer(scene, order.backend, size=size, jobs=order.jobs, frames=len(frames)) as renderer,
    ):
        snapshots = progress(simulation.snapshots(frames), len(frames), scene.name)
        if form == "frames":
            files = FrameFiles.of(scene, size, renderer.driver)
            kept = len(frames) - _write_missing(output, files, renderer, snapshots, order)
            if order.ids:
                _write_id_legend(output, scene)
        elif form == "picture":
            write_png(output, *renderer.map(snapshots, color_of), small=True)
        elif form == "sheet":
            write_png(output, animation.contact_sheet(renderer.map(snapshots, color_of), list(map(str, frames))))
        else:
            fps = order.fps or _natural_fps(scene, frames)
            animation.write_animation(output, renderer.map(snapshots, color_of), fps=fps)
    drawn_by = f"{renderer.name} ({renderer.driver})" if renderer.driver else renderer.name
    return Receipt(output, len(frames), kept, drawn_by)


def _destination(output: Path, order: Order, frames: int) -> tuple[Path, Form]:
    suffix = "" if output.is_dir() else output.suffix.lower()
    is_file = suffix in _FILE_SUFFIXES
    if not (is_file or order.sheet):
        if output.exists() and not output.is_dir():
            raise InputError("this is a file, not a folder for frames", file=output, remedy="Give -o another name.")
        return output, "frames"
    for flag, given in (("--depth", order.depth), ("--ids", order.ids), ("--shard", order.shard)):
        if given:
            remedy = "Give -o a folder, and leave out --sheet." if order.sheet else "Give -o a folder."
            raise InputError(f"{flag} needs a file for each frame", file=output, remedy=remedy)
    if not order.sheet:
        return output, "picture" if suffix == ".png" and frames == 1 else "animation"
    if is_file and suffix != ".png":
        raise InputError("a contact sheet is a PNG", file=output, remedy="Give -o a folder or a .png file.")
    return output if is_file else output / "sheet.png", "sheet"


def _write_missing(
    folder: Path, files: FrameFiles, renderer: Renderer, snapshots: Iterable[Snapshot], order: Order
) -> int:
    """Returns how many frames had to be drawn."""
    missing = (each for each in snapshots if order.redraw or not files.are_in(folder, each, order.depth, order.ids))
    drawn = 0
    for encoded in renderer.map(missing, files, order.depth, order.ids):
        for name, data in encoded.items():
            write_atomically(folder / name, data, follow_links=False)
        drawn += 1
    return drawn


def _write_id_legend(folder: Path, scene: Scene) -> None:
    legend = dict(enumerate(scene.names[1:], 1))
    write_atomically(folder / "ids.json", json.dumps(legend, indent=2, ensure_ascii=False) + "\n", follow_links=False)


def color_of(_: Snapshot, frame: Frame) -> U8:
    return frame.color


def _natural_fps(scene: Scene, frames: Sequence[int]) -> float:
    """Real time, unless the scene's seconds stand for something that no one could watch."""
    time = scene.spec.time
    fps = 1 / time.seconds(time.ticks_per_frame * (frames[1] - frames[0] if len(frames) > 1 else 1))
    return fps if _SLOWEST_FPS <= fps <= _FASTEST_FPS else _FALLBACK_FPS
