"""One process of a verification: `python -m simcli.harness.commands.verify.worker JOB ANSWER`, each a pickle's path."""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from simcli.base.errors import SimcliError
from simcli.harness.commands.verify import runs
from simcli.harness.commands.verify.outcome import Difference
from simcli.pipeline.loading import load_scene


@dataclass(frozen=True)
class WorkerJob:
    task: Literal["record", "compare", "rewind"]
    scene: Path
    overrides: tuple[str, ...]
    last_tick: int
    log: Path
    """The first run's states."""


def carry_out(job: WorkerJob) -> Difference | None:
    if job.task == "record":
        runs.write_log(load_scene(job.scene, overrides=job.overrides), job.last_tick, job.log)
        return None
    found = []
    for run in runs.REWINDS if job.task == "rewind" else (runs.straight,):
        scene = load_scene(job.scene, overrides=job.overrides)
        if difference := runs.first_difference(scene, run, job.last_tick, job.log):
            found.append(difference)
    return min(found, key=lambda each: (each.entity is None, each.tick), default=None)


def main(job: Path, answer: Path) -> None:
    result: Difference | SimcliError | None
    try:
        result = carry_out(pickle.loads(job.read_bytes()))
    except SimcliError as error:
        result = error
    answer.write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
