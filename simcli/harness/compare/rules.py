"""What a comparison lets pass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from simcli.base.arrays import Bools
from simcli.base.errors import InputError

Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""

EVERY_COLUMN = "*"


@dataclass(frozen=True, kw_only=True, eq=False)
class ImageRule:
    """The defaults pass what differs between graphics drivers, and fail a change to the scene."""

    exact: bool = False
    """Pixels must be equal as 16-bit RGBA. The two allowances below are not used."""
    tolerance_levels: int = 4
    """How far a channel may be off: out of 255, or out of 65,535 where the images use 16 bits."""
    allow_pixels: int = 0
    """How many pixels may fail."""
    ignore_regions: Sequence[Box] = ()
    ignore_mask: Bools | None = None
    """Shaped (height, width), and true where pixels are not compared."""

    def __post_init__(self) -> None:
        for name, amount in (("tolerance_levels", self.tolerance_levels), ("allow_pixels", self.allow_pixels)):
            if not (amount >= 0 and amount % 1 == 0):
                raise InputError(f"{amount!r} is not a count", place=name, remedy="Use a whole number, 0 or more.")
        for region in self.ignore_regions:
            if len(region) != 4 or min(region) < 0 or min(region[2:]) < 1:
                remedy = "Give left, top, width and height in pixels."
                raise InputError(f"{region!r} is not a region", place="ignore_regions", remedy=remedy)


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
