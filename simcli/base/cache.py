"""Where compiled kernels are kept, and whether they are there. Does not import numba."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import platform
import sys
import tempfile
from pathlib import Path
from typing import Literal

Family = Literal["render", "gravity"]

_PACKAGE = Path(__file__).parent.parent
PREBUILT = _PACKAGE / "compiler" / "prebuilt"
_SOURCES: dict[Family, tuple[str, ...]] = {
    "render": ("render/software/**/*.py", "render/srgb.py", "base/jit.py"),
    "gravity": ("sim/gravity/**/*.py", "base/jit.py"),
}
_COMPILER_SWITCHES = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_BOUNDSCHECK")


def family_of(module: str) -> Family:
    return "gravity" if module.startswith("simcli.sim.") else "render"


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
    """Where object code is looked for: in the wheel, in a chosen cache even if read-only, and where it is kept."""
    chosen = [Path(folder) / "objects" for folder in (os.environ.get("SIMCLI_CACHE_DIR"),) if folder]
    return list(dict.fromkeys([PREBUILT, *chosen, object_folder()]))


def source_digest(module: str) -> str:
    """Of the source that the routines of a module may be traced from."""
    folders = ("sim/gravity",) if module.startswith("simcli.sim.") else ("render", "glsl")
    own_file = None if module.startswith("simcli.") else getattr(sys.modules.get(module), "__file__", None)
    return _digest(("compiler", "maths", *folders), own_file)


@functools.cache
def _digest(folders: tuple[str, ...], other_file: str | None = None) -> str:
    digest = hashlib.sha256(Path(other_file).read_bytes() if other_file else b"")
    for folder in folders:
        for source in sorted((_PACKAGE / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_bytes())
    return digest.hexdigest()


@functools.cache
def kernel_folder(family: Family) -> Path:
    """A folder named after everything that the family's machine code depends on."""
    digest = hashlib.sha256()
    for pattern in _SOURCES[family]:
        for source in sorted(_PACKAGE.glob(pattern), key=Path.as_posix):
            digest.update(source.read_bytes())
    switches = [os.environ.get(name) for name in _COMPILER_SWITCHES]
    digest.update(repr((_numba_release(), sys.version_info[:2], platform.machine(), switches)).encode())
    return cache_root() / f"{family}-{digest.hexdigest()[:16]}"


def is_warm(family: Family, kernel: str = "") -> bool:
    """Whether the family, or the kernel of that name in it, has been compiled before."""
    return any(kernel_folder(family).glob(f"*{kernel}-*.nbi"))


@functools.cache
def numba_problem() -> str | None:
    """Why numba cannot be used, or None. Imports it, which takes about 0.4 s."""
    try:
        importlib.import_module("simcli.base.jit")
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def numba_is_installed() -> bool:
    """Found without importing it."""
    return bool(_numba_release())


def _numba_release() -> bytes:
    with contextlib.suppress(ImportError, ValueError, OSError):
        spec = importlib.util.find_spec("numba")
        if spec is not None and spec.origin is not None:
            return Path(spec.origin).with_name("_version.py").read_bytes()
    return b""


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
