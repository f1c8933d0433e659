import errno
import json
import pickle
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.base.errors import SimcliWarning
from simcli.harness.commands.check import check_file
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.suite import find_suite
from simcli.harness.record.results import read_verdict
from simcli.pipeline.rendering import Renderer
from tests.support.goldens import SHORT_YARD, YARD, contents, edit, scene_with_golden, sets, verdict_of, write_scene

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
SHORT = sets("time.frames=3", "render.size=[32, 24]")


def test_a_missing_golden_keeps_failing_until_it_is_made(simcli):
    write_scene()
    for _ in range(2):
        verdict = verdict_of(simcli)
        assert [verdict[key] for key in ("cause", "first_tick", "first_frame", "objects")] == [
            "missing",
            None,
            None,
            [],
        ]
    assert not Path("golden").exists()
    assert "golden created" in simcli("test", "--update").stdout
    assert simcli("test").stdout == "yard  PASS  12 frames, 12 ticks\n1 scene: 1 passed\n"
    pictures = [f"{kind}_{frame:05d}.png" for kind in ("frame", "ids") for frame in (0, 6, 11)]
    assert set(contents("golden/yard")) == {
        "manifest.json",
        "inputs.json",
        "trajectory.jsonl",
        "frames.jsonl",
        *pictures,
    }


def test_one_run_reports_every_failure_even_past_a_bad_file(simcli, file_regression):
    for name in ("bad", "good", "turned", "yard"):
        scene_with_golden(simcli, name=name)
    edit("scenes/bad.toml", "[camera]", "[camera]\nfvo = 3")
    edit("scenes/turned.toml", "mouse 40 0", "mouse 400 0")
    edit("scenes/yard.toml", 'name = "coin"', 'name = "coin"\nvisible = false')
    result = simcli("test", "--json", "out/run.json", status=2)
    file_regression.check(result.stdout.replace("\\", "/"))
    assert result.stderr.endswith("bad.toml: line 9, camera.fvo: unknown key 'fvo'. Did you mean 'fov'?\n")
    run = json.loads(Path("out/run.json").read_text())
    assert run["status"] == "fail"
    assert [scene["cause"] for scene in run["scenes"]] == [None, None, "simulation", "rendering"]
    assert Path("simcli-results/test.json").read_text() == Path("out/run.json").read_text()
    folders = sorted(path.parent for path in Path("simcli-results/test").glob("*/verdict.json"))
    assert [read_verdict(folder).exit_status for folder in folders] == [2, 0, 1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="parses the commands as a POSIX shell does")
def test_the_printed_commands_work_whatever_the_name(simcli):
    path = write_scene(name="-it's $(a) é", folder=".")
    flags = ("--golden", "my goldens", "--results", "my results", "--", path)
    simcli("test", "--update", *flags)
    edit(path, "mouse 40 0", "mouse 400 0")
    verdict = json.loads(simcli("test", "--json", "-", *flags, status=1).stdout)["scenes"][0]
    simcli(*shlex.split(verdict["reproduce"])[1:], "-o", "again")
    assert list(contents("again")) == ["frame_00006.png"]
    (picture,) = (picture for picture in verdict["pictures"] if picture["frame"] == 6)
    kept = Path("my results/test", verdict["name"], picture["actual"])
    assert np.array_equal(Image.open(kept).convert("RGB"), Image.open("again/frame_00006.png").convert("RGB"))
    simcli(*shlex.split(verdict["accept"])[1:])
    simcli("test", *flags)


def test_a_pass_clears_the_last_failure_but_not_other_files(simcli):
    scene_with_golden(simcli)
    before = contents("golden", times=True)
    simcli("test", *sets("camera.fov=50"), status=1)
    assert Path("simcli-results/test/yard/images/00000-diff.png").is_file()
    for name in ("images/mine.png", "images/.simcli-00ff.partial", ".simcli-00ff.partial"):
        Path("simcli-results/test/yard", name).touch()
    simcli("test")
    assert list(contents("simcli-results/test/yard")) == ["images", "images/mine.png", "verdict.json"]
    assert contents("golden", times=True) == before


def test_a_results_folder_that_cannot_be_written_changes_no_verdict(simcli, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    path = scene_with_golden(simcli, SHORT_YARD)
    monkeypatch.setattr("simcli.harness.record.results.make_scene_folder", refuse)
    with pytest.warns(SimcliWarning, match="no results are kept"):
        verdict = check_file(path, Settings(overrides=("object.coin.visible=false",)))
    assert (verdict.objects, verdict.pictures, verdict.accept) == (("coin",), (), None)


def test_a_folder_of_models_is_a_suite(simcli):
    Path("assets/more").mkdir(parents=True)
    for name in ("a.obj", "more/b.obj"):
        Path("assets", name).write_text(TRIANGLE)
    simcli("test", "assets", "--update", *SHORT)
    edit("assets/more/b.obj", "f 2 3 4\n", "")
    edit("assets/more/b.obj", "f 1 2 4\n", "")
    run = json.loads(simcli("test", "assets", "--json", "-", *SHORT, status=1).stdout)
    assert [(scene["name"], scene["cause"]) for scene in run["scenes"]] == [("a", None), ("b", "rendering")]
    assert "asset" in [change["kind"] for change in run["scenes"][1]["input_changes"]]
    simcli("test", "assets/a.obj", *SHORT)


def test_a_model_beside_the_scene_that_uses_it_is_no_scene(simcli):
    write_scene(YARD.replace('shape = "sphere"', 'model = "big-coin.obj"'))
    for name in ("big-coin", "coin", "yard"):
        Path(f"scenes/{name}.obj").write_text(TRIANGLE)
    assert [path.name for path in find_suite([]).names] == ["coin.obj", "yard.obj", "yard.toml"]


def test_two_scenes_never_share_a_golden_but_one_may_be_named_twice(simcli):
    first, second = write_scene(), write_scene(name="Yard", folder="other")
    assert list(find_suite([str(first), str(second)]).names.values()) == ["scenes.yard.toml", "other.Yard.toml"]
    assert "1 scene" in simcli("test", first, "yard", "--update").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such names")
@pytest.mark.parametrize("stem", ["..", ".", ".simcli-old", "a\x1b[2Jb"])
def test_a_name_that_is_no_plain_folder_is_refused(simcli, stem):
    path = write_scene(name=stem)
    result = simcli("test", path, "--update", status=2)
    assert "\x1b" not in result.output
    assert not Path("golden").exists()


def test_no_scenes_is_a_failure(simcli):
    assert json.loads(simcli("test", "--json", "-", status=1).stdout) == {"status": "fail", "scenes": [], "stale": []}
    simcli("test", "no-such-scene", status=2)


def test_a_blank_golden_must_be_asked_for(simcli):
    write_scene(SHORT_YARD.replace("pitch = -15", "pitch = 80"))
    assert "--allow-blank" in simcli("test", "--update", status=2).stderr
    simcli("test", status=1)
    assert "--allow-blank" in simcli("accept", status=2).stderr
    assert not Path("golden").exists()
    simcli("test", "--update", "--allow-blank")
    simcli("test")


def test_stale_goldens_are_listed_and_pruned_on_request(simcli):
    gone = [write_scene(SHORT_YARD, name) for name in ("old", "older", "yard")][:2]
    simcli("test", "--update")
    Path("golden/other-tool").mkdir()
    for file in ("other-tool/manifest.json", "older/notes.txt"):
        Path("golden", file).write_text("{}")
    for path in gone:
        path.unlink()
    assert json.loads(simcli("test", "--json", "-").stdout)["stale"] == ["old", "older"]
    assert "stale" not in simcli("test", "yard").stdout
    simcli("test", "yard", "--prune", status=2)
    simcli("test", "--prune")
    left = [name for name in contents("golden") if not name.startswith("yard")]
    assert left == ["older", "older/notes.txt", "other-tool", "other-tool/manifest.json"]


def test_a_pass_draws_each_frame_once_with_no_ids_and_all_work_can_be_pickled(simcli):
    calls = []

    class Remote(Renderer):
        def map(self, snapshots, finish, **buffers):
            calls.append(buffers.get("ids", False))
            results = super().map(snapshots, pickle.loads(pickle.dumps(finish)), **buffers)
            return (pickle.loads(pickle.dumps(result)) for result in results)

    path = write_scene()
    assert check_file(path, Settings(update=True, open_renderer=Remote)).golden == "created"
    assert check_file(path, Settings(open_renderer=Remote)).status == "pass"
    assert calls == [True, False]
