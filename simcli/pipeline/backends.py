"""Opens back ends by name, and makes the choice that `software` stands for."""

import sys

from simcli.base import cache
from simcli.base.errors import InputError, SetupError, suggest, warn
from simcli.model.drawlist import Backend
from simcli.model.scene import Scene

BACKENDS = ("software", "numpy", "numba", "gl")

# Seconds on one core, only as exact as choosing between the two needs.
_NUMPY_PER_FRAME = 2e-3
_NUMPY_PER_SAMPLE = 1.5e-7
_NUMPY_PER_TRIANGLE = 1.5e-7
_NUMBA_TO_LOAD = 0.6
_NUMBA_TO_COMPILE = 8.0


def resolve_backend(name: str, scene: Scene, size: tuple[int, int], frames: int, jobs: int) -> str:
    """`numpy`, `numba` or `gl`, or an error if that one cannot draw the scene here."""
    if name not in BACKENDS:
        raise InputError(f"unknown back end {name!r}", remedy=suggest(name, BACKENDS))
    if scene.needs_gl and name != "gl":
        raise InputError(
            "the scene has GLSL shaders, which only `gl` can run", file=scene.path, remedy="Add --backend gl."
        )
    if name == "numba" and (problem := cache.numba_problem()):
        raise SetupError(f"numba cannot be imported ({problem})", remedy="Reinstall it, or use --backend numpy.")
    if name != "software":
        return name
    worth_it = _numpy_seconds(scene, size) * frames / min(jobs, frames, 2) > _numba_delay()
    if (worth_it or not cache.numba_is_installed()) and (problem := cache.numba_problem()):
        warn(f"numba cannot be imported ({problem}), so numpy draws the same pixels more slowly")
        return "numpy"
    return "numba" if worth_it else "numpy"


def open_backend(name: str, jobs: int) -> Backend:
    if name == "gl":
        from simcli.render.gl import GlBackend

        return GlBackend()
    if name == "numba":
        from simcli.render.software.compiled import NumbaBackend

        return NumbaBackend(jobs)
    from simcli.render.software import NumpyBackend

    return NumpyBackend(jobs)


def _numpy_seconds(scene: Scene, size: tuple[int, int]) -> float:
    samples = size[0] * size[1] * scene.spec.render.antialias * scene.spec.render.antialias
    seconds = _NUMPY_PER_FRAME + _NUMPY_PER_SAMPLE * samples
    for shape in scene.shapes.values():
        for part in shape.model.parts:
            copies = len(part.instances.transforms) if part.instances else 1
            seconds += _NUMPY_PER_TRIANGLE * len(part.mesh.triangles) * copies
    return seconds


def _numba_delay() -> float:
    if not cache.is_warm("render"):
        return _NUMBA_TO_COMPILE
    return 0.0 if "simcli.render.software.compiled" in sys.modules else _NUMBA_TO_LOAD
