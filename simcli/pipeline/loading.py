"""Finds scenes and loads them, ready to run."""

import copy
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from simcli.base.errors import InputError, suggest
from simcli.formats.text import read_text
from simcli.model.scene import Scene
from simcli.pipeline import showroom
from simcli.pipeline.framing import framed
from simcli.scene.document import parse_document
from simcli.scene.overrides import apply_override
from simcli.scene.places import SceneText
from simcli.scene.plugins import PluginKind
from simcli.scene.reader import read_scene
from simcli.scene.shaders import SHADER_SUFFIXES, is_shadertoy_file
from simcli.sim.controllers import BUILT_IN
from simcli.sim.plugins import Controller, Force

CONTROLLERS = PluginKind("controller", Controller, BUILT_IN)
FORCES = PluginKind("force", Force, {})
LOCAL_SCENES = Path("scenes")
MODEL_SUFFIXES = (".obj", ".gltf", ".glb", ".stl", ".ply")


def bundled_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent / "scenes"


def scene_files(folder: Path) -> list[Path]:
    """The scenes, model files and Shadertoy files directly in a folder."""
    files = (path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else ()
    wanted = (path for path in files if path.suffix.lower() in (".toml", *MODEL_SUFFIXES) or is_shadertoy_file(path))
    return sorted(
        (p for p in wanted if not p.name.startswith(".") and p.name != "pyproject.toml"), key=lambda p: p.name
    )


def find_scene(word: str | os.PathLike[str]) -> Path:
    """A path, a name in `./scenes/`, or the name of a bundled scene, in that order."""
    name = os.fspath(word)
    if os.path.isfile(name):  # noqa: PTH113  # Path.is_file raises on a name that is too long
        return Path(name)
    known = [*scene_files(LOCAL_SCENES), *scene_files(bundled_folder())]
    matches = (path for path in known if name in (path.name, path.stem))
    if found := min(matches, key=lambda path: (path.parent != LOCAL_SCENES, path.suffix != ".toml"), default=None):
        return found
    if os.path.isdir(name):  # noqa: PTH112
        raise InputError("this is a folder, not a scene", file=name, remedy="Name a scene or a model file in it.")
    if os.path.isfile(f"{name}.toml"):  # noqa: PTH113
        return Path(f"{name}.toml")
    raise InputError(
        "there is no such scene or file", file=name, remedy=suggest(Path(name).stem, (p.stem for p in known))
    )


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() in MODEL_SUFFIXES


def load_scene(
    scene: str | os.PathLike[str], *, overrides: Sequence[str] = (), allow_code: bool = True, full: bool = False
) -> Scene:
    """Loads a scene by path or name. A model file gives a scene that frames it, lights it and turns it.

    With `full` it gives the views and poses that its golden checks. A fragment shader's file gives a scene that is
    that one pass.

    `overrides` are assignments such as `camera.fov=40`. Without `allow_code`, a scene with Python code is refused.
    """
    path = find_scene(scene)
    if not path.stem.strip(". "):
        raise InputError("the file's name cannot name a folder for its results", file=path, remedy="Rename it.")
    if full:
        return _in_studio(path, overrides, allow_code)
    if is_model_file(path):
        source = SceneText(str(path), path.parent)
        document = showroom.turntable(path)
    elif path.suffix.lower() in SHADER_SUFFIXES:
        source = SceneText(str(path), path.parent)
        document = {"render": {"background": "#000000"}, "pass": [{"fragment": path.name}]}
    else:
        source = SceneText(str(path), path.parent, read_text(path))
        document = parse_document(source)
    return _read(document, source, path.stem, path, overrides, allow_code)


def build_scene(tables: Mapping[str, Any], *, name: str = "scene", folder: str | os.PathLike[str] = ".") -> Scene:
    """Makes a scene from what its TOML file would hold. A controller's or a force's `type` may be the class itself."""
    return _read(copy.deepcopy(dict(tables)), SceneText(name, Path(folder)), name, None, (), True)


def _in_studio(path: Path, overrides: Sequence[str], allow_code: bool) -> Scene:
    from simcli.assets.models import ModelFile
    from simcli.assets.models.inventory import inventory_of

    if not is_model_file(path):
        raise InputError("only a model file has a full view", file=path, remedy="Leave out --full.")
    file = ModelFile(path, pbr=True)
    document = showroom.studio(path, len(file.contents.rig.clips) if file.contents.rig else 0)
    source = SceneText(str(path), path.parent, models={path: file})
    scene = _read(document, source, path.stem, path, overrides, allow_code, framing=False)
    return dataclasses.replace(showroom.directed(scene), inventory=inventory_of(file))


def _read(
    document: dict[str, Any],
    source: SceneText,
    name: str,
    path: Path | None,
    overrides: Sequence[str],
    allow_code: bool,
    framing: bool = True,
) -> Scene:
    document.setdefault("camera", {"frame": True})
    for assignment in overrides:
        apply_override(document, assignment, source)
    scene = read_scene(
        document, source, name=name, path=path, controller_kind=CONTROLLERS, force_kind=FORCES, allow_code=allow_code
    )
    return framed(scene, document["camera"]) if framing and scene.spec.camera.frame else scene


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
    if is_model_file(path):
        return "A model file"
    if path.suffix.lower() in SHADER_SUFFIXES:
        return "A Shadertoy file"
    try:
        return str(parse_document(SceneText(str(path), path.parent, read_text(path))).get("description", ""))
    except InputError as error:
        return f"cannot be read: {error.problem}"
