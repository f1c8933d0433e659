"""Finds the files that a scene names, the same way on every platform."""

import os
from pathlib import Path

from simcli.base.errors import suggest, warn
from simcli.base.paths import spelled_on_disk
from simcli.scene.names import holds_control_character
from simcli.scene.places import Place


def locate_file(written: str, place: Place) -> Path:
    if holds_control_character(written):
        raise place.error(f"the path {written!r} holds a control character", "Write paths with /, not \\.")
    path = place.source.folder / written.replace("\\", "/")
    if os.path.isfile(path):  # noqa: PTH113  # Path.is_file raises on a name that is too long
        return path
    if found := spelled_on_disk(path):
        warn(f"{place.source.file}: {place}: {written!r} is spelled {str(found)!r} on disk")
        return found
    remedy = suggest(path.name, _names_in(path.parent))
    remedy = remedy if remedy.startswith("Did") else "Paths are relative to the scene file."
    raise place.error(f"there is no file {str(path)!r}", remedy)


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in folder.iterdir())
    except OSError:
        return []
