import math

import numpy as np
import pytest

from simcli.base.errors import InputError, SimcliWarning
from simcli.formats.table import read_table
from simcli.maths.transforms import orientation, rotation_x, rotation_y, rotation_z
from simcli.sim.controllers import pose_log
from tests.support.worlds import path_of, run

pytestmark = pytest.mark.filterwarnings("error::simcli.base.errors.SimcliWarning")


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
        ("tick,x\n", "", "a header, but no row"),
        ("0 1 2 3 4 5 6 7\n", "", "A TUM row has 8 numbers and ends in a unit quaternion"),
        ("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0 0 0 0 -1 0\n", "", "line 2: the matrix is not a rotation"),
        ("tick,x\n0,1\n", 'body_axes = "FRU"', "not the axes of a right-handed frame"),
        ("tick,x\n0,1\n", 'body_axes = "opencv"', 'neither "optical" nor three of the letters'),
        ("tick,x\n0,1\n", "time_unit = 0", "more than 0"),
        ("tick,x\n0,1\n", 'columns = { headng = "x" }', "Did you mean 'heading'"),
    ],
)
def test_bad_files(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        replay(tmp_path, text, options)


def test_unused_columns_are_named_until_they_are_mapped_or_ignored(tmp_path):
    text = "frame,PosX,PosY,Speed,Yaw\n0,4,0,0,0\n"
    with pytest.warns(SimcliWarning, match="unused columns: PosX, PosY, Speed\\."):
        replay(tmp_path, text)
    replay(tmp_path, text, 'columns = { x = "PosX", y = "PosY" }\nignore_columns = ["speed"]')
    replay(tmp_path, text, 'ignore_columns = ["*"]')


def test_a_file_that_simcli_s_own_names_fit_is_not_taken_for_tum(tmp_path):
    with pytest.warns(SimcliWarning, match="unused columns: tx, ty, tz"):
        car = replay(tmp_path, "time tx ty tz qx qy qz qw\n0 1 2 3 0 0 0 1\n")[0]["car"]
    assert (*car.position, *car.angles) == (0, 0, 0, 0, 0, 0)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("frame,x\n5321,0\n5323,1\n", "", "the log, from frame 5321 to 5323, lies outside the run, from 0 to 119"),
        ("time,x\n0,0\n1,1\n", "start_time = 7", "from time 0 to 1, lies outside the run, from 7 to 8.98"),
        ("tick,name,x\n0,bus,0\n500,car,1\n501,car,2\n", "", "the log of 'car', from tick 500 to 501"),
        ("timestamp,x\n1.4e18,0\n1.5e18,1\n", "", "timestamp is too large for seconds"),
    ],
)
def test_a_log_that_the_run_does_not_reach_is_a_warning(tmp_path, text, options, message):
    with pytest.warns(SimcliWarning, match=message):
        replay(tmp_path, text, options)


@pytest.mark.parametrize(
    ("clock", "first", "second", "options"),
    [
        ("frame", 5321, 5327, "start_time = 5321"),
        ("frame", 90, 93, 'start_time = "first"\ntime_unit = 0.03333333333333333'),
        ("time", 2000, 2100, 'start_time = 2000\ntime_unit = "ms"'),
        ("time (ms)", 0, 100, ""),
        ("timestamp", 1700000000.5, 1700000000.6, ""),
        ("stamp_ns", 1403636580838555648, 1403636580938555648, ""),
    ],
)
def test_clocks(tmp_path, clock, first, second, options):
    states = replay(tmp_path, f"{clock},x\n{first},0\n{second},6\n", options, 7)
    assert path_of(states, "car")[:, 0] == pytest.approx([0, 1, 2, 3, 4, 5, 6, 6], abs=1e-4)


def quaternion_of(matrix):
    """By axis and angle, as x, y, z and w."""
    angle = math.acos((np.trace(matrix) - 1) / 2)
    values, vectors = np.linalg.eig(matrix)
    axis = vectors[:, np.argmin(abs(values - 1))].real
    axis *= np.sign(axis @ (matrix - matrix.T)[[2, 0, 1], [1, 2, 0]])
    return [*axis * math.sin(angle / 2), math.cos(angle / 2)]


EUROC = "#timestamp, " + ", ".join(
    [*(f"p_RS_R_{axis} [m]" for axis in "xyz"), *(f"q_RS_{axis} []" for axis in "wxyz"), "v_RS_R_x [m s^-1]"]
)


@pytest.mark.parametrize("angles", [(-70, 20, 10), (175, -5, 3), (10, 50, 170), (160, 10, -165)])
@pytest.mark.parametrize("form", ["tum", "tum with remarks", "slam", "kitti", "euroc", "euroc reversed", "csv", "ros"])
def test_a_camera_s_pose_in_each_format(tmp_path, form, angles):
    """It stands 1 right, 2 up and 3 ahead. Each file gives that, and the camera's axes, in its own world."""
    left, up, gaze = orientation(*angles).T
    z_up, y_down = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]), np.diag([-1, -1, 1])
    optical, imu, ros = (np.column_stack(axes) for axes in ((-left, -up, gaze), (up, -left, gaze), (gaze, left, up)))

    def row(*numbers, gap=" "):
        return gap.join(map(str, numbers)) + "\n"

    tum = row(1305031098.6659, 3, -1, 2, *quaternion_of(z_up @ optical))
    x, y, z, w = quaternion_of(z_up @ imu)
    text, options = {
        "tum": (tum, ""),
        "tum with remarks": (
            "# ground truth trajectory\n# file: 'a.bag'\n# timestamp tx ty tz qx qy qz qw\n" + tum,
            "",
        ),
        "slam": (
            "# a remark that is as wide as rows\n" + row(7, 1, -2, 3, *quaternion_of(y_down @ optical)),
            'up = "-y"',
        ),
        "kitti": (row(*np.column_stack([y_down @ optical, (1, -2, 3)]).ravel()), ""),
        "euroc": (f"{EUROC}\n" + row(1403636580838555648, 3, -1, 2, w, x, y, z, 0, gap=","), ""),
        "euroc reversed": (row(*EUROC[1:].split(",")[::-1], gap=",") + row(0, z, y, x, w, 2, -1, 3, 7, gap=","), ""),
        "csv": ("t x y z qx qy qz qw\n" + row(0, -1, 2, 3, *quaternion_of(optical)), 'body_axes = "optical"'),
        "ros": (row(7, 3, -1, 2, *quaternion_of(z_up @ ros)), 'body_axes = "FLU"'),
    }[form]
    car = replay(tmp_path, text, options)[0]["car"]
    assert (*car.position, *car.angles) == pytest.approx((-1, 2, 3, *angles))


def test_angles_in_an_optical_world_turn_about_its_own_axes(tmp_path):
    car = replay(tmp_path, "tick,yaw,pitch,roll\n0,50,20,30\n", 'up = "-y"\nbody_axes = "optical"')[0]["car"]
    matrix = rotation_y(50) @ rotation_x(20) @ rotation_z(30)
    text = f"tick,qx,qy,qz,qw\n0,{','.join(map(str, quaternion_of(matrix)))}\n"
    assert car.angles == pytest.approx(replay(tmp_path, text, 'up = "-y"')[0]["car"].angles)


def test_kitti_has_ten_rows_a_second_and_tum_may_repeat_a_time(tmp_path):
    kitti = "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0 0 0 0 1 6\n"
    assert replay(tmp_path, kitti, ticks=2)[2]["car"].position[2] == pytest.approx(2)
    with pytest.warns(SimcliWarning, match="skipped: 1, from line 1"):
        states = replay(tmp_path, "5 9 0 0 0 0 0 1\n5 0 0 0 0 0 0 1\n5.1 6 0 0 0 0 0 1\n", ticks=2)
    assert states[2]["car"].position[2] == pytest.approx(2)


def test_a_shared_log_is_read_once_and_each_reader_s_columns_count_as_used(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(pose_log, "read_table", lambda file, **more: reads.append(file) or read_table(file, **more))
    (tmp_path / "run.csv").write_text("tick,a,b,c\n0,1,2,3\n")
    table = '[[object]]\nname = "{0}"\ncontroller = {{ type = "replay", file = "run.csv", columns.x = "{0}" }}\n'
    state = run("".join(map(table.format, "abc")), ticks=0, folder=tmp_path)[0]
    assert [state[name].position[0] for name in "abc"] == [1, 2, 3] and len(reads) == 1
