"""A calibrated camera, against the pinhole formulas."""

import json
from pathlib import Path

import numpy as np
import pytest

import simcli as api

BACKENDS = ["numpy", "compiled", pytest.param("gl", marks=pytest.mark.gl)]
LENS = "fx = 70.0\nfy = 55.0\ncx = 30.25\ncy = 41.5"
YARD = """
[time]
frames = 4
[render]
size = [96, 64]
{render}
[camera]
position = [1, 2.5, -5]
heading = -8
pitch = -20
roll = 7
animate = [{{ property = "x", wave = "ramp", amplitude = -10 }}]
{lens}
[[object]]
name = "floor"
shape = "plane"
scale = 14
[[object]]
name = "crate"
shape = "cube"
position = [0.5, 1, 0]
scale = 2
"""
VERTEX = """
in vec3 a_position; uniform mat4 u_model, u_view, u_projection;
void main() { gl_Position = u_projection * u_view * u_model * vec4(a_position, 1.0); }
"""


def write_yard(lens=LENS, render="", more=""):
    Path("yard.toml").write_text(YARD.format(lens=lens, render=render) + more)
    return "yard.toml"


def cameras(folder="out/yard"):
    return json.loads(Path(folder, "cameras.json").read_text())["frames"]


def distances_off_surfaces(camera):
    """Puts a frame's depth back into the world, and measures to the floor or the crate."""
    depth = np.load(f"out/yard/depth_{camera['frame']:05d}.npy")
    rows, columns = np.nonzero(np.isfinite(depth))
    offset, z = camera.get("depth_offset", 0), depth[rows, columns]
    rays = np.linalg.solve(camera["K"], [columns + offset, rows + offset, np.ones(len(rows))])
    seen = [*rays[:2], z] if camera.get("orthographic") else rays * z
    points = (np.array(camera["camera_to_world"]) @ [*seen, np.ones(len(rows))])[:3].T
    floor, crate = np.abs(points[:, 1]), np.abs(np.abs(points - (0.5, 1, 0)).max(axis=1) - 1)
    assert (floor < crate).sum() > 100 and (crate < floor).sum() > 100
    return np.minimum(floor, crate)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("lens", "render", "size"),
    [
        (LENS, "", "96x64"),
        (LENS, "antialias = 2", "120x100"),
        (LENS, "antialias = 3", "96x64"),
        ("fov = 50", "", "96x64"),
        ('projection = "orthographic"\nhalf_height = 4', "", "96x64"),
    ],
    ids=["calibrated", "resized", "antialiased", "fov", "orthographic"],
)
def test_depth_put_back_through_the_cameras_lands_on_the_surfaces(simcli, backend, lens, render, size):
    simcli("render", write_yard(lens, render), "--depth", "--frames", "0,3", "--backend", backend, "--size", size)
    first, last = cameras()
    assert (first["frame"], last["frame"]) == (0, 3) and first["camera_to_world"] != last["camera_to_world"]
    assert max(distances_off_surfaces(each).max() for each in (first, last)) < 2e-3  # a pixel is about 0.1 across


@pytest.mark.parametrize("backend", ["numpy", BACKENDS[2]])
def test_a_vertex_shader_gets_the_same_projection(simcli, backend):
    Path("same.vert").write_text(VERTEX)
    Path("same.frag").write_text("out vec4 color; void main() { color = vec4(1.0); }")
    scene = write_yard(more='shader = { vertex = "same.vert", fragment = "same.frag" }')
    simcli("render", scene, "--depth", "--frames", "0:1", "--backend", backend)
    assert distances_off_surfaces(cameras()[0]).max() < 2e-3


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("left", "top"), [(0, 0), (110, 70), (50, 60)])
def test_a_moved_principal_point_is_a_crop_of_a_larger_picture(simcli, backend, left, top):
    more = """
    [[object]]
    name = "wire"
    shape = "cube"
    wireframe = true
    position = [-3, 1, 0]
    [[object]]
    name = "ball"
    shape = "sphere"
    position = [7, 4, 3]
    [[light]]
    position = [-1, 1, -2]
    range = 6
    [sky]
    """

    def picture(size, cx, cy):
        scene = write_yard(f"fx = 90\nfy = 70\ncx = {cx}\ncy = {cy}", more=more)
        return api.draw(api.load_scene(scene, overrides=[f"render.size={size}"]), backend=backend).color.astype(int)

    whole, part = picture([200, 130], 99.5, 64.5), picture([90, 60], 99.5 - left, 64.5 - top)
    assert len(np.unique(part)) > 20
    assert (np.abs(whole[top : top + 60, left : left + 90] - part).max(axis=2) > 1).sum() <= 3


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_point_light_is_where_it_is_through_any_lens(simcli, backend):
    scene = write_yard(render="ambient = 0", more="[[light]]\nposition = [-1, 1, -2]\nintensity = 1")
    frame = api.draw(scene, backend=backend)
    rows, columns = np.nonzero(frame.ids == 1)
    seen = np.linalg.solve(frame.intrinsics, [columns, rows, np.ones(len(rows))]) * frame.depth[rows, columns]
    points = seen.T @ frame.camera_to_world[:3, :3].T + frame.camera_to_world[:3, 3]
    lambert = 1 / np.linalg.norm(points - (-1, 1, -2), axis=1)
    ratios = ((frame.color[rows, columns, 0] / 255 + 0.055) / 1.055) ** 2.4 / lambert
    assert ratios.max() / ratios.min() < 1.04


def test_a_frame_has_the_intrinsics_that_were_given(simcli):
    assert api.draw(write_yard()).intrinsics.tolist() == [[70, 0, 30.25], [0, 55, 41.5], [0, 0, 1]]
    assert api.draw("yard.toml", size=(192, 128)).intrinsics.tolist() == [[140, 0, 61], [0, 110, 83.5], [0, 0, 1]]
    assert api.draw(write_yard("fx = 80")).intrinsics.tolist() == [[80, 0, 47.5], [0, 80, 31.5], [0, 0, 1]]
    assert np.allclose(api.draw(write_yard("fov = 90\ncy = 9")).intrinsics, [[32, 0, 47.5], [0, 32, 9], [0, 0, 1]])


def test_framing_keeps_all_in_a_calibrated_view(simcli):
    camera = {"frame": True, "fx": 150, "fy": 60, "cx": 20}
    scene = api.build_scene({"render": {"size": [96, 64]}, "camera": camera, "object": [{"shape": "sphere"}]})
    columns = np.flatnonzero(api.draw(scene).ids.any(axis=0))
    assert 0 < columns[0] < 5 and columns[-1] < 45


def test_shards_and_partial_runs_leave_every_camera(simcli):
    simcli("render", write_yard(), "--depth", "-o", "whole")
    simcli("render", "yard.toml", "--depth", "--shard", "2/2", "-o", "shard")
    assert cameras("shard") == cameras("whole") and len(list(Path("shard").glob("*.npy"))) == 2
    for selection in ("2:4", "0:2", "0:2"):
        simcli("render", "yard.toml", "--depth", "--frames", selection)
    assert cameras() == cameras("whole")
    Path("out/yard/cameras.json").write_text('{"frames": [3')
    assert "kept 4" in simcli("render", "yard.toml", "--depth").stdout and cameras() == cameras("whole")


@pytest.mark.parametrize(
    ("lens", "message"),
    [
        ("fov = 40\nfy = 50", "'fov' and 'fy' exclude each other"),
        ('projection = "orthographic"\ncx = 0', "'cx' is for a perspective camera"),
        ("fx = 0", "camera.fx"),
        ("frame = true\ncx = -4", "cannot frame the scene"),
    ],
)
def test_a_lens_that_cannot_be_is_refused(simcli, lens, message):
    assert message in simcli("render", write_yard(lens), status=2).stderr


def test_a_flare_stays_on_its_source(simcli):
    sun = {"position": [-1, 0.5, 10], "flare": {"ghosts": 0}}
    camera = {"position": [0, 0, 0], "fx": 600, "fy": 200, "cx": 10, "cy": 50}
    scene = api.build_scene({"render": {"size": [96, 64], "background": "black"}, "camera": camera, "object": [sun]})
    light = api.draw(scene).color[..., 2].astype(int)
    assert (light.sum(axis=0).argmax(), light.sum(axis=1).argmax()) == (10 + 600 / 10, 50 - 200 * 0.5 / 10)
