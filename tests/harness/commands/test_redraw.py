"""The expected picture of a frame that the golden does not store is the picture that the old scene gives."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.harness.commands.settings import Settings
from simcli.harness.record.recording import open_recording
from simcli.harness.sources.redraw import redraw
from simcli.pipeline.loading import load_scene
from tests.support import ROOT
from tests.support.engines import write_game
from tests.support.goldens import YARD, contents, edit, git, run_once, sets, verdict_of, write_scene

NO_KEYS = "golden.key_frames = [11]\n"
HOPPER = """
import simcli
class Hop(simcli.Controller):
    def step(self, me, input, world):
        me.position[1] += 0.05
        me.heading += 3
"""


def start(simcli, text=YARD):
    """Makes the golden, and keeps all the frames of the scene as it is."""
    if text:
        write_scene(NO_KEYS + text)
    run_once(simcli, "golden", "test", "--update")
    run_once(simcli, "old", "render", *Path("scenes").glob("*.toml"), "-o", "old")


def first_picture(simcli, *overrides):
    before = contents("golden")
    verdict = verdict_of(simcli, *sets(*overrides))
    assert contents("golden") == before
    (picture,) = (each for each in verdict["pictures"] if each["frame"] == verdict["first_frame"] != 11)
    if picture["expected"]:
        shown = Image.open(Path("simcli-results/test", verdict["name"], picture["expected"]))
        assert np.array_equal(shown, Image.open(f"old/frame_{picture['frame']:05d}.png")) and picture["diff"]
    return picture


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mouse 40 0", "mouse 400 0"),
        ("2 press W", ""),
        ("#c83232", "#3232c8"),
        ("speed = 3", "speed = 9"),
        ("[camera]", "[[light]]\ndirection = [1, -1, 0]\n[camera]"),
        ("size = [96, 64]", "size = [48, 32]"),
        ('name = "coin"\nshape = "sphere"', 'name = "coin"\nshape = "cube"\nrotation = [0, 9, 0]'),
        (YARD[YARD.index('[[object]]\nname = "coin"') : YARD.index("[input]")], ""),
    ],
)
def test_from_the_recorded_keys_and_script(simcli, old, new):
    start(simcli)
    edit("scenes/yard.toml", old, new)
    assert first_picture(simcli)["expected"]


def test_from_the_trajectory_where_code_has_changed(simcli):
    Path("scenes").mkdir()
    Path("scenes/hop.py").write_text(HOPPER)
    start(simcli, YARD.replace('name = "crate"', 'name = "crate"\ncontroller = "hop.py:Hop"'))
    edit("scenes/hop.py", "0.05", "0.3")
    assert first_picture(simcli)["expected"]
    edit("scenes/yard.toml", 'controller = "hop.py:Hop"', "")
    Path("scenes/hop.py").write_text("raise SystemExit(open('ran', 'w'))")
    assert first_picture(simcli)["expected"] and not Path("ran").exists()


def test_an_engines_state_is_redrawn_and_its_own_pictures_are_not(simcli, engine_in_process, monkeypatch):
    write_game()
    start(simcli, None)
    monkeypatch.setenv("BUG", "jump")
    assert "Only the engine as it was" in first_picture(simcli)["absent"]
    monkeypatch.delenv("BUG")
    write_game(more='[camera]\nposition = [12, 0, -9]\n[[object]]\nname = "hero"\nshape = "cube"\n')
    edit("scenes/game.py", "def draw(", "def hidden(")
    start(simcli, None)
    monkeypatch.setenv("BUG", "jump")
    runs = Path("scenes/runs.txt").read_text()
    assert first_picture(simcli)["expected"] and Path("scenes/runs.txt").read_text() == runs + "x"


def paint(color):
    Path("art").mkdir(exist_ok=True)
    Image.new("RGB", (4, 4), color).save("art/wood.png")


def test_from_the_commit_that_wrote_the_golden_where_an_asset_has_changed(simcli, monkeypatch):
    paint("brown")
    start(simcli, YARD.replace('color = "#c83232"', 'texture = "../art/wood.png"'))
    paint("green")
    assert first_picture(simcli)["absent"].startswith("Redrawing needs the old wood.png, and git says")
    paint("brown")
    Path(".gitattributes").write_text("art export-ignore\n")
    git("init")
    git("commit")
    for color in ("green", "blue"):
        paint(color)
        git("commit")
    assert first_picture(simcli, "object.coin.color=red")["expected"]
    assert not subprocess.run(["git", "status", "--porcelain"], capture_output=True).stdout

    git("clone", "--depth", "1", Path.cwd().as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    assert "the clone is shallow" in first_picture(simcli)["absent"]


def test_a_long_value_comes_from_git_too(simcli):
    points = [[-2 + n / 3, n % 2, 0] for n in range(12)]
    start(simcli, f'{YARD}\n[[object]]\nname = "wire"\nshape = "lines"\npoints = {points}\n')
    git("init")
    git("commit")
    edit("scenes/yard.toml", "[-2.0, 0, 0]", "[-2.0, 2, 0]")
    assert first_picture(simcli)["expected"]


def test_a_picture_that_is_not_the_goldens_is_never_shown(simcli, monkeypatch):
    start(simcli)
    from simcli.render.staging import Stage

    draw_list = Stage.draw_list
    monkeypatch.setattr(
        Stage, "draw_list", lambda *a: __import__("dataclasses").replace(draw_list(*a), ambient=(1, 1, 1))
    )
    picture = first_picture(simcli)
    assert not picture["expected"] and "simcli itself may have changed" in picture["absent"]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "golden").iterdir()))
def test_every_bundled_scene_can_be_rebuilt_from_its_golden(name, tmp_path):
    golden = open_recording(shutil.copytree(ROOT / "golden" / name, tmp_path / name))  # away from git
    frames = {1, 70 if name == "stroll" else 9}  # after its script has switched clips
    found, _ = redraw(load_scene(name), golden, frames, lambda scene: Settings().open_source(scene, "software"))
    assert set(found) == frames
