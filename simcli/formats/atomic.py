"""Writes a file so that its final name holds either the old content or all of the new."""

import contextlib
import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from simcli.base.errors import InputError
from simcli.formats.text import FilePath

_DESCRIPTOR = re.compile(r"/dev/(?:(stdout|stderr)|fd/(\d+))|/proc/self/fd/(\d+)")


def write_atomically(path: FilePath, data: bytes | str, *, follow_links: bool = True) -> None:
    """Text is written as UTF-8, with its line ends as they are."""
    with atomic_write(path, follow_links=follow_links) as file:
        file.write(data.encode(errors="backslashreplace") if isinstance(data, str) else data)


def copy_atomically(source: Path, target: Path) -> None:
    """Replaces whatever has that name, even a link."""
    with source.open("rb") as reading, atomic_write(target, follow_links=False) as writing:
        shutil.copyfileobj(reading, writing)


@contextlib.contextmanager
def atomic_write(path: FilePath, *, follow_links: bool = True) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` once the block ends without an error. Makes parent folders.

    A path that the user chose is followed: a link's target is replaced, and a pipe or a device is written directly.
    For a name that simcli chose, pass `follow_links=False`, which replaces whatever has that name.
    """
    final = Path(path)
    if "\x00" in str(final):
        raise InputError("not a valid file name", file=repr(str(final)), remedy="Check the path.")
    if os.fspath(path).endswith(("/", os.sep)):
        raise _folder_error(path)
    partial_name = f".simcli-{os.urandom(8).hex()}.partial"
    try:
        with _open_for(final, partial_name, follow_links) as file:
            yield file
    except OSError as error:
        if error.errno is not None and (error.filename is None or str(error.filename).endswith(partial_name)):
            raise OSError(error.errno, error.strerror, str(final)) from None
        raise


def _open_for(final: Path, partial_name: str, follow_links: bool) -> contextlib.AbstractContextManager[BinaryIO]:
    if follow_links and (match := _DESCRIPTOR.fullmatch(final.as_posix())):
        # Opening it anew would empty a file that the shell is appending to.
        sys.stdout.flush()
        return os.fdopen(os.dup({"stdout": 1, "stderr": 2}.get(match[1]) or int(match[2] or match[3])), "wb")
    try:
        mode = final.stat(follow_symlinks=follow_links).st_mode
    except (FileNotFoundError, NotADirectoryError):
        mode = 0
    if stat.S_ISDIR(mode):
        raise _folder_error(final)
    if follow_links and mode and not stat.S_ISREG(mode):
        return final.open("wb")
    target = Path(os.path.realpath(final)) if follow_links and final.is_symlink() else final
    return _replacing(target, target.with_name(partial_name), stat.S_IMODE(mode) if stat.S_ISREG(mode) else None)


def _folder_error(path: FilePath) -> InputError:
    return InputError("this is a folder, so a file cannot be written there", file=path, remedy="Name a file.")


@contextlib.contextmanager
def _replacing(target: Path, partial: Path, permissions: int | None) -> Iterator[BinaryIO]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(target.parent)) from None
    try:
        with _creating(partial) as file:
            yield file
        if permissions is not None:
            with contextlib.suppress(OSError):  # some file systems have none
                partial.chmod(permissions)
        _rename(partial, target)
    except BaseException:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise


@contextlib.contextmanager
def _creating(partial: Path) -> Iterator[BinaryIO]:
    """On Linux the file has no name until it is whole, so even a killed process leaves nothing behind."""
    try:
        descriptor = os.open(partial.parent, os.O_TMPFILE | os.O_RDWR, 0o666)
    except (AttributeError, OSError):
        descriptor = None
    with partial.open("xb") if descriptor is None else os.fdopen(descriptor, "w+b") as file:
        yield file
        if descriptor is not None:
            file.seek(0)
            try:  # a folder's descriptor, though unused, is what makes Python follow the link in /proc
                os.link(f"/proc/self/fd/{descriptor}", partial, src_dir_fd=descriptor)
            except OSError:
                with partial.open("xb") as copy:
                    shutil.copyfileobj(file, copy)


def _rename(partial: Path, target: Path) -> None:
    # Windows refuses while another process, often a virus scanner, has either file open.
    for pause in (0.01, 0.05, 0.25, 1.0) if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(pause)
    partial.replace(target)
