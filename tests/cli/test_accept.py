import json
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.goldens import SHORT_YARD, contents, edit, run_once, scene_with_golden, write_scene

RESULT = Path("simcli-results/test/yard")


@pytest.fixture(autouse=True)
def _two_failures(simcli):
    paths = [scene_with_golden(simcli, SHORT_YARD, name) for name in ("lot", "yard")]
    for path in paths:
        edit(path, "#f0c020", "#2020f0")
    run_once(simcli, "simcli-results", "test", status=1)


def statuses(simcli):
    return [scene["status"] for scene in json.loads(simcli("test", "--json", "-", status=None).stdout)["scenes"]]


def test_some_failures_can_be_accepted_and_the_result_equals_an_update(simcli, monkeypatch):
    simcli("test", "yard", "--update", "--golden", "updated", "--results", "other")
    with monkeypatch.context() as patch:
        patch.delattr("simcli.sim.simulation.Simulation.start")
        assert simcli("accept", "yard").stdout == "yard  accepted\n"
        assert simcli("accept", "yard").stdout == "yard  unchanged\n"
    assert contents("golden/yard") == contents("updated/yard")
    assert statuses(simcli) == ["fail", "pass"]


@pytest.mark.parametrize("artifact", ["results.zip", "download", "download/simcli-results"])
def test_an_artifact_is_accepted_in_another_checkout_with_other_line_ends(simcli, monkeypatch, artifact):
    shutil.copytree("simcli-results", "clone/download/simcli-results")
    shutil.make_archive("clone/results", "zip", "simcli-results")
    for folder in ("scenes", "golden"):
        shutil.move(folder, "clone")
    monkeypatch.chdir("clone")
    for path in Path("scenes").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = contents("download")
    simcli("accept", "--results", artifact)
    assert statuses(simcli) == ["pass", "pass"]
    assert contents("download") == before


@pytest.mark.parametrize(("old", "new"), [("#2020f0", "#2020f1"), ("2 press W", "2 press S")])
def test_a_result_from_other_inputs_is_refused_and_the_rest_accepted(simcli, old, new):
    before = contents("golden/yard")
    edit("scenes/yard.toml", old, new)
    result = simcli("accept", status=2)
    assert "yard: the result was made from other inputs" in result.stderr
    assert (result.stdout, contents("golden/yard")) == ("lot  accepted\n", before)


@pytest.mark.parametrize(
    "damage",
    [
        lambda: (RESULT / "actual/frame_00000.png").write_bytes(b""),
        lambda: (RESULT / "verdict.json").write_text("{"),
        lambda: edit(RESULT / "actual/manifest.json", '"files": {', '"files": {"../../escaped": "0",'),
        lambda: edit(RESULT / "actual/manifest.json", '"pixel_revision": ', '"pixel_revision": 9'),
        lambda: edit(RESULT / "actual/manifest.json", '"format": ', '"format": 9'),
        lambda: edit(RESULT / "verdict.json", "images/00000-actual.png", "../../../scenes/yard.toml"),
    ],
)
def test_a_damaged_result_is_refused(simcli, damage):
    damage()
    before = contents(".")
    simcli("accept", "yard", status=2)
    assert contents(".") == before


def test_names_in_an_archive_reach_nothing_outside(simcli, tmp_path):
    verdict = json.loads((RESULT / "verdict.json").read_text()) | {"name": "../escaped"}
    with zipfile.ZipFile("results.zip", "w") as archive:
        for file in (RESULT / "actual").iterdir():
            for name in ("yard", "..", "../../escaped"):
                archive.write(file, f"x/test/{name}/actual/{file.name}") if name == "yard" else archive.writestr(
                    f"test/{name}/actual/{file.name}", file.read_bytes()
                )
        for name in ("x/test/yard", "test/..", f"{tmp_path.as_posix()}/escaped", "..\\..\\escaped"):
            archive.writestr(f"{name}/verdict.json", json.dumps(verdict))
        archive.writestr("x/test/yard/actual/escaped.py", "")
    before = contents(".")
    assert simcli("accept", "--results", "results.zip").stdout == "yard  accepted\n"
    after = contents(".")
    assert after.keys() == before.keys()
    assert all(name.startswith("golden/yard/") for name in after if after[name] != before[name])


def test_a_scene_that_came_with_the_artifact_is_not_loaded(simcli):
    write_scene("not a scene", folder="simcli-results/planted")
    edit(RESULT / "verdict.json", '"scene": "scenes/', '"scene": "simcli-results/planted/')
    assert simcli("accept", "yard").stdout == "yard  accepted\n"


def test_nothing_to_accept_is_said(simcli):
    assert "Did you mean 'yard'?" in simcli("accept", "yrad", status=1).stderr
    assert "not a readable zip file" in simcli("accept", "--results", "scenes/yard.toml", status=2).stderr
    simcli("test", "--update")
    assert "nothing to accept" in simcli("accept", status=1).stderr
