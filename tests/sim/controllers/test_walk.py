import math

import numpy as np
import pytest

from tests.support.worlds import path_of, run

FLOOR = '[[object]]\nshape = "blocks"\ncells = [21, 21]\nposition = [0, -0.5, 0]\n'


def walk(world, script, ticks, options="", start=(0, 1.6, 0), heading=0):
    camera = f'[camera]\nposition = {list(start)}\nheading = {heading}\n[camera.controller]\ntype = "walk"\n{options}\n'
    return path_of(run(camera + world, script, ticks)) - (0, 1.6, 0)


def box(position, scale, extra=""):
    return f'[[object]]\nshape = "cube"\nposition = {position}\nscale = {scale}\n{extra}\n'


@pytest.mark.parametrize(
    "floor", [FLOOR, '[[object]]\nshape = "terrain"\n', '[[object]]\nshape = "plane"\nscale = 9\n']
)
def test_a_jump_matches_the_closed_form(floor):
    y = walk(floor, "0 tap Space", 80, "jump_speed = 5\ngravity = 10")[:, 1]
    assert y.max() == pytest.approx(5 * 5 / (2 * 10), abs=10 / 8 / 60**2)
    assert np.count_nonzero(y > 1e-9) == pytest.approx(60 * 2 * 5 / 10, abs=1)
    assert y[-1] == pytest.approx(0, abs=1e-12)


def test_it_crosses_the_seams_of_a_floor_without_a_bump():
    path = walk(FLOOR, "0 press W", 100, heading=33)
    assert np.abs(path[:, 1]).max() < 1e-12
    assert np.linalg.norm(np.diff(path, axis=0), axis=1) == pytest.approx(4.5 / 60)


@pytest.mark.parametrize("speed", [4.5, 1e5])
@pytest.mark.parametrize("wall", [box([0, 1, 2.005], [9, 2, 0.01]), FLOOR.replace("[0, -0.5, 0]", "[0, 0.5, 12.5]")])
def test_a_wall_stops_it_at_any_speed(wall, speed):
    assert walk(FLOOR + wall, "0 press W", 40, f"speed = {speed}")[-1] == pytest.approx((0, 0, 1.7))


def test_it_slides_along_a_turned_wall():
    path = walk(FLOOR + box([0, 1, 2], [30, 2, 1], "heading = 30"), "0 press W", 60)
    normal = np.array([math.sin(math.radians(30)), 0, math.cos(math.radians(30))])
    assert (path[-1] - (0, 0, 2)) @ normal == pytest.approx(-0.8)
    assert np.linalg.norm(path[-1] - path[-2]) == pytest.approx(4.5 / 60 * 0.5)


@pytest.mark.parametrize(("height", "script", "reached"), [(0.3, "", 0.3), (1, "", 0), (1, "; 5 tap Space", 1)])
def test_steps_and_ledges(height, script, reached):
    assert walk(FLOOR + box([0, 0, 6], [9, 2 * height, 8]), "0 press W" + script, 80)[-1, 1] == pytest.approx(reached)


def test_a_ceiling_ends_a_jump_and_an_edge_starts_a_fall():
    assert walk(FLOOR + box([0, 2.7, 0], 1), "0 tap Space", 40)[:, 1].max() == pytest.approx(0.4)
    assert walk(box([0, -0.5, 0], 1), "0 press W", 60)[-1, 1] < -2


def test_a_long_fall_does_not_pass_through_a_thin_floor():
    plane = '[[object]]\nshape = "plane"\n'
    assert walk(plane, "", 30, "gravity = 1e5", start=(0, 500, 0))[-1, 1] == pytest.approx(0, abs=1e-9)


def test_it_follows_a_gentle_hill_up_and_down():
    hill = '[[object]]\nshape = "terrain"\nsize = [8, 1, 8]\nheights = [[0, 0], [2, 2], [0, 0]]\n'
    path = walk(hill, "0 press W", 90, start=(0, 1.6, -3.5))
    assert path[:, 1] == pytest.approx(2 - np.abs(path[:, 2]) / 2)
    assert path[-1, 2] > 3


@pytest.mark.parametrize("speed", [4.5, 400])
def test_a_thin_steep_ridge_is_a_wall(speed):
    rows = [[5 * (row == 30)] * 2 for row in range(41)]
    path = walk(
        f'[[object]]\nshape = "terrain"\nsize = [8, 1, 8]\nheights = {rows}\n', "0 press W", 50, f"speed = {speed}"
    )
    assert 1.6 < path[-1, 2] <= 1.8 + 1e-9
    assert path[:, 1].max() < 1e-6


@pytest.mark.parametrize(("pitch", "climbs"), [(25, True), (70, False)])
def test_ramps(pitch, climbs):
    path = walk(FLOOR + box([0, 0, 2], [9, 0.1, 12], f"pitch = {pitch}"), "0 press W", 70)
    assert (path[-1, 1] > 1) == climbs


def test_feet_that_start_in_the_ground_are_lifted_out():
    assert walk(FLOOR, "", 3, start=(0, 1, 0))[:, 1] == pytest.approx(0)
