import csv
import io
import math

import pytest
from PIL import Image

from tests.support import ROOT

PAIR = """[time]
dt = 0.1
frames = 4
[camera]
heading = -180
[[object]]
name = 'a, "b"'
mass = 2
velocity = [0, 0, -0.0]
[[bodies]]
file = "moons.csv"
"""


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "moons.csv").write_text("name,mass,x,y,z,vx,vy,vz\nio,1,4,0,0,0,0.5,0\neuropa,0,9,0,0,0,0,0\n")
    (tmp_path / "pair.toml").write_text(PAIR)
    return "pair.toml"


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_the_exact_text(simcli, pair):
    assert simcli("dump", pair, "--ticks", 0).stdout_bytes == (
        b"tick,time,name,x,y,z,vx,vy,vz,heading,pitch,roll\n"
        b"0,0.0,camera,0.0,0.0,0.0,0.0,0.0,0.0,180.0,0.0,0.0\n"
        b'0,0.0,"a, ""b""",0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0\n'
        b"0,0.0,io,4.0,0.0,0.0,0.0,0.5,0.0,0.0,0.0,0.0\n"
        b"0,0.0,europa,9.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0\n"
    )


@pytest.mark.parametrize(
    ("flags", "ticks"), [((), [0, 1, 2, 3]), (("--ticks", 10, "--every", 5), [0, 5, 10]), (("--every", 2), [0, 2])]
)
def test_which_ticks(simcli, pair, flags, ticks):
    rows = rows_of(simcli("dump", pair, "--entities", "io", *flags))
    assert [(int(row["tick"]), float(row["time"])) for row in rows] == [(tick, tick * 0.1) for tick in ticks]


@pytest.mark.parametrize(
    ("entities", "names"), [("moons", ["io", "europa"]), ("eu*,camera", ["camera", "europa"]), ('a, "b"', ['a, "b"'])]
)
def test_entities_by_set_pattern_or_name(simcli, pair, entities, names):
    rows = rows_of(simcli("dump", pair, "--ticks", 0, "--entities", entities.replace(", ", "\\, ")))
    assert [row["name"] for row in rows] == names


def test_columns_and_conserved_quantities(simcli, pair):
    rows = rows_of(simcli("dump", pair, "--columns", "mass,x", "--conserved"))
    assert list(rows[0]) == ["tick", "time", "name", "mass", "x", "energy", "px", "py", "pz", "lx", "ly", "lz"]
    assert [row["mass"] for row in rows[:4]] == ["", "2.0", "1.0", "0.0"]
    for row in rows:
        assert [float(row[key]) for key in ("energy", "py", "lz")] == pytest.approx([0.125 - 0.5, 0.5, 2], abs=1e-5)


@pytest.mark.parametrize(
    ("flag", "value", "meant"), [("--columns", "headin", "heading"), ("--entities", "eruopa", "europa")]
)
def test_unknown_selections(simcli, pair, flag, value, meant):
    assert f"Did you mean {meant!r}?" in simcli("dump", pair, flag, value, status=2).stderr


def test_the_event_log_is_whole_however_sparse_the_dump(simcli, tmp_path):
    simcli("dump", "space", "--every", 200, "--ticks", 320, "--events", "log.csv", "-o", "run.csv")
    assert (tmp_path / "log.csv").read_text().splitlines() == [
        "tick,time,event,name,other",
        f"71,{71 / 60},spawn,shot.1,camera",
        f"301,{301 / 60},spawn,shot.2,",
    ]
    assert (tmp_path / "run.csv").read_text().splitlines()[-1].startswith("200,")


def test_a_run_that_diverges_keeps_the_old_file(simcli, pair, tmp_path):
    (tmp_path / "run.csv").write_text("old")
    result = simcli("dump", pair, "--set", "object.0.position=[4,0,0]", "-o", "run.csv", status=2)
    assert "'io' is no longer finite" in result.stderr
    assert (tmp_path / "run.csv").read_text() == "old"


def test_the_bundled_figure_eight_closes(simcli):
    last = rows_of(simcli("dump", "figure-eight", "--every", 250, "--entities", "amber"))[-1]
    assert math.dist([float(last["x"]), float(last["y"])], (0.97000436, -0.24308753)) < 1e-6


def test_inputs_are_one_row_a_tick(simcli, pair):
    script = "0..2 hold W\n1 mouse 3 -4\n1 mouse 1 0\n2 tap space\n2 velocity io 1 2 3"
    assert simcli("inputs", pair, "--set", f"input.script={script}").stdout.splitlines() == [
        "tick,time,mouse_dx,mouse_dy,cursor_x,cursor_y,wheel,doubleclick,key_Space,key_W,commands",
        "0,0.0,0.0,0.0,320.0,180.0,0.0,0,0,1,",
        "1,0.1,4.0,-4.0,324.0,176.0,0.0,0,0,1,",
        "2,0.2,0.0,0.0,324.0,176.0,0.0,0,1,0,velocity io 1 2 3",
        f"3,{3 * 0.1},0.0,0.0,324.0,176.0,0.0,0,0,0,",
    ]


def test_a_plot_of_a_scene_equals_the_plot_of_its_dump(simcli, pair, tmp_path):
    simcli("dump", pair, "--conserved", "-o", "pair.csv")
    for source in (pair, "pair.csv"):
        simcli("plot", source, "--series", "x,energy", "-o", f"{source}.png")
    with Image.open(tmp_path / "pair.toml.png") as first, Image.open(tmp_path / "pair.csv.png") as second:
        assert first.tobytes() == second.tobytes()
        assert len(first.getcolors(1 << 20)) > 100
    assert "PNG, SVG or PDF" in simcli("plot", pair, "-o", "x.bmp", status=2).stderr


@pytest.mark.parametrize("command", ["--help", "list"])
def test_command_output(simcli, file_regression, command):
    file_regression.check(simcli(command).stdout, basename=command.strip("-"), encoding="utf-8")


def test_list_shows_local_scenes_first_and_survives_a_broken_one(simcli, tmp_path):
    (tmp_path / "scenes").mkdir()
    (tmp_path / "scenes/walk.toml").write_text("[oops")
    lines = simcli("list").stdout.splitlines()
    assert lines[0].split()[:5] == ["walk", "./scenes", "cannot", "be", "read:"]
    assert len(lines) == len(list((ROOT / "scenes").glob("*.toml")))


def test_the_log_cannot_take_the_place_of_the_trajectory(simcli):
    assert "different files" in simcli("dump", "walk", "-o", "a.csv", "--events", "./a.csv", status=2).stderr


def test_quaternions_turn_as_the_angles_do(simcli, pair):
    def quaternions(*angles):
        settings = [
            f"--set=camera.{key}={value}" for key, value in zip(("heading", "pitch", "roll"), angles, strict=True)
        ]
        rows = rows_of(simcli("dump", pair, "--ticks", "0", "--columns", "qx,qy,qz,qw", *settings))
        return {row["name"]: [float(row[f"q{axis}"]) for axis in "xyzw"] for row in rows}

    def about(axis, degrees):
        return [math.sin(math.radians(degrees / 2)) * (axis == each) for each in "xyz"] + [
            math.cos(math.radians(degrees / 2))
        ]

    assert quaternions(-170, 0, 0)["camera"] == pytest.approx(about("y", -170))
    assert quaternions(0, 30, 0)["camera"] == pytest.approx(about("x", -30))
    assert quaternions(0, 0, 50)["camera"] == pytest.approx(about("z", 50))
    assert quaternions(90, 0, 90)["camera"] == pytest.approx([0.5] * 4)
    assert quaternions(0, 0, 0)["io"] == [0, 0, 0, 1]
