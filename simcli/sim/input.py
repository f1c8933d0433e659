"""Folds a tick's events into the one small command that controllers see."""

import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from simcli.base.arrays import Vec2
from simcli.base.errors import suggest
from simcli.model.keys import canonical_key
from simcli.model.scene import Event
from simcli.model.state import Controls, Drag


@dataclass(frozen=True)
class Input:
    """The keys and the mouse during one tick. A name is one of the controller's `actions`, or a key."""

    cursor: Vec2 = (0.0, 0.0)
    """In pixels from the top left corner of the picture."""
    keys: frozenset[str] = frozenset()
    """The keys that are down."""
    new_keys: tuple[str, ...] = ()
    """The keys that went down in this tick, in order."""
    moves: tuple[Vec2, ...] = ()
    """Each movement of the mouse, in counts; right and down are positive."""
    wheel: float = 0.0
    double_click: bool = False
    bindings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def held(self, name: str) -> bool:
        return not self.keys.isdisjoint(self._keys_of(name))

    def pressed(self, name: str) -> bool:
        """Whether it went down in this very tick."""
        return any(key in self.new_keys for key in self._keys_of(name))

    def axis(self, positive: str, negative: str) -> float:
        """1, −1, or 0 if both or neither are held."""
        return float(self.held(positive) - self.held(negative))

    @property
    def mouse(self) -> Vec2:
        """The whole movement of the mouse."""
        x = y = 0.0
        for dx, dy in self.moves:
            x, y = x + dx, y + dy
        return x, y

    def _keys_of(self, name: str) -> tuple[str, ...]:
        if name in self.bindings:
            return self.bindings[name]
        if (key := canonical_key(name)) is None:
            raise ValueError(f"{name!r} is neither a key nor one of the `actions`. {suggest(name, self.bindings)}")
        return (key,)


class Timeline:
    """A script's events by tick."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self._ticks = [event.tick for event in events]

    def at(self, tick: int) -> Sequence[Event]:
        return self._events[bisect.bisect_left(self._ticks, tick) : bisect.bisect_right(self._ticks, tick)]

    def next_from(self, tick: int) -> int | None:
        index = bisect.bisect_left(self._ticks, tick)
        return self._ticks[index] if index < len(self._ticks) else None


def first_controls(size: tuple[int, int]) -> Controls:
    return Controls(cursor=(size[0] / 2, size[1] / 2))


def fold(controls: Controls, events: Sequence[Event]) -> tuple[Controls, Input]:
    """Applies the events of the keys and the mouse, in order, and passes over the rest."""
    if not events:
        return controls, Input(controls.cursor, controls.held)
    held, (x, y) = set(controls.held), controls.cursor
    new_keys: list[str] = []
    moves: list[Vec2] = []
    wheel, double_click, drag = 0.0, False, controls.drag
    for event in events:
        if event.verb == "press" and event.subject not in held:
            held.add(event.subject)
            new_keys.append(event.subject)
            if event.subject == "MouseLeft":
                drag = Drag(event.tick, (x, y), (x, y))
        elif event.verb == "release":
            held.discard(event.subject)
        elif event.verb == "mouse":
            dx, dy = event.numbers
            moves.append((dx, dy))
            x, y = x + dx, y + dy
        elif event.verb == "cursor":
            x, y = event.numbers
        elif event.verb == "wheel":
            wheel += event.numbers[0]
        elif event.verb == "doubleclick":
            double_click = True
        if drag and "MouseLeft" in held:
            drag = replace(drag, end=(x, y))
    command = Input((x, y), frozenset(held), tuple(new_keys), tuple(moves), wheel, double_click)
    return replace(controls, held=command.keys, cursor=command.cursor, drag=drag), command
