import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from tests.support.goldens import SHADED, contents, write_scene
from tests.support.renders import frame_numbers, pixels, write_textured_scene

# A square of side 2 whose front is 4 away fills the middle quarter of a 90° view.
SQUARE = """
[time]
frames = 3
[render]
size = [32, 32]
[camera]
fov = 90
near = 1
far = 11
[[object]]
name = "box"
shape = "cube"
position = [0, 0, 5]
scale = 2
color = "#c83232"
unlit = true
"""


@pytest.fixture
def yard(simcli):
    return write_scene()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("yard", range(12)),
        ("yard --frames", range(12)),
        ("--frames yard", range(12)),
        ("--frames scenes/yard.toml", range(12)),
        ("--frames --jobs 1 yard", range(12)),
        ("yard --frames 3", [0, 1, 2]),
        ("--frames 3 yard", [0, 1, 2]),
        ("yard --frames=4:6", [4, 5]),
        ("yard --frames 0:10:5", [0, 5]),
        ("yard --frames 9:", [9, 10, 11]),
        ("yard --frames 7,0,7,3", [0, 3, 7]),
        ("yard --frames 5,", [5]),
        ("yard --frames 11:14", [11, 12, 13]),
    ],
)
def test_every_way_to_choose_frames(simcli, yard, words, expected):
    result = simcli("render", *words.split(), "--size", "8x6")
    assert sorted(contents("out/yard")) == [f"frame_{number:05d}.png" for number in expected]
    assert result.stdout.startswith(f"yard: {len(expected)} frame")
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--frames 3", "SCENE"),
        ("nowhere", "nowhere"),
        ("yard --frames 0", "no frame"),
        ("yard --frames 5:2", "5:2"),
        ("yard --frames 0:9:0", "0:9:0"),
        ("yard --frames=-3", "-3"),
        ("yard --frames 1.5", "1.5"),
        ("yard --frames 99999999999", "limit"),
        ("yard --size 0x5", "0x5"),
        ("yard --size 99999x99999", "limit"),
        ("yard --jobs 0", "--jobs"),
        ("yard --backend vulkan", "vulkan"),
        ("yard --set camera.fvo=40", "fov"),
        ("yard --shard 0/4", "0/4"),
        ("yard --shard 5/4", "5/4"),
        ("yard --shard half", "half"),
        ("yard --shard 1/2 -o yard.gif", "--shard"),
        ("yard --depth -o yard.gif", "--depth"),
        ("yard --ids --sheet", "--ids"),
        ("yard --sheet -o yard.gif", "PNG"),
        ("yard -o scenes/yard.toml", "not a folder"),
        ("yard --scheduler nonsense", "nonsense"),
        ("yard --scheduler=", "not an address"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(simcli, yard, words, named):
    before = contents(".")
    assert named in simcli("render", *words.split(), status=2).stderr
    assert contents(".") == before


def test_a_known_picture_with_its_depth_and_ids(simcli):
    simcli("render", write_scene(SQUARE), "--frames", "1", "--depth", "--ids", "-o", "new/folder")
    inside = np.zeros((32, 32), bool)
    inside[12:20, 12:20] = True
    assert (pixels("new/folder/frame_00000.png") == np.where(inside[..., None], (200, 50, 50), (32, 48, 64))).all()
    assert np.allclose(np.load("new/folder/depth_00000.npy"), np.where(inside, 4, np.inf))
    assert np.abs(pixels("new/folder/depth_00000.png", None) - np.where(inside, 0.3, 1) * 65535).max() < 1
    assert (pixels("new/folder/ids_00000.png", None) == inside).all()
    assert json.loads(Path("new/folder/ids.json").read_text()) == {"1": "box"}


def test_size_and_overrides(simcli):
    simcli("render", write_scene(SQUARE), "--size", "96x64", "--set", "object.box.color=#00ff00", "-o", "out")
    rows, columns = np.nonzero((pixels("out/frame_00002.png") == (0, 255, 0)).all(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (24, 39, 40, 55)


def test_a_frame_is_the_same_file_however_it_is_asked_for(simcli):
    write_textured_scene()
    simcli("render", "yard", "--jobs", 1, "--backend", "numpy", "-o", "plain")
    expected = contents("plain")
    assert len({data for data, _ in expected.values()}) == 12
    moved = shutil.copytree("scenes", "else where") / Path("other.toml")
    Path("else where/yard.toml").rename(moved)
    moved.write_bytes(moved.read_bytes().replace(b"\n", b"\r\n"))
    for number, words in enumerate(
        [
            ("yard", "--jobs", 7),
            ("yard", "--jobs", 2, "--backend", "numba"),
            ("yard", "--frames", "4,", "--jobs", 3),
            ("yard", "--frames", "5:", "--depth", "--ids"),
            (moved.resolve(),),
        ]
    ):
        simcli("render", *words, "-o", number)
        frames = {name: file for name, file in contents(str(number)).items() if name.startswith("frame")}
        assert frames
        assert frames.items() <= expected.items()


def test_shards_share_a_folder_and_add_up_to_the_whole(simcli, yard):
    simcli("render", "yard", "--frames", "2:9", "-o", "whole")
    simcli("render", "yard", "--frames", "2:9", "--shard", "2/3", "-o", "parts")
    assert frame_numbers("parts") == [3, 6]
    for shard in ("1/3", "3/3"):
        assert "kept" not in simcli("render", "yard", "--frames", "2:9", "--shard", shard, "-o", "parts").stdout
    assert contents("parts") == contents("whole")
    assert "0 frames" in simcli("render", "yard", "--frames", "2", "--shard", "3/3").stdout


@pytest.mark.parametrize(("suffix", "levels"), [("apng", 0), ("png", 0), ("webp", 0), ("gif", 8)])
def test_an_animation_holds_the_frames_in_real_time(simcli, yard, suffix, levels):
    simcli("render", "yard", "--frames", "2:11:3", "-o", "frames")
    simcli("render", "yard", "--frames", "2:11:3", "-o", f"yard.{suffix}")
    with Image.open(f"yard.{suffix}") as animation:
        shown = [np.asarray(image.convert("RGB"), int) for image in ImageSequence.Iterator(animation)]
        assert animation.info["duration"] == 50
    expected = [pixels(path) for path in sorted(Path("frames").iterdir())]
    assert np.abs(np.subtract(shown, expected)).max() <= levels


def test_one_frame_as_a_picture_and_a_speed_of_ones_own(simcli, yard):
    simcli("render", "yard", "--frames", "7,", "-o", "seven.png")
    simcli("render", "yard", "--frames", "7,")
    assert (pixels("seven.png") == pixels("out/yard/frame_00007.png")).all()
    simcli("render", "yard", "--frames", "4:6", "--fps", 4, "-o", "slow.gif")
    with Image.open("slow.gif") as animation:
        assert animation.info["duration"] == 250


def test_a_contact_sheet_shows_each_frame(simcli):
    simcli("render", write_scene(SQUARE), "--sheet")
    assert list(contents("out/yard")) == ["sheet.png"]
    assert (pixels("out/yard/sheet.png") == (200, 50, 50)).all(axis=2).sum() == 3 * 64


def test_shaders_are_never_left_out_silently(simcli):
    Path(write_scene(SHADED).parent, "glow.frag").write_text("void main() {}")
    assert "glow.frag: a fragment shader needs one vec4 output" in simcli("render", "yard", status=2).stderr


@pytest.mark.gl
def test_gl_names_its_driver_and_keeps_only_its_own_frames(simcli):
    simcli("render", write_scene(SQUARE))
    expected = pixels("out/yard/frame_00001.png")
    said = simcli("render", "yard", "--backend", "gl").stdout
    assert "with gl (" in said
    assert "kept" not in said
    assert np.abs(pixels("out/yard/frame_00001.png") - expected.astype(int)).max() <= 1
    assert "kept 3 " in simcli("render", "yard", "--backend", "gl").stdout


def test_the_sheet_of_a_models_full_view_leaves_out_no_view(simcli):
    Path("tri.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n", encoding="utf-8")
    assert "tri: 14 frames to " in simcli("render", "tri.obj", "--full", "--sheet", "--size", "16x16").stdout
