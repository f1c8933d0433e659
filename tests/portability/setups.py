"""The Pythons that the matrix runs in. Each is made once a run, and all but the native one hold the built wheel."""

import functools
import os
import shutil
import sys
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from simcli.compiler.routines import host_target
from tests.portability import arm64
from tests.portability.tools import Broken, Unavailable, attempt, call

ROOT = Path(__file__).resolve().parents[2]
WORK = Path(os.environ.get("SIMCLI_PORTABILITY_DIR") or ROOT / ".cache/portability").resolve()


@dataclass(frozen=True)
class Setup:
    python: list
    """The words of the command that starts it."""
    packages: Path | None = None
    """Goes on the import path, and holds the simcli that is to run."""
    checkout: Path = ROOT
    """Holds the goldens and the further scenes."""
    variables: dict = field(default_factory=dict)


def native():
    return Setup([sys.executable], ROOT)


def old_cpu():
    """An x86 processor from before AVX and FMA, as far as numpy, glibc, OpenBLAS and the compiler can tell."""
    import numpy as np

    # numpy ignores names that it does not know, and renames them between releases, so it is asked for its own.
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    variables = {
        "NPY_DISABLE_CPU_FEATURES": " ".join(extensions),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-FMA,-FMA4",
        "OPENBLAS_CORETYPE": "Nehalem",
        "SIMCLI_CPU": "generic",
    }
    return Setup([sys.executable], ROOT, variables=variables)


def held_to_avx2():
    """Without AVX-512's mask registers, masks and gravity take other paths through the compiler."""
    if host_target().cpu not in ("x86-64-v3", "x86-64-v4"):
        raise Unavailable("this processor lacks AVX2")
    return Setup([sys.executable], ROOT, variables={"SIMCLI_CPU": "x86-64-v3"})


def opengl():
    from simcli.render.gl import gl_problem

    if problem := gl_problem():
        raise Unavailable(problem)
    return native()


def opengl_on_sse2():
    """Another driver, in effect: llvmpipe then rounds and filters differently."""
    return replace(opengl(), variables={"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_OVERRIDE_CPU_CAPS": "sse2"})


def ascii_locale():
    return Setup([sys.executable], ROOT, variables={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})


@functools.cache
def crlf_checkout():
    """What git on Windows makes of the files in the index."""
    folder = WORK / "checkout with CRLF"
    shutil.rmtree(folder, ignore_errors=True)
    call("git", "-c", "core.autocrlf=true", "checkout-index", "--all", f"--prefix={folder.as_posix()}/", cwd=ROOT)
    for name in ("scenes/walk.toml", "scenes/assets/tank/tank.obj", "golden/walk/manifest.json"):
        if b"\r\n" not in (folder / name).read_bytes():
            raise Broken(f"git left {name} without CRLF")
    return Setup([sys.executable], folder, folder)


@functools.cache
def other_python(version, resolution):
    """With the `lowest` or `highest` release of each dependency that the wheel allows."""
    python, packages = _find_python(version), WORK / f"python-{version}-{resolution}"
    _install(packages, "--python", python, "--resolution", resolution)
    return Setup([python, "-S"], packages)


@functools.cache
def emulated_arm64():
    python, packages = [*arm64.emulated_python(WORK / "arm64"), "-S"], WORK / "arm64/packages"
    version = call(*python, "-c", "import sys; print(*sys.version_info[:2], sep='.')").strip()
    _install(packages, "--python", sys.executable, "--python-version", version, "--python-platform", arm64.PLATFORM)
    return Setup(python, packages)


@functools.cache
def wheel():
    shutil.rmtree(WORK / "dist", ignore_errors=True)
    _uv("build", "--wheel", "--python", sys.executable, "--out-dir", WORK / "dist", ROOT)
    (built,) = (WORK / "dist").glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        held = set(archive.namelist())
    sources = call("git", "ls-files", "-z", "simcli", "scenes", cwd=ROOT).split("\0")[:-1]
    places = {name.replace("scenes/", "simcli/bundled/", 1) if name.startswith("scenes/") else name for name in sources}
    if lacking := sorted(places - held):
        raise Broken(f"the wheel lacks {', '.join(lacking)}")
    return built


def _install(packages, *options):
    """From wheels alone, so with no compiler."""
    fresh = ("--upgrade", "--reinstall-package", "simcli")
    _uv("pip", "install", "--only-binary", ":all:", *fresh, "--target", packages, *options, wheel())


def _uv(*words):
    return call(sys.executable, "-m", "uv", *words)


def _find_python(version):
    """Among those on PATH or known to uv or to pyenv, whose shims work only for its selected versions."""
    candidates = [attempt(sys.executable, "-m", "uv", "python", "find", "--system", version).stdout.strip()]
    if shutil.which("pyenv"):
        candidates += sorted(Path(call("pyenv", "root").strip()).glob(f"versions/{version}.*/bin/python"), reverse=True)
    for python in filter(None, candidates):
        if attempt(python, "--version").stdout.startswith(f"Python {version}."):
            return python
    raise Unavailable(f"there is no Python {version}; `uv python install {version}` gets one")
