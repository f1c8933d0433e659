"""What ten times the frames, ticks, triangles or pixels cost a whole process, in time and in peak memory."""

import tempfile
from pathlib import Path

from benchmarks.flight import write_flight
from benchmarks.measure import SIMCLI, Row, run_process, run_processes

FLAT = 1.1
"""Memory within this factor counts as flat."""
MEGABYTES_FOR_4K = {"compiled": 2000, "numpy": 4000}


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def tenfold(work, tenth, small, large, memory):
            less, more = run_processes(small, large, cwd=folder)
            return Row(work, more, tenth, less, 0.1, most_megabytes=memory * less.megabytes)

        def render(scene, backend, size, frames):
            return [*SIMCLI, "render", scene, "--backend", backend, "--size", size, "--frames", frames, "--redraw"]

        usual, coarse, fine = (
            write_flight(folder / str(triangles), triangles=triangles, speed=1.5)
            for triangles in (200_000, 500_000, 5_000_000)
        )
        runs = [render(usual, "compiled", "640x360", frames) for frames in (100, 1000)]
        dumps = [[*SIMCLI, "dump", "walk", "--ticks", ticks, "-o", "walk.csv"] for ticks in (2000, 20_000)]
        rows = [
            tenfold("render 1,000 frames", "100 frames", *runs, FLAT),
            tenfold("dump 20,000 ticks", "2,000 ticks", *dumps, FLAT),
        ]
        for backend, frames in (("compiled", 20), ("numpy", 4)):
            meshes = [render(scene, backend, "1280x720", frames) for scene in (coarse, fine)]
            sizes = [render(usual, backend, size, frames) for size in ("1214x683", "3840x2160")]
            largest = run_process(render(fine, backend, "3840x2160", 1), cwd=folder)
            rows += [
                tenfold(f"{backend}: {frames} frames of 5M triangles", "500k triangles", *meshes, 10),
                tenfold(f"{backend}: {frames} frames of 4K", "a tenth of the pixels", *sizes, 10),
                Row(f"{backend}: one 4K frame of 5M triangles", largest, most_megabytes=MEGABYTES_FOR_4K[backend]),
            ]
    return rows
