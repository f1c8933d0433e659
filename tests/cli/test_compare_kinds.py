"""`simcli compare` on labels, floats, animations, and files that it cannot look into."""

import io
import json
import re
import shlex
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.formats import arrays
from simcli.formats.animation import write_animation
from simcli.formats.atomic import write_atomically
from simcli.formats.images import read_rgba8
from simcli.formats.png import write_png
from tests.support import missing

DEPTH = np.add.outer(np.linspace(2, 10, 24), np.linspace(0, 2, 32)).astype(np.float32)
COLOURS = {"A": (255, 0, 0, 255), "B": (0, 0, 255, 255)}


def changed(array, where, by):
    array = array.copy()
    array[where] += by
    return array


def entries(simcli, *arguments, status=1):
    return json.loads(simcli("compare", *arguments, "--json", "-", status=status).stdout)["files"]


@pytest.fixture
def library():
    try:
        return arrays._open_image_io()
    except ImportError:
        missing("needs OpenImageIO")


def write_floats(library, name, pixels, channels=(), kind="float", **attributes):
    spec = library.ImageSpec(*pixels.shape[1::-1], pixels.shape[2], kind)
    spec.channelnames = channels or spec.channelnames
    for key, value in attributes.items():
        spec.attribute(key, value)
    file = library.ImageOutput.create(name)
    assert file.open(name, spec)
    assert file.write_image(np.ascontiguousarray(pixels))
    file.close()


def test_an_object_that_leaves_an_id_image_fails(simcli):
    write_atomically("s.toml", 'camera = {position = [0, 0, -3]}\nobject = [{name = "box", shape = "cube"}]')
    for side, more in (("e", ()), ("a", ("--set", "object.box.visible=false"))):
        simcli("render", "s.toml", "--ids", "--frames", 1, "--size", "64x48", "--backend", "numpy", "-o", side, *more)
        Path(f"{side}.png").write_bytes(Path(side, "ids_00000.png").read_bytes())
    for pair in (("e/ids_00000.png", "a/ids_00000.png"), ("e.png", "a.png")):
        (entry,) = entries(simcli, *pair, "--tolerance-levels", 50)
        assert "changed label (the first is 0, expected 1)" in entry["summary"]
        assert "passing_flags" not in entry
        assert read_rgba8(entry["pictures"]["expected"])[24, 32, :3].min() >= 64


def test_labels_in_colour_are_told_by_name_or_by_option(simcli):
    labels = np.full((20, 30, 3), (200, 90, 7), np.uint8)
    for name in ("segmentation/0.png", "view.png"):
        write_png(f"e/{name}", labels)
        write_png(f"a/{name}", changed(labels, np.s_[5:10, 5:10, 0], 1))
    assert [file["status"] for file in entries(simcli, "e", "a")] == ["fail", "pass"]
    flags = "--labels", "view.*", "--not-labels", "seg*"
    assert [file["status"] for file in entries(simcli, "e", "a", *flags)] == ["pass", "fail"]
    assert "matches 'veiw.png'" in simcli("compare", "e", "e", "--labels", "veiw.png").stderr


@pytest.mark.parametrize(
    ("expected", "actual", "passes"),
    [
        (DEPTH, DEPTH * np.float32(1 + 1e-6), True),
        (DEPTH, DEPTH.astype(">f8"), True),
        (DEPTH, DEPTH.astype(np.float16), True),
        (DEPTH, DEPTH[..., None], True),
        (DEPTH, changed(DEPTH, (3, 4), 0.001), False),
        (DEPTH * 1e-12, changed(DEPTH, (3, 4), 0.001) * 1e-12, False),
        (changed(DEPTH, (0, 0), 1e6), changed(changed(DEPTH, (0, 0), 1e6), (3, 4), 0.001), False),
        (changed(DEPTH, (0, 0), np.nan), changed(DEPTH, (0, 0), np.nan), True),
        (changed(DEPTH, (0, 0), np.inf), changed(DEPTH, (0, 0), np.inf) * np.float32(1 + 1e-6), True),
        (changed(DEPTH, (0, 0), np.inf), DEPTH, False),
        (DEPTH, changed(DEPTH, (0, 0), np.nan), False),
        (DEPTH, DEPTH.T, False),
        (1.7e9 + np.arange(9.0), 1.7e9 + np.arange(9.0) + 0.001, False),
        (np.array([2**60]), np.array([2**60 + 1]), False),
        (np.array(["run", "jump"]), np.array(["run", "fall"]), False),
        (np.array(["1"]), np.array([1]), False),
        (np.array([1j, 2]), np.array([1.1j, 2]), False),
        (np.array(1.5), np.array(2.5), False),
        (np.zeros((0, 3)), np.zeros((0, 3)), True),
        (np.full((9, 9, 3), 99, np.uint8), np.full((9, 9, 3), 100, np.uint8), True),
    ],
)
def test_arrays_are_compared_in_their_own_units(simcli, expected, actual, passes):
    np.save("e.npy", expected)
    np.save("a.npy", actual)
    simcli("compare", "e.npy", "a.npy", status=int(not passes))


def test_an_array_says_where_and_what_would_pass(simcli):
    for side, depth in (("e", DEPTH), ("a", changed(DEPTH, np.s_[3:5, 4:7], 0.0123))):
        Path(side).mkdir()
        np.savez(f"{side}/run.npz", depth=depth, ids=np.arange(5))
    (entry,) = entries(simcli, "e", "a")
    assert entry["summary"].startswith("depth: 6 pixels changed in 3x2 at (4, 3)")
    assert entry["passing_flags"] == ["--abs-tolerance", "run.npz=0.013"]
    assert np.argwhere(read_rgba8(entry["pictures"]["diff"])[..., 1] == 40).min(axis=0).tolist() <= [3, 4]
    for flags in (
        entry["passing_flags"],
        ["--ignore-region", "4,3,3,2"],
        ["--allow-pixels", 6],
        ["--rel-tolerance", 0.01],
    ):
        simcli("compare", "e", "a", *flags)
    simcli("compare", "e", "a", "--abs-tolerance", 0.012, status=1)
    np.savez("a/run.npz", depth=DEPTH, ids=np.arange(5) + 1)
    simcli("compare", "e", "a", "--abs-tolerance", 5, status=1)
    np.savez("a/run.npz", depth=DEPTH)
    assert entries(simcli, "e", "a")[0]["summary"] == "missing: ids"


def test_arrays_that_cannot_be_read_are_errors(simcli):
    np.save("e.npy", DEPTH)
    np.save("objects.npy", np.array([{}]))
    write_atomically("short.npy", Path("e.npy").read_bytes()[:-9])
    write_atomically("text.npy", "1 2 3")
    for name, message in {"objects": "holds Python objects", "short": "damaged array", "text": "not a numpy"}.items():
        assert message in simcli("compare", "e.npy", f"{name}.npy", status=2).stderr


@pytest.mark.parametrize("suffix", [".exr", ".hdr", ".pfm", ".tiff"])
def test_light_brighter_than_white_counts(simcli, library, suffix):
    light = np.repeat(np.round(DEPTH * 4)[..., None] / 4, 3, axis=2)  # exact in every format
    write_floats(library, f"e{suffix}", light)
    write_floats(library, f"a{suffix}", changed(light, np.s_[2:4, 5:8], 2))
    np.save("e.npy", light)
    simcli("compare", "e.npy", f"e{suffix}", "--exact")
    assert entries(simcli, f"e{suffix}", f"a{suffix}")[0]["array"]["box"] == [5, 2, 3, 2]
    write_atomically(f"a{suffix}", Path(f"e{suffix}").read_bytes()[:150])
    assert "damaged image" in simcli("compare", f"e{suffix}", f"a{suffix}", status=2).stderr


def test_a_pfm_is_stored_from_the_bottom_up(tmp_path):
    (tmp_path / "f.pfm").write_bytes(b"Pf\n1 2\n-1.0\n" + struct.pack("<2f", 7.5, -250))
    assert arrays.read_array(tmp_path / "f.pfm").tolist() == [[-250], [7.5]]


def test_each_layer_of_an_exr_has_its_own_units(simcli, library):
    layers = np.dstack([DEPTH * 1e5] * 3 + [DEPTH])
    write_floats(library, "e.exr", layers, ("R", "G", "B", "Z"))
    write_floats(library, "a.exr", changed(layers, (3, 4, 3), 0.01), ("R", "G", "B", "Z"))
    assert entries(simcli, "e.exr", "a.exr")[0]["summary"].startswith("Z: 1 pixel changed")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_upright_and_a_jpeg_is_not(library, tmp_path, orientation):
    stored = np.arange(6, dtype=np.uint8).reshape(2, 3)
    # Where the stored first row and first column belong, as TIFF 6.0 lists them.
    upright = [stored, stored[:, ::-1], stored[::-1, ::-1], stored[::-1]]
    upright += [stored.T, stored.T[:, ::-1], stored.T[::-1, ::-1], stored.T[::-1]]
    tags = Image.Exif()
    tags[274] = orientation
    for name, pixels in {"f.tiff": stored, "f.jpg": stored, "float.tiff": np.float32(stored)}.items():
        Image.fromarray(pixels).save(tmp_path / name, exif=tags)
    write_floats(library, str(tmp_path / "colour.tiff"), np.dstack([np.float32(stored)] * 3), Orientation=orientation)
    assert arrays.read_array(tmp_path / "colour.tiff")[..., 0].tolist() == upright[orientation - 1].tolist()
    assert read_rgba8(tmp_path / "f.tiff")[..., 0].tolist() == upright[orientation - 1].tolist()
    assert arrays.read_array(tmp_path / "float.tiff").tolist() == upright[orientation - 1].tolist()
    assert read_rgba8(tmp_path / "f.jpg").shape == (2, 3, 4)


def test_without_the_library_floats_in_colour_must_have_the_same_bytes(simcli, monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenImageIO", None)
    monkeypatch.setattr(arrays, "_open_image_io", arrays._open_image_io.__wrapped__)
    for name, light in {"e": 1, "same": 1, "a": 2}.items():
        write_atomically(f"{name}.pfm", b"PF\n1 1\n-1.0\n" + struct.pack("<3f", light, 0, 0))
        Image.fromarray(DEPTH * light).save(f"{name}.tiff")
    simcli("compare", "e.pfm", "same.pfm")
    assert "simcli[hdr]" in simcli("compare", "e.pfm", "a.pfm", status=1).stdout
    assert entries(simcli, "e.tiff", "a.tiff")[0]["cause"] == "values"


def animate(name, letters, **options):
    first, *rest = (Image.new("RGBA", (4, 4), COLOURS[letter]) for letter in letters)
    first.save(name, save_all=True, append_images=rest, **{"duration": 100, "loop": 0, "lossless": True} | options)


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_the_timing_of_an_animation_counts(simcli, suffix):
    animate(f"e{suffix}", "AAB")
    for letters, options in (("ABB", {}), ("AAB", {"duration": 110}), ("AAB", {"loop": 2})):
        animate(f"a{suffix}", letters, **options)
        assert entries(simcli, f"e{suffix}", f"a{suffix}")[0]["cause"] == "timing"


def test_one_animation_is_the_same_in_every_format(simcli):
    for suffix in (".gif", ".webp", ".apng"):
        write_animation(f"f{suffix}", (np.full((4, 4, 4), COLOURS[letter], np.uint8) for letter in "AABAB"), fps=30)
    for pair in (("f.gif", "f.webp"), ("f.apng", "f.webp"), ("f.apng", "f.gif")):
        simcli("compare", *pair, "--exact")


def test_what_is_no_frame_is_not_compared(simcli):
    red, blue = (Image.new("RGB", (4, 4), colour[:3]) for colour in COLOURS.values())
    red.save("plain.jpg")
    red.save("two.jpg", "MPO", save_all=True, append_images=[blue])
    simcli("compare", "plain.jpg", "two.jpg", "--exact")
    red.save("plain.png", save_all=True, append_images=[blue])
    blue.save("still.png", save_all=True, append_images=[red, blue], default_image=True)
    simcli("compare", "plain.png", "still.png", "--exact")
    red.save("red.png")
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save(file := io.BytesIO(), "TGA")
    for alpha_bits, status in ((0, 0), (8, 1)):
        write_atomically("f.tga", file.getvalue()[:17] + bytes([alpha_bits]) + file.getvalue()[18:])
        simcli("compare", "red.png", "f.tga", status=status)


@pytest.mark.parametrize("name", ["run.mp4", "sky.KTX2", "run.h5"])
def test_what_cannot_be_looked_into_must_have_the_same_bytes(simcli, name):
    for side in "ea":
        write_atomically(f"{side}/{name}", b"\0\0\0\x20ftyp1")
    simcli("compare", "e", "a")
    write_atomically(f"a/{name}", b"\0\0\0\x20ftyp2")
    for pair in (("e", "a"), (f"e/{name}", f"a/{name}")):
        (entry,) = entries(simcli, *pair)
        assert entry["cause"] == "bytes"
        assert "text" not in entry["summary"]


def test_other_files_that_differ_are_named_and_can_be_brought_in(simcli):
    for side, x in (("e", "1.5"), ("a", "1.50"), ("moved", "1.6")):
        write_png(f"{side}/0.png", np.zeros((4, 4, 3), np.uint8))
        write_atomically(f"{side}/poses.txt", f"0.0 0 0 0 0 0 0 1\n0.1 {x} 0 0 0 0 0 1\n")
        write_atomically(f"{side}/notes.txt", 'a "remark\nand, another\n')
    text = simcli("compare", "e", "moved").stdout
    assert "not the same: poses.txt. To compare, add --include '*.txt'" in text
    simcli("compare", "e", "a", "--include", "*.txt")
    assert [file["cause"] for file in entries(simcli, "e", "moved", "--include", "*.txt")] == [None, None, "values"]
    write_atomically("a/notes.txt", 'a "remark\nand, a third\n')
    simcli("compare", "e", "a", "--include", "notes.txt", status=1)


def test_each_kind_of_failure_has_a_line_ahead_of_the_repeats(simcli):
    for index in range(40):
        write_png(f"e/frame_{index}.png", np.full((8, 8, 3), 100, np.uint8))
        write_png(f"a/frame_{index}.png", np.full((8 + (index == 35), 8, 3), 200, np.uint8))
    Path("a/frame_30.png").unlink()
    write_atomically("e/state.csv", "tick,x\n0,1\n")
    write_atomically("a/state.csv", "tick,x\n0,2\n")
    lines = simcli("compare", "e", "a", status=1).stdout.splitlines()
    assert [line.split()[0] for line in lines[:5]] == [f"frame_{n}.png" for n in (0, 30, 35)] + [
        "state.csv",
        "frame_1.png",
    ]
    assert lines[20].startswith("21 more failed (pixels): frame_17.png")


def test_a_suggested_tolerance_is_that_files_own_and_still_tests_something(simcli):
    ramp = np.tile(np.arange(0, 200, 5, dtype=np.uint8)[:, None], (30, 1, 3))
    for name, by in {"faint": 9, "stronger": 20, "gone": 120}.items():
        write_png(f"e/{name}.png", ramp)
        write_png(f"a/{name}.png", changed(ramp, np.s_[5:20, 5:20, 1], by))
    for name, x in {"near": 10.25, "far": 17}.items():
        write_atomically(f"e/{name}.csv", "tick,x\n0,0\n1,5\n2,10\n")
        write_atomically(f"a/{name}.csv", f"tick,x\n0,0\n1,5\n2,{x}\n")
    text = simcli("compare", "e", "a", status=1).stdout
    suggested = dict(re.findall(r"^(\S+) .*would pass with (.*)", text, re.MULTILINE))
    assert sorted(suggested) == ["faint.png", "near.csv", "stronger.png"]
    assert len(set(suggested.values())) == 3
    assert "smallest tolerance" not in text
    for name, flags in suggested.items():
        simcli("compare", f"e/{name}", f"a/{name}", *shlex.split(flags))
