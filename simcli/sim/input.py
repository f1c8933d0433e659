"""Folds a tick's events into the one small command that controllers see."""

import bisect
import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from simcli.base.arrays import Vec2
from simcli.base.errors import suggest
from simcli.model.keys import canonical_key
from simcli.model.scene import Event
from simcli.model.state import Controls, Drag


class Values(dict[str, float]):
    """Analogue inputs by name. One that has not been set reads as 0, like a stick at rest."""

    def __missing__(self, _name: str) -> float:
        return 0.0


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
    values: Mapping[str, float] = field(default_factory=Values)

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
    """A script's events by tick. It keeps no copy, so the script may grow while it is played."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events

    def at(self, tick: int) -> Sequence[Event]:
        return self._events[self._index(tick) : self._index(tick + 1)]

    def next_from(self, tick: int) -> int | None:
        index = self._index(tick)
        return self._events[index].tick if index < len(self._events) else None

    def _index(self, tick: int) -> int:
        return bisect.bisect_left(self._events, tick, key=operator.attrgetter("tick"))


def first_controls(size: tuple[int, int]) -> Controls:
    return Controls(cursor=(size[0] / 2, size[1] / 2))


def fold_events(controls: Controls, events: Sequence[Event]) -> tuple[Controls, Input]:
    """Applies the events of the keys, the mouse and the values, in order, and passes over the rest."""
    if not events:
        return controls, Input(controls.cursor, controls.held, values=Values(controls.values))
    held, (x, y) = set(controls.held), controls.cursor
    values = Values(controls.values)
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
        elif event.verb == "value":
            values[event.subject] = event.numbers[0]
        elif event.verb == "doubleclick":
            double_click = True
        if drag and "MouseLeft" in held:
            drag = replace(drag, end=(x, y))
    command = Input((x, y), frozenset(held), tuple(new_keys), tuple(moves), wheel, double_click, values=values)
    return replace(controls, held=command.keys, cursor=command.cursor, drag=drag, values=tuple(values.items())), command


def inputs_by_tick(events: Sequence[Event], cursor: Vec2) -> Iterator[Input]:
    """What is in force for the step from each tick to the next, without end."""
    timeline, controls = Timeline(events), Controls(cursor)
    for tick in itertools.count():
        controls, command = fold_events(controls, timeline.at(tick))
        yield command
