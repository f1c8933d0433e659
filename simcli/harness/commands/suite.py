"""Which scenes a run covers, which it leaves out, and which goldens belong to none."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simcli.base.errors import InputError, SimcliError
from simcli.base.paths import folded
from simcli.formats.text import read_text
from simcli.harness.commands.names import long_name, name_goldens
from simcli.harness.commands.settings import DEFAULT_GOLDEN
from simcli.harness.record.results import read_verdict, scene_folder
from simcli.harness.record.store import find_golden, golden_names
from simcli.pipeline.loading import LOCAL_SCENES, bundled_folder, find_scene, load_scene, scene_files
from simcli.scene.document import parse_document
from simcli.scene.places import SceneText

_NEVER_SEARCHED = (".git", "node_modules", "site-packages", "__pycache__")


@dataclass(frozen=True)
class Suite:
    names: dict[Path, str]
    """The files to test, each with the name of its golden."""
    skipped: tuple[Path, ...] = ()


@dataclass(frozen=True)
class _Found:
    path: Path
    aside: bool = False
    """It lies where assets and drafts are kept: below a scene file, or in a hidden or linked folder."""
    asset: bool = False
    """A scene uses it."""
    loose: bool = False
    """It is a model or a shader that is only aside because of a scene file above it, or one of its name beside it."""


def find_suite(words: Sequence[str], root: Path = DEFAULT_GOLDEN, update: bool = False) -> Suite:
    """Each word is a scene, a model file, or a folder of them. No words stands for `./scenes`."""
    found = [each for word in words for each in _expand(word)] if words else _survey(LOCAL_SCENES, shallow=True)
    by_file: dict[Path, _Found] = {}
    for each in found:
        if (other := by_file.setdefault(key := _identity(each.path), each)).aside and not each.aside:
            by_file[key] = _Found(other.path)
    known = set(golden_names(root))
    stems = {folded(each.path.stem) for each in by_file.values() if not each.asset}
    files = [
        each
        for each in by_file.values()
        if not each.asset
        or long_name(each.path, root) in known
        or (each.path.stem in known and folded(each.path.stem) not in stems)
    ]
    names = GoldenNamer(root).names([each.path for each in files], {each.path for each in files if each.aside})
    adopt = update or not known  # a suite that passes today does not start to fail over a spare model
    tested = {e.path: names[e.path] for e in files if not e.aside or names[e.path] in known or (e.loose and adopt)}
    return Suite(tested, tuple(each.path for each in files if each.path not in tested))


class GoldenNamer:
    """The files in a project's `scenes/` share its `golden/`, so each has one name there whichever are tested."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, _identity(root).parent / LOCAL_SCENES
        self._by_stem: dict[str, list[_Found]] | None = None if root.name == DEFAULT_GOLDEN.name else {}

    def names(self, files: Sequence[Path], aside: Iterable[Path] = ()) -> dict[Path, str]:
        given, weaker = {_identity(file): file for file in files}, set(aside)
        for file in [file for file in given if file.is_relative_to(self._folder)]:
            for each in self._namesakes(file):
                path = given.setdefault(_identity(each.path), each.path)
                weaker |= {path} if each.aside else set()
        return name_goldens(given.values(), self._root, weaker)

    def _namesakes(self, file: Path) -> list[_Found]:
        if self._by_stem is None:
            self._by_stem = {}
            for each in _survey(self._folder, shallow=True):
                self._by_stem.setdefault(folded(each.path.stem), []).extend([] if each.asset else [each])
        return self._by_stem.get(folded(file.stem), [])


def is_whole_suite(words: Sequence[str]) -> bool:
    """Whether the words name folders only, so that a golden without a scene in them can be called stale."""
    return all(_is_suite_folder(word) for word in words)


def untested_goldens(root: Path, suite: Suite, words: Sequence[str], results: Path) -> dict[str, Path | None]:
    """Each golden that the run did not use, with a file that it may belong to. One without is stale."""
    tested = {folded(name) for name in suite.names.values()}
    if not (untested := [name for name in golden_names(root) if folded(name) not in tested]):
        return {}
    folders = {folder.resolve(): folder for folder in (*map(Path, words), Path(), root.parent / LOCAL_SCENES)}
    owners: dict[str, Path] = {}
    for file in (file for folder in folders.values() for _, files in _walk(folder) for file in files):
        name = long_name(file, root)
        owners.setdefault(folded(name if os.path.isdir(root / name) else file.stem), file)  # noqa: PTH112
    return {n: owners.get(folded(n)) or _last_tested(n, root, results) or _bundled(root / n) for n in untested}


def _last_tested(name: str, root: Path, results: Path) -> Path | None:
    """Finds a file that lies outside the project."""
    with contextlib.suppress(SimcliError, OSError, ValueError):
        file = Path(read_verdict(scene_folder(results, name)).scene)
        if file.is_file() and (name == (own := long_name(file, root)) or not (root / own).is_dir()):
            return file
    return None


def _bundled(golden: Path) -> Path | None:
    """A deleted scene may just have had a bundled one's name."""
    for file in (file for file in scene_files(bundled_folder()) if file.stem == golden.name):
        with contextlib.suppress(SimcliError):
            if find_golden(golden).manifest.objects == load_scene(file).names[1:]:
                return file
    return None


def _walk(top: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its scenes and models, parents first. A folder that is reached twice counts once."""
    seen = set()
    for place, folders, files in os.walk(top, followlinks=True):
        folders.sort(key=lambda name: (Path(place, name).is_symlink(), name))
        folders[:] = [name for name in folders if name not in _NEVER_SEARCHED]
        if (real := os.path.realpath(place)) in seen or "pyvenv.cfg" in files:
            folders.clear()
            continue
        seen.add(real)
        with contextlib.suppress(PermissionError):
            yield Path(place), scene_files(Path(place))


def _survey(top: Path, shallow: bool = False) -> list[_Found]:
    """With `shallow`, every subfolder is aside."""
    listing = dict(_walk(top))
    used = {each for files in listing.values() for file in files if _is_toml(file) for each in _files_named_in(file)}
    found = []
    for folder, files in listing.items():
        above = [parent for parent in folder.parents if parent in listing and parent.is_relative_to(top)]
        way = [folder, *above][:-1]
        apart = any(shallow or part.name.startswith(".") or part.is_symlink() for part in way)
        below = any(_is_toml(file) for parent in above for file in listing[parent])
        scenes = {file.stem for file in files if _is_toml(file)}
        for file in files:
            is_model = not _is_toml(file)
            asset = is_model and folded(os.path.realpath(file)) in used
            aside = apart or below or asset or (is_model and file.stem in scenes)
            found.append(_Found(file, aside, asset, loose=is_model and not (apart or asset)))
    return found


def _files_named_in(scene: Path) -> set[str]:
    text = ""
    try:
        words = list(_texts(parse_document(SceneText(str(scene), scene.parent, text := read_text(scene)))))
    except InputError:  # its own test reports that
        words = re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", text)
    paths = (scene.parent / word.replace("\\", "/") for word in set(words) if "." in word and word.isprintable())
    return {folded(os.path.realpath(path)) for path in paths}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _is_toml(file: Path) -> bool:
    return file.suffix.lower() == ".toml"


def _identity(file: Path) -> Path:
    """A link to a scene is a scene of its own."""
    return file.parent.resolve() / file.name


def _expand(word: str) -> list[_Found]:
    return _survey(Path(word)) if _is_suite_folder(word) else [_Found(find_scene(word))]


def _is_suite_folder(word: str) -> bool:
    """A folder without scenes, such as `walk/` full of rendered frames, does not hide the scene of that name."""
    if not word or not os.path.isdir(word):  # noqa: PTH112  # Path.is_dir raises on a name that is too long
        return False
    try:
        find_scene(word)
    except InputError:
        return True
    return bool(scene_files(Path(word)))
