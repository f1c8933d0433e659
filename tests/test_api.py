import ast
import dataclasses
import functools
import importlib
import inspect
import pickle
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simcli
from tests.support import ROOT

PAGE, MATHS = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8").split("## Portable maths")
CALLS = re.findall(r"^\| `([\w.]+)(\(.*?\))` \|", PAGE, re.MULTILINE)
ATTRIBUTES = re.findall(r"^\| `(\w+)` \| (`.*?`) \| ", PAGE, re.MULTILINE)
RELEASED = """
    Actor Comparison Controller Entity Force Frame GoldenFixture GoldenRun ImageDifference ImageRule Input InputError
    Masses REQUIRED Renderer Scene SetupError SimcliError SimcliWarning Simulation SimulationError State
    TableDifference TableRule Verdict World build_scene check_scene compare_images compare_paths compare_tables
    diff_image draw entity_fields load_scene maths option read_script trajectory
"""


def sliding_box(speed=1):
    box = {"name": "box", "shape": "cube", "velocity": [speed, 0, 0]}
    view = {"render": {"size": [48, 32]}, "camera": {"position": [0, 0, -4]}}
    return simcli.build_scene({"time": {"tick_rate": 4, "frames": 5}, **view, "object": [box]})


def test_the_names_are_those_released_documented_and_declared_to_type_checkers():
    assert simcli.__all__ == RELEASED.split()
    assert {*re.findall(r"^\| `(\w+)", PAGE, re.MULTILINE), "maths"} == set(simcli.__all__)
    tree = ast.parse(Path(simcli.__file__).read_text(encoding="utf-8"))
    declared = {node.names[0].asname: node.module for node in next(n for n in tree.body if isinstance(n, ast.If)).body}
    assert declared.keys() == set(simcli.__all__)
    assert all(getattr(importlib.import_module(home), name) is getattr(simcli, name) for name, home in declared.items())
    listed = "".join(re.findall(r"^\| (`.*?) \|", MATHS, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)`", listed)) == sorted(simcli.maths.__all__)


def test_no_name_is_that_of_a_module_which_would_overwrite_it():
    assert {module.name for module in pkgutil.iter_modules(simcli.__path__)} & set(simcli.__all__) == {"maths"}
    assert not hasattr(simcli, "no_such_name")


@pytest.mark.parametrize(("name", "documented"), CALLS, ids=[name for name, _ in CALLS])
def test_a_signature_is_as_documented(name, documented):
    found = inspect.signature(functools.reduce(getattr, name.split("."), simcli)).parameters
    private = ("self", "jobs", "ticks", "trails", "posed") if name == "Simulation" else ("self",)
    public = [each.replace(annotation=each.empty) for each in found.values() if each.name not in private]
    assert re.fullmatch(re.escape(documented).replace("…", ".+?"), str(inspect.Signature(public)))


@pytest.mark.parametrize(("name", "listed"), ATTRIBUTES, ids=[name for name, _ in ATTRIBUTES])
def test_documented_attributes_exist(name, listed):
    cls = getattr(simcli, name)
    present = {*dir(cls), *(key for base in cls.__mro__ for key in inspect.get_annotations(base))}
    if not dataclasses.is_dataclass(cls):
        present |= set(cls.__init__.__code__.co_names)
    assert set(re.findall(r"`(\w+)`", listed)) <= present


def test_importing_loads_nothing_heavy():
    code = "import sys, simcli; simcli.InputError, simcli.option; assert not {'numpy', 'click'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_any_state_draws_the_same_alone_or_among_many():
    scene = sliding_box()
    states = [pickle.loads(pickle.dumps(state)) for state in simcli.Simulation(scene).states(range(5))][::-1]
    with simcli.Renderer(scene, backend="numpy", jobs=2) as renderer:
        many = list(renderer.draw_many(states))
        assert renderer.draw(states[0], depth=False).depth is None
    for state, frame in zip(states, many, strict=True):
        alone = simcli.draw(scene, state, backend="numpy")
        assert all(np.array_equal(getattr(alone, key), getattr(frame, key)) for key in ("color", "depth", "ids"))
    assert many[0].ids.nonzero()[1].min() < many[-1].ids.nonzero()[1].min()
    assert simcli.draw("cubes", size=(20, 10)).color.shape == (10, 20, 4)


def test_a_trajectory_takes_single_names_and_goes_past_the_scenes_end():
    found = simcli.trajectory(sliding_box(), ticks=8, every=4, entities="box", columns="vx")
    assert {name: {key: array.tolist() for key, array in each.items()} for name, each in found.items()} == {
        "box": {"tick": [0, 4, 8], "time": [0, 1, 2], "vx": [1, 1, 1]}
    }


def test_a_scene_is_checked_against_its_golden(tmp_path):
    check = functools.partial(simcli.check_scene, golden=tmp_path / "golden", results=tmp_path / "results")
    assert check(sliding_box()).cause == "missing"
    assert check(sliding_box(), update=True).golden == "created"
    assert check(sliding_box()).status == "pass"
    verdict = check(sliding_box(2))
    assert (verdict.cause, verdict.first_tick, verdict.objects) == ("simulation", 0, ("box",))


@pytest.mark.parametrize(
    "call",
    [
        lambda scene: simcli.draw(scene, 3),
        lambda scene: simcli.draw(scene, size=(0, 4)),
        lambda scene: simcli.draw(scene, size="4x4"),
        lambda scene: simcli.draw(scene, size=(10**6, 10**6)),
        lambda scene: simcli.draw(scene, backend="vulkan"),
        lambda scene: simcli.Renderer(scene, jobs=0),
        lambda scene: simcli.trajectory(scene, every=0),
        lambda scene: simcli.trajectory(scene, ticks=1.5),
        lambda scene: list(simcli.Simulation(scene).states([2, 1])),
    ],
)
def test_a_wrong_argument_is_an_input_error(call):
    with pytest.raises(simcli.InputError):
        call(sliding_box())
