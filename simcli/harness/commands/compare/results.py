"""The folder in which a comparison leaves pictures of its failures, copies to accept, and a list of all that."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simcli.base.errors import InputError, reason_of, warn
from simcli.formats.atomic import copy_atomically, write_atomically
from simcli.formats.pixels import Pixels
from simcli.formats.png import write_png
from simcli.harness.judge.comparison import Comparison, FileResult
from simcli.harness.record.typed_json import from_plain, parse_json, to_json

LISTING, KEPT = "simcli-compare.json", "kept"
_PICTURE = re.compile(r".*\.(expected|actual|diff)\.png", re.DOTALL)
_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Failure:
    """Each side's path inside its folder and its SHA-256, or None where it has no such file."""

    expected: str | None
    expected_digest: str | None
    actual: str | None
    actual_digest: str | None
    """Also the name of its copy."""


@dataclass(frozen=True)
class Listing:
    pictures: tuple[str, ...]
    expected: str = ""
    actual: str = ""
    """What was compared, from the results folder."""
    folders: bool = False
    failures: dict[str, Failure] = field(default_factory=dict)


def save_pictures(folder: Path, name: str, images: Mapping[str, Pixels]) -> dict[str, Path]:
    saved = {}
    with _only_warning(folder):
        for role, pixels in images.items():
            path = folder / f"{name.removesuffix('.png')}.{role}.png"
            if is_inside(path, folder):
                write_png(path, pixels, follow_links=False)
                saved[role] = path
    return saved


def save_results(folder: Path, comparison: Comparison) -> bool:
    """Lists what this run leaves, and deletes what an earlier one listed. Says whether there is anything to accept."""
    pictures = [path for file in comparison.files for path in file.pictures.values()]
    inputs = {path.resolve() for file in comparison.files for path in (file.expected, file.actual) if path}
    with _only_warning(folder):
        earlier = _listed(folder)
        # A pipe cannot be read again.
        kept = [
            file for file in comparison.files if file.acceptable and all(map(_is_plain, (file.expected, file.actual)))
        ]
        failures = {file.name: _keep(folder, file, comparison) for file in kept}
        copies = {folder / KEPT / each.actual_digest for each in failures.values() if each.actual_digest}
        for path in sorted(earlier - {*pictures, *copies}):
            if path.resolve() in inputs:
                pictures.append(path)
            elif path.is_file():
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (folder / KEPT).rmdir()
        if pictures or failures:
            names = tuple(path.relative_to(folder).as_posix() for path in pictures)
            sides = (_relative(side, folder) for side in (comparison.expected, comparison.actual))
            listing = Listing(names, next(sides), next(sides), comparison.expected.is_dir(), failures)
            write_atomically(folder / LISTING, to_json(listing), follow_links=False)
        elif (folder / LISTING).is_file():
            (folder / LISTING).unlink(missing_ok=True)
        return bool(failures)
    return False


def parse_listing(text: bytes) -> Listing:
    """Raises ValueError."""
    listing = from_plain(Listing, parse_json(text))
    if not all(_DIGEST.fullmatch(each.actual_digest) for each in listing.failures.values() if each.actual_digest):
        raise ValueError("a digest is not one")
    return listing


def sha256_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_inside(path: Path, folder: Path) -> bool:
    return ".." not in path.parts[len(folder.parts) :] and path.parent.resolve().is_relative_to(folder.resolve())


def _keep(folder: Path, file: FileResult, comparison: Comparison) -> Failure:
    digests = [sha256_of(path) if path else None for path in (file.expected, file.actual)]
    if file.actual and digests[1] and is_inside(copy := folder / KEPT / digests[1], folder):
        copy_atomically(file.actual, copy)
    sides = (file.expected, comparison.expected), (file.actual, comparison.actual)
    paths = [path.relative_to(root).as_posix() if path else None for path, root in sides]
    return Failure(paths[0], digests[0], paths[1], digests[1])


def _is_plain(path: Path | None) -> bool:
    return path is None or path.is_file()


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # it is on another drive
        return path.resolve().as_posix()


def _listed(folder: Path) -> set[Path]:
    try:
        listing = parse_listing((folder / LISTING).read_bytes())
        paths = [folder / name for name in listing.pictures if _PICTURE.fullmatch(name)]
        paths += [folder / KEPT / each.actual_digest for each in listing.failures.values() if each.actual_digest]
        return {path for path in paths if is_inside(path, folder)}
    except (OSError, ValueError, RuntimeError):
        return set()


@contextlib.contextmanager
def _only_warning(folder: Path) -> Iterator[None]:
    """A failure to save pictures must not hide the verdict."""
    try:
        yield
    except (OSError, InputError) as error:
        reason = reason_of(error)
        warn(f"{folder}: cannot save the pictures of failures: {reason}")
