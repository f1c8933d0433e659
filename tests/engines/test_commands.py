"""The other commands, and the API, on an engine."""

import csv
import dataclasses
import enum
import io
import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import simcli as package
from simcli.engines.state import entities_of
from tests.support.engines import AS_CLASS, AS_PROCESS, write_game
from tests.support.goldens import edit
from tests.support.projects import write

pytestmark = pytest.mark.slow  # each test starts processes

POLE = """
import numpy as np

class Pole:
    angle = 0.0

    def step(self, input, dt):
        self.angle += 0.1

    def state(self):
        return {"pole": {"mode": "up", "angle": self.angle, "spin": 1}, "cart": {"angle": 0}}

    def draw(self):
        return np.zeros((4, 4, 3), np.uint8)
"""


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_requests_are_those_of_the_protocol(simcli):
    write_game(AS_PROCESS, reply="open('requests', 'a').write(line)")
    simcli("test", "--update")
    requests = [json.loads(line) for line in Path("scenes/requests").read_text().splitlines()]
    assert [(each["tick"], each["draw"]) for each in requests] == [(tick, tick % 2 == 0) for tick in range(39)]
    wanted = {"dt": 1 / 60, "keys": ["D", "Space"], "pressed": ["Space"], "mouse": [0, 0], "values": {}}
    assert wanted.items() <= requests[11].items()
    assert [requests[tick]["keys"] for tick in (0, 1, 12)] == [[], ["D"], ["D"]]
    assert [requests[tick]["values"] for tick in (25, 26, 38)] == [{}, {"throttle": 0.5}, {"throttle": 0.5}]


def test_dump_and_trajectory_have_every_field(simcli):
    write_game(step="self.level = '=1+1' if self.ticks == 2 else 1")
    rows = rows_of(simcli("dump", "game", "--every", "2"))
    assert list(rows[0]) == [
        "tick",
        "time",
        "name",
        "x",
        "y",
        "mode",
        "alive",
        "qpos[0]",
        "qpos[1]",
        "qpos[2]",
        "level",
    ]
    assert [(row["name"], row["x"], row["level"]) for row in rows[2:4]] == [("hero", "4.0", ""), ("state", "", "'=1+1")]
    (row,) = rows_of(simcli("dump", "game", "--ticks", "0", "--entities", "h*", "--columns", "qpos,mode"))
    assert list(row.values()) == ["0", "0.0", "hero", "1.0", "2.0", "3.0", "run"]
    assert "Did you mean 'mode'?" in simcli("dump", "game", "--columns", "mdoe", status=2).stderr
    x = package.trajectory("game")["hero"]["x"]
    assert x == pytest.approx(2 + np.arange(39) + 0.25 * np.maximum(0, np.arange(39) - 25))
    with pytest.raises(package.InputError, match="run by its engine"):
        package.draw("game")


def test_an_engine_without_a_position_plots_its_first_numbers(simcli, engine_in_process):
    write("pole.py", POLE)
    write("pole.toml", '[time]\nframes = 9\n[engine]\ntype = "pole.py:Pole"')

    def drawn(*arguments):
        simcli("plot", *arguments, "-o", "plot.svg")
        return set(re.findall("<!-- ([a-z.]+) -->", Path("plot.svg").read_text(encoding="utf-8"))) - {"time", "pole"}

    assert drawn("pole.toml") == {"angle", "spin", "cart"}
    simcli("dump", "pole.toml", "-o", "pole.csv")
    for source in ("pole.toml", "pole.csv"):
        assert drawn(source, "--series", "pole.angle") == {"pole.angle"}
        assert "Did you mean 'pole.angle'?" in simcli("plot", source, "--series", "ploe.angle", status=2).stderr
    error = simcli("render", "pole.toml", "--depth", status=2).stderr
    assert error.startswith("error: pole.toml: frame 0: the engine gives no depth")


def test_plot_and_render(simcli):
    write_game()
    simcli("plot", "game", "--series", "y", "-o", "plot.png")
    assert (
        "2 frames to out/game with its engine" in simcli("render", "game", "--frames", "1,3", "--depth", "--ids").stdout
    )
    assert Image.open("out/game/frame_00003.png").getpixel((8, 24)) == (200, 40, 40)
    assert (np.load("out/game/depth_00003.npy")[24, 8], np.load("out/game/ids_00003.npy")[24, 8]) == (5, 1 << 40)
    assert json.loads(Path("out/game/ids.json").read_text())["7"] == "coin"
    simcli("render", "game", "-o", "all.apng")
    assert Image.open("all.apng").n_frames == 20
    assert "draws its own pictures" in simcli("render", "game", "--size", "9x9", status=2).stderr


def test_audit_drops_each_line(simcli, engine_in_process):
    write_game()
    edit("scenes/game.toml", "25  value", "20 tap Q\n25  value")
    simcli("test", "--update")
    assert simcli("audit", status=1).stdout.splitlines() == [
        "game  3 of 4 changes caught",
        "    missed: dropping `20 tap Q`",
    ]


CHANCE = "np.random.default_rng().integers(2, size=(36, 64, 1), dtype=np.uint8)"


@pytest.mark.parametrize(
    ("parts", "status", "pixels", "trial"),
    [
        ({}, 0, "exact", None),
        ({"draw": f"color += {CHANCE}"}, 1, "tolerant", "repeat"),
        ({"draw": f"color += {CHANCE}", "more": '[golden]\npixels = "tolerant"'}, 0, "tolerant", None),
        ({"draw": f"color += 99 * {CHANCE}"}, 1, "unstable", "repeat"),
        ({"step": "self.level = os.getpid()"}, 1, None, "repeat"),
        ({"step": "self.level = hash('a') % 999"}, 1, "exact", "hash-seed"),
        ({"draw": "self.level += 1"}, 1, "exact", "undrawn"),
    ],
)
def test_verify_tells_which_pixels_hold(simcli, request, parts, status, pixels, trial):
    if "draw" in parts:  # these faults show without a new process
        request.getfixturevalue("engine_in_process")
    write_game(AS_CLASS, **parts)
    result = simcli("verify", "game", "--json", "-", status=status)
    found = json.loads(result.stdout)
    assert (found["pixels"], found["trial"]) == (pixels, trial)
    assert ('needs pixels = "tolerant"' in result.stderr) == (pixels == "tolerant" and "more" not in parts)


def test_a_script_can_be_read_alone(simcli):
    write("a.input", "0 press D\n0.1s value throttle 0.5\n2 press W\n2 release W\n4 spawn anything\n")
    rows = rows_of(simcli("inputs", "a.input", "--tick-rate", "30", "--pressed"))
    assert [row["value_throttle"] for row in rows] == ["0.0", "0.0", "0.0", "0.5", "0.5"]
    assert [(row["key_W"], row["pressed"]) for row in rows[1:4]] == [("0", ""), ("1", "W"), ("0", "")]
    inputs = list(package.read_script("a.input", ticks=9))
    assert [each.values for each in inputs] == [{}] * 6 + [{"throttle": 0.5}] * 3
    assert [tick for tick, each in enumerate(inputs) if each.pressed("W")] == [2] and inputs[8].held("D")
    write("a.input", "3 value throttle\n")
    assert "a.input: line 1: wrong number of values" in simcli("inputs", "a.input", status=2).stderr


def test_a_state_of_any_shape_becomes_fields():
    @dataclasses.dataclass
    class Enemy:
        at: tuple
        mood: enum.Enum

    cross = enum.Enum("Mood", "cross").cross
    state = {"enemies": [Enemy((1, 2.5), cross)], "hero": {"bag": {"keys": {"b", "a"}}, "m": np.eye(2)[:1]}}
    assert entities_of(state | {"hash": 2**64 - 1, "lost": None, "on": np.True_, 3: np.float32(0.5)}) == {
        "enemies[0]": {"at[0]": 1, "at[1]": 2.5, "mood": "cross"},
        "hero": {"bag.keys[0]": "a", "bag.keys[1]": "b", "m[0][0]": 1, "m[0][1]": 0},
        "state": {"hash": "18446744073709551615", "lost": "null", "on": True, "3": 0.5},
    }
    assert entities_of(np.arange(2)) == {"state": {"value[0]": 0, "value[1]": 1}}
    for wrong in ({"a": {"b.c": 1, "b": {"c": 2}}}, {"a": np.broadcast_to(0, (10**6, 10**6))}):
        with pytest.raises(package.InputError):
            entities_of(wrong)


class Busy:
    """Twenty fields and ten objects that move, over a textured background, with depth."""

    def __init__(self):
        self.time, self.backdrop = 0.0, np.random.default_rng(1).integers(0, 255, (45, 80, 3), np.uint8)

    def step(self, input, dt):
        self.time += dt

    def state(self):
        return {f"o{n}": {"x": self.time * 17.3 * n % 300, "y": self.time * 7.1 + 15 * n} for n in range(1, 11)}

    def draw(self):
        color, ids = self.backdrop.repeat(4, 0).repeat(4, 1), np.zeros((180, 320), np.uint8)
        for id, at in enumerate(self.state().values(), 1):
            box = np.s_[int(at["y"]) % 160 :, int(at["x"]) :]
            color[box][:20, :20], ids[box][:20, :20] = 20 * id, id
        return {"color": color, "ids": ids, "depth": np.hypot(*np.indices(ids.shape)) + ids}


def check_busy(folder, frames, **options):
    scene = package.build_scene({"time": {"frames": frames}, "engine": {"type": Busy}})
    return package.check_scene(scene, golden=folder / "golden", results=folder / "results", **options).status


def test_240_frames_make_a_small_golden(tmp_path):
    assert check_busy(tmp_path, 240, update=True) == "pass"
    assert sum(file.stat().st_size for file in (tmp_path / "golden/scene").iterdir()) < 500_000


def test_ten_times_the_length_takes_no_more_memory(tmp_path):
    def peak(frames):
        tracemalloc.start()
        assert [check_busy(tmp_path / str(frames), frames, update=update) for update in (True, False)] == ["pass"] * 2
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(600) < peak(60) + 1_500_000
