"""Runs the trials, each in processes of its own."""

import dataclasses
import os
import pickle
import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from simcli.base import limits
from simcli.base.cores import core_count
from simcli.base.errors import SimcliError, SimulationError
from simcli.harness.commands.verify import worker
from simcli.harness.commands.verify.outcome import Difference, TrialName, TrialResult, Verification
from simcli.harness.commands.verify.suspects import LIKELY_CAUSES, suspect_lines, users_plugins
from simcli.harness.wording import count_of
from simcli.model.scene import Scene
from simcli.pipeline.loading import find_scene, load_scene

# Two seeds put a set of two strings in the same order half of the time, so several are tried.
_OTHER_SEEDS = ("2", "3", "4", "5", "6")


@dataclass(frozen=True)
class _Trial:
    name: TrialName
    summary: str
    environments: Sequence[Mapping[str, str]] = ({},)
    """What each of its processes adds to the first run's. With none, it is skipped."""
    task: Literal["compare", "rewind"] = "compare"


def verify(
    word: str, *, ticks: int | None, overrides: Sequence[str], jobs: int | None, allow_code: bool
) -> Verification:
    path = find_scene(word)
    scene = load_scene(path, overrides=overrides, allow_code=allow_code)
    last = scene.spec.time.last_tick if ticks is None else ticks
    limits.TICKS.check(last, place="--ticks")
    if scene.engine:
        from simcli.harness.commands.verify.engine import verify_engine

        older = _older_cpu()
        return verify_engine(scene, last, jobs, _OTHER_SEEDS, older.summary, older.environments)
    seeds = _OTHER_SEEDS if users_plugins(scene) else _OTHER_SEEDS[:1]
    others = (
        _Trial("hash-seed", count_of(len(seeds), "other hash seed"), [{"PYTHONHASHSEED": seed} for seed in seeds]),
        _Trial("rewind", "saved states, replayed", task="rewind"),
        _older_cpu(),
    )
    with tempfile.TemporaryDirectory(prefix="simcli-") as folder, ThreadPoolExecutor(jobs or core_count()) as pool:
        job = worker.WorkerJob("record", path, tuple(overrides), last, Path(folder, "states"))
        if isinstance(error := _in_a_process(job, {}), SimcliError):
            raise error
        (repeat,) = _try(scene, job, [_Trial("repeat", "a second process")], pool)
        if repeat.difference:
            rest = [TrialResult(trial.name, "skipped", "needs two runs that agree") for trial in others]
        else:
            rest = _try(scene, job, others, pool)
    return Verification(scene.name, last + 1, (repeat, *rest))


def _try(scene: Scene, job: worker.WorkerJob, trials: Sequence[_Trial], pool: ThreadPoolExecutor) -> list[TrialResult]:
    started = [
        [pool.submit(_compare, dataclasses.replace(job, task=trial.task), added) for added in trial.environments]
        for trial in trials
    ]
    try:
        found = [[difference for each in runs if (difference := each.result())] for runs in started]
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    return [_result(scene, trial, differences) for trial, differences in zip(trials, found, strict=True)]


def _result(scene: Scene, trial: _Trial, differences: Sequence[Difference]) -> TrialResult:
    if differences:
        first, suspects = min(differences, key=lambda each: each.tick), suspect_lines(scene, trial.name)
        return TrialResult(trial.name, "fail", first.sentence, first, LIKELY_CAUSES[trial.name], suspects)
    # One imitated CPU cannot stand for every other, so calls that are not portable are named even after a pass.
    suspects = suspect_lines(scene, trial.name) if trial.name == "older-cpu" else ()
    return TrialResult(trial.name, "pass" if trial.environments else "skipped", trial.summary, suspects=suspects)


def _older_cpu() -> _Trial:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return _Trial("older-cpu", f"only an x86-64 CPU can imitate one, and this is {platform.machine()}", ())
    # numpy renames its features from release to release, and ignores names that it does not know.
    features = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    switches = {
        "NPY_DISABLE_CPU_FEATURES": " ".join([*os.environ.get("NPY_DISABLE_CPU_FEATURES", "").split(), *features]),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
        "OPENBLAS_CORETYPE": "Nehalem",
        "SIMCLI_CPU": "generic",
        "GALLIUM_OVERRIDE_CPU_CAPS": "sse2",  # for an engine that draws with Mesa
        "NUMBA_CPU_NAME": "generic",  # for users' own code
    }
    limit = "" if platform.libc_ver()[0] == "glibc" else ", except in the `math` module, which only glibc can switch"
    return _Trial("older-cpu", f"without AVX2 and FMA{limit}", [switches])


def _compare(job: worker.WorkerJob, environment: Mapping[str, str]) -> Difference | None:
    answer = _in_a_process(job, environment)
    return Difference(0, error=answer.problem) if isinstance(answer, SimcliError) else answer


def _in_a_process(job: worker.WorkerJob, environment: Mapping[str, str]) -> Difference | SimcliError | None:
    folder = Path(tempfile.mkdtemp(dir=job.log.parent))
    question, answer = folder / "job", folder / "answer"
    question.write_bytes(pickle.dumps(job))
    # The process must find the same modules as this one, and no others.
    same = {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(entry or os.curdir for entry in sys.path)}
    process = subprocess.run(
        [sys.executable, "-P", "-m", worker.__name__, question, answer],
        env={**os.environ, **same, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    if not answer.exists():
        said = process.stderr.decode(errors="replace").strip()[-2000:]
        problem = f"a run's process ended with status {process.returncode}" + (f"\n{said}" if said else "")
        raise SimulationError(problem, file=job.scene)
    return pickle.loads(answer.read_bytes())
