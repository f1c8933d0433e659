"""Trails of `[[bodies]]`, against those of objects that fly the same paths."""

from pathlib import Path

import numpy as np
import pytest

import simcli as api

STAGE = """
[render]
size = [120, 90]
background = "black"
[gravity]
G = 1
{gravity}
[camera]
position = [0, 9, -6]
look_at = [0, 0, 0]
[[object]]
name = "sun"
mass = 60
fixed = true
radius = 0.5
"""
MOONS = [((3, 0, 0), (0, 0, 4)), ((-2, 0, 0), (0, 1, -5))]


def with_bodies(trail, moons=MOONS, gravity="", more=""):
    rows = "".join(f"0,{','.join(map(str, (*position, *velocity)))}\n" for position, velocity in moons)
    Path("moons.csv").write_text("mass,x,y,z,vx,vy,vz\n" + rows)
    table = f'[[bodies]]\nfile = "moons.csv"\nmin_pixels = 0\ncolor = "orange"\ntrail = {trail}\n'
    Path("set.toml").write_text(STAGE.format(gravity=gravity) + table + more)
    return "set.toml"


def picture(name, tick):
    scene = api.load_scene(name)
    return api.draw(scene, next(api.Simulation(scene).states([tick])), backend="numpy")


def test_they_look_like_the_trails_of_objects(simcli):
    objects = "".join(
        f'[[object]]\nmass = 0\nposition = {list(at)}\nvelocity = {list(speed)}\ncolor = "orange"\ntrail.past = 40\n'
        for at, speed in MOONS
    )
    Path("each.toml").write_text(STAGE.format(gravity="") + objects)
    together, apart = picture(with_bodies("{ past = 40 }"), 70), picture("each.toml", 70)
    assert np.count_nonzero(together.color[..., 0] > 40) > 60
    assert np.abs(together.color.astype(int) - apart.color).max() <= 1
    assert set(np.unique(together.ids)) == {0, 2}


def test_the_trail_of_a_merged_body_fades_away(simcli):
    scene = with_bodies("{ past = 40 }", [((3, 0, 0), (-4, 0, 0))], 'contact = "merge"')
    (state,) = api.Simulation(api.load_scene(scene)).states([40])
    assert len(state.bodies.ids) == 1
    assert picture(scene, 40).color[..., :3].any() and not picture(scene, 90).color[..., :3].any()


def test_a_pause_keeps_them(simcli):
    scene = with_bodies("{ past = 20 }", more='[input]\nscript = "30 pause"')
    assert np.array_equal(picture(scene, 31).color, picture(scene, 80).color)


@pytest.mark.parametrize(
    ("trail", "message"), [("{ future = 5 }", "are not predicted"), ("{ past = 100000 }", "points in trails")]
)
def test_what_cannot_be_drawn_is_refused(simcli, trail, message):
    assert message in simcli("render", with_bodies(trail, MOONS * 6), status=2).stderr
