"""The scenes that can be named without a path."""

from pathlib import Path
from typing import NamedTuple

from simcli.base.errors import InputError
from simcli.formats.text import read_text
from simcli.pipeline.loading import LOCAL_SCENES, MODEL_SUFFIXES, bundled_folder, scene_files
from simcli.scene.document import parse_document
from simcli.scene.places import Source
from simcli.scene.shaders import SHADER_SUFFIXES


class ListedScene(NamedTuple):
    name: str
    origin: str
    description: str


def catalogue() -> list[ListedScene]:
    """Local scenes first. One that has a bundled scene's name hides it. Nothing is loaded or run."""
    entries: dict[str, ListedScene] = {}
    for origin, folder in (("./scenes", LOCAL_SCENES), ("bundled", bundled_folder())):
        for path in scene_files(folder):
            entries.setdefault(path.stem, ListedScene(path.stem, origin, " ".join(_description(path).split())))
    return list(entries.values())


def _description(path: Path) -> str:
    if path.suffix.lower() in MODEL_SUFFIXES:
        return "A model file"
    if path.suffix.lower() in SHADER_SUFFIXES:
        return "A Shadertoy file"
    try:
        return str(parse_document(Source(str(path), path.parent, read_text(path))).get("description", ""))
    except InputError as error:
        return f"cannot be read: {error.problem}"
