"""What the software path promises beyond the rules that GL shares."""

from dataclasses import replace

import numpy as np
import pytest

from simcli.model.drawlist import Batch, Light
from simcli.model.geometry import Material, Texture
from simcli.render.software.rules.sampling import _half_log2, level_start
from tests.support.drawing import cube, draw, grey_image, perspective, placed, quad, random_rotation, unlit, wall

on_both = pytest.mark.parametrize("backend", ["numpy", "compiled"])


@on_both
def test_lit_colours_are_the_formula_rounded(backend):
    lamp = Light((0.9, 0.6, 0.3), position=(0.3, 0.2, -1.5), range=3.0)
    material = Material((0.8, 0.9, 1, 1))
    frame = draw(backend, perspective(Batch(wall(2), material), size=(200, 200), lights=(lamp,), ambient=(0.02,) * 3))
    down, across = (np.mgrid[:200, :200, :1][:2] - 99.5) / 50
    squared = (across - 0.3) ** 2 + (-down - 0.2) ** 2 + 0.25
    strength = np.maximum(1 - squared / 9, 0) ** 2 * 0.5 / np.sqrt(squared)
    linear = material.color[:3] * (0.02 + strength * lamp.color)
    error = np.abs(frame.color[..., :3] - np.rint(255 * (1.055 * linear ** (1 / 2.4) - 0.055)))
    assert error.max() <= 1
    assert (error == 0).mean() > 0.99


@on_both
@pytest.mark.parametrize("slant", [0, 0.4, -0.6])
def test_surfaces_a_tenth_apart_at_500(backend, slant):
    def sheet(distance, reach, number):
        corners = [(x, y, -distance + slant * x) for y in (reach, -reach) for x in (-reach, reach)]
        return unlit(quad(corners), object_id=number)

    assert (
        draw(backend, perspective(sheet(500.1, 3000, 1), sheet(500, 4000, 2), size=(160, 160), far=1e4)).ids == 2
    ).all()


@on_both
@pytest.mark.parametrize("scale", [2.0**-80, 2.0**100])
def test_the_scale_of_a_scene_does_not_matter(backend, scale):
    def picture(scale):
        box = Batch(cube(), Material(), placed(random_rotation(np.random.default_rng(3)) * scale, (0, 0, -1.5 * scale)))
        lamp = Light((1, 1, 1), position=(scale, scale, 0), range=5 * scale)
        return draw(backend, perspective(box, size=(40, 40), near=0.1 * scale, far=10 * scale, lights=(lamp,)))

    usual, scaled = picture(1), picture(scale)
    assert len(np.unique(usual.color)) > 20
    assert np.array_equal(usual.color, scaled.color)
    assert np.allclose(usual.depth, scaled.depth / scale)


@on_both
@pytest.mark.parametrize("reach", [1e3, 2.0**30])
def test_a_vast_floor_keeps_its_texture_near_the_eye(backend, reach):
    checker = Texture(grey_image([[0, 255], [255, 0]]), "nearest", "nearest", None)
    corners = [(x, -1, z) for z in (-reach, reach) for x in (-reach, reach)]
    floor = unlit(quad(corners, uv=(-reach, -reach, reach, reach)), texture=checker)
    seen = draw(backend, perspective(floor, size=(64, 64), position=(0.013, 0, 0.017))).color[36:, :, 0]
    down, across = (np.mgrid[36:64, :64] - 31.5) / 32
    expected = (np.floor(2 * (across / down + 0.013)) + np.floor(2 * (0.017 - 1 / down))) % 2 * 255
    assert (seen == expected).mean() > 0.999


@on_both
def test_a_plane_scaled_to_1e300_still_fills_the_view(backend):
    batch = unlit(wall(1), object_id=1)
    assert (draw(backend, perspective(replace(batch, transform=placed((1e300, 1e300, 1))))).ids == 1).all()


def test_the_level_of_detail_is_close_and_exact_at_powers_of_two():
    values = np.float32(np.geomspace(1, 1e9, 100_000))
    assert np.abs(_half_log2(values) - np.log2(values.astype(float)) / 2).max() < 1e-4
    assert _half_log2(np.float32([1, 2, 4, 1 << 20])).tolist() == [0, 0.5, 1, 10]


def test_no_mip_level_runs_into_the_next():
    width, height = np.meshgrid(*[np.int32([*range(1, 140), 1023, 1025, 4095, 8191, 8192])] * 2)
    for level in range(14):
        size = (np.maximum(width >> level, 1) + 2) * (np.maximum(height >> level, 1) + 2)
        assert (level_start(width, height, level) + size <= level_start(width, height, level + 1)).all()
