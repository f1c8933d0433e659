"""Controllers and forces as users write and name them."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import simcli as api
from tests.support.projects import write

MOVER = """
    from dataclasses import dataclass
    from pathlib import Path
    from typing import Literal
    import simcli

    Path("ran").touch()

    class Mover(simcli.Controller):
        @dataclass
        class Options:
            speed: float = simcli.option(simcli.REQUIRED, minimum=0)
            axis: Literal["x", "y"] = "x"

        @dataclass
        class State:
            steps: int = 0
            last: tuple[float, float] = (0.0, 0.0)

        actions = {"go": "W"}

        def step(self, me, input, world):
            me.position["xy".index(self.options.axis)] += self.options.speed * input.held("go") * world.dt
            self.state.steps += 1
            self.state.last = input.mouse

    class Wind(simcli.Force):
        @dataclass
        class State:
            gusts: int = 0

        def step(self, input, world):
            self.state.gusts += input.pressed("W")

        def acceleration(self, masses, time, world):
            return (2.0 * self.state.gusts, 0.0, 0.0)
"""
HEAD = """time = { tick_rate = 4, frames = 5 }
render = { size = [32, 24] }
input = { script = "1..3 hold W\\n3 mouse 5 7" }
"""
NAMES = ["mover.py:Mover", "users_mover:Mover", "installed-mover"]


def write_scene(type="mover.py:Mover", options=", speed = 2", code=MOVER):
    write("scenes/mover.py", code)
    write(
        "scenes/it.toml", f'{HEAD}[[object]]\nname = "box"\nshape = "cube"\ncontroller = {{ type = "{type}"{options} }}'
    )


@pytest.fixture(autouse=True)
def _installed(simcli, monkeypatch):
    write("site/users_mover.py", MOVER)
    write("site/mover-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mover\nVersion: 1\n")
    points = "[simcli.controllers]\ninstalled-mover = users_mover:Mover\n[simcli.forces]\nwind = users_mover:Wind\n"
    write("site/mover-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend(Path("site").resolve())
    yield
    sys.modules.pop("users_mover", None)


@pytest.mark.parametrize("name", NAMES)
def test_a_class_is_found_in_a_file_a_module_or_an_entry_point_and_its_state_is_dumped(simcli, name):
    write_scene(name)
    header, *_, last = simcli("dump", "it").stdout.splitlines()
    assert header == "tick,time,name,x,y,z,vx,vy,vz,heading,pitch,roll,steps,last.0,last.1"
    assert last == "4,1.0,box,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4.0,5.0,7.0"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("command", ["dump", "render", "test", "verify", "inputs", "audit"])
def test_no_code_refuses_before_anything_runs(simcli, name, command):
    write_scene(name)
    assert "--no-code" in simcli(command, "it", "--no-code", status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (NAMES[0], ", sped = 2", "unknown key 'sped'. Did you mean 'speed'?"),
        (NAMES[0], "", "'speed' is missing"),
        (NAMES[0], ", speed = -1", "at least 0"),
        (NAMES[0], ', speed = "2"', "Leave out the quotes"),
        (NAMES[0], ', speed = 2, axis = "z"', "unknown value 'z'"),
        ("mover.py:Movr", "", "Did you mean 'Mover'?"),
        ("mover.py:Wind", "", "is not a controller"),
        ("absent.py:Mover", "", "absent.py"),
        ("absent:Mover", "", "there is no module 'absent'"),
        ("instaled-mover", "", "Did you mean 'installed-mover'?"),
    ],
)
def test_a_wrong_name_or_option_is_located(simcli, name, options, message):
    write_scene(name, options)
    error = simcli("dump", "it", status=2).stderr
    assert message in error and "it.toml" in error and "line 7" in error and "Traceback" not in error


def test_state_alone_fails_the_golden_and_the_code_is_named(simcli):
    write_scene()
    simcli("test", "--update")
    write_scene(code=MOVER.replace("steps += 1", "steps += 1 + (world.tick == 2)"))
    (verdict,) = json.loads(simcli("test", "--json", "-", status=1).stdout)["scenes"]
    assert (verdict["cause"], verdict["first_tick"], verdict["divergence"]["field"]) == ("simulation", 3, "steps")
    assert [change["kind"] for change in verdict["input_changes"]] == ["code"]


def test_an_exception_shows_the_users_traceback_and_the_tick(simcli):
    write_scene(code=MOVER.replace("steps += 1", "steps += 1 // (3 - world.tick)"))
    error = simcli("dump", "it", status=2).stderr
    assert "tick 3: Mover of 'box' raised" in error and "ZeroDivisionError" in error
    assert error.count("File ") == 1 and 'mover.py", line 24, in step' in error
    with pytest.raises(api.SimulationError) as caught:
        api.trajectory("it")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("self.state.other = 1", "state.other is not a field of State"),
        ("self.state.steps = 'one'", "State holds numbers"),
        ("self.state.steps = float('nan')", "no longer finite"),
        ("me.position = (1, 2)", "three finite numbers"),
        ("input.held('goo')", "Did you mean 'go'?"),
        ("world.entity('bux')", "Did you mean 'box'?"),
        ("1 +", "SyntaxError"),
    ],
)
def test_a_misuse_is_explained(simcli, line, message):
    write_scene(code=MOVER.replace("self.state.steps += 1", line))
    assert message in simcli("dump", "it", status=2).stderr


@pytest.mark.parametrize("name", ["mover.py:Wind", "wind"])
def test_a_force_accelerates_masses_and_its_state_is_dumped(name):
    write("scenes/mover.py", MOVER)
    write(
        "scenes/it.toml",
        HEAD + f'force = [{{ type = "{name}", name = "air" }}]\nobject = [{{ name = "leaf", mass = 1 }}]',
    )
    leaf = api.trajectory("it")["leaf"]
    assert leaf["air.gusts"].tolist() == [0, 0, 1, 1, 1]
    assert leaf["x"].tolist() == [0, 0, 0.25 * 0.25, 0.5 * 0.5, 0.75 * 0.75]
    with pytest.raises(api.InputError, match="would run Python code"):
        api.load_scene("it", allow_code=False)


def test_a_spring_given_as_a_class_swings_as_the_formula_says():
    class Spring(api.Force):
        @dataclass
        class Options:
            stiffness: float = 1.0

        def acceleration(self, masses, time, world):
            return -self.options.stiffness * masses.position / masses.mass[:, None]

    weight = {"name": "weight", "mass": 2, "position": [1, 0, 0]}
    scene = api.build_scene({"time": {"dt": 0.005}, "force": [{"type": Spring, "stiffness": 8}], "object": [weight]})
    path = api.trajectory(scene)["weight"]
    assert path["x"] == pytest.approx([math.cos(2 * time) for time in path["time"]], abs=1e-5)


@pytest.mark.parametrize("reference", ["turner.py:Turner", "turner:Turner"])
def test_each_scene_gets_the_neighbours_that_lie_beside_it_now(tmp_path, reference):
    turner = """
        import simcli
        from tuning.rates import RATE

        class Turner(simcli.Controller):
            def step(self, me, input, world):
                me.heading += RATE
    """
    for folder, rate in (("a", 1), ("b", 2), ("a", 3)):
        write(tmp_path / folder / "turner.py", turner)
        write(tmp_path / folder / "tuning/rates.py", f"RATE = {rate}")
        write(tmp_path / folder / "s.toml", f'[camera]\ncontroller = "{reference}"')
        (state,) = api.Simulation(api.load_scene(tmp_path / folder / "s.toml")).states([1])
        assert state["camera"].angles[0] == rate
