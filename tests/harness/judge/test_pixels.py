import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.harness.record.recording import open_recording
from tests.support.goldens import (
    SHORT_YARD,
    YARD,
    edit,
    hide_the_inputs,
    scene_with_golden,
    sets,
    verdict_of,
    write_scene,
)

WALL = '[[object]]\nname = "wall"\nshape = "cube"\nposition = [-1.2, 0.4, -2.5]\nscale = [2, 2, 0.1]\n'
ONE_OBJECT = [
    ("object.coin.visible=false", "coin", "gone"),
    ("object.coin.scale=0.6", "coin", "moved"),
    ("object.coin.scale=0.2", "coin", "moved"),
    ("object.crate.color=#bc3232", "crate", "recoloured"),
    ("object.ground.color=#409040", "ground", "recoloured"),
    ("object.crate.scale=[1.4, 0.7, 1]", "crate", "moved"),
]


def blamed(verdict):
    assert (verdict["cause"], verdict["first_tick"]) == ("rendering", None)
    assert verdict["objects"] == [change["name"] for change in verdict["object_changes"]]
    return {change["name"]: change["kind"] for change in verdict["object_changes"]}


@pytest.mark.parametrize("antialias", [1, 2])
@pytest.mark.parametrize("inputs_tell", [True, False])
@pytest.mark.parametrize(("override", "name", "kind"), ONE_OBJECT)
def test_only_the_changed_object_is_blamed(simcli, override, name, kind, inputs_tell, antialias):
    scene_with_golden(
        simcli, f"golden.key_frames = [0]\n{SHORT_YARD}".replace("size =", f"antialias = {antialias}\nsize =")
    )
    if not inputs_tell:
        hide_the_inputs(simcli, override)
    verdict = verdict_of(simcli, *sets(override))
    assert blamed(verdict) == {name: kind}
    assert verdict["object_changes"][0]["frames"] == [[0, 1]]
    assert bool(verdict["input_changes"]) == inputs_tell


def test_a_vanished_object_is_counted_in_pixels_with_no_key_frames_at_all(simcli):
    scene_with_golden(simcli)
    pixels = np.count_nonzero(np.array(Image.open("golden/yard/ids_00000.png").convert("L")) == 3)
    simcli("test", "--update", *sets("golden.key_frames=[]"))
    assert not list(Path("golden/yard").glob("*.png"))
    verdict = verdict_of(simcli, *sets("object.coin.visible=false"))
    assert verdict["summary"] == f"same state; coin is gone in frames 0-11 ({pixels} px in frame 0)"


@pytest.mark.parametrize("inputs_tell", [True, False])
def test_what_a_vanished_wall_uncovers_is_not_new(simcli, inputs_tell):
    scene_with_golden(simcli, SHORT_YARD + WALL)
    assert all("coin" not in seen for _, seen in open_recording(Path("golden/yard")).frames())
    if not inputs_tell:
        hide_the_inputs(simcli, "object.wall.visible=false")
    assert blamed(verdict_of(simcli, *sets("object.wall.visible=false"))) == {"wall": "gone"}


@pytest.mark.parametrize("inputs_tell", [True, False])
def test_an_uncovered_object_that_also_changed_is_blamed(simcli, inputs_tell):
    overrides = ("object.coin.visible=false", "object.ground.color=#409040")
    scene_with_golden(simcli, SHORT_YARD)
    if not inputs_tell:
        hide_the_inputs(simcli, *overrides)
    assert blamed(verdict_of(simcli, *sets(*overrides))) == {"coin": "gone", "ground": "recoloured"}


def test_a_change_between_key_frames_is_found_and_traced(simcli):
    scene_with_golden(simcli)
    keys = ", ".join(f"{{time = {tick / 60}, value = {scale}}}" for tick, scale in ((0, 1), (2.5, 2), (4.5, 1)))
    verdict = verdict_of(
        simcli, *sets(f'object.crate.animate=[{{property = "scale", ease = "step", keys = [{keys}]}}]')
    )
    assert (blamed(verdict), verdict["differing_frames"]) == ({"crate": "moved"}, [[3, 4]])
    assert (3, True, "images/00003-actual.png") in [
        (p["frame"], p["differs"], p["actual"]) for p in verdict["pictures"]
    ]


@pytest.mark.parametrize(
    ("override", "words", "objects"),
    [
        ("light.0.intensity=0.6", "the light", {"ground", "crate", "coin"}),
        ("render.ambient=0.3", "the light", {"ground", "crate", "coin"}),
        ("camera.fov=50", "the lens", {"ground", "crate", "coin"}),
        ("render.size=[64, 48]", "the size", {"ground", "crate", "coin"}),
        ("render.background=#102030", "the background", set()),
    ],
)
def test_a_setting_of_the_whole_picture_is_said_as_such(simcli, override, words, objects):
    scene_with_golden(simcli, SHORT_YARD)
    verdict = verdict_of(simcli, *sets(override))
    assert verdict["summary"] == f"same state; {words} changed in frames 0-1"
    assert set(blamed(verdict)) == objects


def test_a_trail_is_traced_to_its_object(simcli):
    scene_with_golden(
        simcli, YARD.replace('name = "coin"', 'name = "coin"\nvelocity = [12, 3, 0]\ntrail = { past = 20 }')
    )
    verdict = verdict_of(simcli, *sets("object.coin.trail.color=#00ffff"))
    assert (set(blamed(verdict)), "the trail of coin changed in frames" in verdict["summary"]) == ({"coin"}, True)


def test_what_an_uncovered_flare_lights_up_is_not_blamed(simcli):
    scene_with_golden(simcli, SHORT_YARD.replace('name = "coin"', 'name = "coin"\nflare = { size = 2 }') + WALL)
    assert blamed(verdict_of(simcli, *sets("object.wall.visible=false"))) == {"wall": "gone"}


def test_a_repainted_texture_is_an_asset_change_and_a_repacked_one_is_none(simcli):
    path = write_scene()
    edit(path, 'color = "#c83232"', 'texture = "wood.png"')
    Image.new("RGB", (4, 4), (200, 120, 40)).save("scenes/wood.png")
    simcli("test", "--update")
    Image.new("RGBA", (4, 4), (200, 120, 40)).save("scenes/wood.png", compress_level=0)
    assert "golden unchanged" in simcli("test", "--update").stdout
    Image.new("RGB", (4, 4), (200, 120, 60)).save("scenes/wood.png")
    text = simcli("test", status=1).stdout
    assert re.search(r"rendering: same state; crate is recoloured in frames 0-11 \(\d+ px in frame 0\)", text)
    assert "changed:   asset wood.png (crate.textures)\n" in text


def test_a_rendering_change_before_the_state_differs_is_reported_too(simcli):
    scene_with_golden(simcli)
    verdict = verdict_of(simcli, *sets("object.coin.visible=false", "camera.controller.speed=9"))
    assert (verdict["cause"], verdict["first_tick"], verdict["first_frame"]) == ("simulation", 3, 0)
    assert "coin is gone in frames 0-2" in verdict["details"][0]
