import re
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

from simcli.pipeline import frame_files
from tests.support.goldens import contents, edit
from tests.support.renders import paint_sign, write_coded_scene, write_textured_scene

SCENE = Path("scenes/yard.toml")


@pytest.fixture
def resume(simcli):
    """Renders into `out`, checks that it then equals a fresh render, and returns how many frames were kept."""

    def run(*words):
        said = simcli("render", "yard", "--size", "32x24", "-o", "out", *words).stdout
        simcli("render", "yard", "--size", "32x24", "-o", "fresh", "--redraw", *words)
        assert contents("out") == contents("fresh")
        return int(found[1]) if (found := re.search(r"kept (\d+) ", said)) else 0

    write_textured_scene()
    return run


def test_kept_frames_are_not_written_again(resume):
    assert resume("--frames", "5") == 0
    before = contents("out", times=True)
    assert resume() == 5
    assert before.items() < contents("out", times=True).items()
    assert resume("--backend", "numba", "--jobs", 1) == 12
    assert resume("--redraw") == 0


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda: edit(SCENE, "#c83232", "#c83233"), 0),
        (lambda: edit(SCENE, "pitch = -15", "pitch = -15\nfov = 61"), 0),
        (lambda: edit(SCENE, "[render]", "[render]\nantialias = 2"), 0),
        (lambda: edit(SCENE, "frames = 12", "frames = 12\nticks_per_frame = 2"), 0),
        (lambda: paint_sign("scenes", seed=2), 0),
        (lambda: edit(SCENE, "5 mouse 40", "5 mouse 41"), 6),
        (lambda: edit(SCENE, "frames = 12", "frames = 14  # longer"), 12),
        (lambda: paint_sign("scenes", seed=1, compress_level=0), 12),
    ],
    ids=["colour", "lens", "antialias", "clock", "texture", "script", "length", "encoding"],
)
def test_only_frames_of_the_same_inputs_are_kept(resume, change, kept):
    resume()
    change()
    assert resume() == kept


def test_another_size_override_or_build_keeps_nothing(resume, monkeypatch):
    resume("--frames", "2")
    assert resume("--frames", "2", "--size", "24x32") == 0
    assert resume("--frames", "2", "--size", "24x32", "--set", "render.ambient=0.3") == 0
    monkeypatch.setattr(frame_files, "build_id", lambda: "0.0.1+00000000")
    assert resume("--frames", "2", "--size", "24x32", "--set", "render.ambient=0.3") == 0


def test_what_users_code_reads_on_its_own_cannot_leave_a_stale_frame(resume):
    write_coded_scene()
    resume()
    assert resume() == 12
    Path("scenes/pace.txt").write_text("0.2")
    assert resume() == 7


def test_damaged_edited_and_misnamed_files_are_drawn_again(resume):
    resume()
    frames = sorted(Path("out").iterdir())
    frames[0].write_bytes(b"")
    frames[1].write_bytes(frames[1].read_bytes()[:-1])
    frames[2].write_bytes(frames[2].read_bytes()[:-40] + bytes(40))
    frames[3].write_bytes(frames[4].read_bytes())
    frames[5].unlink()
    with Image.open(frames[6]) as image:  # as an editor that keeps text chunks would
        info = PngImagePlugin.PngInfo()
        info.add_text("simcli", image.text["simcli"])
        image.putpixel((0, 0), (1, 2, 3))
        image.save(frames[6], pnginfo=info)
    assert resume() == 6


def test_a_frame_is_kept_only_with_all_the_buffers_asked_for(resume):
    resume("--frames", "4")
    both = ("--frames", "4", "--depth", "--ids")
    assert resume(*both) == 0
    Path("out/depth_00000.npy").write_bytes(Path("out/depth_00000.npy").read_bytes()[:-4])
    Path("out/depth_00001.png").unlink()
    Path("out/ids_00002.png").write_bytes(Path("out/frame_00002.png").read_bytes())
    assert resume(*both) == 1
    assert resume("--frames", "4") == 4
