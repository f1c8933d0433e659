"""Object code on disk. A file is named after all that its code depends on, and begins with a checksum."""

import contextlib
import hashlib
import os

from simcli.base import cache

_CHECKSUM_BYTES = 32


def fetch(name: str) -> bytes | None:
    """The code of that name, unless it is missing or damaged."""
    for folder in cache.object_folders():
        with contextlib.suppress(OSError):
            content = (folder / name).read_bytes()
            if content[:_CHECKSUM_BYTES] == _checksum(name, code := content[_CHECKSUM_BYTES:]):
                return code
    return None


def keep(name: str, code: bytes) -> None:
    """A cache that cannot be written costs a compile, never the run. Runs that share one see only whole files."""
    folder = cache.object_folder()
    partial = folder / f".{os.urandom(8).hex()}.partial"
    with contextlib.suppress(OSError):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_checksum(name, code) + code)
            partial.replace(folder / name)
        finally:
            partial.unlink(missing_ok=True)


def _checksum(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()
