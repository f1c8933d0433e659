"""Shadows against a ray caster."""

import numpy as np
import pytest

from simcli import maths
from simcli.pipeline.loading import build_scene
from tests.support import worlds
from tests.support.drawing import on_every_backend
from tests.support.raycast import Box, first_hit, to_levels

WIDTH, HEIGHT, EYE = 160, 120, np.array([0.31, 3.0, 7.0])
THINGS = [
    ((0, 0.5, 0), (1, 1, 1), 25),
    ((2, 1, -1), (0.3, 2, 0.3), 10),
    ((-2, 1.2, 1), (1.5, 0.05, 1), 50),
    ((3, 8.5, 5), (1, 0.3, 1), 5),  # out of sight
    ((-9, 2, -30), (4, 4, 4), 40),
]
LIGHTS = {
    "sun": {"direction": [-0.3, -1, -0.25]},
    "low sun": {"direction": [1, -0.25, 0.3]},
    "spot": {"position": [2, 5, 3], "direction": [-0.4, -1, -0.6], "cone": [50, 55]},
    "point": {"position": [0.9, 1.7, 1.2]},
}


def scene_with(light, floor=100.0, shading="diffuse", things=THINGS, **keys):
    objects = [
        {"shape": "cube", "position": list(at), "scale": list(sides), "heading": turn, **keys}
        for at, sides, turn in things
    ]
    return build_scene(
        {
            "render": {"size": [WIDTH, HEIGHT], "ambient": 0, "shading": shading, "background": "#000000"},
            "camera": {"position": EYE.tolist(), "heading": 180, "pitch": -20},
            "light": [{"shadows": True, "intensity": 1, **light}],
            "object": [{"shape": "cube", "position": [0, -0.5, 0], "scale": [floor, 1, floor]}, *objects],
        }
    )


def by_rays(light, floor):
    """Diffuse levels with and without shadows."""
    things = [((0, -0.5, 0), (floor, 1, floor), 0), *THINGS]
    boxes = [Box(np.array(at), maths.orientation(turn), np.array(sides), None, None) for at, sides, turn in things]
    row, column = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    slope = np.tan(np.radians(30)) / HEIGHT
    rays = np.dstack([(WIDTH - 2 * column) * slope, (HEIGHT - 2 * row) * slope, np.ones_like(row)])
    rays = rays @ maths.orientation(180, -20).T
    with np.errstate(all="ignore"):
        distance, normal = first_hit(boxes, EYE, rays)
        point = EYE + rays * np.minimum(distance, 1e4)[..., None]
        way = (
            light["position"] - point if "position" in light else -1e5 * np.broadcast_to(light["direction"], rays.shape)
        )
        is_lit = first_hit(boxes, point + 1e-6 * normal, way)[0] > 1
    way = maths.normalize(way)
    strength = np.maximum((way * normal).sum(axis=-1), 0) * (distance < 1000)
    if "cone" in light:
        inner, outer = np.cos(np.radians(light["cone"]))
        strength *= np.clip((-way @ maths.normalize(light["direction"]) - outer) / (inner - outer), 0, 1) ** 2
    return to_levels(strength * is_lit), to_levels(strength)


def neighbours(image):
    return np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3)).reshape(*image.shape, 9)


@on_every_backend
@pytest.mark.parametrize(("name", "floor"), [*((name, 100.0) for name in LIGHTS), ("sun", 12.0), ("sun", 2000.0)])
def test_only_a_shadows_edge_differs_from_the_ray_casters(backend, name, floor):
    """So there is no acne, and no gap where a box meets the floor."""
    seen = worlds.draw(scene_with(LIGHTS[name], floor), backend=backend).color[..., 0]
    expected, unshadowed = by_rays(LIGHTS[name], floor)
    assert (unshadowed - expected > 30).sum() > 250
    around = neighbours(expected)
    assert ((seen < around.min(axis=-1) - 2) | (seen > around.max(axis=-1) + 2)).sum() <= 4
    assert (np.abs(seen - expected) <= 2).mean() > 0.97


@pytest.mark.parametrize("name", LIGHTS)
def test_a_ball_does_not_shadow_its_lit_side(name):
    ball = {"things": [((0, 1.5, -2), (1.5, 1.5, 1.5), 0)], "shape": "sphere"}
    with_shadows, without = (
        worlds.draw(scene_with(LIGHTS[name] | {"shadows": on}, **ball), backend="compiled") for on in (True, False)
    )
    on_ball = (without.ids == 2) & (without.color[..., 0] > 80)
    assert on_ball.sum() > 200
    assert np.abs(with_shadows.color.astype(int) - without.color)[on_ball].max() <= 1


def test_software_back_ends_give_the_same_bytes():
    scene = scene_with(LIGHTS["sun"], shading="pbr")
    assert (worlds.draw(scene).color == worlds.draw(scene, backend="compiled").color).all()


@on_every_backend
def test_what_casts(backend):
    def dark(**keys):
        frame = worlds.draw(scene_with(LIGHTS["sun"], things=THINGS[3:4], **keys), backend=backend)
        return ((frame.color[..., 0] < 128) & (frame.ids == 1)).sum()

    holes = {"pattern": "checker", "colors": ["#ffffff", "#ffffff00"], "cells": 2, "filter": "nearest"}
    whole = dark(shape="plane")
    assert whole > 200
    assert dark(shape="plane", alpha="mask", texture=holes) == pytest.approx(whole / 2, rel=0.15)
    assert dark(casts_shadow=False) == dark(opacity=0.5) == 0
