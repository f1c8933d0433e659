"""Opens back ends by name."""

from simcli import glsl
from simcli.base.errors import InputError, suggest
from simcli.compiler import require_compiler
from simcli.glsl import Unsupported
from simcli.model.drawlist import Backend
from simcli.model.scene import Scene
from simcli.render.shaders.code import code_of
from simcli.render.software import NumpyBackend
from simcli.render.software.compiled import CompiledBackend

BACKENDS = ("software", "numpy", "compiled", "gl")
ALIASES = {"numba": "compiled"}


def check_backend(name: str, scene: Scene) -> None:
    """Raises unless a back end of that name could draw the scene."""
    if ALIASES.get(name, name) not in BACKENDS:
        raise InputError(f"unknown back end {name!r}", remedy=suggest(name, BACKENDS))


def software_problem(scene: Scene) -> Unsupported | None:
    """What in the scene's shaders only `gl` can draw. A fault in them is raised."""
    try:
        for shader in filter(None, (*scene.passes, *(shape.shader for shape in scene.shapes.values()))):
            code = code_of(shader)
            glsl.compile_shader(code.fragment, "fragment")
            if code.vertex:
                glsl.compile_shader(code.vertex, "vertex")
    except Unsupported as problem:
        return problem
    return None


def require_backend(name: str) -> None:
    """Raises if this machine plainly lacks it."""
    if ALIASES.get(name, name) == "compiled":
        require_compiler()


def open_backend(name: str, jobs: int) -> Backend:
    if name == "gl":
        from simcli.render.gl import GlBackend

        return GlBackend()
    return NumpyBackend(jobs) if name == "numpy" else CompiledBackend(jobs)
