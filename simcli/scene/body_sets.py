"""The `[[bodies]]` tables of a scene."""

from pathlib import Path

import numpy as np

from simcli import maths
from simcli.assets import clusters
from simcli.assets.patterns import linear_ramp
from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.errors import InputError, suggest, warn
from simcli.formats.table import Table, column_key, read_table
from simcli.model.scene import BodySet
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import BodiesSpec
from simcli.scene.names import UniqueNames
from simcli.scene.places import Place

_NEEDED = ("mass", "x", "y", "z", "vx", "vy", "vz")
_OPTIONAL = ("name", "radius")
_TOTALS = ("total", "totals", "grandtotal", "sum", "summe", "gesamt", "somme", "totale", "suma")


def load_body_sets(spec: SceneSpec, unique: UniqueNames, place: Place) -> tuple[BodySet, ...]:
    sets: list[BodySet] = []
    first_id = next_id = len(spec.object) + 1
    trail_points = 0
    for index, item in enumerate(spec.bodies):
        if generator := item.disc or item.plummer:
            (place / index).within(limits.BODIES, next_id - first_id + generator.count)
        sets.append(_load(item, spec, next_id, unique, place / index))
        next_id += len(sets[-1].names)
        (place / index).within(limits.BODIES, next_id - first_id)
        if item.trail:
            trail_points += len(sets[-1].names) * item.trail.past
            (place / index / "trail").within(limits.TRAIL_POINTS, trail_points)
    return tuple(sets)


def _load(item: BodiesSpec, spec: SceneSpec, first_id: int, unique: UniqueNames, place: Place) -> BodySet:
    table = _read(item.file) if item.file else None
    if table is not None:
        mass = _not_negative(table, "mass")
        _refuse_totals(table, mass)
        position, velocity = (np.stack([table.numbers(c) for c in _NEEDED[i : i + 3]], axis=-1) for i in (1, 4))
    elif item.disc:
        mass, position, velocity = clusters.disc(item.disc, spec.gravity.G, spec.gravity.softening)
    elif item.plummer:
        mass, position, velocity = clusters.plummer(item.plummer, spec.gravity.G)
    else:
        raise place.error("the bodies have no source", "Add `file`, `disc` or `plummer`.")

    # The members' own names go first, so that none is renamed for the sake of a name that nobody chose.
    given = _given_names(table, unique) if table is not None and table.find("name") else [""] * len(mass)
    name = item.name or unique.claim(item.file.stem if item.file else "disc" if item.disc else "plummer", "bodies")
    names = tuple(own or unique.claim(f"{name}.{index}") for index, own in enumerate(given))
    radius = _not_negative(table, "radius") if table and table.find("radius") else np.full(len(mass), item.radius)
    colors = linear_ramp(item.colors, _outwardness(position)) if item.colors else None
    if item.heading or item.pitch or item.roll:
        rotation = maths.orientation(item.heading, item.pitch, item.roll)
        position, velocity = maths.transform_vectors(rotation, position), maths.transform_vectors(rotation, velocity)
    position, velocity = position + item.position, velocity + item.velocity
    if not (np.isfinite(position).all() and np.isfinite(velocity).all()):
        raise place.error("the bodies' positions or velocities overflow", "Use larger units.")
    return BodySet(name, first_id, names, mass, position, velocity, radius, colors)


def _read(path: Path) -> Table:
    table = read_table(path, expect=(*_NEEDED, *_OPTIONAL), row_limit=limits.BODIES, for_scene=True)
    unused = [column for column in table.columns if column_key(column) not in (*_NEEDED, *_OPTIONAL)]
    for column in _NEEDED:
        if not table.find(column):
            hint = suggest(column, unused)
            remedy = f"{hint} " if hint.startswith("Did") else ""
            remedy += f"The header needs {', '.join(_NEEDED)}, and may have {' and '.join(_OPTIONAL)}."
            raise InputError(f"there is no column {column!r}", file=path, place="header", remedy=remedy)
    if not len(table):
        raise InputError("there are no bodies under the header", file=path, remedy="Add a row for each body.")
    if unused:
        warn(f"{path}: not used: {', '.join(f'column {column!r}' for column in unused[:5])}")
    return table


def _not_negative(table: Table, column: str) -> F64:
    values = table.numbers(column)
    if (values < 0).any():
        place = f"line {table.lines[np.argmax(values < 0)]}, column {column}"
        raise InputError(f"the {column} is negative", file=table.file, place=place, remedy="Give 0 or more.")
    return values + 0.0


def _refuse_totals(table: Table, mass: F64) -> None:
    """A spreadsheet's last row of sums would otherwise double the mass of the system."""
    name = table.texts("name")[-1] if table.find("name") else ""
    if column_key(name).rstrip(":") in _TOTALS and abs(maths.total(mass[:-1]) - mass[-1]) <= 0.01 * mass[-1]:
        problem, remedy = f"{name!r} looks like a row of totals", "Remove the row or, if it is a body, rename it."
        raise InputError(problem, file=table.file, place=f"line {table.lines[-1]}", remedy=remedy)


def _given_names(table: Table, unique: UniqueNames) -> list[str]:
    wishes = table.texts("name")
    names = [wish and unique.claim(wish, "body") for wish in wishes]
    mended = [f"{wish!r} to {name!r}" for wish, name in zip(wishes, names, strict=True) if wish != name]
    if mended:
        more = f" and {len(mended) - 3} more" if len(mended) > 3 else ""
        warn(f"{table.file}: names must be unique and safe in a spreadsheet; renamed {', '.join(mended[:3])}{more}")
    return names


def _outwardness(position: F64) -> F64:
    """Each body's rank by distance from the middle, from 0 to 1."""
    distance = maths.length(position - maths.total(position) / len(position))
    ranks = np.argsort(np.argsort(distance, kind="stable"), kind="stable")
    return ranks / max(1, len(ranks) - 1)
