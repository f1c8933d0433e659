"""The folder of goldens: finding one, replacing one all at once, and deleting one."""

import contextlib
import dataclasses
import errno
import functools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from simcli.base.cores import core_count
from simcli.base.errors import InputError
from simcli.formats.images import decode_image
from simcli.formats.png import encode_png
from simcli.harness.record.digests import digest_bytes
from simcli.harness.record.locking import locked
from simcli.harness.record.manifest import MANIFEST, OWN_FILE, Manifest
from simcli.harness.record.recording import Recording, UnusableGolden, open_recording
from simcli.harness.record.swapping import (
    PARKED,
    STAGING,
    current_location,
    link_or_copy,
    recover,
    remove_scratch,
    swap_in,
)

_CANNOT_STAGE_THERE = (errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)


def name_problem(name: str) -> str | None:
    """Why a scene of this name cannot have a folder of its own, if it cannot."""
    if not name.strip(". ") or not name.isprintable() or name.startswith(".simcli-") or set(name) & set("/\\"):
        return f"{name!r} cannot be the name of a golden"
    return f"{name!r} names a drive" if Path(name).name != name else None


def find_golden(folder: Path) -> Recording:
    return open_recording(current_location(folder))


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


def install(new: Recording, target: Path, scratch: Path) -> bool:
    """Makes a copy of `new` the golden, and says whether any file changed."""
    with _claimed(target):
        old = _intact_part(target)
        if old and old.manifest == _with_provenance(new.manifest, old.manifest):
            return False
        _replace(target, _own_files(target), scratch, functools.partial(_assemble, new, old))
    return True


def install_files(sources: Sequence[Path], target: Path, own: Set[str]) -> bool:
    """As `install`, for a folder of plain files. Those of `own` that are not among `sources` are deleted."""

    def assemble(staging: Path) -> None:
        for source in changed:
            _write_durably(staging / source.name, source.read_bytes())

    with _claimed(target):
        changed = [source for source in sources if not is_copy(source, target / source.name)]
        if (surplus := own - {source.name for source in sources}) or changed:
            _replace(target, surplus, target.parent, assemble)
    return bool(surplus or changed)


def is_copy(source: Path, file: Path) -> bool:
    return file.is_file() and file.read_bytes() == source.read_bytes()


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


def _intact_part(folder: Path) -> Recording | None:
    """The golden in the folder, listing only the files that are intact."""
    try:
        old = open_recording(folder)
    except UnusableGolden:
        return None
    intact = {}
    for name, digest in old.manifest.files.items():
        with contextlib.suppress(UnusableGolden):
            old.verify_file(name)
            intact[name] = digest
    return Recording(folder, dataclasses.replace(old.manifest, files=intact))


def _with_provenance(manifest: Manifest, other: Manifest) -> Manifest:
    return dataclasses.replace(
        manifest, simcli=other.simcli, driver=manifest.driver and other.driver, encodings=other.encodings
    )


def _own_files(folder: Path) -> set[str]:
    if not os.path.lexists(folder / MANIFEST):
        return set()
    present = {entry.name for entry in folder.iterdir() if OWN_FILE.fullmatch(entry.name) and not entry.is_dir()}
    try:
        return present & {MANIFEST, *open_recording(folder).manifest.files}
    except UnusableGolden:
        return present


@contextlib.contextmanager
def _claimed(target: Path) -> Iterator[None]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with locked(target.parent):
        recover(target.parent)
        if target.is_symlink() or target.is_file():
            raise InputError("this is a link or a file", file=target, remedy="A golden needs a folder of its own.")
        yield


def _replace(target: Path, outdated: Set[str], scratch: Path, assemble: Callable[[Path], None]) -> None:
    """The whole folder is built in `scratch` and then swapped in, so a kill leaves nothing among the goldens.

    Only if that is another file system is it built among them, where the next update clears away what a kill left.
    Files that simcli did not make stay.
    """
    staging = scratch / STAGING
    try:
        remove_scratch(staging)
        staging.mkdir()
        assemble(staging)
        for entry in target.iterdir() if target.exists() else ():
            if (staging / entry.name).exists() and entry.is_dir() and not entry.is_symlink():
                raise InputError("a folder has the name of one of the golden's files", file=entry, remedy="Move it.")
            if entry.name not in outdated:
                link_or_copy(entry, staging / entry.name)
        if target.exists():
            shutil.copymode(target, staging)
        swap_in(staging, target)
    except OSError as error:
        if error.errno not in _CANNOT_STAGE_THERE or scratch == target.parent:
            raise
        recover(target.parent)
        _replace(target, outdated, target.parent, assemble)
    finally:
        recover(target.parent)
        remove_scratch(staging)


def _assemble(new: Recording, old: Recording | None, staging: Path) -> None:
    def place(name: str) -> str | None:
        """Returns the digest of a picture's bytes."""
        if old and old.manifest.files.get(name) == new.manifest.files[name]:
            # Another zlib gives other bytes for the same pixels, which would be noise in a pull request.
            link_or_copy(old.folder / name, staging / name)
            return old.manifest.encodings.get(name, new.manifest.encodings.get(name))
        data = (new.folder / name).read_bytes()
        if is_picture := name.endswith(".png"):
            data = min(encode_png(decode_image(data, name), small=True), data, key=len)
        _write_durably(staging / name, data)
        return digest_bytes(data) if is_picture else None

    with ThreadPoolExecutor(core_count()) as pool:
        encodings = zip(new.manifest.files, pool.map(place, new.manifest.files), strict=True)
        manifest = dataclasses.replace(new.manifest, encodings={name: digest for name, digest in encodings if digest})
    _write_durably(staging / MANIFEST, manifest.to_json().encode())


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
