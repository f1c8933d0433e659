import contextlib
import dataclasses
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image

from simcli.base.errors import SimcliError
from simcli.harness.judge.finding import explain
from simcli.harness.judge.frames import FrameFinding, mismatches
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.policy import Policy
from simcli.harness.record.logs import measure_text
from simcli.harness.record.recording import Recording, UnusableGolden, open_recording
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.prose import verdict_of as in_words
from tests.support.fuzz import mutations
from tests.support.goldens import (
    CLUSTER,
    SHORT_YARD,
    SWARM,
    contents,
    edit,
    edit_manifest,
    scene_with_golden,
    verdict_of,
    write_scene,
)

GOLDEN = Path("golden/yard")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture(autouse=True)
def _golden(simcli):
    scene_with_golden(simcli, SHORT_YARD)


def one_pixel_off(path):
    image = Image.open(path).convert("RGB")
    image.putpixel((5, 5), (1, 2, 3))
    image.save(path)


def conflicted(path):
    path.write_bytes(b"<<<<<<< HEAD\n" + path.read_bytes() + b"=======\n>>>>>>> theirs\n")


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("frame_00001.png", one_pixel_off, "no longer matches the manifest"),
        ("ids_00000.png", one_pixel_off, "no longer matches the manifest"),
        ("frame_00001.png", lambda path: path.write_bytes(POINTER), "Git LFS pointer"),
        ("frame_00000.png", lambda path: path.write_bytes(path.read_bytes()[:90]), "is damaged"),
        ("frame_00000.png", Path.unlink, "is missing"),
        ("manifest.json", conflicted, "merge conflict"),
        ("manifest.json", lambda path: path.write_text("[]"), "is damaged"),
        ("manifest.json", lambda path: edit(path, '"inputs.json"', '"../yard/inputs.json"'), "which no golden has"),
        ("manifest.json", lambda path: edit(path, '"heading",', ""), "do not fit the digests"),
        ("manifest.json", Path.unlink, "is missing"),
        ("trajectory.jsonl", conflicted, "merge conflict"),
        ("trajectory.jsonl", lambda path: edit(path, '"y":2.0', '"y":2.5'), "no longer matches"),
        ("frames.jsonl", lambda path: path.write_text(""), "no longer matches"),
    ],
)
def test_a_damaged_golden_fails_with_the_reason_and_an_update_mends_it(simcli, file, damage, message):
    whole = contents(GOLDEN)
    damage(GOLDEN / file)
    verdict = verdict_of(simcli)
    assert verdict["cause"] == "missing"
    assert file in verdict["summary"]
    assert message in verdict["summary"]
    simcli("test", "--update")
    assert contents(GOLDEN) == whole


def test_crlf_line_ends_and_repacked_pictures_pass_and_stay(simcli):
    for path in (*GOLDEN.glob("*.json*"), Path("scenes/yard.toml")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for path in GOLDEN.glob("*.png"):
        Image.open(path).convert("RGBA").save(path, compress_level=0)
    before = contents(GOLDEN, times=True)
    simcli("test")
    simcli("test", "--update")
    assert contents(GOLDEN, times=True) == before


@pytest.mark.parametrize("flags", [(), ("--update",)])
def test_a_newer_format_is_refused_and_left_alone(simcli, flags):
    (GOLDEN / "manifest.json").write_text('{"format": 3, "layout": "unknown"}')
    before = contents(GOLDEN)
    assert (
        "has format 3, and this simcli reads up to format 2. Upgrade simcli." in simcli("test", *flags, status=2).stderr
    )
    assert contents(GOLDEN) == before


def test_keys_that_a_later_release_adds_are_skipped(simcli):
    edit_manifest(later={"key": 1})
    assert verdict_of(simcli, status=0)["status"] == "pass"


def mutated_files(folder, count, seed):
    """Mends the manifest's digest of a mutated log, or the damage would never reach the parser."""
    whole = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    sound = open_recording(folder)
    for number, path in enumerate(whole):
        with path.open("r+b", buffering=0) as file:
            for data in (*mutations([whole[path]], count // len(whole), seed=seed + number), whole[path]):
                file.seek(0)
                file.truncate(file.write(data))
                with contextlib.suppress(SimcliError):
                    golden = open_recording(folder) if path.name == "manifest.json" else sound
                    if path.name != "manifest.json" and path.suffix != ".png":
                        files = golden.manifest.files | {path.name: measure_text(path)[0]}
                        golden = Recording(folder, dataclasses.replace(golden.manifest, files=files))
                    golden.verify() if path.name == "manifest.json" else golden.verify_file(path.name)
                    yield golden


@pytest.mark.slow
@pytest.mark.parametrize(("override", "seed"), [("gravity.G=2", 0), ("bodies.0.color=#ff0000", 100)])
def test_thousands_of_mutated_goldens_are_refused_or_explain_a_failure(simcli, override, seed):
    path = write_scene(CLUSTER + "[golden]\nkey_frames = [4]\n", "cluster")
    Path("scenes/swarm.csv").write_text(SWARM)
    simcli("test", path, "--update")
    simcli("test", path, "--set", override, status=1)
    actual = open_recording(Path("simcli-results/test/cluster/actual"))
    outcomes = Counter()
    for golden in mutated_files(Path("golden/cluster"), 2506, seed):
        try:
            frames = FrameFinding()
            for mismatch in mismatches(golden.stills(), actual.stills(), ImageRule(exact=True)):
                frames.add(mismatch)
            outcomes[
                in_words(explain(golden, actual, frames, Policy()), Verdict(name="cluster", status="pass")).cause
            ] += 1
        except UnusableGolden:
            outcomes["damaged"] += 1
    assert outcomes["damaged"] > 100
    assert outcomes["simulation" if "gravity" in override else "rendering"] > 100
