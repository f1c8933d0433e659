"""Writes rendered frames to disk: as numbered files, an animation or a contact sheet."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np

from simcli.base.arrays import U8
from simcli.formats.atomic import write_atomically
from simcli.formats.png import encode_png
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot

ANIMATION_SUFFIXES = (".gif", ".apng", ".webp")
_SHEET_FRAMES = 12
_SLOWEST_FPS, _FASTEST_FPS, _FALLBACK_FPS = 1.0, 120.0, 30.0


@dataclass(frozen=True)
class FrameFiles:
    """Encodes a frame as files by name. It is picklable and touches no disk, so any worker can run it."""

    ticks_per_frame: int
    near: float
    far: float

    @classmethod
    def of(cls, scene: Scene) -> "FrameFiles":
        return cls(scene.spec.time.ticks_per_frame, scene.spec.camera.near, scene.spec.camera.far)

    def __call__(self, snapshot: Snapshot, frame: Frame) -> dict[str, bytes]:
        number = f"{snapshot.state.tick // self.ticks_per_frame:05d}"
        files = {f"frame_{number}.png": encode_png(frame.color)}
        if frame.depth is not None:
            exact = BytesIO()
            np.save(exact, frame.depth)
            share = np.clip((frame.depth.astype(np.float64) - self.near) / (self.far - self.near), 0.0, 1.0)
            files[f"depth_{number}.npy"] = exact.getvalue()
            files[f"depth_{number}.png"] = encode_png(np.rint(share * 65535).astype(np.uint16))
        if frame.ids is not None:
            files[f"ids_{number}.png"] = encode_png(frame.ids.astype(np.uint16))
        return files


def write_frames(folder: Path, frames: Iterable[dict[str, bytes]]) -> None:
    for files in frames:
        for name, data in files.items():
            write_atomically(folder / name, data, follow_links=False)


def write_id_legend(folder: Path, scene: Scene) -> None:
    legend = dict(enumerate(scene.names[1:], 1))
    write_atomically(folder / "ids.json", json.dumps(legend, indent=2, ensure_ascii=False) + "\n", follow_links=False)


def color_of(_: Snapshot, frame: Frame) -> U8:
    return frame.color


def natural_fps(scene: Scene, frames: Sequence[int]) -> float:
    """Real time, unless the scene's seconds stand for something that no one could watch."""
    time = scene.spec.time
    fps = 1 / time.seconds(time.ticks_per_frame * (frames[1] - frames[0] if len(frames) > 1 else 1))
    return fps if _SLOWEST_FPS <= fps <= _FASTEST_FPS else _FALLBACK_FPS


def sheet_frames(length: int) -> list[int]:
    """A dozen frames from the first to the last."""
    return sorted({index * (length - 1) // (_SHEET_FRAMES - 1) for index in range(_SHEET_FRAMES)})
