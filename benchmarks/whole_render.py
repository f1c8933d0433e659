"""`simcli render` as a whole process, from files to PNGs, against a moderngl script on llvmpipe."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.flight import write_flight
from benchmarks.measure import SIMCLI, Row, run_processes

PEER = (sys.executable, Path(__file__).parent / "peers" / "gl_flight.py")


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        return [
            _against_script(folder / "pillow", 120, 6, encoder="pillow", repeats=1),
            _against_script(folder / "warm", 120, 3.5, repeats=5),
            _against_script(folder / "cold", 120, 1.5, cold=True),
            _against_script(folder / "short", 30, 1, cold=True),
            _against_script(folder / "gl", 120, 1, backend="gl", repeats=5),
        ]


def _against_script(folder, frames, target, *, backend="software", encoder="isal", repeats=3, cold=False):
    scene = write_flight(folder, frames=frames)
    render = [*SIMCLI, "render", scene, "--backend", backend, "--redraw", "-o", "ours"]
    ours, theirs = run_processes(render, [*PEER, scene, "theirs", encoder], repeats=repeats, cwd=folder, cold=cold)
    driver = (folder / "theirs" / "renderer.txt").read_text().partition(" (")[0]
    work = f"`render --backend {backend}`: {frames} frames of 720p, 200k textured triangles"
    peer = f"moderngl on {driver}, {'Pillow' if encoder == 'pillow' else 'isal on a thread'}"
    return Row(f"{work}, {'empty' if cold else 'full'} caches", ours, peer, theirs, target, _agreement(folder, frames))


def _agreement(folder, frames):
    ours, theirs = (sorted((folder / name).glob("*.png")) for name in ("ours", "theirs"))
    if [path.name for path in ours] != [path.name for path in theirs] or len(ours) != frames:
        raise AssertionError("the two wrote different files")
    shares = []
    for pair in zip(ours[::17], theirs[::17], strict=True):
        first, second = (np.asarray(Image.open(path), int) for path in pair)
        shares.append((np.abs(first - second).max(axis=2) <= 2).mean())
    if min(shares) < 0.995:
        raise AssertionError(f"only {min(shares):.2%} of a frame's pixels are within 2 levels of OpenGL's")
    return f"{min(shares):.2%} of pixels within 2 levels"
