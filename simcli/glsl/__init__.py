"""Users' GLSL, compiled for both software engines. docs/reference/shaders.md describes the language.

    text ─▶ ShaderSource ─▶ syntax tree ─▶ typed tree ─▶ a traced routine
       source    parsing/      checking/     lowering

`source` alone is enough for `--backend gl`, so the rest is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from simcli.glsl.source import ShaderSource, Unsupported, expand

if TYPE_CHECKING:
    from simcli.glsl.library.textures import Sampler
    from simcli.glsl.shader import CheckedShader, Port, Result, compile_shader, link

__all__ = [
    "CheckedShader",
    "Port",
    "Result",
    "Sampler",
    "ShaderSource",
    "Unsupported",
    "compile_shader",
    "expand",
    "link",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(importlib.import_module("simcli.glsl.shader"), name)
