"""Follows a trajectory that another program wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64
from simcli.base.errors import InputError, suggest, warn
from simcli.formats.table import Table, fold, read_table
from simcli.model.options import REQUIRED, option
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

_POSITION, _ANGLES, _QUATERNION = ("x", "y", "z"), ("heading", "pitch", "roll"), ("qx", "qy", "qz", "qw")
_ROLES = ("tick", "time", "name", *_POSITION, *_ANGLES, *_QUATERNION)
_USUAL_NAMES = {"tick": ("frame", "step"), "time": ("t",), "heading": ("yaw",)}


class _Convention(NamedTuple):
    axes: list[int]
    """Which of the file's axes become X, Y and Z."""
    signs: tuple[int, int, int]
    angle_signs: tuple[int, int, int]


# By up axis and left-handedness. Each keeps forward, up and right what they were.
_CONVENTIONS = {
    ("y", False): _Convention([0, 1, 2], (1, 1, 1), (1, 1, 1)),
    ("y", True): _Convention([0, 1, 2], (-1, 1, 1), (-1, -1, -1)),
    ("z", False): _Convention([1, 2, 0], (1, 1, 1), (1, -1, 1)),
    ("z", True): _Convention([1, 2, 0], (-1, 1, 1), (-1, 1, 1)),
}


class Replay(Controller):
    """Takes its pose from a CSV. Between rows it is interpolated, and beyond them it stays put."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        file: Path = option(REQUIRED, "A CSV with a tick or time column, and position, angle or quaternion columns.")
        entity: str | None = option(None, "Which rows, if there is a name column. By default the entity's own name.")
        columns: dict[str, str] = option({}, f"The file's names for any of: {', '.join(_ROLES)}.")
        left_handed: bool = option(False, 'For Unity (with `up = "y"`) and Unreal (with `up = "z"`).')
        up: Literal["y", "z"] = option("y", "The file's up axis. With `z`, its forward axis is X.")
        angles: Literal["degrees", "radians"] = option("degrees", "The unit of the file's angles.")
        scale: float = option(1.0, "Multiplies positions.")

        def __post_init__(self) -> None:
            for role in self.columns:
                if role not in _ROLES:
                    raise ValueError(f"columns: unknown key {role!r}. {suggest(role, _ROLES)}")

    options: Options

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._tracks: dict[str, _Track] = {}

    def start(self, me: Actor, world: World) -> None:
        self._pose(me, world, world.tick)

    def step(self, me: Actor, input: Input, world: World) -> None:
        self._pose(me, world, world.tick + 1)

    def _pose(self, me: Actor, world: World, tick: int) -> None:
        if me.name not in self._tracks:
            self._tracks[me.name] = _Track(self.options, self.options.entity or me.name)
        track = self._tracks[me.name]
        now = tick if track.by_tick else world.scene.spec.time.seconds(tick)
        row = max(int(track.times.searchsorted(now, "right")) - 1, 0)
        after = min(row + 1, len(track.times) - 1)
        share = max(0.0, (now - track.times[row]) / (track.times[after] - track.times[row])) if after > row else 0.0
        position = track.positions[row] + (track.positions[after] - track.positions[row]) * share
        me.position = np.where(np.isnan(position), me.position, position)
        if track.quaternions is not None:
            early, late = track.quaternions[row], track.quaternions[after]
            late = -late if maths.dot(early, late) < 0 else late
            me.heading, me.pitch, me.roll = maths.angles_of(
                maths.rotation_from_quaternion(*early + (late - early) * share)
            )
        else:
            angles = track.angles[row] + maths.wrap_degrees(track.angles[after] - track.angles[row]) * share
            me.heading, me.pitch, me.roll = np.where(np.isnan(angles), (me.heading, me.pitch, me.roll), angles).tolist()


class _Track:
    """One entity's rows in simcli's axes. A column that the file lacks is NaN, and leaves the pose as it is."""

    def __init__(self, options: Replay.Options, entity: str) -> None:
        table = read_table(options.file, expect=(*_ROLES, *options.columns.values()))
        found = {role: column for role in _ROLES if (column := _find(table, role, options.columns))}
        self.by_tick = "tick" in found and ("time" not in options.columns or "tick" in options.columns)
        if not self.by_tick and "time" not in found:
            raise _lacks(table, "tick or time", '{ time = "seconds" }')
        if not found.keys() & {*_POSITION, *_ANGLES, *_QUATERNION}:
            raise _lacks(table, "position or rotation", '{ x = "pos_x", y = "pos_y", z = "pos_z" }')
        rows = _rows_of(table, found.get("name"), entity)

        def read(roles: tuple[str, ...]) -> F64:
            columns = [table.numbers(found[role]) if role in found else np.full(len(table), np.nan) for role in roles]
            return np.stack(columns, axis=-1)[rows]

        self.times = read(("tick" if self.by_tick else "time",))[:, 0]
        if (backwards := np.flatnonzero(self.times[1:] <= self.times[:-1])).size:
            remedy = (
                'Sort the rows or, if they are of several entities, map the name column: columns = { name = "id" }.'
            )
            raise InputError(
                "time does not advance",
                file=table.file,
                place=f"line {table.lines[rows[backwards[0] + 1]]}",
                remedy=remedy,
            )
        convention = _CONVENTIONS[options.up, options.left_handed]
        self.positions = read(_POSITION)[:, convention.axes] * convention.signs * options.scale
        self.angles = read(_ANGLES) * convention.angle_signs
        if options.angles == "radians":
            self.angles = maths.degrees(self.angles)
        self.quaternions: F64 | None = None
        if given := found.keys() & set(_QUATERNION):
            if len(given) < len(_QUATERNION):
                raise _lacks(table, min(set(_QUATERNION) - given), '{ qw = "rot_w" }')
            # An axis of rotation changes sign once more under a mirror.
            axis = read(_QUATERNION[:3])[:, convention.axes] * convention.signs * (-1 if options.left_handed else 1)
            self.quaternions = maths.normalize(np.concatenate([axis, read(("qw",))], axis=-1))


def _find(table: Table, role: str, mapping: dict[str, str]) -> str | None:
    if role not in mapping:
        taken = [table.find(name) for name in mapping.values()]
        usual = (table.find(name) for name in (role, *_USUAL_NAMES.get(role, ())))
        return next((column for column in usual if column and column not in taken), None)
    if (column := table.find(mapping[role])) is None:
        raise InputError(
            f"there is no column {mapping[role]!r}", file=table.file, remedy=suggest(mapping[role], table.columns)
        )
    return column


def _rows_of(table: Table, column: str | None, entity: str) -> I64:
    names = table.texts(column) if column else [entity] * len(table)
    spellings = [name for name in dict.fromkeys(names) if fold(name).strip(".") == fold(entity).strip(".")]
    if len(spellings) == 1:
        entity = spellings[0]
    elif entity in spellings:
        warn(f"{table.file}: of the names {', '.join(map(repr, spellings))}, only the rows of {entity!r} are followed")
    else:
        remedy = f"{suggest(entity, filter(None, dict.fromkeys(names)))} The option `entity` chooses the rows."
        raise InputError(f"no row is named {entity!r}", file=table.file, remedy=remedy)
    return np.flatnonzero([name == entity for name in names])


def _lacks(table: Table, what: str, example: str) -> InputError:
    remedy = f"Its columns are {', '.join(table.columns[:20])}. Map them, as in columns = {example}."
    return InputError(f"there is no {what} column", file=table.file, place="header", remedy=remedy)
