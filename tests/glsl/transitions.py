"""Draws each shader of the npm package gl-transitions as a pass: on both engines, on llvmpipe and on softpipe."""

import ast
import functools
import json
import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import simcli
from tests.glsl import packages

TARGET = 1.0
_HASHED = "the drivers share a compiler, and the shader's sine hash magnifies how that rounds"
KNOWN_MISSES = {
    "ButterflyWaveScrawler": "both drivers have Mesa's rough acos; with it refined, all pixels agree",
    "StripDatamoshGlitch": _HASHED,
    "tangentMotionBlur": _HASHED,
}
_SIZE = (96, 64)
_PROGRESS = (0.3, 0.65)
_AROUND = """precision highp float; varying vec2 v_uv; uniform sampler2D from, to; uniform float progress, ratio;
vec4 getFromColor(vec2 uv) { return texture2D(from, uv); }
vec4 getToColor(vec2 uv) { return texture2D(to, uv); }
@
void main() { gl_FragColor = transition(v_uv); }
"""


def cases():
    listed = json.loads((packages.npm_package("gl-transitions") / "gl-transitions.json").read_text(encoding="utf-8"))
    return {each["name"]: (_AROUND.replace("@", each["glsl"]), _settings(each)) for each in listed}


def _settings(entry):
    """The package's list leaves out samplers, and defaults that are written in a block comment."""
    settings = dict.fromkeys(["from", "to", *re.findall(r"uniform sampler2D (\w+)", entry["glsl"])])
    for name, numbers in re.findall(r"uniform vec\d (\w+) /\* = vec\d(\(.*\))", entry["glsl"]):
        settings[name] = ast.literal_eval(numbers)
    return entry["defaultParams"] | settings


def judge(case, engines):
    drivers = [_driver(name).submit(pictures, *case, "gl") for name in ("llvmpipe", "softpipe")]
    try:
        ours, *others = (pictures(*case, engine) for engine in engines)
    except simcli.InputError as error:
        return "broken", str(error)
    if any((ours != other).any() for other in others):
        return "broken", "the engines differ"
    llvmpipe, softpipe = (driver.result() for driver in drivers)
    if _share_alike(llvmpipe, softpipe) < 0.98:
        return "left out", "the same bytes on each engine, but llvmpipe and softpipe disagree"
    share = _share_alike(ours, llvmpipe)
    return (
        ("passed", "") if share >= 0.98 else ("failed", f"only {share:.1%} of pixels are within 3 levels of llvmpipe")
    )


def pictures(text, settings, backend, size=_SIZE, moments=_PROGRESS):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.frag").write_bytes(text.encode(errors="surrogateescape"))
        for number, image in enumerate(_images()):
            image.save(Path(folder, f"{number}.png"))
        samplers = [name for name, value in settings.items() if value is None]
        textures = {
            name: {"file": f"{k % 2}.png", "filter": "bilinear", "wrap": "clamp"} for k, name in enumerate(samplers)
        }
        uniforms = {name: np.float64(value).tolist() for name, value in settings.items() if name not in samplers}
        frames = []
        for progress in moments:
            the_pass = {
                "fragment": "a.frag",
                "uniforms": uniforms | {"progress": progress, "ratio": 1.5},
                "textures": textures,
            }
            scene = simcli.build_scene({"render": {"size": list(size)}, "pass": [the_pass]}, folder=folder)
            frames.append(simcli.draw(scene, backend=backend).color)
        return np.array(frames)


@functools.cache
def _images():
    """Ramps under a chequerboard, and under rings."""
    y, x = np.mgrid[:64, :96]
    first = 40 + 2 * x, 60 + 3 * y, 60 + 150 * ((x // 12 + y // 12) % 2)
    second = 230 - 3 * y, 128 + 100 * np.cos(np.hypot(x - 40, y - 30) / 3), 250 - 2 * x
    return [Image.fromarray(np.dstack(channels).astype(np.uint8)) for channels in (first, second)]


def _share_alike(first, second):
    """In the worse of the two moments."""
    return (abs(first.astype(int) - second).max(axis=-1) <= 3).mean(axis=(1, 2)).min()


@functools.cache
def _driver(name):
    """Mesa chooses its driver once a process."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _choose_driver, (name,))


def _choose_driver(name):
    from simcli.render.gl.context import open_context

    os.environ |= {"GALLIUM_DRIVER": name, "LIBGL_ALWAYS_SOFTWARE": "1"}
    context = open_context()
    assert name in context.driver, context.driver
    context.close()
