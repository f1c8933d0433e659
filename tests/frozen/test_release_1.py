"""The first release wrote the files in release-1/. They are never regenerated: users hold files like them."""

import dataclasses
import inspect
import json
import shutil
from pathlib import Path

import pytest

import simcli as package
from simcli.harness.commands.verify import trials, worker
from tests.frozen import surface
from tests.support.goldens import contents, edit, sets, verdict_of
from tests.support.projects import run_pytest

RELEASE = Path(__file__).with_name("release-1")
SURFACE = json.loads((RELEASE / "surface.json").read_text(encoding="utf-8"))
BLUE = sets("object.box.color=#0000ff")


@pytest.fixture
def simcli(simcli, tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    return simcli


def test_names_and_attributes_stay():
    assert set(SURFACE["names"]) <= set(package.__all__)
    for name, attributes in SURFACE["attributes"].items():
        cls = getattr(package, name)
        present = {*dir(cls), *(key for base in cls.__mro__ for key in inspect.get_annotations(base))}
        assert set(attributes) <= present | set(() if dataclasses.is_dataclass(cls) else cls.__init__.__code__.co_names)


@pytest.mark.parametrize("name", SURFACE["signatures"])
def test_a_signature_only_gains_optional_parameters(name):
    then, now = SURFACE["signatures"][name], surface.parameters(surface.resolve(name))
    positional = [each for each in then if each.startswith("positional")]
    assert now[: len(positional)] == positional
    assert set(then) <= set(now)
    assert all("=" in each or each.startswith("var_") for each in set(now) - set(then))


def test_flags_and_scene_keys_stay(simcli):
    assert set(SURFACE["flags"]) <= set(surface.flags())
    assert set(SURFACE["scene_keys"]) <= set(surface.scene_keys(json.loads(simcli("schema").stdout)))


def test_json_fields_stay(simcli, monkeypatch):
    monkeypatch.setattr(trials, "_in_a_process", lambda job, _environment: worker.carry_out(job))
    found = surface.json_fields(lambda *words: simcli(*words, status=None))
    for command, fields in SURFACE["json"].items():
        assert set(fields) <= set(found[command])


@pytest.mark.parametrize(
    ("scene", "file", "old", "new"),
    [
        ("scenes/ball.toml", "scenes/ball.toml", "#c83232", "#c83242"),
        ("models/tetra.obj", "models/tetra.obj", "v 0 1 0", "v 0.3 1 0"),
        pytest.param("shaders/glow.toml", "shaders/glow.frag", "0.4,", "0.8,", marks=pytest.mark.gl),
    ],
)
def test_a_golden_passes_is_not_rewritten_and_can_still_fail(simcli, scene, file, old, new):
    before = contents("golden", times=True)
    simcli("test", scene)
    simcli("test", scene, "--update")
    assert contents("golden", times=True) == before
    edit(file, old, new)
    assert verdict_of(simcli, scene)["cause"] in ("rendering", "simulation")


def test_pytest_goldens_pass_and_can_still_fail(simcli):
    assert run_pytest("check_it.py").counts == (5, 0)
    assert run_pytest("check_it.py", shift=4).counts == (1, 4)


def test_results_can_still_be_accepted(simcli):
    checks = [f"check_it.test_{name}" for name in ("image", "sequence", "table", "scene")]
    simcli("accept", "ball", *checks, "--results", "unaccepted", *BLUE)
    simcli("test", "ball", *BLUE)
    assert run_pytest("check_it.py", shift=4).counts == (5, 0)


def test_results_can_still_be_merged(simcli):
    (verdict,) = json.loads(simcli("merge", "unaccepted", "--json", "-", status=1).stdout)["scenes"]
    assert verdict["accept"] == "simcli accept scenes/ball.toml --set 'object.box.color=#0000ff'"
    assert verdict["reproduce"] == "simcli render scenes/ball.toml --frames 0, --set 'object.box.color=#0000ff'"
