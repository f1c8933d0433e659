"""What this machine can run, and the remedy for whatever it cannot."""

import contextlib
import os
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np

from simcli.base import cache
from simcli.base.cores import core_count
from simcli.base.errors import SimcliError
from simcli.base.version import __version__
from simcli.compiler import Variant
from simcli.compiler.routines import host_target
from simcli.model.drawlist import Backend, Batch, DrawList, View
from simcli.model.geometry import Material, Mesh
from simcli.render.gl import GlBackend
from simcli.render.gl.context import Device, egl_devices
from simcli.render.software import NumpyBackend
from simcli.render.software.compiled import CompiledBackend, common_routines
from simcli.sim.gravity.engines import all_routines

_LIBRARIES = ("numpy", "llvmlite", "moderngl", "glcontext", "pillow", "isal", "click")
_EXTRAS = {
    "gl": "moderngl",
    "plot": "matplotlib",
    "dask": "distributed",
    "pygame": "pygame-ce",
    "play": "pygame-ce",
    "mujoco": "mujoco",
    "gymnasium": "gymnasium",
    "hdr": "OpenImageIO",
    "ktx2": "opengl-basisu",
}


@dataclass(frozen=True)
class Probe:
    name: str
    ok: bool
    detail: str
    remedy: str | None = None


@dataclass(frozen=True)
class Checkup:
    versions: dict[str, str | None]
    platform: str
    cores: int
    backends: list[Probe]
    egl_devices: list[Device]
    cache_folder: str
    cache: list[Probe]
    extras: list[Probe]


def examine() -> Checkup:
    versions: dict[str, str | None] = {"simcli": __version__, "python": platform.python_version()}
    return Checkup(
        versions=versions | {name: _version(name) for name in _LIBRARIES},
        platform=f"{sys.platform} {platform.machine()}",
        cores=core_count(),
        backends=_backends(),
        egl_devices=egl_devices(),
        cache_folder=str(cache.cache_root()),
        cache=[_cache_folder(), _kernels("render", common_routines()), _kernels("gravity", all_routines())],
        extras=[_extra(name, package) for name, package in _EXTRAS.items()],
    )


def _backends() -> list[Probe]:
    numpy, compiled = _try("numpy", lambda: NumpyBackend(1)), _try("compiled", lambda: CompiledBackend(1))
    choice = "uses compiled, or numpy for a small job with an empty cache" if compiled.ok else "always uses numpy"
    alias = Probe("numba", compiled.ok, "is another name for compiled")
    return [Probe("software", numpy.ok, choice, numpy.remedy), numpy, compiled, alias, _try("gl", GlBackend)]


def _try(name: str, open_backend: Callable[[], Backend]) -> Probe:
    """Draws a red triangle over the left of two pixels."""
    triangle = Mesh(np.array([(0.0, -9, -1), (0, 9, -1), (-9, 0, -1)]), np.array([(0, 1, 2)], np.int32))
    batch = Batch(triangle, Material((1.0, 0.0, 0.0, 1.0), unlit=True))
    draw_list = DrawList((2, 1), View((0.0, 0.0, 0.0), np.eye(3), 1.0, 0.1, 10.0), (batch,))
    reinstall = "Update the graphics driver." if name == "gl" else "Reinstall simcli and its dependencies."
    try:
        with contextlib.closing(open_backend()) as backend:
            pixels = backend.draw(draw_list).color.tolist()
    except SimcliError as error:
        return Probe(name, False, error.problem, error.remedy)
    except Exception as error:
        return Probe(name, False, f"{type(error).__name__}: {error}", reinstall)
    if pixels != [[[255, 0, 0, 255], [0, 0, 0, 255]]]:
        return Probe(name, False, f"{backend.driver or name} draws a test picture wrongly", reinstall)
    return Probe(name, True, backend.driver or "draws a test picture")


def _cache_folder() -> Probe:
    root, chosen = cache.cache_root(), os.environ.get("SIMCLI_CACHE_DIR")
    remedy = "Set SIMCLI_CACHE_DIR to a folder that can be written."
    if not os.access(root, os.W_OK):
        return Probe("folder", False, "none can be written, so every run compiles", remedy)
    if chosen and root != Path(chosen):
        return Probe("folder", False, f"{chosen} cannot be written, so {root} is used", remedy)
    return Probe("folder", True, str(root))


def _kernels(name: str, variants: list[Variant]) -> Probe:
    cached = 0
    with contextlib.suppress(SimcliError):  # which the back end's finding gives
        cached = sum(routine.is_cached(key) for routine, key in variants)
    if cached == len(variants):
        return Probe(name, True, f"compiled for {host_target().cpu}")
    detail = f"{cached} of {len(variants)} kernels are compiled"
    return Probe(name, False, detail, "Run `simcli warm`, or let each job compile what it needs.")


def _extra(name: str, package: str) -> Probe:
    for each in (package, package.removesuffix("-ce")):  # pygame serves for pygame-ce
        if version := _version(each):
            return Probe(name, True, f"{each} {version}")
    return Probe(name, False, f"{package} is not installed", f"Install it: pip install {package}")


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
