"""What `simcli test` says of an engine."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.engines.python import run_class
from tests.support.engines import AS_CLASS, AS_PROCESS, write_game
from tests.support.goldens import contents, edit, run_once, sets, verdict_of

TOLERANT = '[golden]\npixels = "tolerant"\n'
pytestmark = pytest.mark.usefixtures("engine_in_process")


@pytest.fixture
def plant(simcli, monkeypatch):
    """Makes a golden, and gives what tests the game with some bugs."""

    def with_golden(*arguments, **parts):
        write_game(*arguments, **parts)
        run_once(simcli, "golden", "test", "--update")

        def with_bugs(bugs, *flags, status=1):
            monkeypatch.setenv("BUG", bugs)
            return verdict_of(simcli, *flags, status=status)

        return with_bugs

    return with_golden


def runs():
    return len(Path("scenes/runs.txt").read_text())


@pytest.mark.parametrize("engine", [AS_CLASS, AS_PROCESS], ids=["class", "process"])
def test_each_kind_of_bug_is_named_after_one_run(plant, engine, monkeypatch):
    monkeypatch.setattr("simcli.pipeline.engine_run.run_class", run_class)
    test = plant(engine)
    assert test("", status=0)["summary"] == "20 frames, 39 ticks"
    before, jump = runs(), test("jump")
    assert runs() == before + 1
    assert (jump["cause"], jump["first_tick"], jump["objects"]) == ("simulation", 11, ["hero"])
    assert jump["summary"].startswith("hero.y differs from tick 11 (1.10, expected 1.00), after `10 tap Space`; frame")
    paint = test("paint")
    assert (paint["cause"], paint["first_tick"], paint["first_frame"]) == ("rendering", None, 0)
    assert paint["summary"] == "same state; coin is recoloured in frames 0-19 (64 px in frame 0)"


@pytest.mark.parametrize("golden", ["", TOLERANT], ids=["exact", "tolerant"])
def test_depth_and_ids_count_and_are_shown(plant, golden):
    test = plant(more=golden)
    deep, label = test("deep"), test("label")
    assert deep["summary"].startswith("same state; coin has another depth in frames 0-19")
    assert "in frame 0, the depth of 64 pixels changed, by up to 0.25 m" in deep["details"]
    assert label["summary"].startswith("same state; coin has another id in frames 0-19")
    assert (deep["pictures"][0]["shows"], label["pictures"][0]["shows"]) == ("depth", "ids")
    assert deep["pictures"][0]["diff"]


def test_driver_noise_is_called_so_and_the_named_setting_passes_it_but_no_bug(simcli, plant, monkeypatch):
    test = plant()
    noise = test("driver")
    assert ("driver noise" in noise["summary"], noise["objects"]) == (True, [])
    assert 'pixels = "tolerant"' in noise["details"][-1]
    assert not any("tolerant" in line for line in test("driver paint")["details"])

    write_game(more=TOLERANT)
    assert "the golden is exact" in test("driver")["summary"]
    monkeypatch.delenv("BUG")
    simcli("test", "--update")
    before = contents("golden", times=True)
    test("driver", status=0)
    assert test("driver", "--update", status=0)["golden"] == "unchanged"
    assert contents("golden", times=True) == before
    assert test("driver paint")["objects"] == ["coin"]


def test_every_nth_frame_is_stored_and_the_rest_is_said_and_still_has_its_ids_checked(plant):
    test = plant(more="[golden]\nstore_every = 8\n", draw='ids[0, 0] = 9 * (self.ticks == 6 and bug("once"))')
    assert sorted(int(path.stem[6:]) for path in Path("golden/game").glob("frame_*")) == [0, 8, 10, 16, 19]
    assert test("driver", status=0)["summary"] == "20 frames (5 compared as pictures), 39 ticks"
    assert test("paint")["differing_frames"] == [[0, 0], [8, 8], [10, 10], [16, 16], [19, 19]]
    once = test("once")
    assert (once["differing_frames"], once["objects"]) == ([[3, 3]], ["id 9"])


@pytest.mark.parametrize("pixels", ["exact", "tolerant"])
def test_a_region_can_be_ignored(plant, pixels):
    test = plant(more=f'[golden]\npixels = "{pixels}"\nignore_regions = [[0, 0, 9, 3]]\n')
    test("clock", status=0)
    assert test("clock paint")["objects"] == ["coin"]


def test_the_field_that_really_moved_leads(plant):
    test = plant()
    both = test("noise joint")
    assert both["summary"].startswith("hero.qpos[2] differs from tick 0 (4.00, expected 3.00)")
    later = test("noise jump")
    assert (later["divergence"]["tick"], later["divergence"]["field"], later["first_tick"]) == (11, "y", 0)
    assert "from tick 0, hero differed by rounding only" in later["details"]
    assert "abs_tolerance = 2e-13 would pass" in test("noise")["details"][0]


@pytest.mark.parametrize(
    ("key", "bugs", "passes"),
    [
        ("abs_tolerance=1e-9", "noise", True),
        ("abs_tolerance=1e-9", "noise joint", False),
        ("abs_tolerance={qpos = 1}", "joint", True),
        ("abs_tolerance={hero.qpos = 1, x = 1e-9}", "joint noise", True),
        ('abs_tolerance={"qpos[2]" = 0.5, qpos = 1}', "joint", False),
        ("rel_tolerance=0.34", "joint", True),
        ("rel_tolerance=0.33", "joint", False),
    ],
)
def test_state_is_compared_under_tolerances(plant, key, bugs, passes):
    plant()(bugs, *sets(f"golden.{key}"), status=int(not passes))


def test_a_tolerance_for_no_field_is_warned_of(simcli):
    write_game(more="[golden]\nabs_tolerance = { qpso = 1 }\n")
    assert "a tolerance for 'qpso', but no such field" in simcli("test", "--update").stderr


def test_text_whole_numbers_and_new_fields_are_findings(simcli, plant):
    test = plant(more="[golden]\nabs_tolerance = 0.5\n")
    level = test("", *sets("engine.options.level=2"))
    assert level["summary"].startswith("state.level differs from tick 0 (2, expected 1)")
    edit("scenes/game.py", '"run"', '"walk"')
    renamed = test("")
    assert renamed["summary"].startswith('hero.mode differs from tick 0 ("walk", expected "run")')
    assert [(change["kind"], change["key"]) for change in renamed["input_changes"]] == [("code", "engine.game.py")]
    edit("scenes/game.py", '"walk", "alive": True', '"run", "alive": True, "hat": 1')
    assert test("")["summary"].startswith("hero.hat is new at tick 0")


def test_a_bug_long_after_an_input_still_names_it(plant):
    test = plant(step='self.x += self.ticks == 33 and bug("late")')
    assert test("late")["divergence"]["after"] == ["25 value throttle 0.5"]


@pytest.mark.parametrize(("engine", "reply"), [(AS_CLASS, ""), (AS_PROCESS, 'text = text.replace("NaN", "-nan")')])
def test_nan_is_a_finding_and_never_a_golden(simcli, plant, engine, reply):
    test = plant(engine, step='self.level = float("nan") if self.ticks > 4 and bug("nan") else 1', reply=reply)
    before = contents("golden")
    found = test("nan")
    assert (found["cause"], found["first_tick"], found["accept"]) == ("simulation", 5, None)
    simcli("accept", status=2)
    assert test("nan", "--update")["summary"] == "state.level is NaN at tick 5"
    assert contents("golden") == before


def test_accept_runs_nothing_and_no_code_refuses(simcli, plant):
    test = plant()
    edit("scenes/game.py", "import os", "import os\nopen('runs.txt', 'a').write('i')")
    test("jump")
    before = runs()
    simcli("accept")
    for command in ("test", "render", "dump", "verify", "audit"):
        assert "--no-code forbids" in simcli(command, "game", "--no-code", status=2).stderr
    assert runs() == before
    test("jump", status=0)


def test_an_engine_with_only_pictures_or_only_state_says_so(simcli, plant, monkeypatch):
    test = plant(step="")
    edit("scenes/game.py", "def state(", "def hidden(")
    edit("scenes/game.py", 'return {"color": color,', "return color\n        {")
    assert "20 frames, no state" in simcli("test", "--update").stdout
    found = test("paint")
    assert (found["summary"], found["objects"]) == ("the picture differs in frames 0-19", [])
    assert "at (50, 10)" in found["details"][0] and "there is no state" in found["details"][-1]

    monkeypatch.delenv("BUG")
    write_game()
    edit("scenes/game.py", "def draw(", "def hidden(")
    assert "no pictures, 39 ticks" in simcli("test", "--update").stdout
    assert test("jump")["summary"].endswith("after `10 tap Space`")
    assert "nothing to draw" in simcli("render", "game", status=2).stderr
    edit("scenes/game.py", "def state(", "def unseen(")
    assert "neither a state nor a picture" in simcli("test", "--update", status=2).stderr


STAGE = """
[render]
size = [64, 48]
[camera]
position = [20, 4, -40]
[[object]]
name = "hero"
shape = "cube"
scale = 4
"""


def test_state_alone_is_drawn_as_the_scene_with_those_poses_is(simcli, monkeypatch):
    turn = '"qx": 0, "qy": 0.5, "qz": 0, "qw": 0.75**0.5, "visible": self.ticks < 36, "alive"'
    write_game(more=STAGE)
    edit("scenes/game.py", "def draw(", "def hidden(")
    edit("scenes/game.py", '"alive"', turn)
    simcli("render", "game", "--frames", "3,19", "-o", "posed")
    Path("still.toml").write_text(STAGE + "position = [8, 0, 0]\nheading = 60\n")
    simcli("render", "still.toml", "--frames", "1", "-o", "still")
    posed, gone, still = (
        np.array(Image.open(f"{name}.png")) for name in ("posed/frame_00003", "posed/frame_00019", "still/frame_00000")
    )
    assert np.array_equal(posed, still) and still.std() > 0 and len(np.unique(gone.reshape(-1, 3), axis=0)) == 1
    simcli("test", "--update")
    assert verdict_of(simcli, *sets("object.hero.color=red"))["summary"].startswith("same state; hero is recoloured")
    assert "the view changed" in verdict_of(simcli, *sets("camera.position=[21, 4, -40]"))["summary"]
    monkeypatch.setenv("BUG", "jump")
    assert verdict_of(simcli)["first_tick"] == 11


@pytest.mark.parametrize(
    ("expectation", "failure"),
    [
        ('fields = { mode = "jump", alive = true }\nby_tick = 11', None),
        (
            'fields = { mode = "jump" }\nby_tick = 10',
            'never by tick 10: hero.mode is "run" at tick 10, expected "jump"',
        ),
        ("fields = { y = { min = 3, max = 9 } }\nby_tick = 30", None),
        ("fields = { x = { max = 11 } }\ntick = 10", "hero.x is 12 at tick 10, expected at most 11"),
        ('fields = { x = 59.5, "qpos[1]" = 2 }\ntick = 47', "hero.x is 54.5 at tick 47, expected 59.5 within 1e-06"),
        ("visible = true\ntick = 5", None),
        ("visible = false\ntick = 6", "hero shows 64 px at tick 6, expected hidden"),
    ],
)
def test_expectations(simcli, expectation, failure):
    write_game(more=f'[golden]\nenabled = false\n[[expect]]\nobject = "hero"\n{expectation}\n')
    assert verdict_of(simcli, status=int(bool(failure)))["failed_expectations"] == ([failure] if failure else [])
    assert runs() == 1


def test_shards_merge_and_the_report_has_the_engine(simcli, plant):
    plant()("jump", "--shard", "1/1", "--results", "shard")
    merged = json.loads(simcli("merge", "shard", "--json", "-", status=1).stdout)["scenes"][0]
    assert merged["accept"] == "simcli accept scenes/game.toml"
    assert "hero.y differs from tick 11" in Path("simcli-results/report.html").read_text(encoding="utf-8")
    simcli("accept")
    simcli("test")
