"""Each starter from an empty folder, with real libraries and a real compiler, and then with a bug planted in it."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, missing
from tests.support.projects import files_in, run_pytest, write

pytestmark = pytest.mark.slow  # each test starts processes

CART_POLE = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv


class Mine(CartPoleEnv):
    def step(self, action):
        self.force_mag = 10 if action else 10
        return super().step(action)

    def render(self):
        picture = super().render().copy()
        picture[(picture == (202, 152, 101)).all(axis=2)] = 200, 150, 100
        return picture


gymnasium.register("Mine-v0", Mine)
"""


def plant(simcli, name, old, new, frames=8):
    """The finding in the first frames, while the bug is there."""
    path = Path("scenes", name)
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1
    write(path, text.replace(old, new))
    simcli("test", "--set", f"time.frames={frames}", "--set", "expect=[]", "--json", "result.json", status=1)
    write(path, text)
    (result,) = json.loads(Path("result.json").read_text(encoding="utf-8"))["scenes"]
    return result


def start(simcli, engine):
    if engine == "c" and not (shutil.which("cc") and shutil.which("make")):
        missing("there is no C compiler, or no make")
    simcli("init", "--engine", engine)
    assert "warning" not in simcli("test", "--update").output
    assert sum(map(len, files_in("golden").values())) < 600_000
    assert run_pytest().counts == (2, 0)


@pytest.mark.parametrize(
    ("engine", "movement", "tick", "finding", "color", "recolored"),
    [
        (
            "python", ("starter.toml", "jump_speed = 7.5", "jump_speed = 7.6"), 43, r"hero\.y .* `42 tap Space`",
            ("starter.toml", "#f2632b", "#f2932b"), "body",
        ),
        (
            "pygame", ("starter.py", "JUMP_SPEED = 480", "JUMP_SPEED = 481"), 31, r"hero\.(y|fall) .* `30 tap Space`",
            ("starter.py", "#f2632b", "#f2932b"), "hero",
        ),
        (
            "c", ("starter.c", "JUMP_SPEED = 6", "JUMP_SPEED = 6.1"), 86, r"marble\.y .* `85 tap Space`",
            ("starter.c", "0.90, 0.12", "0.90, 0.42"), "marble",
        ),
        pytest.param(
            "mujoco", ("starter.xml", 'kp="6"', 'kp="6.1"'), 11, r"column\.\S+ .* `10 value turn -0.9`",
            ("starter.xml", "1 0.82 0.25", "1 0.52 0.25"), "ball", marks=pytest.mark.gl,
        ),
    ],
    ids=["python", "pygame", "c", "mujoco"],
)  # fmt: skip
def test_planted_bugs_are_told_apart(simcli, engine, movement, tick, finding, color, recolored):
    start(simcli, engine)
    moved = plant(simcli, *movement, frames=tick + 1)
    assert (moved["cause"], moved["first_tick"]) == ("simulation", tick) and re.search(finding, moved["summary"])
    painted = plant(simcli, *color)
    assert (painted["cause"], painted["first_frame"]) == ("rendering", 0)
    assert f"{recolored} is recoloured" in painted["summary"] and recolored in painted["objects"]
    assert engine != "c" or painted["objects"][0] == recolored  # and not the floor that mirrors it


def test_planted_bugs_in_a_gymnasium_environment_are_told_apart(simcli):
    write("scenes/mine.py", CART_POLE)
    write(
        "scenes/cart.toml",
        """
        time = { tick_rate = 50, frames = 8 }
        input.script = "3..6 hold Right"
        engine.type = "gymnasium"

        [engine.options]
        id = "mine:Mine-v0"
        keys = { Right = 1 }
        observation = ["cart.x", "cart.v", "pole.a", "pole.w"]
        """,
    )
    simcli("test", "--update")
    moved = plant(simcli, "mine.py", "10 if action", "11 if action")
    assert (moved["cause"], moved["first_tick"]) == ("simulation", 4)
    assert re.search(r"(cart\.v|pole\.w) differs .* `3..6 hold Right`", moved["summary"])
    painted = plant(simcli, "mine.py", "200, 150, 100", "200, 100, 100")
    assert (painted["cause"], painted["first_frame"]) == ("rendering", 0)


def test_the_gymnasium_starter_works(simcli):
    start(simcli, "gymnasium")


@pytest.mark.parametrize(("engine", "entity"), [("pygame", "hero"), ("mujoco", "ball"), ("gymnasium", "env")])
def test_the_scenes_in_the_docs_run_beside_the_starters(simcli, engine, entity):
    scenes = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/reference/adapters.md").read_text(encoding="utf-8"), re.DOTALL
    )
    simcli("init", "--engine", engine)
    write("scenes/shown.toml", next(scene for scene in scenes if f'type = "{engine}"' in scene))
    result = simcli("dump", "scenes/shown.toml", "--ticks", 40)
    assert re.search(rf"^40,.*,{entity},", result.stdout, re.MULTILINE) and not result.stderr


def test_a_traceback_leads_into_the_pygame_program(simcli):
    simcli("init", "--engine", "pygame")
    game = Path("scenes/starter.py")
    write(game, game.read_text(encoding="utf-8").replace("-JUMP_SPEED", "-JUMP_SPED"))
    error = simcli("test", "--update", status=2).output
    assert (
        re.search(r"tick 31: .*starter\.py\", line \d+, in main.*JUMP_SPED", error, re.DOTALL) and "runpy" not in error
    )
