"""Puts one folder in the place of another, so that a kill at any moment leaves one of them whole."""

import errno
import os
import shutil
import sys
from pathlib import Path

from simcli.harness.record.manifest import MANIFEST, picture_file

STAGING = ".simcli-new"
PARKED = ".simcli-old"


def swap_in(staging: Path, target: Path) -> None:
    """`recover` must follow. Raises EXDEV, with nothing changed, if the two are on different file systems."""
    if not target.exists():
        staging.rename(target)
    elif not _exchange(staging, target):
        beside = staging.rename(target.parent / STAGING)
        _park(target)
        beside.rename(target)


def current_location(target: Path) -> Path:
    """Where two folders cannot be exchanged in one step, the old one is parked for a moment."""
    parked = target.parent / PARKED / target.name
    return parked if not os.path.lexists(target / MANIFEST) and (parked / MANIFEST).is_file() else target


def recover(root: Path) -> None:
    """Brings back a parked folder that nothing has replaced, and removes the scratch folders."""
    parked = root / PARKED
    for folder in parked.iterdir() if parked.is_dir() and not parked.is_symlink() else ():
        target = root / folder.name
        if not (folder.name == STAGING or folder.is_symlink() or os.path.lexists(target / _mark(folder))):
            link_or_copy(folder, target)
    remove_scratch(parked)
    remove_scratch(root / STAGING)


def link_or_copy(source: Path, destination: Path) -> None:
    """Copies by hard links where it can, keeps times, and overwrites nothing. A folder's `_mark` comes last."""
    if source.is_dir() and not (source.is_symlink() or destination.is_symlink()):
        destination.mkdir(exist_ok=True)
        mark = _mark(source)
        for entry in sorted(source.iterdir(), key=lambda entry: entry.name == mark):
            link_or_copy(entry, destination / entry.name)
    elif os.path.lexists(destination):
        return
    elif source.is_symlink():
        destination.symlink_to(source.readlink())
    else:
        try:
            destination.hardlink_to(source)
        except OSError:
            shutil.copy2(source, destination)


def remove_scratch(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


def _mark(folder: Path) -> str:
    """The file that is written last and deleted first, so that a folder which has it is complete."""
    return MANIFEST if os.path.lexists(folder / MANIFEST) else picture_file(0)


def _park(target: Path) -> None:
    parked = target.parent / PARKED
    parked.mkdir()
    try:
        target.rename(parked / target.name)
    except OSError as error:
        # An overlay file system, as in a container, cannot rename a folder that came with the image.
        if error.errno != errno.EXDEV:
            raise
        link_or_copy(target, parked / STAGING)
        (parked / STAGING).rename(parked / target.name)
        (target / _mark(target)).unlink(missing_ok=True)
        shutil.rmtree(target)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders in one step, where the system can."""
    if sys.platform == "win32":
        return False
    import ctypes

    library, paths = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
    swap, working_folder = 2, -100  # RENAME_EXCHANGE and RENAME_SWAP; AT_FDCWD
    if sys.platform == "darwin":
        return not library.renamex_np(*paths, swap)
    rename = getattr(library, "renameat2", None)
    return rename is not None and not rename(working_folder, paths[0], working_folder, paths[1], swap)
