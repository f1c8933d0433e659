"""Keeps two runs out of one folder, without putting a file into it."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from simcli.base.cache import cache_root
from simcli.harness.record.digests import digest_text


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for the folder, which must exist. The lock ends with the process, however that ends."""
    with contextlib.ExitStack() as held:
        if not _lock_itself(folder, held):
            from filelock import FileLock

            held.enter_context(FileLock(cache_root() / f"{digest_text(os.path.normcase(folder.resolve()))}.lock"))
        yield


def _lock_itself(folder: Path, held: contextlib.ExitStack) -> bool:
    """filelock needs a file, and one in the cache is not seen by another user or container that shares the folder."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:  # NFS locks only what is open for writing
        return False
    return True
