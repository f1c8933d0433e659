"""The file that a sitting is recorded to."""

import errno
import os
import sys
import tempfile
from pathlib import Path

from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically


def check_destination(path: Path, force: bool) -> None:
    """Refuses before the game what would fail after it."""
    if path.is_dir():
        raise InputError("this is a folder, so a script cannot be written there", file=path, remedy="Name a file.")
    if path.is_file() and not force:
        raise InputError("this file exists", file=path, remedy="Choose another name, or pass --force to replace it.")
    if path.is_file() or not path.exists():
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None


def save(path: Path, script: str, force: bool) -> None:
    """A game cannot be played twice, so a script that cannot be written is printed."""
    try:
        if path.is_file() and not force:
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        write_atomically(path, script)
    except (OSError, InputError) as error:
        sys.stdout.write(script)
        reason = error.problem if isinstance(error, InputError) else (error.strerror or str(error)).lower()
        raise InputError(reason, file=path, remedy="The recording was printed instead: save it from there.") from None
