"""One process of a verification. It runs a scene in ways that must give the same states, and compares with the first.

Run as `python -m simcli.harness.commands.verify.worker JOB ANSWER`, each the path of a pickle.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from simcli.base.errors import SimcliError
from simcli.harness.commands.verify.outcome import Difference
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import StateSplit, split_at
from simcli.harness.sources.scene import tick_of
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import State
from simcli.pipeline.loading import load_scene
from simcli.sim.readout import POSE_FIELDS
from simcli.sim.simulation import Simulation

Run = Callable[[Scene, int], Iterator[State]]
"""Gives the state at each tick from 0 to the one given."""

_RESUMPTIONS = 16


def straight(scene: Scene, last: int) -> Iterator[State]:
    return _onwards(simulation := Simulation(scene, ticks=last, trails=False), simulation.start(), last)


def each_step_twice(scene: Scene, last: int) -> Iterator[State]:
    """Shows whatever a step leaves behind outside the state, if the same step reads it."""
    simulation = Simulation(scene, ticks=2 * last, trails=False)
    yield (state := simulation.start())
    while state.tick < last:
        saved = _restored(state)
        simulation.advance(state)
        yield (state := simulation.advance(saved))


def rewound_from_the_end(scene: Scene, last: int) -> Iterator[State]:
    """Shows what only later steps read, such as a flag that is set once."""
    simulation = Simulation(scene, ticks=2 * last, trails=False)
    saved = _restored(start := simulation.start())
    simulation.advance(start, last)
    yield from _onwards(simulation, saved, last)


def resumed_afresh(scene: Scene, last: int) -> Iterator[State]:
    """Hands saved states to new controllers, which lack what the old ones kept for themselves."""
    yield (state := next(straight(scene, last)))
    for tick in range(last):
        if tick % max(1, last // _RESUMPTIONS) == 0:
            simulation, state = Simulation(scene, ticks=last, trails=False), _restored(state)
        yield (state := simulation.advance(state))


REWINDS: tuple[Run, ...] = (each_step_twice, rewound_from_the_end, resumed_afresh)


def write_log(scene: Scene, last: int, log: Path) -> None:
    with log.open("wb") as file:
        for state in straight(scene, last):
            pickle.dump(tick_of(scene, state).table, file)


def first_difference(scene: Scene, run: Run, last: int, log: Path) -> Difference | None:
    tick = 0
    with log.open("rb") as file:
        try:
            for state in run(scene, last):
                if split := split_at(tick, pickle.load(file), tick_of(scene, state).table, Policy()):
                    return _difference(scene, split)
                tick += 1
        except SimcliError as error:
            return Difference(tick, error=error.problem)
    return None


def _onwards(simulation: Simulation, state: State, last: int) -> Iterator[State]:
    yield state
    while state.tick < last:
        yield (state := simulation.advance(state))


def _restored(state: State) -> State:
    return pickle.loads(pickle.dumps(state))


def _difference(scene: Scene, split: StateSplit) -> Difference:
    """Names a cause before its effects: what users' code steers first, the camera last, and own state before pose."""
    steered = {name for (name, _), plugin in scene.controllers.items() if plugin.source is not None}
    own_state = [field for fields in split.fields.values() for field in fields if field not in POSE_FIELDS]
    lead = split.lead(lambda name: (name not in scene.forces, name not in steered, name == CAMERA), own_state)
    return Difference(lead.tick, lead.entity, lead.field, lead.expected, lead.actual, tuple(split.fields))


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
        write_log(load_scene(job.scene, overrides=job.overrides), job.last_tick, job.log)
        return None
    found = []
    for run in REWINDS if job.task == "rewind" else (straight,):
        scene = load_scene(job.scene, overrides=job.overrides)
        if difference := first_difference(scene, run, job.last_tick, job.log):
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
