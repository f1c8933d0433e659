"""PBR on every back end, against glTF's formula in float64."""

import math
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from simcli.base.errors import InputError
from simcli.model.drawlist import Batch, Cone, Light
from simcli.model.geometry import Image, Map, Material, Pbr, Texture
from simcli.render.lighting.environment import environment_of
from simcli.render.lighting.material import lit
from tests.support import worlds
from tests.support.drawing import draw, flat, on_every_backend, perspective, placed, rectangle, share_within, wall
from tests.support.raycast import to_levels, to_linear

BASE, SIDE = np.array([0.8, 0.45, 0.2]), 48
BALL = """
render = {{ size = [48, 48], shading = "pbr", background = "#000000", {render} }}
camera = {{ position = [0, 0, 3], heading = 180, projection = "orthographic", half_height = 1 }}
light = [{{ intensity = {light} }}]
object = [{{ shape = "sphere", {ball} }}]
"""


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return (a * b).sum(axis=-1, keepdims=True)


def appendix_b(metallic, roughness, n, v, to_light):
    """π × BRDF × max(0, n · l)."""
    h, a2 = unit(to_light + v), roughness**4
    d = a2 * (dot(n, h) > 0) / (np.pi * (dot(n, h) ** 2 * (a2 - 1) + 1) ** 2)
    g = math.prod(2 * abs(c) / (abs(c) + np.sqrt(a2 + (1 - a2) * c**2)) for c in (dot(n, to_light), dot(n, v)))
    specular = g * d / (4 * abs(dot(n, to_light)) * abs(dot(n, v)))
    dielectric, metal = (f0 + (1 - f0) * (1 - abs(dot(v, h))) ** 5 for f0 in (0.04, BASE))
    brdf = (1 - metallic) * ((1 - dielectric) * BASE / np.pi + dielectric * specular) + metallic * metal * specular
    return np.pi * brdf * np.maximum(dot(n, to_light), 0)


def points_of_wall():
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE * 4 - 2
    return np.dstack([x, -y, np.full_like(x, -2)])


def in_pbr(backend, draw_list):
    return draw(backend, lit(draw_list, environment_of(None), None)).color[..., :3]


def data(*texels, linear=True):
    pixels = np.array([[(*texel, 255) for texel in texels]], np.uint8)
    return Texture(Image(pixels, linear), "nearest", "nearest", None)


@on_every_backend
@pytest.mark.parametrize(("metallic", "roughness"), [(0, 1), (0, 0.3), (1, 0.1), (1, 0.7), (0.5, 0.5)])
def test_the_brdf_is_appendix_b(backend, metallic, roughness):
    far_off, point, sun, n = (
        np.array([3e6, 0, 0]),
        points_of_wall(),
        unit(np.array([0.5, 0.2, 0.6])),
        unit(np.array([0.2, 0, 1])),
    )
    to_spot, axis = np.array([-1, 0.5, -0.5]) - point, unit(np.array([0.2, 0, -1]))
    lights = (
        Light((0.6, 0.5, 0.4), towards=tuple(sun)),
        Light((1, 1, 2), position=(3e6 - 1, 0.5, -0.5), range=3, cone=Cone(tuple(axis), 0.9, 0.7), inverse_square=True),
    )
    batch = Batch(wall(2, normals=n), Material((*BASE, 1), pbr=Pbr(metallic, roughness)), placed(at=far_off))
    seen = in_pbr(
        backend, perspective(batch, size=(SIDE, SIDE), position=tuple(far_off), lights=lights, ambient=(0, 0, 0))
    )
    squared = dot(to_spot, to_spot)
    fade = np.maximum(1 - squared**2 / 81, 0) / squared * np.clip((dot(-unit(to_spot), axis) - 0.7) / 0.2, 0, 1) ** 2
    by_sun, by_spot = (appendix_b(metallic, roughness, n, unit(-point), way) for way in (sun, unit(to_spot)))
    assert np.abs(seen - to_levels(by_sun * (0.6, 0.5, 0.4) + by_spot * fade * (1, 1, 2))).max() <= 1


@on_every_backend
@pytest.mark.parametrize("mirror", [1, -1])
def test_maps_are_read_through_their_own_coordinates(backend, mirror):
    mesh, sun = wall(2), unit(np.array([0.5, 0.4, 0.6]))
    more = tuple(np.tile(np.float32([u, 0.5]), (4, 1)) for u in (0.5, 0.9, 0.1))
    mesh = replace(mesh, tangents=np.tile(np.float32([1, 0, 0, 1]), (4, 1)), more_uvs=more)
    wrong = (0, 0, 0)
    pbr = Pbr(
        *(0.8, 0.9, Map(data(wrong, (9, 140, 200), wrong), 1)),
        *(Map(data(wrong, wrong, (190, 170, 230)), 2), 0.7),
        emissive_map=Map(data((20, 90, 160), wrong, wrong, linear=False), 3),
        emissive_tint=(1, 0.5, 0.5),
    )
    batch = Batch(mesh, Material((*BASE, 1), pbr=pbr), placed((mirror, 1, 1)))
    lights = (Light((0.7, 0.7, 0.7), towards=tuple(sun)),)
    seen = in_pbr(backend, perspective(batch, size=(SIDE, SIDE), lights=lights, ambient=(0, 0, 0)))
    n = unit((np.array([190, 170, 230]) / 127.5 - 1) * (0.7 * mirror, 0.7, 1))
    light = 0.7 * appendix_b(0.8 * 200 / 255, 0.9 * 140 / 255, n, unit(-points_of_wall()), sun)
    assert np.abs(seen - to_levels(light + to_linear((20, 90, 160)) * (1, 0.5, 0.5))).max() <= 1


@on_every_backend
def test_occlusion_dims_only_the_environment(backend):
    def seen(pbr, ambient):
        batch, sun = Batch(rectangle(), Material((*BASE, 1), pbr=pbr)), Light((0.2, 0.2, 0.2), towards=(0, 0.6, 0.8))
        return in_pbr(backend, flat(batch, lights=(sun,), ambient=(ambient,) * 3)).astype(int)

    occluded = Pbr(occlusion_map=Map(data((51, 255, 255))), occlusion_strength=0.5)
    assert np.abs(seen(occluded, 0.5) - seen(Pbr(), 0.3)).max() <= 1
    assert np.abs(seen(occluded, 0.5) - seen(Pbr(), 0.5)).max() > 20


def ball(backend="numpy", render="", ball="", light=0):
    return worlds.draw(
        worlds.scene_of(BALL.format(render=render or "ambient = 0.3", ball=ball or "scale = 1", light=light)),
        backend=backend,
    )


def test_the_studio_is_grey_and_lights_a_metal():
    frame = ball(ball="metallic = 1, roughness = 0.2")
    color = frame.color[frame.ids > 0]
    assert (color[:, 0] == color[:, 2]).all()
    assert color.min() > 60
    assert to_linear(color[:, 0]).mean() == pytest.approx(0.3, rel=0.15), "a mirror ball shows every direction equally"


@pytest.mark.parametrize("finish", ["metallic = 1, roughness = 0", "roughness = 1", "roughness = 0.4"])
def test_a_white_ball_vanishes_in_a_furnace(finish):
    PIL.Image.new("RGB", (8, 4), "white").save("white.png")
    frame = ball(render='ambient = 0.5, environment = "white.png"', ball=finish)
    assert np.abs(frame.color[frame.ids > 0][:, :3] - to_levels(0.5)).max() <= 1.5


@on_every_backend
def test_a_mirror_shows_the_panorama_the_right_way_round(backend):
    pixels = np.zeros((32, 64, 3), np.uint8)
    pixels[:, 32:, 0], pixels[:16, :, 1], pixels[:, 16:48, 2] = 255, 255, 255  # +X, +Y and −Z
    PIL.Image.fromarray(pixels).save("sky.png")
    color = ball(backend, 'ambient = 1, environment = "sky.png"', "metallic = 1, roughness = 0").color[..., :3]
    assert (color[[18, 30, 8], [30, 18, 8]] > 128).tolist() == [[1, 1, 0], [0, 0, 0], [0, 1, 1]]


@on_every_backend
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('tone_mapping = "neutral"', 0.46),
        ('tone_mapping = "neutral", exposure = 4', 0.96),
        ('tone_mapping = "aces"', 0.4383),
        ("exposure = 0.5", 0.25),
    ],
)
def test_tone_mapping(backend, keys, expected):
    scene = worlds.scene_of(
        f"render = {{ size = [8, 8], ambient = 0.5, {keys} }}\nlight = [{{ intensity = 0 }}]\n"
        f'camera = {{ frame = true }}\nobject = [{{ shape = "cube" }}]'
    )
    assert abs(worlds.draw(scene, backend=backend).color[4, 4, 0] - to_levels(expected)) <= 1


@pytest.mark.parametrize("backend", ["compiled", pytest.param("gl", marks=pytest.mark.gl)])
def test_back_ends_agree_on_a_bumpy_ball(backend):
    smooth = "metallic = 0.6, roughness = 0.35"
    keys = smooth + ', normal_map = { pattern = "noise", colors = ["#5060ff", "#b0a0ff"], size = 16 }'
    ours, theirs = (ball(each, ball=keys, light=1).color for each in ("numpy", backend))
    assert share_within(ours, ball(ball=smooth, light=1).color, 2) < 0.6
    assert (ours == theirs).all() if backend == "compiled" else share_within(ours, theirs, 2) > 0.99


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("light = [{ cone = 30 }]", "only a spot has a cone"),
        ("light = [{ position = [0, 1, 0], cone = [30, 20] }]", "beyond its edge"),
        ('object = [{ shape = "cube", lights = 1 }]', "model"),
    ],
)
def test_refusals(text, problem):
    with pytest.raises(InputError, match=problem):
        worlds.scene_of(text)
