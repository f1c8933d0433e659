"""Finds the controller and force classes that a scene names, and validates their options."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from simcli.base.errors import SimcliError, suggest, users_traceback
from simcli.model.scene import Plugin
from simcli.model.values import Key
from simcli.scene.places import Place
from simcli.scene.user_code import FORMS, UserCode, neighbours_of, source_of
from simcli.scene.validation import read_table, read_value

_BINDINGS = dict[str, Key | tuple[Key, ...]]


@dataclass(frozen=True)
class PluginKind:
    noun: str
    base: type
    built_in: Mapping[str, type]

    @property
    def entry_point_group(self) -> str:
        return f"simcli.{self.noun}s"


@dataclass
class PluginLoader:
    allow_code: bool
    bindings: Mapping[str, Key | tuple[Key, ...]]
    _code: UserCode = field(default_factory=UserCode)

    def load(self, kind: PluginKind, table: Mapping[str, Any], place: Place, also: tuple[str, ...] = ()) -> Plugin:
        if "type" not in table:
            raise place.error("'type' is missing", f"{suggest('', kind.built_in)} {FORMS}")
        cls, source = self._find(kind, table["type"], place / "type")
        with _explaining(place, f"the options of {cls.__name__}"):
            options: Any = read_table(options_class(cls), table, place, also=("type", "bindings", *also))
            _check_state(cls, place)
            bindings = self._bind(cls, table.get("bindings", {}), place / "bindings")
            return Plugin(cls, options, bindings, source, neighbours_of(cls, source) if source else {})

    def _find(self, kind: PluginKind, name: Any, place: Place) -> tuple[type, str | None]:
        if not isinstance(name, type):
            name = read_value(name, str, place)
            if name in kind.built_in:
                return kind.built_in[name], None
        reference = name if isinstance(name, type) or ":" in name else _entry_point(kind, name, place)
        if not self.allow_code:
            raise place.error(
                f"{name!r} would run Python code, and --no-code forbids that", "Drop it if you trust the scene."
            )
        if isinstance(reference, type):
            cls, source = reference, source_of(reference)
        else:
            with _explaining(place, repr(reference.rpartition(":")[0])):
                cls, source = self._code.find(reference, place)
        if not (isinstance(cls, type) and issubclass(cls, kind.base)):
            raise place.error(f"{name!r} is not a {kind.noun}", f"Derive it from simcli.{kind.base.__name__}.")
        return cls, source

    def _bind(self, cls: Any, own: Any, place: Place) -> dict[str, tuple[str, ...]]:
        actions = read_value(cls.actions, _BINDINGS, place)
        own = read_value(own, _BINDINGS, place)
        for action in own:
            if action not in actions:
                raise (place / action).error(f"{cls.__name__} has no action {action!r}", suggest(action, actions))
        chosen = {action: own.get(action, self.bindings.get(action, keys)) for action, keys in actions.items()}
        return {action: (keys,) if isinstance(keys, str) else keys for action, keys in chosen.items()}


def options_class(cls: Any) -> type:
    if not dataclasses.is_dataclass(cls.Options):
        raise TypeError(f"{cls.__name__}.Options must be marked @dataclass")
    return cls.Options  # type: ignore[return-value]


def _check_state(cls: Any, place: Place) -> None:
    if not dataclasses.is_dataclass(cls.State):
        raise place.error(f"{cls.__name__}.State is not a dataclass", "Mark it @dataclass.")
    for item in dataclasses.fields(cls.State):
        if item.default is item.default_factory is dataclasses.MISSING:
            raise place.error(f"{cls.__name__}.State.{item.name} has no default", "Give it its value at tick 0.")


def _entry_point(kind: PluginKind, name: str, place: Place) -> str:
    from importlib.metadata import entry_points

    installed = {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=kind.entry_point_group)}
    if name not in installed:
        raise place.error(f"unknown {kind.noun} {name!r}", f"{suggest(name, [*kind.built_in, *installed])} {FORMS}")
    return installed[name]


@contextlib.contextmanager
def _explaining(place: Place, what: str) -> Iterator[None]:
    try:
        yield
    except SimcliError:
        raise
    except (Exception, SystemExit) as error:
        raise place.error(f"loading {what} failed\n{users_traceback(error)}") from error
