"""The software rasteriser: `rules` states the arithmetic, which `vectorized` and `compiled` traverse differently."""

from simcli.render.software.vectorized.backend import NumpyBackend

__all__ = ["NumpyBackend"]
