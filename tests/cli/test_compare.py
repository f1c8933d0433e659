import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.formats.animation import write_animation
from simcli.formats.atomic import write_atomically
from simcli.formats.images import read_rgba8
from simcli.formats.png import write_png

RESULTS = Path("simcli-results/compare")


def picture(spot=0):
    pixels = np.full((40, 60, 4), 255, np.uint8)
    pixels[..., :3] = (np.add.outer(np.arange(40), np.arange(60))[..., None] + [0, 30, 60]).astype(np.uint8)
    pixels[10:20, 10:20, 0] += spot
    return pixels


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def folders(simcli):
    for side in "ea":
        write_png(f"{side}/2.png", picture())
        write_png(f"{side}/sub dir/é.png", picture())
        write_atomically(f"{side}/10.csv", "tick,x\n0,1.5\n1,2000000.5\n")


def test_equal_folders_pass_and_leave_nothing(simcli, folders):
    write_atomically("a/notes.txt", "")
    write_atomically("a/._2.png", "")
    result = simcli("compare", "e", "a", "--json", "-")
    report = json.loads(result.stdout)
    assert (report["status"], report["skipped"]) == ("pass", ["notes.txt"])
    assert [(file["name"], file["status"]) for file in report["files"]] == [
        (name, "pass") for name in ("2.png", "10.csv", "sub dir/é.png")
    ]
    assert "all 3 files passed" in result.stderr
    assert not RESULTS.parent.exists()


def test_exact_is_about_pixels_not_encodings(simcli):
    write_png("e.png", picture())
    Image.fromarray(picture()).save("rgba.png")
    Image.fromarray(picture()[..., :3].copy()).save("rgb.bmp")
    write_png("palette.png", picture(), small=True)
    write_png("deep.png", picture() * np.uint16(257))
    for name in ("rgba.png", "rgb.bmp", "palette.png", "deep.png"):
        simcli("compare", "e.png", name, "--exact")
        simcli("compare", name, "e.png", "--exact")
    Image.fromarray(picture(1)).save("near.png")
    write_png("deep.png", picture() * np.uint16(257) ^ 1)
    for name in ("near.png", "deep.png"):
        simcli("compare", "e.png", name)
        simcli("compare", name, "e.png", "--exact", status=1)


def test_one_run_reports_every_kind_of_failure(simcli, folders):
    write_png("e/gone.png", picture())
    write_png("a/new.png", picture())
    write_png("a/2.png", picture()[1:])
    write_png("a/sub dir/é.png", picture(50))
    write_atomically("a/10.csv", "tick,x\n0,1.5\n")
    simcli("compare", "e", "a", "--json", "out.json", "--jobs", 3, status=1)
    causes = ["size", "values", "missing", "extra", "pixels"]
    assert [file["cause"] for file in json.loads(Path("out.json").read_text())["files"]] == causes
    for side in "ea":
        write_atomically(f"{side}/1.png", Path("e/2.png").read_bytes()[:-20])
    result = simcli("compare", "e", "a", "--json", "out.json", status=2)
    assert "1.png: damaged PNG" in result.stderr
    assert [file["cause"] for file in json.loads(Path("out.json").read_text())["files"]] == ["unreadable", *causes]


@pytest.mark.parametrize("flags", [[], ["--exact"]])
def test_the_printed_tolerance_passes(simcli, folders, flags):
    write_png("a/2.png", picture(30))
    write_png("a/sub dir/é.png", picture(20))
    write_atomically("a/10.csv", "tick,x\n0,1.5\n1,2000000.6\n")
    write_atomically("e/more.csv", "tick,X,my y\n0,1.5,7\n")
    write_atomically("a/more.csv", "tick,X,my y\n0,1.501,7.25\n")
    (line,) = (each for each in simcli("compare", "e", "a", *flags, status=1).stdout.splitlines() if "smallest" in each)
    simcli("compare", "e", "a", *shlex.split(line.partition(": ")[2]))


def test_failures_leave_pictures_until_they_are_mended(simcli, folders):
    write_png("a/sub dir/é.png", picture(50))
    write_atomically(RESULTS / "mine.diff.png", "not made by simcli")
    simcli("compare", "e", "a", status=1)
    assert (read_rgba8(RESULTS / "sub dir/é.actual.png") == picture(50)).all()
    assert (read_rgba8(RESULTS / "sub dir/é.expected.png") == picture()).all()
    simcli("compare", RESULTS / "sub dir/é.actual.png", "a/sub dir/é.png")
    assert (RESULTS / "sub dir/é.actual.png").exists()
    simcli("compare", "e", "e")
    assert files_in(RESULTS) == ["mine.diff.png"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_nothing_outside_the_results_is_written_or_deleted(simcli, folders):
    write_png("a/2.png", picture(50))
    write_png("a/sub dir/é.png", picture(50))
    write_atomically("outside/x.diff.png", "kept")
    outside = Path("outside").resolve()
    listed = ["../../outside/x.diff.png", f"{outside}/x.diff.png", "sub dir/x.diff.png"]
    write_atomically(RESULTS / "simcli-compare.json", json.dumps({"pictures": listed}))
    (RESULTS / "sub dir").symlink_to(outside)
    (RESULTS / "2.diff.png").symlink_to(outside / "x.diff.png")
    Path("a/loop").symlink_to(".")
    simcli("compare", "e", "a", status=1)
    assert [path.read_text() for path in outside.iterdir()] == ["kept"]


def test_the_verdict_stands_if_pictures_cannot_be_saved(simcli, folders):
    write_png("a/2.png", picture(50))
    assert "cannot save" in simcli("compare", "e", "a", "--results", "e/10.csv", status=1).stderr


def test_empty_folders_fail(simcli):
    Path("e").mkdir()
    assert "nothing to compare" in simcli("compare", "e", "e", status=1).stdout


def test_image_options(simcli):
    write_png("e.png", picture())
    write_png("a.png", picture(50))
    write_png("mask.png", (picture(50) != picture())[..., 0] * np.uint8(255))
    for flags in (["--ignore-region", "10,10,10,10"], ["--ignore-mask", "mask.png"], ["--allow-pixels", 100]):
        simcli("compare", "e.png", "a.png", *flags)
    simcli("compare", "e.png", "a.png", "--allow-pixels", 99, status=1)
    write_png("a.png", picture(3))
    simcli("compare", "e.png", "a.png", "--tolerance-levels", 0, status=1)


@pytest.mark.parametrize("suffix", [".gif", ".png"])
def test_every_frame_of_an_animation_counts(simcli, suffix):
    for name, spots in {"e": [0, 20, 40], "a": [0, 20, 90], "short": [0, 20]}.items():
        write_animation(name + suffix, map(picture, spots), fps=10)
    assert "frame 2: 100 pixels changed" in simcli("compare", f"e{suffix}", f"a{suffix}", status=1).stdout
    assert "frames: 2, expected 3" in simcli("compare", f"e{suffix}", f"short{suffix}", status=1).stdout


def test_cells_cannot_steer_the_terminal(simcli):
    write_atomically("e.csv", "tick,note\n0,a\n")
    write_atomically("a.csv", 'tick,note\n0,"\x1b[2J\n::error::x"\n')
    assert r"\x1b[2J\n::error" in simcli("compare", "e.csv", "a.csv", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("e/3.png a/2.png", "no such file or folder. Did you mean '2.png'"),
        ("e a/2.png", "only one of"),
        ("e/2.png a/10.csv", "only one of"),
        ("e a --abs-tolerance xx=1", "no table has a column 'xx'"),
        ("e a --abs-tolerance nan", "'nan' is not a tolerance"),
        ("e a --ignore-region 1,2,0,4", "'1,2,0,4' is not left, top"),
        ("e a --exact --tolerance-levels 0", "cannot be combined with --tolerance-levels"),
        ("e a --results a", "being compared"),
    ],
)
def test_bad_usage(simcli, folders, arguments, message):
    assert message in simcli("compare", *arguments.split(), status=2).stderr


def test_accept_takes_a_comparison_unless_a_test_could_be_meant(simcli, folders):
    write_png("a/2.png", picture(50))
    assert "simcli accept --expected e\n" in simcli("compare", "e", "a", status=1).stdout
    write_atomically("simcli-results/test/walk/verdict.json", "{}")
    assert "not accepted without --expected e" in simcli("accept", status=None).stderr
    assert (read_rgba8("e/2.png") == picture()).all()
    assert "replaced e/2.png" in simcli("accept", "--expected", "e").stdout
    Path("simcli-results/test/walk/verdict.json").unlink()
    write_png("a/2.png", picture(90))
    simcli("compare", "e", "a", status=1)
    simcli("accept")
    simcli("compare", "e", "a", "--exact")
