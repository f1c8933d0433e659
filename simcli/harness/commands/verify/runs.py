"""Ways to run a scene that must all give the same states, and the comparison of one with the first."""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path

from simcli.base.errors import SimcliError
from simcli.harness.commands.verify.outcome import Difference
from simcli.harness.record.digests import Table
from simcli.harness.sources.scene import read_state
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
            pickle.dump(read_state(scene, state)[0], file)


def first_difference(scene: Scene, run: Run, last: int, log: Path) -> Difference | None:
    tick = 0
    with log.open("rb") as file:
        try:
            for state in run(scene, last):
                expected, actual = pickle.load(file), read_state(scene, state)[0]
                if expected != actual:
                    return _describe(scene, tick, expected, actual)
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


def _describe(scene: Scene, tick: int, expected: Table, actual: Table) -> Difference:
    """Names a cause before its effects: what users' code steers first, the camera last, and own state before pose."""
    steered = {name for (name, _), plugin in scene.controllers.items() if plugin.source is not None}
    differing = [name for name in expected | actual if expected.get(name) != actual.get(name)]
    name = min(differing, key=lambda name: (name not in scene.forces, name not in steered, name == CAMERA))
    if name not in expected or name not in actual:
        return Difference(tick, name, entities=tuple(differing))
    before, after = expected[name], actual[name]
    field = min((field for field in before if before[field] != after[field]), key=POSE_FIELDS.__contains__)
    values = [value if isinstance(value, float) else None for value in (before[field], after[field])]
    return Difference(tick, name, field, values[0], values[1], tuple(differing))
