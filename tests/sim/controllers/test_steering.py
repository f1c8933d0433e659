"""`fly`, `arrows` and `gaze`."""

import math

import numpy as np
import pytest

from tests.support.worlds import path_of, run

FLY = '[camera]\ncontroller = { type = "fly", mouse_sensitivity = 0.05729577951308232 }\n'
ARROWS = '[time]\ntick_rate = 30\n[camera]\ncontroller = "arrows"\n'


def test_walking_formula():
    """Each tick: turn by 0.001 radians a count, then add the keys' velocity, rotated by the heading."""
    states = run(FLY, "0 press W; 0..40 mouse 30 -11; 10..25 hold D; 20..30 hold Space; 35 press Ctrl", 40)
    position, heading = np.zeros(3), 0.0
    for tick, state in enumerate(states[1:]):
        heading -= 0.030
        x, y, z = -0.5 * (10 <= tick < 25), 0.5 * (20 <= tick < 30) - 0.5 * (tick >= 35), 0.5
        position += x * math.cos(heading) + z * math.sin(heading), y, -x * math.sin(heading) + z * math.cos(heading)
        assert state["camera"].position == pytest.approx(position, abs=1e-12)
    assert states[-1]["camera"].angles == pytest.approx((math.degrees(-1.2), math.degrees(0.44), 0))


def test_releasing_w_while_s_is_held_goes_backwards():
    z = path_of(run(FLY, "0 press W; 2 press S; 4 release W", 6))[:, 2]
    assert z.tolist() == [0, 0.5, 1, 1, 1, 0.5, 0]


def test_input_first_shows_at_the_next_tick_and_a_tap_lasts_one():
    states = run(FLY, "2 tap w", 5)
    assert path_of(states)[:, 2].tolist() == [0, 0, 0, 0.5, 0.5, 0.5]
    assert [state["camera"].velocity[2] for state in states] == [0, 0, 0, 30, 0, 0]


@pytest.mark.parametrize(("script", "z"), [("0 press W; 0 release W", 0), ("0 release W; 0 press W", 0.5)])
def test_events_of_one_tick_apply_in_file_order(script, z):
    assert run(FLY, script)[1]["camera"].position[2] == z


def test_pitch_is_held_after_each_mouse_event():
    assert run(FLY, "0 mouse 0 -9000")[1]["camera"].angles[1] == 89
    assert run(FLY, "0 mouse 0 -9000; 0 mouse 0 1000")[1]["camera"].angles[1] == pytest.approx(89 - math.degrees(1))


@pytest.mark.parametrize(("option", "stride"), [("false", math.sqrt(0.5)), ("true", 0.5)])
def test_diagonals(option, stride):
    states = run(f'[camera]\ncontroller = {{ type = "fly", normalize = {option} }}', "0 press W A")
    assert math.dist(*path_of(states)) == pytest.approx(stride)


def test_bindings_replace_the_default_keys_and_a_controllers_own_win():
    scene = '[camera.controller]\ntype = "fly"\nbindings = { back = "K" }\n'
    scene += '[input.bindings]\nforward = ["I", "up"]\nback = "J"'
    states = run(scene, "0 tap W; 1 tap I; 2 tap Up; 3 tap J; 4 tap K", 5)
    assert path_of(states)[:, 2].tolist() == [0, 0, 0.5, 1, 1, 0.5]


@pytest.mark.parametrize(
    ("keys", "position", "angles"),
    [
        ("Up", (0, 0, 1), (0, 0, 0)),
        ("Down", (0, 0, -1), (0, 0, 0)),
        ("Left", (0, 0, 0), (36, 0, 0)),
        ("Z Right", (-1, 0, 0), (0, 0, 0)),
        ("Z Up", (0, 0, 0), (0, 36, 0)),
    ],
)
def test_ten_ticks_of_arrow_keys(keys, position, angles):
    camera = run(ARROWS, f"0 press {keys}", 10)[-1]["camera"]
    assert (*camera.position, *camera.angles) == pytest.approx((*position, *angles))


def test_gaze_flight_climbs_and_strafes_level_until_released():
    scene = '[camera]\nheading = 90\npitch = 30\ncontroller = { type = "gaze", speed = 60 }'
    path = path_of(run(scene, "0..2 hold Up; 2..3 hold Right", 5))
    assert path[2] == pytest.approx((math.sqrt(3), 1, 0))
    assert path[5] - path[2] == pytest.approx((0, 0, 1))
