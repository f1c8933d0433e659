"""`simcli render` as a whole process, from files to PNGs, against a moderngl script on llvmpipe."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.flight import write_flight
from benchmarks.measure import SIMCLI, Row, run_process, run_processes

PEER = (sys.executable, Path(__file__).parent / "peers" / "gl_flight.py")
WORK = "`simcli render`: 120 frames of 720p, 200k textured triangles"


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scene = write_flight(folder)
        render = [*SIMCLI, "render", scene, "--redraw", "-o", "ours"]
        ours, with_isal = run_processes(render, [*PEER, scene, "isal", "isal"], repeats=3, cwd=folder)
        with_pillow = run_process([*PEER, scene, "pillow", "pillow"], cwd=folder)
        driver = (folder / "isal" / "renderer.txt").read_text().partition(" (")[0]
        return [
            Row(WORK, ours, f"moderngl on {driver}, Pillow", with_pillow, 6, _agreement(folder, "pillow")),
            Row(WORK, ours, f"moderngl on {driver}, isal on a thread", with_isal, 2, _agreement(folder, "isal")),
        ]


def _agreement(folder, peer):
    ours, theirs = (sorted((folder / name).glob("*.png")) for name in ("ours", peer))
    if [path.name for path in ours] != [path.name for path in theirs] or len(ours) != 120:
        raise AssertionError("the two wrote different files")
    shares = []
    for pair in zip(ours[::17], theirs[::17], strict=True):
        first, second = (np.asarray(Image.open(path), int) for path in pair)
        shares.append((np.abs(first - second).max(axis=2) <= 2).mean())
    if min(shares) < 0.995:
        raise AssertionError(f"only {min(shares):.2%} of a frame's pixels are within 2 levels of OpenGL's")
    return f"{min(shares):.2%} of pixels within 2 levels"
