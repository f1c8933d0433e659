"""What a comparison of tables lets pass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from simcli.base.errors import InputError

EVERY_COLUMN = "*"


@dataclass(frozen=True, kw_only=True)
class TableRule:
    """A number passes if it is within `abs_tolerance + rel_tolerance * |expected|`.

    Each tolerance is one number, or a number for each column name, with `"*"` for the columns not named.
    """

    exact: bool = False
    """Numbers must be equal, however they are spelled. Tolerances and angles are not used."""
    abs_tolerance: float | Mapping[str, float] = field(default_factory=dict)
    rel_tolerance: float | Mapping[str, float] = field(default_factory=dict)
    key: Sequence[str] = ()
    """The columns that identify a row. By default a tick or time column and a name column, where there are such."""
    ignore_columns: Sequence[str] = ()
    degrees: Sequence[str] = ()
    radians: Sequence[str] = ()
    """Columns that wrap around. Heading, pitch, roll and yaw do by default."""

    def __post_init__(self) -> None:
        for name in ("key", "ignore_columns", "degrees", "radians"):
            if isinstance(names := getattr(self, name), str):
                object.__setattr__(self, name, (names,))
        for name in ("abs_tolerance", "rel_tolerance"):
            for amount in by_column(getattr(self, name)).values():
                if not 0 <= amount < math.inf:
                    raise InputError(f"{amount!r} is not a tolerance", place=name, remedy="Use a number, 0 or more.")

    @property
    def named_columns(self) -> list[str]:
        names = (*by_column(self.abs_tolerance), *by_column(self.rel_tolerance), *self.key, *self.ignore_columns)
        return [name for name in (*names, *self.degrees, *self.radians) if name != EVERY_COLUMN]


def by_column(tolerance: float | Mapping[str, float]) -> Mapping[str, float]:
    return tolerance if isinstance(tolerance, Mapping) else {EVERY_COLUMN: tolerance}
