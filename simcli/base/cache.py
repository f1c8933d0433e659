"""Where object code is kept, and the digest of the source that it is made from."""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@functools.cache
def cache_root() -> Path:
    """The first writable of `SIMCLI_CACHE_DIR`, the user's cache folder, and a private temporary folder."""
    chosen = os.environ.get("SIMCLI_CACHE_DIR")
    for folder in (Path(chosen) if chosen else None, _user_cache()):
        if folder is not None and _is_writable(folder):
            return folder
    return _temporary_cache()


def object_folder() -> Path:
    """Where new object code is kept."""
    return cache_root() / "objects"


def object_folders() -> list[Path]:
    """Where object code is looked for: in a chosen cache even if read-only, and where it is kept."""
    chosen = [Path(folder) / "objects" for folder in (os.environ.get("SIMCLI_CACHE_DIR"),) if folder]
    return list(dict.fromkeys([*chosen, object_folder()]))


def source_digest(module: str) -> str:
    """Of the source that the routines of a module may be traced from."""
    folders = ("sim/gravity",) if module.startswith("simcli.sim.") else ("render", "glsl")
    own_file = None if module.startswith("simcli.") else getattr(sys.modules.get(module), "__file__", None)
    return _digest(("base", "compiler", "maths", "model", *folders), own_file)


@functools.cache
def _digest(folders: tuple[str, ...], other_file: str | None = None) -> str:
    digest = hashlib.sha256(Path(other_file).read_bytes() if other_file else b"")
    for folder in folders:
        for source in sorted((_PACKAGE / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def _user_cache() -> Path | None:
    if base := os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"):
        return Path(base) / "simcli"
    try:
        return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "simcli"
    except RuntimeError:
        return None


def _temporary_cache() -> Path:
    # The cache holds code, so a folder that someone else made in the shared temporary folder is not trusted.
    user = os.getuid() if hasattr(os, "getuid") else 0
    with contextlib.suppress(OSError):
        folder = Path(tempfile.gettempdir()) / f"simcli-{user}"
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid == user and not folder.is_symlink():
            return folder
    return Path(os.devnull) / "simcli"


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
