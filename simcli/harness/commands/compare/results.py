"""The folder in which a comparison leaves the pictures of its failures, with a list of what it made."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from simcli.base.errors import InputError, warn
from simcli.formats.atomic import write_atomically
from simcli.formats.png import write_png
from simcli.harness.judge.comparison import Comparison
from simcli.harness.judge.images.difference import ImageDifference
from simcli.harness.judge.images.picture import diff_image

MANIFEST = "simcli-compare.json"
_PICTURE = re.compile(r".*\.(expected|actual|diff)\.png", re.DOTALL)


def save_pictures(folder: Path, name: str, difference: ImageDifference) -> dict[str, Path]:
    images = {"expected": difference.expected, "actual": difference.actual, "diff": diff_image(difference)}
    saved = {}
    with _only_warning(folder):
        for role, pixels in images.items():
            path = folder / f"{name.removesuffix('.png')}.{role}.png"
            if _is_inside(path, folder):
                write_png(path, pixels, follow_links=False)
                saved[role] = path
    return saved


def record(folder: Path, comparison: Comparison) -> None:
    """Lists this run's pictures, and deletes those that an earlier run listed."""
    made = [path for file in comparison.files for path in file.pictures.values()]
    inputs = {path.resolve() for file in comparison.files for path in (file.expected, file.actual) if path}
    with _only_warning(folder):
        earlier = sorted(set(_listed(folder)) - set(made))
        for path in earlier:
            if path.resolve() in inputs:
                made.append(path)
            elif path.is_file():
                path.unlink(missing_ok=True)
        if made:
            listing = {"pictures": [path.relative_to(folder).as_posix() for path in made]}
            write_atomically(folder / MANIFEST, json.dumps(listing, indent=1) + "\n", follow_links=False)
        elif earlier:
            (folder / MANIFEST).unlink(missing_ok=True)


def _listed(folder: Path) -> list[Path]:
    try:
        names = json.loads((folder / MANIFEST).read_bytes())["pictures"]
        return [folder / name for name in names if _PICTURE.fullmatch(name) and _is_inside(folder / name, folder)]
    except (OSError, ValueError, TypeError, KeyError, RuntimeError):
        return []


def _is_inside(path: Path, folder: Path) -> bool:
    return ".." not in path.parts[len(folder.parts) :] and path.parent.resolve().is_relative_to(folder.resolve())


@contextlib.contextmanager
def _only_warning(folder: Path) -> Iterator[None]:
    """The verdict matters more than its pictures."""
    try:
        yield
    except (OSError, InputError) as error:
        reason = error.problem if isinstance(error, InputError) else (error.strerror or str(error)).lower()
        warn(f"{folder}: cannot save the pictures of failures: {reason}")
