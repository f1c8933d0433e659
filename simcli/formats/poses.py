"""Tells times and rotations among a table's columns, and knows the trajectory files of TUM, KITTI and EuRoC."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Bools
from simcli.formats.table import Table, column_key

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_TIME = re.compile(
    r"[#%]?(?:t|(?:sim|unix|epoch|elapsed|gps|ros)?time|(?:time)?stamp)[(\[]?(?:([munμ]?)s(?:ec(?:onds)?|ecs)?)?[)\]]?"
)
_COMPONENT = re.compile(r"(.*?)([wxyz0-4])(\W*)")
_ROTATION = re.compile(r"(?:^|[\W_])(?:q|r$)|q[\W_]*$|quat|rot|ori|att", re.IGNORECASE)
_ROUNDING = 0.02
"""How far from its true value a rotation that was printed with two decimals can take a squared length."""


@dataclass(frozen=True)
class PoseFormat:
    name: str
    columns: tuple[str, ...]
    """In the order of a file without a header. EuRoC's ground truth goes on with velocities and biases."""
    header: tuple[str, ...] = ()
    """What a header calls those after the time, without units."""


_POSE = ("tx", "ty", "tz", "qx", "qy", "qz", "qw")
TUM = PoseFormat("TUM", ("timestamp", *_POSE), _POSE)
KITTI = PoseFormat("KITTI", ("r11", "r12", "r13", "tx", "r21", "r22", "r23", "ty", "r31", "r32", "r33", "tz"))
EUROC = PoseFormat(
    "EuRoC",
    ("timestamp", "tx", "ty", "tz", "qw", "qx", "qy", "qz"),
    ("p_RS_R_x", "p_RS_R_y", "p_RS_R_z", "q_RS_w", "q_RS_x", "q_RS_y", "q_RS_z"),
)


def pose_format_of(table: Table) -> PoseFormat | None:
    """Told by the header, or else by the number of columns and the rotations in most rows."""
    for layout in (TUM, EUROC):
        if _by_header(table, layout):
            return layout
    # Any comment above numbers that are set apart by spaces can pass for their header.
    if table.has_header and (table.delimiter != " " or "qw" in map(column_key, table.columns[:-1])):
        return None
    count = len(table.columns)
    if count == 12 and _mostly(is_rotation(matrices_of(_block(table, range(12))))):
        return KITTI
    if (count == 8 or (count == 17 and table.delimiter != " ")) and _mostly(is_unit(_block(table, range(4, 8)))):
        return TUM if count == 8 else EUROC
    return None


def pose_columns(table: Table, layout: PoseFormat) -> dict[str, str]:
    """The table's name for each of the layout's columns."""
    return dict(zip(layout.columns, _by_header(table, layout) or table.columns, strict=False))


def _by_header(table: Table, layout: PoseFormat) -> list[str] | None:
    names = {re.split(r"[(\[]", column_key(column))[0]: column for column in table.columns}
    time = next(filter(time_unit_of, table.columns), None)
    if time and layout.header and all(column_key(name) in names for name in layout.header):
        return [time, *(names[column_key(name)] for name in layout.header)]
    return None


def time_unit_of(name: str) -> str | None:
    """The unit of a column such as `timestamp`, `time_ms` or `t [ns]`. None if that is not the name of a time."""
    match = _TIME.fullmatch(column_key(name))
    return match and (match[1] or "").replace("μ", "u") + "s"


def quaternions_among(columns: Iterable[str]) -> list[list[str]]:
    """The fours such as `qx` to `qw`, `cam.rotation.x` to `cam.rotation.w`, or `quat[0]` to `quat[3]`."""
    groups: dict[tuple[str, str], dict[str, str]] = {}
    for column in columns:
        if (match := _COMPONENT.fullmatch(column.lower())) and _ROTATION.search(match[1]):
            groups.setdefault((match[1], match[3]), {})[match[2]] = column
    return [[*group.values()] for group in groups.values() if "".join(sorted(group)) in ("wxyz", "0123", "1234")]


def matrices_of(poses: F64) -> F64:
    """The rotations in KITTI's rows, each of which is a 3 × 4 matrix."""
    return poses.reshape(-1, 3, 4)[..., :3]


def is_unit(vectors: F64) -> Bools:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.abs(maths.total((vectors * vectors).T) - 1) < _ROUNDING


def is_rotation(matrices: F64) -> Bools:
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = matrices.transpose(1, 0, 2)
        return is_unit(x) & is_unit(y) & is_unit(z) & (np.abs(maths.cross(x, y) - z).max(axis=-1) < _ROUNDING)


def _block(table: Table, positions: Iterable[int]) -> F64:
    return np.stack([table.numbers_or_nan(table.columns[position]) for position in positions], axis=-1)


def _mostly(rows: Bools) -> bool:
    return 2 * int(np.count_nonzero(rows)) >= max(len(rows), 1)
