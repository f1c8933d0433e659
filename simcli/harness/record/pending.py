"""The result of a failed pytest check. It names the golden that accepting it replaces."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically
from simcli.formats.text import read_bytes, read_text
from simcli.harness.record.digests import digest_bytes, digest_text
from simcli.harness.record.loose import PLANES, frames_in_folder, plane_file, with_planes
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.results import PENDING, TABLE
from simcli.harness.record.store import install_files, is_copy
from simcli.harness.record.typed_json import from_plain, parse_json, to_json

Kind = Literal["image", "sequence", "table", "scene"]

SUFFIXES: dict[Kind, str] = {"image": ".png", "sequence": "", "table": ".csv", "scene": ""}

_RERUN = "Run pytest again."


@dataclass(frozen=True)
class Pending:
    kind: Kind
    test: str
    """The test module, from the folder that pytest ran in."""
    source: str
    """The digest of its text."""
    golden: str
    """The path inside the module's data folder."""
    files: dict[str, str]
    """The digest of each file beside this one. A scene has its manifest for that."""
    folder: str = ""
    """The data folder, from the folder that pytest ran in, if `original_datadir` has moved it."""

    @property
    def target(self) -> Path:
        return (Path(self.folder) if self.folder else data_folder(Path(self.test))) / self.golden


def data_folder(test: Path) -> Path:
    return test.with_suffix("")


def is_data_folder(folder: str, test: Path) -> bool:
    """Whether it can be the test's `original_datadir`: the module or a conftest.py above it must name each part."""
    if not folder:
        return True
    if not _stays_inside(folder):
        return False
    code = [file for file in (test, *(parent / "conftest.py" for parent in test.parents)) if file.is_file()]
    words = {word for file in code for word in re.findall(r"""(?<=["'/])[^"'/\n]+(?=["'/])""", read_text(file))}
    spelled = set(Path(folder).parts) - {*test.parent.parts, test.stem}
    return spelled <= words


def write_pending(actual: Path, kind: Kind, test: str, source: str, golden: str, folder: str) -> None:
    pending = Pending(kind, test, digest_text(source), golden, _digests(actual, kind), folder)
    write_atomically(actual / PENDING, to_json(pending), follow_links=False)


def read_pending(actual: Path) -> Pending:
    """It may have come from anywhere, so it may only name a golden of a test module that is here, and unchanged."""
    try:
        pending = from_plain(Pending, parse_json(read_bytes(actual / PENDING)))
    except ValueError as error:
        raise InputError(f"not a pending result: {error}", file=actual / PENDING, remedy=_RERUN) from None
    is_named_well = pending.test.endswith(".py") and pending.golden.endswith(SUFFIXES[pending.kind])
    if not (is_named_well and _stays_inside(pending.test) and _stays_inside(pending.golden)):
        remedy = "Run pytest and `simcli accept` in the folder above the tests, or use --force-regen."
        raise InputError("the result names a golden outside this folder's tests", file=actual.parent, remedy=remedy)
    if not os.path.isfile(pending.test):  # noqa: PTH113  # Path.is_file raises on a name that is too long
        raise InputError("there is no such test", file=pending.test, remedy="Accept in the folder that pytest ran in.")
    if digest_text(read_text(pending.test)) != pending.source:
        raise InputError("the result was made from another version of this test", file=pending.test, remedy=_RERUN)
    if not is_data_folder(pending.folder, Path(pending.test)):
        problem = "the result names a data folder that neither the test nor a conftest.py does"
        raise InputError(problem, file=actual.parent, remedy="Use pytest --force-regen.")
    if pending.files != _digests(actual, pending.kind):
        raise InputError("the result is incomplete or damaged", file=actual, remedy=_RERUN)
    return pending


def promote(actual: Path, kind: Kind, target: Path) -> bool:
    """Copies an image, a sequence or a table over its golden, and says whether any file changed."""
    sources = _files(actual, kind)
    if kind == "sequence":
        own = {file.name for picture in frames_in_folder(target).values() for file in with_planes(picture)}
        return install_files(sources, target, own)
    copies = {target: sources[0]}
    for plane in PLANES if kind == "image" else ():
        copies[plane_file(target, plane, in_sequence=False)] = plane_file(sources[0], plane)
    changed = False
    for copy, source in copies.items():
        if source not in sources:
            changed |= copy.exists()
            copy.unlink(missing_ok=True)
        elif not is_copy(source, copy):
            write_atomically(copy, read_bytes(source), follow_links=False)
            changed = True
    return changed


def _files(actual: Path, kind: Kind) -> list[Path]:
    if kind in ("scene", "table"):
        return [actual / TABLE] if kind == "table" else []
    pictures = [file for _, file in sorted(frames_in_folder(actual).items())] if kind == "sequence" else []
    return [file for picture in pictures or [actual / picture_file(0)] for file in with_planes(picture)]


def _digests(actual: Path, kind: Kind) -> dict[str, str]:
    return {file.name: digest_bytes(read_bytes(file)) for file in _files(actual, kind)}


def _stays_inside(path: str) -> bool:
    views = PurePosixPath(path), PureWindowsPath(path)
    return path.isprintable() and all(view.parts and not view.anchor and ".." not in view.parts for view in views)
