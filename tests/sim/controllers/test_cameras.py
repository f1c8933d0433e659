"""`turntable`, `sweep`, `follow-shot`, `pan-zoom`, and switching between them."""

import math

import numpy as np
import pytest

from simcli.base.errors import SimulationError
from tests.support.worlds import draw, path_of, run, scene_of

BALL = '[[object]]\nname = "ball"\nshape = "disc"\nscale = 0.5\nposition = [4, 2, 0]\nmass = 0\n'
MAP = """[render]
size = [200, 100]
[camera]
projection = "orthographic"
half_height = 10
position = [0, 0, 10]
heading = 180
controller = "pan-zoom"
"""


def faces(state, name):
    way = np.subtract(state[name].position, state["camera"].position)
    return np.allclose(state["camera"].rotation[:, 2], way / np.linalg.norm(way))


def ball_on_screen(script, tick, extra=""):
    rows, columns = np.nonzero(draw(scene_of(MAP + BALL + extra, script), tick).ids)
    return pytest.approx((columns.mean() + 0.5, rows.mean() + 0.5), abs=0.3)


def test_turntable_goes_a_quarter_round():
    camera = '[camera]\nposition = [4, 5, 4]\ncontroller = { type = "turntable", target = "ball", speed = 90 }\n'
    states = run(camera + BALL, ticks=60)
    assert states[-1]["camera"].position == pytest.approx((8, 5, 0))
    assert all(faces(state, "ball") for state in states)


def test_sweep_goes_sideways_first_and_ends_facing_its_target():
    camera = "[camera]\nposition = [4, 2, -40]\n"
    camera += 'controller = { type = "sweep", target = "ball", duration = 1, distance = 3 }\n'
    states = run(camera + BALL, ticks=70)
    path = path_of(states) - (4, 2, -40)
    assert -path[8, 0] > 10 * path[8, 2] > 0
    assert math.dist(states[60]["camera"].position, (4, 2, 0)) == pytest.approx(3)
    assert faces(states[60], "ball")
    assert (path[60] == path[70]).all()


def test_follow_shot_rides_behind_the_newest_projectile_once_switched_to():
    scene = """[camera]
    pitch = 30
    mode = [{ name = "ride", key = "F", controller = { type = "follow-shot", target = "shot", lag = 0.4 } }]
    [gravity]
    field = [0, -9, 0]
    [[object]]
    name = "shot"
    mass = 0
    spawn = { key = "Space" }
    """
    states = run(scene, "0 tap Space; 3 tap Space; 10 tap F; 20 camera default", 25)
    assert not path_of(states[:11]).any()
    for state in states[11:21]:
        shot = state["shot.2"]
        assert state["camera"].position == pytest.approx(shot.position - 0.4 * np.array(shot.velocity))
        assert faces(state, "shot.2")
    assert states[25]["camera"].position == states[20]["camera"].position


@pytest.mark.parametrize("tick", [0, 10, 30, 60])
def test_what_is_under_the_cursor_stays_there_while_zooming(tick):
    assert ball_on_screen("0 cursor 120 40; 0 wheel 5", tick) == (120, 40)


def test_the_zoom_is_eased_over_a_second():
    zoom = np.array([state.zoom for state in run(MAP, "0 wheel 2", 62)])
    assert (np.diff(zoom[:61]) > 0).all()
    assert zoom[60:] == pytest.approx(1.25**2)


def test_a_drag_carries_the_picture_and_a_bare_move_does_not():
    assert ball_on_screen("0 mouse 9 9; 1..3 hold MouseLeft; 1..3 mouse -10 5", 4) == (100, 50)


@pytest.mark.parametrize(
    ("script", "where"),
    [
        ("0 cursor 121 41; 0 doubleclick", (120, 40)),
        ("0 cursor 20 80; 0 doubleclick", (130, 40)),
        ("0 tap 1", (100, 50)),
    ],
)
def test_following_and_flying_to_a_moving_body(script, where):
    assert ball_on_screen(script, 120, "velocity = [1, 0, 0]") == where


def test_pan_zoom_needs_an_orthographic_camera():
    with pytest.raises(SimulationError, match="needs an orthographic camera"):
        run('[camera]\ncontroller = "pan-zoom"')
