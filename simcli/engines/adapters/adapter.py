"""What the adapters share: checked options, optional libraries, drawing without a display, and mapping input."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from simcli.base.errors import InputError, SetupError, suggest, warn
from simcli.model.spec.looks import RenderSpec
from simcli.model.values import Key
from simcli.scene.hints import declared_keys
from simcli.scene.places import Place, SceneText
from simcli.scene.user_code import UserCode
from simcli.scene.validation import read_value
from simcli.sim.input import Input

OPTIONS = Place(SceneText("", Path()), ("engine", "options"))
T = TypeVar("T")


@dataclass(eq=False)
class Adapter:
    """A subclass declares its options as keyword-only fields, which are read as a scene's keys are."""

    dt: float
    size: tuple[int, int] | None

    def __post_init__(self) -> None:
        cls: type = type(self)
        for key, declared in declared_keys(cls).items():
            if key not in ("dt", "size") and (value := getattr(self, key)) is not None:
                setattr(self, key, read_value(value, declared.hint, OPTIONS / key, declared.rules))
        self._start()

    @property
    def scene_size(self) -> tuple[int, int]:
        return self.size or RenderSpec().size

    def _start(self) -> None:
        raise NotImplementedError


def require(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ModuleNotFoundError as error:
        if error.name != library:
            raise
        raise SetupError(f"this engine needs {library}", remedy=f"Install it: pip install {library}") from None


def users_function(reference: str, place: Place) -> Callable[..., Any]:
    if ":" not in reference.strip(":"):
        raise place.error(f"{reference!r} does not name a function", 'Write "file.py:name" or "module:name".')
    found, _ = UserCode().find(reference, place)
    if not callable(found):
        raise place.error(f"{reference} is not a function")
    return found


def go_headless() -> None:
    """SDL and MuJoCo read these as they are imported. A user's own MUJOCO_GL stands."""
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
        os.environ["MUJOCO_GL"] = "egl" if _loads("libEGL.so.1") or not _loads("libOSMesa.so.8") else "osmesa"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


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
