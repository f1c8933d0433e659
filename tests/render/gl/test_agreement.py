"""OpenGL against the software path on the bundled scenes and on random draw lists."""

import os
import subprocess
import sys

import numpy as np
import pytest

from simcli.harness.judge.images import compare_images
from simcli.model.drawlist import Batch, DrawList, Light, View
from simcli.model.geometry import Image, Instances, Material, Mesh, Texture
from simcli.pipeline.loading import load_scene
from simcli.render.staging import Stage
from simcli.sim.simulation import Simulation
from tests.support import EACH_BUNDLED_SCENE, ROOT
from tests.support.drawing import draw, placed, random_rotation, share_within

pytestmark = pytest.mark.gl


@pytest.mark.parametrize("path", EACH_BUNDLED_SCENE)
def test_bundled_scenes(path):
    scene = load_scene(path)
    stage, last = Stage(scene), scene.spec.time.frames - 1
    for snapshot in Simulation(scene).snapshots(sorted({0, last // 3, 2 * last // 3, last})):
        draw_list = stage.draw_list(snapshot)
        ours, theirs = draw("compiled", draw_list), draw("gl", draw_list)
        assert share_within(ours.color, theirs.color, 2) >= 0.995, f"tick {snapshot.state.tick}"
        assert compare_images(ours.color, theirs.color).passed, f"tick {snapshot.state.tick}"
        assert (ours.ids == theirs.ids).mean() >= 0.995, f"tick {snapshot.state.tick}"


def random_draw_list(seed):
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    def colors(count):
        return rng.uniform(0.2, 1, (count, 4)).astype(np.float32)

    def texture():
        image = Image(rng.integers(0, 256, (*rng.integers(1, 70, 2), 4), np.uint8))
        filters = [one_of("nearest", "linear"), one_of("nearest", "linear"), one_of(None, "nearest", "linear")]
        return Texture(image, *filters, *(one_of("repeat", "clamp", "mirror") for _ in "uv"))

    def batch(number, alpha_mode):
        normals = rng.normal(size=(18, 3))
        mesh = Mesh(
            rng.normal(size=(18, 3)) * 2,
            np.arange(18, dtype=np.int32).reshape(-1, 3),
            np.float32(normals / np.linalg.norm(normals, axis=1, keepdims=True)),
            np.float32(rng.uniform(-1, 2, (18, 2))),
            one_of(None, colors(18)),
        )
        material = Material(
            tuple(colors(1)[0].tolist()),
            one_of(None, texture(), texture()),
            emissive=one_of((0.0, 0.0, 0.0), (0.1, 0.0, 0.2)),
            unlit=one_of(False, False, True),
            double_sided=one_of(False, True),
            alpha_mode=alpha_mode,
            alpha_cutoff=0.2,
            disc_rim=one_of(None, None, None, 0.3),
        )
        copies = np.array([placed(random_rotation(rng) * rng.uniform(0.3, 1, 3), rng.normal(size=3)) for _ in "abc"])
        space = one_of("world", "world", "world", "view", "sky")
        at = {"world": eye - 4 * rotation[2], "view": (0, 0, -5), "sky": -4 * rotation[2]}[space]
        transform = placed(random_rotation(rng) * rng.uniform(0.5, 1.5, 3) * one_of(1, -1), at)
        tested = alpha_mode in ("opaque", "mask") or one_of(True, True, False)
        return Batch(mesh, material, transform, one_of(None, Instances(copies, colors(3))), number, space, tested)

    eye, rotation = rng.normal(size=3) * one_of(1, 1e6), random_rotation(rng)
    view = View(
        tuple(eye), rotation, rng.uniform(0.8, 2.5), one_of(0.1, 2.0), one_of(6.0, 1000.0), one_of(None, None, 3.0)
    )
    lights = (
        Light((0.6, 0.5, 0.4), towards=tuple(random_rotation(rng)[0])),
        Light((0.4, 0.6, 0.9), position=tuple(eye - 2 * rotation[2]), range=one_of(6.0, np.inf)),
    )
    modes = ["opaque", "mask", "opaque", *one_of((), ("blend", "add"))]
    batches = tuple(batch(number, mode) for number, mode in enumerate(modes, 1))
    size = tuple(rng.integers(90, 160, 2).tolist())
    return DrawList(size, view, batches, lights, background=(0.1, 0.1, 0.2), antialias=one_of(1, 1, 2))


@pytest.mark.parametrize("seed", range(8))
def test_random_draw_lists(seed):
    draw_list = random_draw_list(seed)
    ours, theirs = draw("numpy", draw_list), draw("gl", draw_list)
    assert len(np.unique(ours.color[..., 0])) > 30
    assert share_within(ours.color, theirs.color, 2) >= 0.995
    assert (ours.ids == theirs.ids).mean() >= 0.995
    assert np.isclose(ours.depth, theirs.depth, rtol=1e-3).mean() >= 0.995


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the switches are Mesa's")
def test_the_rules_hold_on_bare_opengl_3_3_and_an_old_cpu():
    older = {
        "GALLIUM_OVERRIDE_CPU_CAPS": "sse2",
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control",
        "MESA_GL_VERSION_OVERRIDE": "3.3",
        "MESA_GLSL_VERSION_OVERRIDE": "330",
    }
    files = ["tests/render/test_backends_coverage.py", "tests/render/test_raycast.py", __file__]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "gl and not slow", *files]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | older, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
