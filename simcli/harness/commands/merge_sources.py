"""Copies the runs in a folder or a zip file, which may come from anywhere, to a place of our own."""

import functools
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from simcli.base import limits
from simcli.base.errors import InputError
from simcli.harness.record.manifest import OWN_FILE
from simcli.harness.record.plain import from_plain, parse_json, to_json
from simcli.harness.record.results import ACTUAL, EXPECTED, IMAGE_FILE, IMAGES, RUN, SCENES
from simcli.harness.record.shards import ShardRun
from simcli.harness.record.store import name_problem

_Files = Mapping[tuple[str, ...], Callable[[], IO[bytes]]]
"""What opens each file, by the parts of its path."""

_PARTS = {ACTUAL: OWN_FILE, EXPECTED: OWN_FILE, IMAGES: IMAGE_FILE}
_DEEPEST_RUN = 2
_REMEDY = "Name the results folders that `simcli test --shard` left, or zip files of them."


@dataclass(frozen=True)
class SavedRun:
    place: str
    """Where it came from, for messages."""
    run: ShardRun
    folder: Path
    """A results folder with plain copies of its scenes' files."""


def find_runs(source: Path, scratch: Path, target: Path) -> list[SavedRun]:
    """`source` may also hold results folders further down, as after downloading all of a workflow's artifacts."""
    if source.is_dir():
        runs = _copy_runs(source, dict(_walk(source, ())), scratch)
    elif source.is_file():
        try:
            with zipfile.ZipFile(source) as zipped:
                runs = _copy_runs(source, _members(zipped, source), scratch)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
            raise InputError(f"not a readable zip file ({error})", file=source, remedy=_REMEDY) from None
    else:
        raise InputError("no such file or folder", file=source, remedy=_REMEDY)
    if not runs:
        raise InputError(f"there is no {RUN} in here, so no finished run", file=source, remedy=_REMEDY)
    # An earlier merge may lie among the shards.
    return [run for run in runs if run.run.shard or Path(run.place).resolve() != target.resolve()] or runs


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Callable[[], IO[bytes]]]]:
    """Links are left out: one could bring any file of this machine into the results."""
    for path in sorted(folder.iterdir()):
        parts = (*above, path.name)
        if path.is_symlink() or (path.name.startswith(".") and above[-1:] != (SCENES,)):
            continue
        if path.is_file():
            yield parts, functools.partial(io.FileIO, path)
        elif path.is_dir() and len(parts) <= _DEEPEST_RUN + 3 and (len(parts) <= _DEEPEST_RUN or SCENES in parts):
            yield from _walk(path, parts)


def _members(zipped: zipfile.ZipFile, source: Path) -> _Files:
    limits.ARTIFACT_BYTES.check(sum(entry.file_size for entry in zipped.infolist()), file=source)
    files = {}
    for entry in zipped.infolist():
        parts = tuple(part for part in re.split(r"[\\/]", entry.filename) if part not in ("", "."))
        if parts in files:
            raise InputError(f"this holds {entry.filename} twice", file=source, remedy="Use one zip file a shard.")
        if not entry.is_dir():
            files[parts] = functools.partial(zipped.open, entry)
    return files


def _copy_runs(source: Path, files: _Files, scratch: Path) -> list[SavedRun]:
    roots = [parts[:-1] for parts in files if parts[-1:] == (RUN,) and len(parts) <= _DEEPEST_RUN + 1]
    found = {root: _read_run(files[(*root, RUN)], source.joinpath(*root, RUN)) for root in roots}
    runs: list[SavedRun] = []
    for root, run in found.items():
        if any(inner != root == inner[: len(root)] and found[inner] == run for inner in found):
            continue  # a copy from `--json test.json`, beside the results folder
        folder, names = scratch / str(len(runs)), {verdict.name for verdict in run.scenes}
        for parts, open_file in files.items():
            if parts[: len(root)] == root and _is_result(inner := parts[len(root) :]) and inner[1] in names:
                copy = folder.joinpath(*inner)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with open_file() as reading, copy.open("xb") as writing:
                    shutil.copyfileobj(reading, writing)
        runs.append(SavedRun(source.joinpath(*root).as_posix(), run, folder))
    return runs


def _read_run(open_file: Callable[[], IO[bytes]], place: Path) -> ShardRun:
    try:
        with open_file() as file:
            run = from_plain(ShardRun, parse_json(file.read()))
        to_json(run)  # refuses NaN, which Python's parser lets through
    except ValueError as error:
        raise InputError(f"not the record of a run: {error}", file=place, remedy="Run that shard again.") from None
    return run


def _is_result(parts: tuple[str, ...]) -> bool:
    """Only names that simcli itself writes are ever made into a path."""
    if len(parts) != 4 or parts[0] != SCENES or name_problem(parts[1]) or parts[2] not in _PARTS:
        return False
    return bool(_PARTS[parts[2]].fullmatch(parts[3]))
