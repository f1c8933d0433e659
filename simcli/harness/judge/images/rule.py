"""What a comparison of images lets pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from simcli.base.arrays import Bools
from simcli.base.errors import InputError

Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""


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
    ignore_invisible: bool = False
    """Colour counts only as far as alpha lets it show."""
    labels: bool | None = None
    """Whether the values are ids, which no tolerance covers. By default this is told from the images."""

    def __post_init__(self) -> None:
        for name, amount in (("tolerance_levels", self.tolerance_levels), ("allow_pixels", self.allow_pixels)):
            if not (amount >= 0 and amount % 1 == 0):
                raise InputError(f"{amount!r} is not a count", place=name, remedy="Use a whole number, 0 or more.")
        for region in self.ignore_regions:
            if len(region) != 4 or min(region) < 0 or min(region[2:]) < 1:
                remedy = "Give left, top, width and height in pixels."
                raise InputError(f"{region!r} is not a region", place="ignore_regions", remedy=remedy)
