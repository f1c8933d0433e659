"""Imports the Python files and modules that a scene names, with their neighbours."""

import ast
import contextlib
import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simcli.base.errors import suggest
from simcli.formats.text import read_text
from simcli.scene.files import locate_file
from simcli.scene.places import Place

FORMS = 'Your own is named as "file.py:Class" or "module:Class".'
_LOADED_FOR = "__simcli_loaded_for__"


class UserCode:
    """One scene's imports. What lies beside it is run afresh, so that no scene gets another's `helper.py`."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[types.ModuleType, str]] = {}

    def find(self, reference: str, place: Place) -> tuple[Any, str]:
        """What `file.py:Name` or `module:Name` stands for, and the text of its module."""
        where, _, name = reference.rpartition(":")
        for key, loaded in list(sys.modules.items()):
            if type(loaded) is types.ModuleType and vars(loaded).get(_LOADED_FOR, self) is not self:
                del sys.modules[key]
        with self._importable(place.source.folder):
            if where.endswith(".py"):
                module, source = self._run_file(locate_file(where, place))
            else:
                module, source = _import_module(where, place), None
        if not hasattr(module, name):
            classes = [key for key, value in vars(module).items() if isinstance(value, type)]
            raise place.error(f"{where} has no class {name!r}", suggest(name, classes))
        found = getattr(module, name)
        return found, source_of(found) if source is None else source

    def _run_file(self, path: Path) -> tuple[types.ModuleType, str]:
        if path not in self._files:
            source = read_text(path)
            module = types.ModuleType(f"simcli_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}")
            module.__file__ = str(path)
            sys.modules[module.__name__] = module
            with self._importable(path.parent):
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            self._files[path] = module, source
        return self._files[path]

    @contextlib.contextmanager
    def _importable(self, folder: Path) -> Iterator[None]:
        """A folder that was on the path already is the program's own, and so are the modules in it."""
        folder = folder.resolve()
        if any(Path(entry).resolve() == folder for entry in sys.path):
            yield
            return
        known, writes_none = set(sys.modules), sys.dont_write_bytecode
        sys.path.append(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        sys.dont_write_bytecode = True  # a bytecode cache misses an edit made within the same second
        try:
            yield
        finally:
            new = {name: module for name, module in list(sys.modules.items()) if name not in known}
            for name, module in new.items():
                if _lies_in(new.get(name.partition(".")[0]), folder):
                    setattr(module, _LOADED_FOR, self)
            sys.path.remove(str(folder))
            sys.dont_write_bytecode = writes_none


def source_of(cls: Any) -> str:
    try:
        return inspect.getsource(sys.modules[cls.__module__])
    except (OSError, TypeError, KeyError, AttributeError):
        return ""


def neighbours_of(cls: type, source: str) -> dict[str, str]:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return imported_from(Path(file).parent, source) if file else {}


def imported_from(folder: Path, source: str) -> dict[str, str]:
    """Read off the import statements, so the answer is the same whatever is on the path or already imported."""
    found: dict[str, str] = {}
    unread = [source]
    while unread:
        for name in _imported_names(unread.pop()):
            stem = name.replace(".", "/")
            for relative in (f"{stem}.py", f"{stem}/__init__.py"):
                if relative not in found and (folder / relative).is_file():
                    found[relative] = read_text(folder / relative)
                    unread.append(found[relative])
    return found


def _imported_names(source: str) -> Iterator[str]:
    with contextlib.suppress(SyntaxError):  # in a file whose import is never reached
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from filter(None, [node.module])
                yield from (
                    ".".join(filter(None, (node.module, alias.name))) for alias in node.names if alias.name != "*"
                )


def _lies_in(top_level: types.ModuleType | None, folder: Path) -> bool:
    if (spec := getattr(top_level, "__spec__", None)) is None:
        return False
    return any(Path(place).parent == folder for place in spec.submodule_search_locations or [spec.origin or ""])


def _import_module(name: str, place: Place) -> types.ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise place.error(f"there is no module {name!r}", f"Install it. {FORMS}") from None
