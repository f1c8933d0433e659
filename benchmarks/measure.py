"""Timing and peak memory, of whole processes and of calls."""

import compileall
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SIMCLI = (sys.executable, "-m", "simcli")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    target: float | None = None
    """The least ratio of the peer's time to ours that counts as met."""
    agreement: str = ""
    """How the two results were found to be the same. A benchmark raises if they are not."""
    most_seconds: float | None = None
    most_megabytes: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.theirs and self.theirs.seconds / self.ours.seconds

    @property
    def met(self) -> bool | None:
        """None for a row with no target and no bound."""
        bounds = (
            (self.target, lambda: self.ratio >= self.target),
            (self.most_seconds, lambda: self.ours.seconds <= self.most_seconds),
            (self.most_megabytes, lambda: self.ours.megabytes <= self.most_megabytes),
        )
        held = [holds() for bound, holds in bounds if bound is not None]
        return all(held) if held else None


def run_process(command: Sequence[object], **options: Any) -> Cost:
    """The median wall time and the peak memory of a command, which must succeed."""
    return run_processes(command, **options)[0]


def run_processes(
    *commands: Sequence[object],
    repeats: int = 1,
    env: Mapping[str, str] | None = None,
    cwd: object = None,
    cold: bool = False,
) -> list[Cost]:
    """`run_process` for several commands. They take turns, so that a busy spell hits all alike.

    A `cold` run finds simcli's compile cache and Mesa's shader cache empty, as on a fresh CI runner.
    """
    _compile_bytecode()
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(env or {})}

    def run(command):
        with tempfile.TemporaryDirectory() as empty:
            caches = dict.fromkeys(("SIMCLI_CACHE_DIR", "MESA_SHADER_CACHE_DIR"), empty) if cold else {}
            return _run_once(list(map(str, command)), env | caches, cwd)

    rounds = [list(map(run, commands)) for _ in range(repeats)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def time_calls(*calls: Callable[[], object], repeats: int = 9) -> list[Cost]:
    """The median wall time of each call after one warm-up. They take turns, so that a busy spell hits all alike."""
    seconds = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, seconds, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [Cost(statistics.median(taken[1:])) for taken in seconds]


@functools.cache
def _compile_bytecode():
    """Some installers leave this out, and then a process would be timed compiling its libraries."""
    modules = "simcli.cli.render, simcli.pipeline.pictures, simcli.pipeline.loading, simcli.compiler.llvm.machine"
    code = f"import {modules}, benchmarks.peers.plain_gl, PIL.PngImagePlugin"
    root = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, "PYTHONDONTWRITEBYTECODE": ""}, cwd=root, check=True
    )
    compileall.compile_dir(root / "simcli", quiet=1)


# A child inherits its parent's peak memory, so a small process stands between the benchmark and the command.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def _run_once(command, env, cwd):
    with tempfile.TemporaryFile() as log:
        done = subprocess.run(
            [sys.executable, "-c", _GO_BETWEEN, *command], env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=log
        )
        if done.returncode:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read().decode(errors='replace')[-4000:]}")
    seconds, peak = done.stdout.split()
    return Cost(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3))
