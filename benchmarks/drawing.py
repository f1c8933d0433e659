"""Drawing alone, with no simulation and no PNGs: the software back ends against llvmpipe with read-back."""

import contextlib
import functools

import numpy as np

from benchmarks import workloads
from benchmarks.measure import Row, time_calls
from benchmarks.peers.plain_gl import PlainGl
from simcli.base.cores import core_count
from simcli.render.gl import GlBackend
from simcli.render.software import NumpyBackend
from simcli.render.software.compiled import CompiledBackend

_WORK = (
    ("blocks", workloads.blocks, 2.5),
    ("a 1M-triangle mesh", workloads.dense_mesh, 2.5),
    ("one trilinear wall", workloads.wall, 1.0),
)


def run() -> list[Row]:
    rows = []
    with contextlib.ExitStack() as stack:
        backends = CompiledBackend(core_count()), NumpyBackend(core_count()), GlBackend()
        compiled, numpy, gl = (stack.enter_context(contextlib.closing(backend)) for backend in backends)
        for name, build, target in _WORK:
            draw_list = build()
            picture = compiled.draw(draw_list).color
            if (picture != numpy.draw(draw_list).color).any():
                raise AssertionError(f"numpy and compiled draw {name} differently")
            with contextlib.closing(PlainGl(draw_list)) as peer:
                agreement = _agreement(name, picture, peer.draw())
                calls = [functools.partial(backend.draw, draw_list) for backend in backends]
                by_compiled, by_numpy, by_gl, by_peer = time_calls(*calls, peer.draw)
            rival = f"moderngl on {peer.renderer.partition(' (')[0]}, with read-back"
            rows.append(Row(f"Drawing only, compiled: {name}", by_compiled, rival, by_peer, target, agreement))
            rows.append(Row(f"Drawing only, numpy: {name}", by_numpy, rival, by_peer, 0.1, agreement))
            if name == "blocks":
                agreement = _agreement(name, picture, gl.draw(draw_list).color)
                rows.append(
                    Row(f"Drawing only, compiled: {name}", by_compiled, "simcli's gl back end", by_gl, 1.0, agreement)
                )
    return rows


def _agreement(name, ours, theirs):
    share = (np.abs(ours.astype(int) - theirs).max(axis=2) <= 2).mean()
    if share < 0.995:
        raise AssertionError(f"only {share:.2%} of the pixels of {name} are within 2 levels of OpenGL's")
    return f"{share:.2%} of pixels within 2 levels"
