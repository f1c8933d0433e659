"""Which scenes a run covers, and which goldens belong to none of them."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from simcli.base.errors import InputError
from simcli.base.filenames import folded
from simcli.formats.text import read_text
from simcli.harness.record.store import golden_names
from simcli.pipeline.loading import LOCAL_SCENES, find_scene, scene_files


def find_suite(words: Sequence[str]) -> list[Path]:
    """Each word is a scene, a model file, or a folder of them. No words stands for `./scenes`."""
    paths = [path for word in words for path in _expand(word)] if words else _scenes_in(LOCAL_SCENES)
    by_stem: dict[str, Path] = {}
    for path in paths:
        other = by_stem.setdefault(folded(path.stem), path)
        if not other.samefile(path) or other.stem != path.stem:
            problem = f"{other.as_posix()} and {path.as_posix()} would share the golden {path.stem!r}"
            raise InputError(problem, remedy="Rename one, or test them apart with different --golden folders.")
    return list(by_stem.values())


def is_whole_suite(words: Sequence[str]) -> bool:
    """Whether the words name folders only, so that a golden without a scene in them can be called stale."""
    return all(_is_suite_folder(word) for word in words)


def stale_goldens(root: Path, suite: Iterable[Path]) -> tuple[str, ...]:
    stems = {folded(path.stem) for path in (*suite, *_scenes_in(LOCAL_SCENES))}
    return tuple(name for name in golden_names(root) if folded(name) not in stems)


def _scenes_in(folder: Path) -> list[Path]:
    """A model that a scene beside it uses is that scene's asset, and no scene of its own."""
    files = scene_files(folder)
    scenes = [file for file in files if file.suffix.lower() == ".toml"]
    mentions = [f"{scene.stem}{file.suffix}" for scene in scenes for file in files if file.stem == scene.stem]
    for scene in scenes if len(scenes) < len(files) else ():
        with contextlib.suppress(InputError):  # its own test reports that
            mentions.append(read_text(scene))
    text = folded("\n".join(mentions))
    return [f for f in files if f in scenes or not re.search(rf"(?<![\w-]){re.escape(folded(f.name))}", text)]


def _scenes_under(folder: Path) -> list[Path]:
    """Models are often kept in a folder each. Below a scene file, folders hold only its assets."""
    found = _scenes_in(folder)
    if all(file.suffix.lower() != ".toml" for file in found):
        for inner in sorted(folder.iterdir(), key=lambda path: path.name):
            if inner.is_dir() and not inner.is_symlink() and not inner.name.startswith("."):
                found += _scenes_under(inner)
    return found


def _expand(word: str) -> list[Path]:
    return _scenes_under(Path(word)) if _is_suite_folder(word) else [find_scene(word)]


def _is_suite_folder(word: str) -> bool:
    """A folder without scenes, such as `walk/` full of rendered frames, does not hide the scene of that name."""
    if not word or not os.path.isdir(word):  # noqa: PTH112  # Path.is_dir raises on a name that is too long
        return False
    try:
        find_scene(word)
    except InputError:
        return True
    return bool(scene_files(Path(word)))
