"""Finds the controller and force classes that a scene names, and validates their options."""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simcli.base.errors import SimcliError, suggest
from simcli.base.tracebacks import users_traceback
from simcli.formats.text import read_text
from simcli.model.scene import Plugin
from simcli.model.values import Key
from simcli.scene.files import locate_file
from simcli.scene.places import Place
from simcli.scene.validation import read_table, read_value

_FORMS = 'Your own is named as "file.py:Class" or "module:Class".'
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
    _modules: dict[Path, tuple[types.ModuleType, str]] = field(default_factory=dict)

    def load(self, kind: PluginKind, table: Mapping[str, Any], place: Place, also: tuple[str, ...] = ()) -> Plugin:
        if "type" not in table:
            raise place.error("'type' is missing", f"{suggest('', kind.built_in)} {_FORMS}")
        cls, source = self._find(kind, table["type"], place / "type")
        with _explaining(place, f"the options of {cls.__name__}"):
            options: Any = read_table(options_class(cls), table, place, also=("type", "bindings", *also))
            _check_state(cls, place)
            return Plugin(cls, options, self._bind(cls, table.get("bindings", {}), place / "bindings"), source)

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
        cls, source = (reference, None) if isinstance(reference, type) else self._import(reference, place)
        if not (isinstance(cls, type) and issubclass(cls, kind.base)):
            raise place.error(f"{name!r} is not a {kind.noun}", f"Derive it from simcli.{kind.base.__name__}.")
        return cls, _source_of(cls) if source is None else source

    def _import(self, reference: str, place: Place) -> tuple[Any, str | None]:
        where, _, name = reference.rpartition(":")
        with _explaining(place, repr(where)), _importable(place.source.folder):
            if where.endswith(".py"):
                module, source = self._run_file(locate_file(where, place))
            else:
                module, source = _import_module(where, place), None
        if not hasattr(module, name):
            classes = [key for key, value in vars(module).items() if isinstance(value, type)]
            raise place.error(f"{where} has no class {name!r}", suggest(name, classes))
        return getattr(module, name), source

    def _run_file(self, path: Path) -> tuple[types.ModuleType, str]:
        """Runs the text afresh for each scene, since bytecode caches miss an edit made within the same second."""
        if path not in self._modules:
            source = read_text(path)
            module = types.ModuleType(f"simcli_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}")
            module.__file__ = str(path)
            sys.modules[module.__name__] = module
            with _importable(path.parent):
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            self._modules[path] = module, source
        return self._modules[path]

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
        raise place.error(f"unknown {kind.noun} {name!r}", f"{suggest(name, [*kind.built_in, *installed])} {_FORMS}")
    return installed[name]


def _import_module(name: str, place: Place) -> types.ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise place.error(f"there is no module {name!r}", f"Install it. {_FORMS}") from None


def _source_of(cls: type) -> str:
    try:
        return inspect.getsource(sys.modules[cls.__module__])
    except (OSError, TypeError, KeyError):
        return ""


@contextlib.contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """Lets users' code import its neighbours."""
    entry = str(folder.resolve())
    sys.path.append(entry)
    try:
        yield
    finally:
        sys.path.remove(entry)


@contextlib.contextmanager
def _explaining(place: Place, what: str) -> Iterator[None]:
    try:
        yield
    except SimcliError:
        raise
    except (Exception, SystemExit) as error:
        raise place.error(f"loading {what} failed\n{users_traceback(error)}") from error
