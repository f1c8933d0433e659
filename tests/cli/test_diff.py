import json
import shutil
from pathlib import Path

import pytest

from tests.support.engines import write_game
from tests.support.goldens import contents, edit, git, scene_with_golden, verdict_of

SAME = ("cause", "first_tick", "first_frame", "objects", "summary", "differing_frames", "divergence", "input_changes")


@pytest.fixture(autouse=True)
def _history(simcli):
    for name in ("calm", "yard"):
        scene_with_golden(simcli, name=name)
    git("init")
    git("commit")


def diff(simcli, *words, status=1):
    return {
        each["name"]: each for each in json.loads(simcli("diff", *words, "--json", "-", status=status).stdout)["scenes"]
    }


@pytest.mark.parametrize(
    ("old", "new"), [("mouse 40 0", "mouse 400 0"), ("#c83232", "#3232c8"), ("frames = 12", "frames = 9")]
)
def test_it_finds_what_the_test_found_and_runs_nothing(simcli, monkeypatch, old, new):
    edit("scenes/yard.toml", old, new)
    tested = verdict_of(simcli, "yard")
    shutil.copytree("golden", "before")
    simcli("accept")
    monkeypatch.delattr("simcli.sim.simulation.Simulation.follow")
    shutil.rmtree("scenes")
    working = diff(simcli, "HEAD")
    git("commit")
    for found in (
        working,
        diff(simcli, "HEAD~", "HEAD"),
        diff(simcli, "before", "golden"),
        diff(simcli, "before", "HEAD"),
    ):
        assert found["calm"]["status"] == "pass" and found["yard"].keys() == tested.keys()
        assert {key: found["yard"][key] for key in SAME} == {key: tested[key] for key in SAME}
    assert diff(simcli, "before/calm", "golden/yard")["yard"]["summary"] == tested["summary"]
    assert {each["status"] for each in diff(simcli, "HEAD", status=0).values()} == {"pass"}


def test_the_report_and_the_job_summary_leave_the_results_of_test_alone(simcli, monkeypatch):
    edit("scenes/yard.toml", "#c83232", "#3232c8")
    simcli("test", "--update")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    assert "report: simcli-results/report.html" in simcli("diff", "HEAD", status=1).stdout
    assert "crate is recoloured" in Path("summary.md").read_text(encoding="utf-8")
    assert "data:image/png" in Path("simcli-results/report.html").read_text(encoding="utf-8")
    simcli("accept", status=1)
    edit("scenes/yard.toml", "#3232c8", "#32c832")
    simcli("test", status=1)
    before = contents("simcli-results/test")
    simcli("diff", "HEAD", status=1)
    assert contents("simcli-results/test") == before
    simcli("accept")


def test_a_golden_that_comes_goes_or_is_damaged_and_a_changed_key_are_all_said(simcli):
    write_game()
    edit("scenes/calm.toml", "[camera]", "[golden]\nabs_tolerance = 9\n[camera]")
    simcli("test", "--update")
    Path("golden/yard").rename("golden/moved")
    found = diff(simcli, "HEAD")
    assert [found[name]["summary"].partition(":")[0] for name in ("game", "yard")] == [
        "this golden is new",
        "this golden is deleted",
    ]
    assert "changed:   scene golden.abs_tolerance: default -> 9" in simcli("diff", "HEAD", status=1).stdout
    Path("golden/calm/manifest.json").write_text("<<<<<<< HEAD\n")
    git("commit")
    assert (
        diff(simcli, "HEAD~", "HEAD")["calm"]["summary"] == "HEAD:golden/calm/manifest.json has merge conflict markers"
    )


def test_an_engines_goldens_from_a_subfolder(simcli, engine_in_process, monkeypatch):
    Path("game").mkdir()
    monkeypatch.chdir("game")
    write_game()
    simcli("test", "--update")
    git("commit")
    monkeypatch.setenv("BUG", "jump")
    simcli("test", "--update")
    assert diff(simcli, "HEAD")["game"]["summary"].startswith(
        "hero.y differs from tick 11 (1.10, expected 1.00), after `10 tap Space`"
    )


def test_a_tap_is_called_a_tap_whether_it_comes_or_goes(simcli):
    edit("scenes/yard.toml", "5 mouse", "3 tap D\n5 mouse")
    tested = verdict_of(simcli, "yard")
    simcli("accept")
    found = diff(simcli, "HEAD")["yard"]
    assert "after `3 tap D`" in found["summary"] and found["script"] == tested["script"]
    git("commit")
    assert "without the golden's `3 tap D`" in diff(simcli, "HEAD", "HEAD~")["yard"]["summary"]


def test_an_unknown_revision_or_no_git_has_a_remedy(simcli, monkeypatch):
    for word in ("mian", "--output=x", "HEAD~9"):
        assert "no such git revision or folder. Check the name" in simcli("diff", "--", word, status=2).stderr
    assert "neither side has a golden" in simcli("diff", "HEAD", "--golden", "other", status=1).stderr
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "git cannot be run. Run this in a git repository" in simcli("diff", "HEAD", status=2).stderr
        simcli("diff", "golden", "golden")
    shutil.rmtree(".git")
    assert "or name two folders" in simcli("diff", "HEAD", status=2).stderr
