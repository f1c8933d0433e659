import json
import math
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.goldens import contents, write_scene
from tests.support.reports import broken_suite, page_data

TINY = "[time]\nframes = 1\n[render]\nsize = [16, 12]\n[[object]]\nname = 'box'\nshape = 'cube'\n"


def run_shards(simcli, count, *flags):
    folders = [f"shards/{index}" for index in range(1, count + 1)]
    for index, folder in enumerate(folders, 1):
        simcli("test", "--shard", f"{index}/{count}", "--results", folder, *flags, status=None)
    return folders


def rewrite(folder, change):
    path = Path(folder, "test.json")
    run = json.loads(path.read_text())
    change(run)
    path.write_text(json.dumps(run))


@pytest.fixture
def shards(simcli):
    """Two shards, each with a scene that lacks its golden."""
    write_scene(TINY, "a")
    write_scene(TINY, "b")
    return run_shards(simcli, 2)


def test_merged_shards_equal_one_run_and_can_be_accepted(simcli):
    broken_suite(simcli)
    whole = simcli("test", status=1)
    expected = contents("simcli-results")
    shutil.rmtree("simcli-results")
    first, second, third, empty = run_shards(simcli, 4)
    zipped = shutil.make_archive("third", "zip", ".", third)

    merged = simcli("merge", empty, zipped, second, first, "--junit", "junit.xml", status=1)
    assert merged.stdout == whole.stdout
    assert contents("simcli-results") == expected
    assert 'failures="2"' in Path("junit.xml").read_text()
    simcli("accept")
    simcli("test")


def test_a_folder_of_artifacts_passes_with_an_empty_shard(simcli):
    write_scene(TINY, "a")
    run_shards(simcli, 1, "--update")
    assert json.loads(simcli("test", "--shard", "2/2", "--json", "-").stdout)["status"] == "pass"
    run_shards(simcli, 2)
    for _ in range(2):  # the first merge's output lies among the shards
        run = json.loads(simcli("merge", "shards", "-o", "shards/all", "--json", "-").stdout)
        assert (run["status"], [scene["name"] for scene in run["scenes"]]) == ("pass", ["a"])
    assert not Path("shards/all/report.html").exists()


def test_an_empty_suite_fails_in_shards_too(simcli):
    simcli("test", "--shard", "1/2", status=1)


def test_the_output_may_be_a_shard_and_the_accept_command_names_it(simcli, shards):
    simcli("merge", *shards, "-o", shards[0], status=1)
    command = dict(page_data(f"{shards[0]}/report.html")["entries"][1]["commands"])["Accept"]
    assert command == "simcli accept scenes/b.toml --results shards/1"
    simcli(*shlex.split(command)[1:])
    assert Path("golden/b/manifest.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: run["shard"].update(index=1), "shard 1/2 is repeated"),
        (lambda run: run["shard"].update(index=3), "there is no shard 3/2"),
        (lambda run: run["shard"].update(count=3), "this is shard 2/3, but shards/1 is shard 1/2"),
        (lambda run: run["shard"].update(suite=["a", "b", "c"]), "different suites: only one has c"),
        (lambda run: run.update(scenes=[]), "exactly one verdict for b"),
        (lambda run: run.update(scenes=7), "not the record of a run"),
        (lambda run: run["scenes"][0].update(divergence={"tick": 0, "entity": "", "actual": math.nan}), "not the rec"),
        (lambda run: run["scenes"][0].update(pictures=[{"frame": -9, "differs": True}]), "out of range"),
        (lambda run: run["scenes"][0].update(exit_status=0), "disagree"),
        (lambda run: run["scenes"][0]["pictures"][0].update(actual="../../../secret.png"), "wrong name"),
    ],
)
def test_shards_that_do_not_make_one_run_are_refused(simcli, shards, change, message):
    rewrite(shards[1], change)
    assert message in simcli("merge", *shards, status=2).stderr
    assert not Path("simcli-results").exists()


def test_a_missing_shard_is_never_a_pass(simcli, shards):
    assert "shard 2/2 is missing" in simcli("merge", shards[0], status=2).stderr
    assert "repeated" in simcli("merge", *shards, shards[0], status=2).stderr
    assert "no such file" in simcli("merge", *shards, "shards/3", status=2).stderr
    assert "not a readable zip" in simcli("merge", "scenes/a.toml", status=2).stderr
    Path(shards[1], "test.json").unlink()
    assert "no finished run" in simcli("merge", *shards, status=2).stderr


def test_names_in_an_artifact_cannot_lead_out_of_the_target(simcli, shards, tmp_path):
    zipped = shutil.make_archive("second", "zip", shards[1])
    with zipfile.ZipFile(zipped, "a") as archive:
        for name in ("../out.txt", f"{tmp_path}/out.txt", "test/../actual/manifest.json", "test/b/actual/..\\..\\x.py"):
            archive.writestr(name, "planted")
    before = contents(".")
    simcli("merge", shards[0], zipped, "-o", "deep/all", status=1)
    assert {name: data for name, data in contents(".").items() if not name.startswith("deep")} == before
    assert (b"planted", False) not in contents("deep").values()

    rewrite(shards[1], lambda run: run["scenes"][0].update(name="../../b"))
    for shard in shards:
        rewrite(shard, lambda run: run["shard"].update(suite=["a", "../../b"]))
    assert "cannot be the name" in simcli("merge", *shards, status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and POSIX quoting")
def test_links_and_shell_syntax_do_not_come_through(simcli, shards):
    image = Path(shards[1], "test/b/images/00000-actual.png")
    image.rename("private.png")
    image.symlink_to(Path("private.png").absolute())
    rewrite(shards[1], lambda run: run["scenes"][0].update(accept="simcli accept b; echo $HOME", reproduce="echo hi"))
    verdict = json.loads(simcli("merge", *shards, "--json", "-", status=1).stdout)["scenes"][1]
    assert (verdict["accept"], verdict["reproduce"]) == ("simcli accept scenes/b.toml", None)
    assert not Path("simcli-results/test/b/images").exists()
    assert "has no pictures" in page_data()["entries"][1]["notes"][-1]
