"""Names goldens. A file's golden is named after its stem, unless another file has that stem too."""

import contextlib
import hashlib
import os
import warnings
from collections.abc import Container, Iterable
from pathlib import Path

from simcli.base.errors import InputError, SimcliError, SimcliWarning
from simcli.base.paths import folded
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.store import find_golden
from simcli.harness.sources.inputs import inputs_of
from simcli.pipeline.loading import load_scene

_LONGEST = 150
"""Bytes."""


def long_name(file: Path, root: Path) -> str:
    """`lib.a.scene.glb`: the path from the folder that holds `root`, so the same in any run and any checkout."""
    with contextlib.suppress(ValueError):  # it is on another drive
        file = Path(os.path.relpath(file, root / ".."))
    name = ".".join(part for part in file.parts if part not in ("..", file.anchor)).lstrip(".")
    if len(data := name.encode(errors="surrogateescape")) <= _LONGEST:
        return name
    return f"{hashlib.sha256(data).hexdigest()[:8]}{data[-_LONGEST:].decode(errors='ignore')}"


def name_goldens(files: Iterable[Path], root: Path, aside: Container[Path] = ()) -> dict[Path, str]:
    """A golden that exists keeps its name. Where files share a stem, those that are `aside` rank last for it."""
    groups: dict[str, list[Path]] = {}
    for file in (files := list(files)):
        groups.setdefault(folded(file.stem), []).append(file)
    names: dict[Path, str] = {}
    for group in groups.values():
        names |= {file: long_name(file, root) for file in group}
        unnamed = [file for file in group if not _exists(root / names[file])]
        if len(group) == 1:
            names |= {file: file.stem for file in unnamed}
        elif claims := [file for file in unnamed if _exists(root / file.stem)]:
            owner = claims[0] if len(claims) == 1 else min(claims, key=lambda f: _unlikeness(f, root, f in aside))
            names[owner] = owner.stem
    holders: dict[str, Path] = {}
    for file, name in names.items():
        if (other := holders.setdefault(folded(name), file)) != file:
            problem = f"{other.as_posix()} and {file.as_posix()} would share the golden {name!r}"
            raise InputError(problem, remedy="Rename one, or test them apart with different --golden folders.")
    return {file: names[file] for file in files}


def _exists(folder: Path) -> bool:
    return os.path.isdir(folder)  # noqa: PTH112  # Path.is_dir raises on a name that is too long


def _unlikeness(file: Path, root: Path, aside: bool) -> tuple[int, ...]:
    """A sort key for how badly the file fits the golden of its stem, which records only inputs. Runs no code."""
    try:
        golden = find_golden(root / file.stem)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SimcliWarning)
            scene = load_scene(file, allow_code=False, full=golden.manifest.has_inventory)
        then, now = golden.inputs(), inputs_of(scene)
    except SimcliError:  # it has code or a mistake, so it ranks just after a perfect match
        return False, aside, 1, len(file.parts)
    is_other_scene = 2 * len(then.objects.keys() & now.objects.keys()) < len(then.objects)
    return is_other_scene, aside, 2 * len(input_changes(then, now)), len(file.parts)
