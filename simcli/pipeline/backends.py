"""Opens back ends by name."""

import threading

from simcli.base import cache
from simcli.base.errors import InputError, SetupError, suggest
from simcli.model.drawlist import Backend
from simcli.model.scene import Scene

BACKENDS = ("software", "numpy", "numba", "gl")

_importing = threading.Lock()


def check_backend(name: str, scene: Scene) -> None:
    """Raises unless a back end of that name could draw the scene."""
    if name not in BACKENDS:
        raise InputError(f"unknown back end {name!r}", remedy=suggest(name, BACKENDS))
    if scene.needs_gl and name != "gl":
        raise InputError(
            "the scene has GLSL shaders, which only `gl` can run", file=scene.path, remedy="Add --backend gl."
        )


def numba_problem() -> str | None:
    """Safe on any thread: numba's modules import each other in circles, which two threads must not enter at once."""
    with _importing:
        return cache.numba_problem()


def require_numba() -> None:
    if problem := numba_problem():
        raise SetupError(f"numba cannot be imported ({problem})", remedy="Reinstall it, or use --backend numpy.")


def open_backend(name: str, jobs: int) -> Backend:
    with _importing:
        if name == "gl":
            from simcli.render.gl import GlBackend

            return GlBackend()
        if name == "numba":
            from simcli.render.software.compiled import NumbaBackend

            return NumbaBackend(jobs)
        from simcli.render.software import NumpyBackend

        return NumpyBackend(jobs)
