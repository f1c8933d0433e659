"""A run as a table, one row for each entity at each tick: streamed as CSV, or gathered into arrays."""

import fnmatch
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simcli import maths
from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.cores import core_count
from simcli.base.errors import InputError, suggest
from simcli.formats.delimited import KEY_COLUMNS, csv_cell
from simcli.maths.quaternions import from_matrices
from simcli.model.scene import Scene
from simcli.model.spec.entities import DEFAULT_MODE
from simcli.model.state import State
from simcli.sim import gravity, masses
from simcli.sim.readout import POSE_FIELDS, fields_of, state_fields
from simcli.sim.simulation import Simulation

CONSERVED_COLUMNS = ("energy", "px", "py", "pz", "lx", "ly", "lz")
QUATERNION_COLUMNS = ("qx", "qy", "qz", "qw")


class Rows(NamedTuple):
    """Some of one tick's rows, by column. A value that an entity does not have is None."""

    tick: int
    time: float
    names: Sequence[str]
    columns: list[Sequence[float | None]]


class ColumnReader:
    """Chooses entities and columns, and reads them off states."""

    def __init__(
        self, simulation: Simulation, entities: Sequence[str] = (), columns: Sequence[str] = (), conserved: bool = False
    ) -> None:
        """`entities` are names or patterns such as `moon*`; a set or a template stands for all its members."""
        self._simulation, self._scene = simulation, simulation.scene
        self.columns = _choose_columns(simulation, columns, conserved)
        self._patterns = _checked_patterns(self._scene, entities)
        self._roster, self._chosen = (0, ""), list[str]()
        self._chosen_members = [
            np.array([self._wants(name, found.name) for name in found.names]) for found in self._scene.body_sets
        ]

    def rows(self, state: State) -> Iterator[Rows]:
        scene, time = self._scene, self._scene.spec.time.seconds(state.tick)
        if self._roster != (
            roster := (len(state.entities), next(reversed(state.entities)))
        ):  # a new entity is always the last
            self._roster, entities = roster, state.entities.values()
            self._chosen = [e.name for e in entities if self._wants(e.name, scene.names[e.object_id])]
        chosen = [state.entities[name] for name in self._chosen]
        fields = fields_of(scene, state, {entity.name: entity for entity in chosen})
        shared = {f"{force}.{key}": value for force in scene.forces for key, value in fields.get(force, {}).items()}
        shared |= self._conserved(state)
        if "mass" in self.columns:
            for entity in chosen:
                if (row := masses.row_of(state.bodies, entity.id)) is not None:
                    fields[entity.name]["mass"] = state.bodies.mass[row].item()
        if chosen and not set(QUATERNION_COLUMNS).isdisjoint(self.columns):
            for entity, turn in zip(chosen, _quaternions([entity.rotation for entity in chosen]), strict=True):
                fields[entity.name] = dict(zip(QUATERNION_COLUMNS, turn, strict=True)) | fields[entity.name]
        table = [[fields[entity.name].get(column, shared.get(column)) for entity in chosen] for column in self.columns]
        yield Rows(state.tick, time, [entity.name for entity in chosen], list(table))

        bodies = state.bodies
        for body_set, wanted in zip(scene.body_sets, self._chosen_members, strict=True):
            span = body_set.rows_in(bodies.ids)
            rows = span.start + np.flatnonzero(wanted[bodies.ids[span] - body_set.first_id])
            names = [body_set.names[index] for index in (bodies.ids[rows] - body_set.first_id).tolist()]
            own = dict(zip(POSE_FIELDS, (*bodies.position.T, *bodies.velocity.T), strict=False)) | {"mass": bodies.mass}
            same = dict.fromkeys(("heading", "pitch", "roll", *QUATERNION_COLUMNS), 0.0) | {"qw": 1.0} | shared
            columns = [(own[c][rows] + 0.0).tolist() if c in own else [same.get(c)] * len(rows) for c in self.columns]
            yield Rows(state.tick, time, names, columns)

    def _wants(self, name: str, family: str) -> bool:
        patterns = self._patterns
        return not patterns or any(p in (name, family) or fnmatch.fnmatchcase(name, p) for p in patterns)

    def _conserved(self, state: State) -> dict[str, float]:
        values = {"energy": self._simulation.energy(state) + 0.0} if "energy" in self.columns else {}
        if not set(CONSERVED_COLUMNS[1:]).isdisjoint(self.columns):
            both = np.concatenate([gravity.momentum(state.bodies), gravity.angular_momentum(state.bodies)]) + 0.0
            if not np.isfinite(both).all():
                raise InputError("the momentum overflows", file=self._scene.path, remedy="Use larger units.")
            values |= zip(CONSERVED_COLUMNS[1:], both.tolist(), strict=True)
        return values


def csv_text(rows: Rows) -> str:
    """Floats are in their shortest form that reads back exactly."""
    cells = [map(repr if None not in column else _cell, column) for column in rows.columns]
    start = itertools.repeat(f"{rows.tick},{rows.time!r}")
    return "".join(f"{line}\n" for line in map(",".join, zip(start, map(csv_cell, rows.names), *cells, strict=False)))


def trajectory_arrays(
    scene: Scene, *, ticks: int | None = None, every: int = 1, entities: Sequence[str] = (), columns: Sequence[str] = ()
) -> dict[str, dict[str, Any]]:
    """Arrays by entity and column, `tick` and `time` among them. Columns that an entity lacks are left out."""
    last = scene.spec.time.last_tick if ticks is None else ticks
    limits.TICKS.check(last, place="ticks")
    if scene.engine:
        from simcli.pipeline.engine_table import engine_arrays

        return engine_arrays(scene, last, every, entities, columns)
    simulation = Simulation(scene, jobs=core_count(), ticks=last, trails=False)
    reader, states = ColumnReader(simulation, entities, columns), simulation.states(range(0, last + 1, every))
    records: dict[str, list[tuple[Any, ...]]] = {}
    for state in states:
        for rows in reader.rows(state):
            for name, *values in zip(rows.names, *rows.columns, strict=True):
                records.setdefault(name, []).append((rows.tick, rows.time, *values))
    headings = ("tick", "time", *reader.columns)
    return {
        name: {
            key: np.array(values)
            for key, values in zip(headings, zip(*rows, strict=True), strict=True)
            if None not in values
        }
        for name, rows in records.items()
    }


def _quaternions(rotations: Sequence[F64]) -> list[list[float]]:
    """Of the two that stand for each rotation, the one whose w is not negative."""
    turns = maths.normalize(from_matrices(np.array(rotations)))
    return list((np.where(turns[:, 3:] < 0, -turns, turns) + 0.0).tolist())


def _cell(value: float | None) -> str:
    return "" if value is None else repr(value)


def _choose_columns(simulation: Simulation, asked: Sequence[str], conserved: bool) -> tuple[str, ...]:
    """By default the pose and the state of users' code. Built-in controllers' state must be asked for."""
    usual, known = columns_of(simulation)
    for column in asked:
        if column not in (*KEY_COLUMNS, *known):
            raise InputError(
                f"there is no column {column!r}", file=simulation.scene.path, remedy=suggest(column, known)
            )
    chosen = [*(asked or usual), *(CONSERVED_COLUMNS if conserved else ())]
    return tuple(column for column in dict.fromkeys(chosen) if column not in KEY_COLUMNS)


def columns_of(simulation: Simulation) -> tuple[list[str], list[str]]:
    """The usual ones, and all."""
    scene = simulation.scene
    users: list[str] = []
    built_in: list[str] = []
    for (name, mode), saved in simulation.start().plugin_states.items():
        if name in scene.forces:
            users += [f"{name}.{field}" for field in state_fields(saved, DEFAULT_MODE)]
        else:
            (built_in if scene.controllers[name, mode].source is None else users).extend(state_fields(saved, mode))
    usual = [*POSE_FIELDS, *users]
    return usual, [*usual, *built_in, *QUATERNION_COLUMNS, "zoom", "clip", "clip_time", "mass", *CONSERVED_COLUMNS]


def _checked_patterns(scene: Scene, patterns: Sequence[str]) -> Sequence[str]:
    names = [*scene.names, *(name for found in scene.body_sets for name in found.names)] if patterns else []
    templates = [spec.name for spec in scene.spec.object if spec.spawn]
    for pattern in patterns:
        if not (pattern in names or fnmatch.filter(names, pattern) or pattern.rpartition(".")[0] in templates):
            raise InputError(f"no entity is named {pattern!r}", file=scene.path, remedy=suggest(pattern, names[:5000]))
    return patterns
