"""What a span of ticks gives back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from simcli.base.arrays import F64
from simcli.model.gravity import Bodies

ContactKind = Literal["hit", "merge"]


class Contact(NamedTuple):
    tick: int
    """Counted from 1 within the call."""
    kind: ContactKind
    first: int
    """The id of the fixed body, or else the heavier, or else the earlier. It survives a merge."""
    second: int


@dataclass(frozen=True, eq=False)
class IntegratorState:
    """All that one call hands to the next. It belongs to the bodies that came with it, and its arrays never change."""

    acceleration: F64
    rounding: F64 | None
    step: float


@dataclass(frozen=True, eq=False)
class Progress:
    bodies: Bodies
    memory: IntegratorState | None
    contacts: tuple[Contact, ...]


class Diverged(ArithmeticError):
    """The state stopped being finite, or `adaptive` found no step short enough."""

    def __init__(self, tick: int, ids: tuple[int, ...]) -> None:
        super().__init__(tick, ids)
        self.tick = tick
        """Counted from 1 within the call."""
        self.ids = ids
        """The bodies at fault."""

    def __str__(self) -> str:
        return f"the motion of bodies {list(self.ids)} cannot be followed into tick {self.tick}"
