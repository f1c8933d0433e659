"""The folder of goldens: finding one, replacing one all at once, and deleting one."""

import contextlib
import dataclasses
import errno
import io
import os
import shutil
from pathlib import Path

from simcli.base.errors import InputError
from simcli.harness.record.locking import locked
from simcli.harness.record.manifest import MANIFEST, OWN_FILE, Manifest
from simcli.harness.record.plain import to_json
from simcli.harness.record.recording import Golden, UnusableGolden, open_golden
from simcli.harness.record.swapping import PARKED, STAGING, carry, recover, remove_scratch, swap_in, whereabouts

_CANNOT_STAGE_THERE = (errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)


def name_problem(name: str) -> str | None:
    """Why a scene of this name cannot have a folder of its own, if it cannot."""
    if not name.strip(". ") or not name.isprintable() or name.startswith(".simcli-") or set(name) & set("/\\"):
        return f"{name!r} cannot be the name of a golden"
    return f"{name!r} names a drive" if Path(name).name != name else None


def find_golden(root: Path, name: str) -> Golden:
    return open_golden(whereabouts(root / name))


def golden_names(root: Path) -> list[str]:
    """The folders that hold a golden, even one of another format."""
    folders = sorted(root.iterdir()) if root.is_dir() else []
    return [
        folder.name
        for folder in folders
        if not (name_problem(folder.name) or folder.is_symlink())
        and (folder / MANIFEST).is_file()
        and b'"pixel_revision"' in (folder / MANIFEST).read_bytes()
    ]


def install(new: Golden, root: Path, name: str) -> bool:
    """Makes a copy of `new` the golden, and says whether any file changed. Files that simcli did not make stay.

    The whole folder is built next to `new` and then swapped in, so a kill leaves nothing among the goldens. Only
    if that is another file system is it built among them, where the next update clears away what a kill left.
    """
    target = root / name
    root.mkdir(parents=True, exist_ok=True)
    with locked(root):
        recover(root)
        if target.is_symlink() or target.is_file():
            raise InputError("this is a link or a file", file=target, remedy="A golden needs a folder of its own.")
        old = _whole_part(target)
        if old and old.manifest == _with_provenance(new.manifest, old.manifest):
            return False
        try:
            _replace(target, new, old, new.folder.parent / STAGING)
        except OSError as error:
            if error.errno not in _CANNOT_STAGE_THERE:
                raise
            _replace(target, new, old, root / STAGING)
    return True


def tidy(root: Path) -> None:
    """Clears away what a killed update left."""
    if any(os.path.lexists(root / name) for name in (STAGING, PARKED)):
        with locked(root):
            recover(root)


def prune(root: Path, name: str) -> None:
    """Deletes a golden's own files, the manifest last, and its folder unless something else is in there."""
    with locked(root):
        for file in sorted(_own_files(root / name), key=lambda file: file == MANIFEST):
            (root / name / file).unlink()
        with contextlib.suppress(OSError):
            (root / name).rmdir()


def _whole_part(folder: Path) -> Golden | None:
    """The golden in the folder, listing only the files that are intact."""
    try:
        old = open_golden(folder)
    except UnusableGolden:
        return None
    intact = {}
    for name, digest in old.manifest.files.items():
        with contextlib.suppress(UnusableGolden):
            old.verify_file(name)
            intact[name] = digest
    return Golden(folder, dataclasses.replace(old.manifest, files=intact))


def _with_provenance(manifest: Manifest, other: Manifest) -> Manifest:
    return dataclasses.replace(manifest, simcli=other.simcli, driver=other.driver, encodings=other.encodings)


def _own_files(folder: Path) -> set[str]:
    if not os.path.lexists(folder / MANIFEST):
        return set()
    present = {entry.name for entry in folder.iterdir() if OWN_FILE.fullmatch(entry.name) and not entry.is_dir()}
    try:
        return present & {MANIFEST, *open_golden(folder).manifest.files}
    except UnusableGolden:
        return present


def _replace(target: Path, new: Golden, old: Golden | None, staging: Path) -> None:
    remove_scratch(staging)
    try:
        staging.mkdir()
        _assemble(staging, target, new, old)
        swap_in(staging, target)
    finally:
        recover(target.parent)
        remove_scratch(staging)


def _assemble(staging: Path, target: Path, new: Golden, old: Golden | None) -> None:
    encodings = dict(new.manifest.encodings)
    for name, digest in new.manifest.files.items():
        if old and old.manifest.files.get(name) == digest:
            # Another zlib gives other bytes for the same pixels, which would be noise in a pull request.
            carry(target / name, staging / name)
            if name in old.manifest.encodings:
                encodings[name] = old.manifest.encodings[name]
        else:
            with (new.folder / name).open("rb") as file:
                _write_durably(staging / name, file)
    manifest = dataclasses.replace(new.manifest, encodings=encodings)
    _write_durably(staging / MANIFEST, io.BytesIO(to_json(manifest).encode()))
    if target.exists():
        replaced = _own_files(target) | {MANIFEST, *new.manifest.files}
        for entry in target.iterdir():
            if entry.name not in replaced:
                carry(entry, staging / entry.name)
            elif entry.is_dir() and not entry.is_symlink():
                raise InputError("a folder has the name of one of the golden's files", file=entry, remedy="Move it.")
        shutil.copymode(target, staging)


def _write_durably(path: Path, content: io.BufferedIOBase) -> None:
    with path.open("xb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
