"""Turns the keys and the script that a golden recorded back into a scene's tables."""

import contextlib
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from simcli.harness.record.inputs import Inputs, bare_key
from simcli.harness.record.spelling import leaves, recorded
from simcli.model.scene import Scene
from simcli.model.values import Color

Tables = dict[str, Any]

_BODY_KEYS = ("file", "disc", "plummer")
_BARE_WORD = re.compile(r"(?<=[\[ ])(?!(?:true|false)[,\]])([^\d\s\[\]\-][^,\[\]]*)")
_EVENT = re.compile(r"(\w+) ?(.*?)((?:(?:^| |(?<= ))-?[\d.]+(?:e[-+]?\d+)?)*)")
_NO_NUMBERS = ("press", "release", "camera", "remove")


def tables_of(inputs: Inputs, scene: Scene, locate: Callable[[Path], Path]) -> Tables:
    """A golden has only the name of a file and the digest of a long value, so these are taken from today's scene."""
    items = {item.name: item for item in scene.spec.object}
    items |= dict(zip((bodies.name for bodies in scene.body_sets), scene.spec.bodies, strict=True))  # type: ignore[arg-type]
    folders = list(dict.fromkeys([folder_of(scene), *(path.parent for path in files_of(scene))]))

    def table(keys: Mapping[str, str], today: Any) -> Tables:
        tree: Tables = {}
        known = dict(leaves("", today)) if today else {}
        for key, text in keys.items():
            if key == bare_key(key):
                same = key in known and recorded(known[key]) == text
                _put(tree, key.split("."), _written(known[key], locate) if same else _parsed(text, folders, locate))
        return _with_lists(tree)

    tables = table(inputs.settings, scene.spec)
    for name, keys in inputs.objects.items():
        kind = "bodies" if any(key.partition(".")[0] in _BODY_KEYS for key in keys) else "object"
        tables.setdefault(kind, []).append({"name": name} | table(keys, items.get(name)))
    tables.setdefault("input", {})["script"] = "\n".join(_lines(inputs))
    if "position" in (camera := tables.setdefault("camera", {})):  # it is recorded as it was framed
        for key in ("frame", *(("heading", "pitch") if "look_at" in camera else ())):
            camera.pop(key, None)
    return tables


def folder_of(scene: Scene) -> Path:
    return scene.path.parent if scene.path else Path()


def files_of(scene: Scene) -> list[Path]:
    values = (value for _, value in leaves("", scene.spec))
    return [p for value in values for p in (value if isinstance(value, tuple) else [value]) if isinstance(p, Path)]


def _put(tree: Tables, path: list[str], value: Any) -> None:
    for part in path[:-1]:
        tree = tree.setdefault(part, {})
    tree[path[-1]] = value


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    items = {key: _with_lists(value) for key, value in node.items()}
    return list(items.values()) if items and list(items) == list(map(str, range(len(items)))) else items


def _written(value: Any, locate: Callable[[Path], Path]) -> Any:
    if isinstance(value, Color | Path):
        return str(value) if isinstance(value, Color) else locate(value).absolute().as_posix()
    if isinstance(value, Mapping):
        return {}
    return [_written(item, locate) for item in value] if isinstance(value, tuple | list) else value


def _parsed(text: str, folders: list[Path], locate: Callable[[Path], Path]) -> Any:
    with contextlib.suppress(ValueError):
        quoted = _BARE_WORD.sub(r'"\1"', text) if text.startswith("[") else text
        return tomllib.loads(f"value = {quoted}")["value"]
    if "." in text and text == Path(text).name:
        for folder in map(locate, folders):
            for place in (folder, *(folder.iterdir() if folder.is_dir() else ())):
                if (place / text).is_file():
                    return (place / text).absolute().as_posix()
    return text


def _lines(inputs: Inputs) -> Iterator[str]:
    for tick, events in inputs.script.items():
        for event in events.split("; "):
            verb, _, subject = event.partition(" ")
            numbers = ""
            if verb == "clip":
                subject, *playback = subject.rsplit(" ", 3)
                numbers = " ".join(playback)
            elif verb not in _NO_NUMBERS and (found := _EVENT.fullmatch(event)):
                subject, numbers = found[2], found[3]
            yield " ".join(filter(None, (tick, verb, subject and f'"{subject}"', numbers.strip())))
