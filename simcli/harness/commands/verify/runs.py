"""Runs a scene in several ways that must give the same states, and compares each with the first."""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path

from simcli.base.errors import SimcliError
from simcli.harness.commands.verify.outcome import Difference
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import Split, split_at
from simcli.harness.sources.scene import tick_of
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import State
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


def _difference(scene: Scene, split: Split) -> Difference:
    """Names a cause before its effects: what users' code steers first, the camera last, and own state before pose."""
    steered = {name for (name, _), plugin in scene.controllers.items() if plugin.source is not None}
    own_state = [field for fields in split.fields.values() for field in fields if field not in POSE_FIELDS]
    lead = split.lead(lambda name: (name not in scene.forces, name not in steered, name == CAMERA), own_state)
    return Difference(lead.tick, lead.entity, lead.field, lead.expected, lead.actual, tuple(split.fields))
