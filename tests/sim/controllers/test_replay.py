import math

import numpy as np
import pytest

from simcli.base.errors import InputError, SimcliWarning
from tests.support.worlds import path_of, run


def replay(folder, text, options="", ticks=0):
    (folder / "run.csv").write_text(text, encoding="utf-8")
    scene = f'[[object]]\nname = "car"\n[object.controller]\ntype = "replay"\nfile = "run.csv"\n{options}'
    return run(scene, ticks=ticks, folder=folder)


def test_a_dump_replays_to_the_same_poses(simcli, tmp_path):
    text = simcli("dump", "tank", "--ticks", 90, "--entities", "tank,ground").stdout
    states = replay(tmp_path, text, 'entity = "tank"', 90)
    rows = np.array([line.split(",")[3:] for line in text.splitlines() if ",tank," in line], float)
    assert [[*state["car"].position, *state["car"].angles] for state in states] == rows[:, [0, 1, 2, 6, 7, 8]].tolist()


def test_mapped_columns_are_interpolated_in_time_and_across_the_wrap(tmp_path):
    options = 'columns = { time = "Seconds", x = "pos x" }'
    states = replay(tmp_path, "seconds;Pos X;yaw\n0;0;170\n0,1;6;-178\n", options, 8)
    assert path_of(states, "car")[:, 0] == pytest.approx([0, 1, 2, 3, 4, 5, 6, 6, 6])
    assert states[3]["car"].angles[0] == pytest.approx(176)


def test_a_name_in_another_case_is_followed_unless_both_spellings_are_there(tmp_path):
    assert replay(tmp_path, "tick,name,x\n0,Car,7\n0,bus,1\n")[0]["car"].position[0] == 7
    with pytest.warns(SimcliWarning, match="'Car', 'car', only the rows of 'car'"):
        assert replay(tmp_path, "tick,name,x\n0,Car,7\n0,car,1\n")[0]["car"].position[0] == 1


HALF = math.sqrt(0.5)


@pytest.mark.parametrize(
    ("options", "position", "turn"),
    [
        ("", "-1,2,3", {"heading": -90}),
        ('angles = "radians"', "-1,2,3", {"heading": -math.pi / 2}),
        ("left_handed = true", "1,2,3", {"heading": 90}),
        ("left_handed = true", "1,2,3", {"qx": 0, "qy": HALF, "qz": 0, "qw": HALF}),
        ('up = "z"', "3,-1,2", {"qx": 0, "qy": 0, "qz": -HALF, "qw": HALF}),
        ('up = "z"\nleft_handed = true', "3,1,2", {"qx": 0, "qy": 0, "qz": HALF, "qw": HALF}),
    ],
)
def test_one_right_two_up_three_ahead_and_turned_right_in_each_convention(tmp_path, options, position, turn):
    text = f"tick,x,y,z,{','.join(turn)}\n0,{position},{','.join(map(str, turn.values()))}\n"
    car = replay(tmp_path, text, options)[0]["car"]
    assert (*car.position, *car.angles) == pytest.approx((-1, 2, 3, -90, 0, 0))


def test_unity_euler_angles_and_their_quaternion_agree(tmp_path):
    (cx, sx), (cy, sy), (cz, sz) = (
        (math.cos(math.radians(a / 2)), math.sin(math.radians(a / 2))) for a in (20, 50, 30)
    )
    q = (
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    )
    by_angles = replay(tmp_path, "tick,pitch,yaw,roll\n0,20,50,30\n", "left_handed = true")[0]["car"]
    by_quaternion = replay(tmp_path, f"tick,qx,qy,qz,qw\n0,{','.join(map(str, q))}\n", "left_handed = true")[0]["car"]
    assert by_quaternion.angles == pytest.approx(by_angles.angles)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n", "", "no tick or time column"),
        ("tick,a\n1,2\n", "", "no position or rotation column"),
        ("tick,x\n0,1\n1,1\n1,2\n", "", "line 4: time does not advance"),
        ("tick,name,x\n0,cart,1\n", "", "no row is named 'car'. Did you mean 'cart'"),
        ("tick,posx\n0,1\n", 'columns = { x = "px" }', "no column 'px'. Did you mean 'posx'"),
        ("tick,x\n0,1\n", 'columns = { headng = "x" }', "Did you mean 'heading'"),
    ],
)
def test_bad_files(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        replay(tmp_path, text, options)
