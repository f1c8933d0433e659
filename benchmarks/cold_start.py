"""Compiling from nothing, and whether `software` chooses well, with an empty compile cache and with a full one."""

import tempfile
from pathlib import Path

from benchmarks.measure import SIMCLI, Row, run_process, run_processes

GOLDEN = Path(__file__).parents[1] / "golden"
# The first jobs lie near the size at which compiling begins to pay, where a wrong choice is likeliest.
COLD_JOBS = (
    "render walk --frames 3",
    "render walk --frames 12",
    "render walk --frames 30",
    "render space --frames 120",
    "render blocks --frames 90",
    "test cubes jump tank walk",
)
WARM_JOBS = ("render walk --frames 1", "render orbit --frames 12", "render walk --frames 12", "render walk --frames 30")
TARGET = 1 / 1.25


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rows = [Row("`simcli warm` with an empty cache", _run_cold([*SIMCLI, "warm"], folder), most_seconds=15)]
        for job in COLD_JOBS:
            rows.append(_row(job, "empty", *(_run_cold(command, folder) for command in _commands(job))))
        for job in WARM_JOBS:
            rows.append(_row(job, "full", *run_processes(*_commands(job), repeats=3, cwd=folder)))
    return rows


def _commands(job):
    extra = ("--golden", GOLDEN) if job.startswith("test") else ("--redraw",)
    return [[*SIMCLI, *job.split(), *extra, "--backend", name] for name in ("software", "numpy", "compiled")]


def _run_cold(command, folder):
    return run_process(command, cwd=folder, cold=True)


def _row(job, cache, software, numpy, compiled):
    name, best = ("numpy", numpy) if numpy.seconds < compiled.seconds else ("compiled", compiled)
    return Row(f"`software`, {cache} cache: `{job}`", software, f"the faster engine, {name}", best, TARGET)
