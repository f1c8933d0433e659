"""`cameras.json`: each frame's intrinsics and pose, as OpenCV has them."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from simcli.formats.atomic import write_atomically
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.render.staging.lens import Lens
from simcli.render.staging.stage import lens_of


@contextlib.contextmanager
def noting_cameras(
    folder: Path, scene: Scene, size: tuple[int, int], snapshots: Iterable[Snapshot], drawn: Iterable[int]
) -> Iterator[Iterator[Snapshot]]:
    """Notes every snapshot's camera, and passes on those of the frames `drawn`. A run cut short writes what it has."""
    path, spec, wanted = folder / "cameras.json", scene.spec, set(drawn)
    lines: dict[int, str] = {}

    def passed_on() -> Iterator[Snapshot]:
        for snapshot in snapshots:
            frame = snapshot.state.tick // spec.time.ticks_per_frame
            lens = lens_of(scene, snapshot.state, size)
            lines[frame] = json.dumps(_entry(frame, lens, spec.render.antialias))
            if frame in wanted:
                yield snapshot

    try:
        yield passed_on()
    finally:
        if lines:
            entries = ",\n".join(f"  {line}" for _, line in sorted((_earlier(path) | lines).items()))
            write_atomically(path, f'{{"frames": [\n{entries}\n]}}\n', follow_links=False)


def _entry(frame: int, lens: Lens, antialias: int) -> dict[str, Any]:
    entry = {"frame": frame, "K": lens.intrinsics.tolist(), "camera_to_world": lens.camera_to_world.tolist()}
    if lens.view.half_height:
        entry["orthographic"] = True
    if antialias % 2 == 0:  # no sample lies at a pixel's centre
        entry["depth_offset"] = 0.5 / antialias
    return entry


def _earlier(path: Path) -> dict[int, str]:
    """What earlier runs noted of frames whose depth is still in the folder. A damaged file is replaced."""
    try:
        entries = json.loads(path.read_bytes())["frames"] if path.is_file() else []
        return {e["frame"]: json.dumps(e) for e in entries if path.with_name(f"depth_{e['frame']:05d}.npy").exists()}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}
