"""Users' shaders at 720p: `compiled` against llvmpipe, the time to compile a long one, and numpy's memory."""

import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import simcli
from benchmarks.measure import SIMCLI, Cost, Row, run_process, time_calls
from benchmarks.peers.plain_pass import PlainPass

_FOLDER = Path(__file__).parent / "glsl"
_SIZE = (1280, 720)
_CLOUDS = {"pattern": "noise", "size": 512}
_LIT_FLOOR = {
    "camera": {"position": [0, 4, 3], "heading": 180, "pitch": -60},
    "light": [{"direction": [-1, -2, -1]}],
    "object": [
        {"shape": "cube", "position": [0, -1, 0], "scale": [30, 1, 30], "texture": _CLOUDS},
        {"shape": "sphere", "position": [0, 0.5, 0.5], "texture": _CLOUDS},
    ],
}
_COMPILE = """
import sys, time, simcli
def seconds(file):
    scene = simcli.build_scene({"render": {"size": [16, 2]}, "pass": [{"fragment": file}]}, folder=sys.argv[1])
    start = time.perf_counter()
    simcli.draw(scene, backend="compiled")
    return time.perf_counter() - start
seconds("noise.frag")
open(sys.argv[2], "w").write(str(seconds("garden.frag")))
"""


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [_a_pass(name, Path(scratch)) for name in ("raymarcher", "noise", "blur")]
        rows.append(_material())
        ours, theirs = (
            Cost(statistics.geometric_mean(getattr(row, side).seconds for row in rows)) for side in ("ours", "theirs")
        )
        rows.append(Row("Shaders, compiled: the geometric mean of those four", ours, "llvmpipe", theirs, 1.0))
        return [*rows, _pbr(), _compiling(Path(scratch)), _memory(Path(scratch))]


def _scene(tables, size=_SIZE):
    return simcli.build_scene({"render": {"size": list(size)}, **tables}, folder=_FOLDER)


def _a_pass(name, scratch):
    y, x = np.mgrid[: _SIZE[1], : _SIZE[0]]
    image = np.dstack([40 + x % 200, 40 + y % 200, 50 + 200 * ((x // 16 + y // 16) % 2)]).astype(np.uint8)
    Image.fromarray(image).save(scratch / "image.png")
    texture = {"file": str(scratch / "image.png"), "filter": "bilinear", "wrap": "clamp"}
    scene = _scene({"pass": [{"fragment": f"{name}.frag", "textures": {"image": texture}}]})
    with contextlib.closing(PlainPass((_FOLDER / f"{name}.frag").read_text(encoding="utf-8"), _SIZE, image)) as peer:
        return _against(name, scene, f"moderngl on {peer.renderer.partition(' (')[0]}, with read-back", peer.draw)


def _material():
    objects = [each | {"shader": {"fragment": "material.frag"}} for each in _LIT_FLOOR["object"]]
    scene = _scene(_LIT_FLOOR | {"object": objects})
    with _drawing(scene, "gl") as draw:
        return _against("a lit material", scene, "simcli's gl back end", draw)


def _pbr():
    finish = {"roughness": 0.4, "normal_map": _CLOUDS | {"colors": ["#6070ff", "#a090ff"]}}
    scene = _scene(
        _LIT_FLOOR
        | {
            "render": {"size": list(_SIZE), "shading": "pbr"},
            "light": [{"direction": [-1, -2, -1], "shadows": True}],
            "object": [each | finish for each in _LIT_FLOOR["object"]],
        }
    )
    with _drawing(scene, "gl") as draw:
        return _against("PBR with a normal map and a shadow", scene, "simcli's gl back end", draw, 1.5)


@contextlib.contextmanager
def _drawing(scene, backend):
    state = simcli.Simulation(scene).start()
    with simcli.Renderer(scene, backend=backend) as renderer:
        yield lambda: renderer.draw(state, depth=False, ids=False).color


def _against(name, scene, peer, draw_by_peer, target=None):
    with _drawing(scene, "compiled") as draw:
        share = (abs(draw()[..., :3].astype(int) - draw_by_peer()[..., :3]).max(axis=2) <= 3).mean()
        if share < 0.98:
            raise AssertionError(f"only {share:.2%} of the pixels of {name} are within 3 levels of OpenGL's")
        ours, theirs = time_calls(draw, draw_by_peer)
    return Row(f"Shaders, compiled: {name}", ours, peer, theirs, target, f"{share:.2%} of pixels within 3 levels")


def _compiling(scratch):
    """With an empty cache, in a process that has already drawn another shader."""
    command = [sys.executable, "-c", _COMPILE, _FOLDER, scratch / "seconds"]
    run_process(command, env={"SIMCLI_CACHE_DIR": str(scratch / "cache")})
    lines = (_FOLDER / "garden.frag").read_text(encoding="utf-8").count("\n")
    seconds = float((scratch / "seconds").read_text())
    return Row(f"Compiling a shader of {lines} lines", Cost(seconds), most_seconds=2)


def _memory(scratch):
    scene = scratch / "garden.toml"
    scene.write_text(f"time.frames = 1\n[[pass]]\nfragment = '{_FOLDER / 'garden.frag'}'\n", encoding="utf-8")
    command = [*SIMCLI, "render", scene, "--backend", "numpy", "--size", "1280x720", "-o", scratch / "frames"]
    return Row("Shaders, numpy: one frame of that shader, whole process", run_process(command), most_megabytes=300)
