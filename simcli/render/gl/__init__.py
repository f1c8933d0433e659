"""The OpenGL back end. moderngl is imported only when a context is opened, so this package loads without it."""

from simcli.render.gl.backend import GlBackend, gl_problem

__all__ = ["GlBackend", "gl_problem"]
