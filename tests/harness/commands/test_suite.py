import json
import shutil
from pathlib import Path

import pytest

from tests.support.goldens import contents, edit, sets, write_scene

BOX = (
    'time.frames = 3\nrender.size = [32, 24]\ncamera.position = [0, 1, -4]\n[[object]]\nshape = "cube"\ncolor = "red"\n'
)
BLUE = BOX.replace("red", "blue")
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def statuses(simcli, *words, status=0):
    scenes = json.loads(simcli("test", *words, "--json", "-", status=status).stdout)["scenes"]
    return {scene["name"]: scene["cause"] or "pass" for scene in scenes}


def goldens():
    return sorted(path.name for path in Path("golden").iterdir())


@pytest.mark.parametrize("folder", ["scenes/level2", "scenes/a/b", "scenes/.drafts"])
@pytest.mark.parametrize("words", [(), ("scenes",)])
def test_a_scene_in_a_subfolder_is_named_until_it_has_a_golden_and_then_tested(simcli, folder, words):
    write_scene(BOX, "top")
    boss = write_scene(BOX, "boss", folder)
    assert f"skipped {folder}/boss.toml" in simcli("test", *words, "--update").stdout
    simcli("test", boss, "--update")
    edit(boss, "red", "blue")
    assert statuses(simcli, *words, "--prune", status=1) == {"top": "pass", "boss": "rendering"}
    assert goldens() == ["boss", "top"]


def test_prune_keeps_the_golden_of_any_file_that_exists(simcli, tmp_path_factory):
    files = [write_scene(BOX, "top"), write_scene(BOX, "old"), write_scene(BOX, "side", "elsewhere/deep")]
    simcli("test", *files, write_scene(BOX, "far", tmp_path_factory.mktemp("outside")), "--update")
    files[1].unlink()
    assert "side (elsewhere/deep/side.toml)" in simcli("test", "--prune").stdout
    assert goldens() == ["far", "side", "top"]


def test_adding_a_scene_drops_only_the_model_that_it_uses(simcli):
    write_scene('# like rock.obj, but closer\n[[object]]\nmodel = "props/../tree.obj"\n', "closeup", "models")
    Path("models/props").mkdir()
    for name in ("tree", "rock", "props/barrel"):
        Path(f"models/{name}.obj").write_text(TRIANGLE)
    small = ["models", *sets("time.frames=1", "render.size=[16, 16]")]
    assert set(statuses(simcli, *small, "--update")) == {"closeup", "rock", "barrel"}
    Path("models/props/spare.obj").write_text(TRIANGLE)
    assert "skipped models/props/spare.obj" in simcli("test", *small).stdout


def test_namesakes_keep_their_goldens_apart_through_shards_merge_accept_and_prune(simcli):
    first, second = write_scene(BOX, "room", "lib/a"), write_scene(BLUE, "room", "lib/b")
    for shard in "12":
        simcli("test", "lib", "--shard", f"{shard}/2", "--results", f"shards/{shard}", status=1)
    simcli("merge", "shards", status=1)
    assert simcli("accept", first).stdout.split() == ["lib.a.room.toml", "accepted"]
    simcli("accept")
    assert statuses(simcli, "lib") == {"lib.a.room.toml": "pass", "lib.b.room.toml": "pass"}
    edit(second, "blue", "red")
    assert statuses(simcli, second, status=1) == {"lib.b.room.toml": "rendering"}
    simcli("accept", "lib/b")
    simcli("audit", "lib")
    shutil.rmtree("lib/a")
    assert statuses(simcli, "lib", "--prune") == {"lib.b.room.toml": "pass"}
    assert goldens() == ["lib.b.room.toml"]


@pytest.mark.parametrize(("old", "new"), ["ab", "ba"])
def test_a_golden_keeps_its_name_when_a_namesake_arrives(simcli, old, new):
    write_scene(BOX, "room", f"lib/{old}")
    simcli("test", "lib", "--update")
    before = contents("golden/room")
    write_scene(BLUE, "room", f"lib/{new}")
    assert statuses(simcli, "lib", status=1) == {"room": "pass", f"lib.{new}.room.toml": "missing"}
    simcli("test", "lib", "--update")
    assert contents("golden/room") == before


def test_a_copy_in_a_subfolder_neither_takes_nor_overwrites_the_golden(simcli):
    path = write_scene(BOX, "room")
    simcli("test", "--update")
    copy = write_scene(BOX, "room", "scenes/old")
    edit(path, "red", "blue")
    assert statuses(simcli, status=1) == {"room": "rendering"}
    assert statuses(simcli, copy, "--update") == {"scenes.old.room.toml": "pass"}


@pytest.mark.parametrize(
    ("script", "rest", "late"),
    [
        ("3s press W\\n5s release W", "", "`3s press W`, `5s release W` are"),
        ("1 press W\\n2 release W", "", "`2 release W` is"),
        ("1..9 hold W", "", None),
        ("4 press W", '[[expect]]\nobject = "cube"\ntick = 5\nposition = [0, 0, 0]', None),
    ],
)
def test_script_lines_past_the_end_are_named(simcli, script, rest, late):
    write_scene(f'input.script = "{script}"\n{BOX}{rest}')
    for command in (("test", "--update"), ("render", "yard")):
        said = simcli(*command).stderr
        assert f"ends at tick 2, so {late} never played" in said if late else "never" not in said
