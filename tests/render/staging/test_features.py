"""What the stage adds to plain meshes, checked in the picture on each back end."""

import math

import numpy as np
import pytest
from PIL import Image

from simcli.pipeline.loading import load_scene
from tests.support.worlds import draw, scene_of

FRONT = '[render]\nsize = [100, 100]\nbackground = "black"\n[camera]\nposition = [0, 0, 5]\nheading = 180\nfov = 90\n'
FLAT = FRONT + 'projection = "orthographic"\nhalf_height = 5\n'
SUN = '[[object]]\nname = "sun"\nshape = "sphere"\nposition = [0, 0, -50]\nflare = true\n'


@pytest.fixture(params=["numpy", "compiled", pytest.param("gl", marks=pytest.mark.gl)])
def picture(request):
    return lambda text, script="", tick=0, folder=".": draw(scene_of(text, script, folder), tick, request.param)


def thing(shape, **keys):
    return f'[[object]]\nshape = "{shape}"\n' + "".join(f"{key} = {value}\n" for key, value in keys.items())


def test_unlit_colour_is_exact_and_x_is_right_and_y_up(picture):
    frame = picture(FLAT + thing("cube", position=[2, 3, 0], color='"#c83232"', unlit="true"))
    expected = np.zeros((100, 100, 3))
    expected[15:25, 65:75] = 200, 50, 50
    assert np.array_equal(frame.color[..., :3], expected)
    assert (frame.ids[20, 70], frame.depth[20, 70]) == (1, pytest.approx(4.5))


def test_the_default_light(picture):
    linear = 0.25 + 0.75 * 0.5 / math.hypot(0.3, 0.8, 0.5)
    assert picture(FRONT + thing("cube")).color[50, 50, 0] == round(255 * (1.055 * linear ** (1 / 2.4) - 0.055))


def test_a_light_goes_with_its_parent(picture):
    light = '[[light]]\nparent = "camera"\ndirection = [0, 0, 1]\n'
    assert picture(FRONT + light + thing("cube")).color[50, 50, 0] == 255


def test_turning_and_looking_up_keeps_the_horizon_level_and_roll_banks_right(picture):
    ground = thing("plane", position=[0, -1, 0], scale=1500)
    level = picture("[camera]\nheading = 37\npitch = 20\n" + ground).ids
    assert (level == level[:, :1]).all()
    assert 0 < level.mean() < 0.5
    banked = picture("[camera]\nroll = 10\n" + ground).ids.sum(axis=0)
    assert banked[-1] > banked[0]


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
def test_a_texture_is_upright_on_each_side_of_a_cube(picture, tmp_path, heading):
    corners = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (9, 9, 9)]], np.uint8)
    Image.fromarray(corners).save(tmp_path / "t.png")
    cube = thing("cube", scale=4, heading=heading, unlit="true", texture='{ file = "t.png", filter = "nearest" }')
    assert np.array_equal(picture(FLAT + cube, folder=tmp_path).color[40:61:20, 40:61:20, :3], corners)


def test_a_repeated_checker_and_vertex_colours(picture):
    plane = thing("plane", scale=10, pitch=-90, unlit="true")
    checker = picture(FLAT + plane + 'texture = { pattern = "checker", cells = 2, repeat = 5, filter = "nearest" }')
    assert np.array_equal(checker.color[5::10, 5::10, 0], np.indices((10, 10)).sum(axis=0) % 2 * 255)
    shaded = picture(FLAT + plane + 'vertex_colors = ["red", "lime", "blue", "blue"]').color
    assert [shaded[row, column, :3].argmax() for row, column in [(0, 0), (0, 99), (99, 0)]] == [0, 1, 2]


def test_a_disc_is_round_with_a_soft_rim(picture):
    red = picture(FLAT + thing("disc", scale=4, rim=0.2)).color[..., 0]
    radius = np.hypot(*(np.indices((100, 100)) - 49.5))
    assert (red[radius < 31.9] == 255).all()
    assert (red[radius > 40] == 0).all()
    assert (np.diff(red[50, 82:90].astype(int)) < 0).all()


@pytest.mark.parametrize("order", [1, -1])
def test_glass_is_sorted_whatever_the_file_order(picture, order):
    panes = [
        thing("cube", position=[0, 0, z], color=f'"{c}"', opacity=0.5, unlit="true")
        for z, c in [(2, "red"), (0, "blue")]
    ]
    assert picture(FLAT + "".join(panes[::order])).color[50, 50, :3].tolist() == [188, 0, 137]


def test_a_line_keeps_its_width_in_pixels_even_through_the_near_plane(picture):
    line = thing("lines", points=[[0, -1, -20], [0, -1, 30]], line_width=4)
    assert (picture(FRONT + line).ids[54:].sum(axis=1) == 4).all()


def test_wireframe_draws_edges_only(picture):
    ids = picture(FLAT + thing("cube", scale=8, wireframe="true", line_width=2)).ids
    assert ids[9:11, 10:90].all()
    assert ids[10:90, 89:91].all()
    assert not ids[30, 40:60].any()


def test_a_trail_fades_behind_and_a_forecast_runs_ahead(picture):
    ball = thing("disc", scale=0.1, mass=0, position=[-4, 0, 0], velocity=[6, 0, 0], trail="{ past = 30, future = 30 }")
    row = picture(FLAT + ball, tick=40).color[50, :, 0].astype(int)
    assert (np.diff(row[24:48]) > 0).all()
    assert (np.diff(row[52:72]) < 0).all()
    assert not row[:20].any()
    assert not row[80:].any()


def test_moving_without_turning_changes_no_sky_pixel(picture):
    sky = FRONT + 'controller = { type = "fly", speed = 1e7 }\n[sky]\n'
    before = picture(sky).color
    assert len(np.unique(before)) > 50
    assert np.array_equal(before, picture(sky, "0 press W D Space", 3).color)
    assert not np.array_equal(before, picture(sky, "0 mouse 20 0", 1).color)


@pytest.mark.parametrize("shape", ["sphere", "cube"])
@pytest.mark.parametrize(
    ("position", "flares"), [([0, 0, -30], False), ([0, 0, 30], True), ([0, 0, -80], True), ([3, 0, -30], True)]
)
def test_only_what_lies_between_the_eye_and_the_sun_hides_the_flare(picture, shape, position, flares):
    assert picture(FRONT + SUN + thing(shape, position=position)).color[40, 50, :3].any() == flares


def test_bodies_are_drawn_under_one_id(picture):
    frame = picture(FLAT + thing("cube", position=[4, 4, 0]) + "[[bodies]]\nplummer = { count = 30 }")
    assert set(np.unique(frame.ids)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("name", "ticks"),
    [pytest.param("space", (0, 144, 290, 500), marks=pytest.mark.slow), ("walk", (64,)), ("orbit", (480,))],
)
def test_culling_changes_no_pixel(name, ticks):
    on, off = (load_scene(name, overrides=[f"render.cull={cull}"]) for cull in ("true", "false"))
    for tick in ticks:
        assert np.array_equal(draw(on, tick, size=(160, 90)).color, draw(off, tick, size=(160, 90)).color)


@pytest.mark.parametrize("size", [[160, 40], [40, 160]])
@pytest.mark.parametrize("scale", [1e-4, 1e6])
def test_without_a_camera_everything_is_framed(size, scale):
    things = thing("cube", scale=scale) + thing("sphere", scale=scale, position=[3 * scale, scale, 0])
    ids = draw(scene_of(f"[render]\nsize = {size}\n{things}")).ids
    assert set(np.unique(ids)) == {0, 1, 2}
    assert np.count_nonzero(ids) == np.count_nonzero(ids[1:-1, 1:-1]) > 150


def test_a_dome_around_both_the_eye_and_the_sun_does_not_hide_the_flare():
    dome = thing("sphere", scale=200, double_sided="true", color='"black"')
    assert draw(scene_of(FRONT + SUN + dome)).color[40, 50, :3].any()
