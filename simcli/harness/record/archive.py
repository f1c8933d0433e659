"""Copies saved results from a folder or a zip file, which may come from anywhere, to a place of our own."""

import contextlib
import functools
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

from simcli.base import limits
from simcli.base.errors import InputError, warn
from simcli.harness.record.results import PARTS, RUN, SCENES, VERDICT
from simcli.harness.record.store import name_problem

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
"""What reading a damaged or encrypted zip file raises."""
_File = tuple[tuple[str, ...], Callable[[], IO[bytes]]]
"""The parts of its path, and what opens it."""

_DEEPEST = 2
"""How far down in a folder results are looked for, as after downloading all of a workflow's artifacts."""


@contextlib.contextmanager
def unpacked(source: Path, parts: Collection[str] = PARTS) -> Iterator[dict[Path, Path]]:
    """Each results folder in `source`, with a copy that has only the files that simcli writes, and those `parts`."""
    remedy = "Name a results folder, or the zip file of one."
    with tempfile.TemporaryDirectory(prefix="simcli-") as scratch:
        if source.is_dir():
            copies = _copy(source, _walk(source, ()), parts, Path(scratch))
        elif not source.is_file():
            raise InputError("no such file or folder", file=source, remedy=remedy)
        else:
            try:
                with zipfile.ZipFile(source) as zipped:
                    copies = _copy(source, _members(zipped, source), parts, Path(scratch))
            except ZIP_ERRORS as error:
                raise InputError(f"not a readable zip file ({error})", file=source, remedy=remedy) from None
        yield copies


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[_File]:
    for path in sorted(folder.iterdir()):
        names = (*above, path.name)
        if path.is_symlink():  # it could bring any file of this machine into the results
            if SCENES in names:
                warn(f"{path.as_posix()} is a link, and is left out of the results")
        elif path.is_file():
            yield names, functools.partial(io.FileIO, path)
        elif SCENES in names[-3:] or (len(names) <= _DEEPEST and not path.name.startswith(".")):
            yield from _walk(path, names)


def _members(zipped: zipfile.ZipFile, source: Path) -> Iterator[_File]:
    limits.ARTIFACT_BYTES.check(sum(entry.file_size for entry in zipped.infolist()), file=source)
    for entry in zipped.infolist():
        if not entry.is_dir():
            names = tuple(name for name in re.split(r"[\\/]", entry.filename) if name not in ("", "."))
            yield names, functools.partial(zipped.open, entry)


def _copy(source: Path, files: Iterable[_File], parts: Collection[str], scratch: Path) -> dict[Path, Path]:
    copies: dict[Path, Path] = {}
    for names, open_file in files:
        if inner := _own_ending(names, parts):
            folder = copies.setdefault(source.joinpath(*names[: -len(inner)]), scratch / str(len(copies)))
            if (copy := folder.joinpath(*inner)).exists():
                raise InputError(f"this holds {'/'.join(names)} twice", file=source, remedy="Use one zip file a run.")
            copy.parent.mkdir(parents=True, exist_ok=True)
            with open_file() as reading, copy.open("xb") as writing:
                shutil.copyfileobj(reading, writing)
    return copies


def _own_ending(names: tuple[str, ...], parts: Collection[str]) -> tuple[str, ...]:
    """The path inside a results folder. Only names that simcli itself writes are ever made into a path."""
    match names:
        case (*_, top, scene, file) if (top, file) == (SCENES, VERDICT) and not name_problem(scene):
            return names[-3:]
        case (*_, top, scene, part, file) if top == SCENES and part in parts and PARTS[part].fullmatch(file):
            return () if name_problem(scene) else names[-4:]
    return (RUN,) if names[-1:] == (RUN,) else ()
