"""Maps a script's keys and values to actions and actuators."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from simcli.base.errors import InputError, suggest, warn
from simcli.engines.adapters.adapter import OPTIONS
from simcli.model.values import Key
from simcli.scene.validation import read_value
from simcli.sim.input import Input

T = TypeVar("T")


class KeyMap(Generic[T]):
    """The `keys` option. "Up+Left" is a chord, which while it is down takes the place of "Up" and of "Left"."""

    def __init__(self, table: Mapping[str, T]) -> None:
        self._chords = {
            frozenset(read_value(key.strip(), Key, OPTIONS / "keys" / chord) for key in chord.split("+")): meaning
            for chord, meaning in table.items()
        }
        self._known = set[str]().union(*self._chords)
        self._age: list[str] = []

    def held(self, input: Input) -> list[T]:
        """What the keys that are down mean, the latest last."""
        self._age = [key for key in self._age if key not in input.new_keys] + list(input.new_keys)
        down = [chord for chord in self._chords if chord <= input.keys]
        whole = [chord for chord in down if not any(chord < other for other in down)]
        return [self._chords[chord] for chord in sorted(whole, key=lambda chord: max(map(self._age.index, chord)))]

    def warn_of_others(self, input: Input) -> None:
        for key in input.new_keys:
            if key not in self._known:
                self._known.add(key)
                warn(f"the script's key {key} does nothing. Give it a meaning in engine.options.keys.")


def check_values(given: Iterable[str], names: Sequence[str], what: str) -> None:
    for name in given:
        if name not in names:
            raise InputError(f"the script sets the value {name!r}, which is no {what}", remedy=suggest(name, names))
