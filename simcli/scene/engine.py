"""Checks a scene's `[engine]`, and finds the files that it is made of. Nothing of it is imported or run."""

import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from simcli.base.errors import warn
from simcli.model.scene import Engine, Event
from simcli.model.spec.document import SceneSpec
from simcli.scene.files import locate_file
from simcli.scene.places import Place

_INPUT_VERBS = ("press", "release", "mouse", "cursor", "wheel", "doubleclick", "value", "camera")


def load_engine(spec: SceneSpec, events: tuple[Event, ...], root: Place, allow_code: bool) -> Engine | None:
    if (table := spec.engine) is None:
        return None
    place, folder = root / "engine", root.source.folder
    if not allow_code:
        raise place.error("an engine runs code, and --no-code forbids that", "Drop it if you trust the scene.")
    for number, expectation in enumerate(spec.expect):
        if expectation.event:
            raise (root / "expect" / number).error("an engine logs no events", "Expect a field of its state instead.")
        if expectation.energy_drift is not None:
            remedy = "Put the energy in the engine's state, and give that field a min and a max."
            raise (root / "expect" / number).error("simcli cannot measure an engine's energy", remedy)
    if event := next((event for event in events if event.verb not in _INPUT_VERBS), None):
        warn(f"{root.source.file}: the engine is not told of `{event.text}`; it gets keys, the mouse and values")
    files = [*_class_file(table.type, place / "type"), *_files_among([table.command, table.options], folder)]
    return Engine(table, folder.absolute(), root.source.file, tuple(dict.fromkeys(files)))


def _class_file(reference: Any, place: Place) -> Iterator[Path]:
    where = reference.rpartition(":")[0] if isinstance(reference, str) else ""
    if where.endswith(".py"):
        yield locate_file(where, place)
    elif all(part.isidentifier() for part in where.split(".")):
        # Finding a submodule would import its package, so only the top one is looked up.
        top = None if "." in where else importlib.util.find_spec(where)
        beside = (place.source.folder / f"{where.replace('.', '/')}{end}" for end in (".py", "/__init__.py"))
        yield from [path for path in (*beside, Path((top and top.origin) or "")) if path.is_file()][:1]


def _files_among(value: Any, folder: Path) -> Iterator[Path]:
    """The words that name a file from the scene's folder, such as `level.json` or `agent.py:act`."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _files_among(item, folder)
    elif isinstance(value, str) and value.isprintable() and not Path(value).is_absolute():
        yield from [folder / word for word in (value, value.rpartition(":")[0]) if os.path.isfile(folder / word)][:1]  # noqa: PTH113
