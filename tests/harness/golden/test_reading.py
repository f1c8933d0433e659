import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from simcli.base.errors import SimcliError
from simcli.harness.check import check_scene
from simcli.harness.golden.logs import measure_text
from simcli.harness.golden.reading import open_golden
from simcli.harness.settings import Settings
from simcli.pipeline.loading import load_scene
from tests.support.fuzz import mutations
from tests.support.goldens import CLUSTER, SWARM, contents, edit, edit_manifest, verdict_of, write_scene

GOLDEN = Path("golden/yard")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture(autouse=True)
def _golden(simcli):
    write_scene()
    simcli("test", "--update")


def one_pixel_off(path):
    image = Image.open(path).convert("RGB")
    image.putpixel((5, 5), (1, 2, 3))
    image.save(path)


def conflicted(path):
    path.write_bytes(b"<<<<<<< HEAD\n" + path.read_bytes() + b"=======\n>>>>>>> theirs\n")


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("frame_00006.png", one_pixel_off, "no longer matches the manifest"),
        ("ids_00000.png", one_pixel_off, "no longer matches the manifest"),
        ("frame_00011.png", lambda path: path.write_bytes(POINTER), "Git LFS pointer"),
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
    (GOLDEN / "manifest.json").write_text('{"format": 2, "layout": "unknown"}')
    before = contents(GOLDEN)
    assert "has format 2, and this simcli reads format 1. Upgrade simcli." in simcli("test", *flags, status=2).stderr
    assert contents(GOLDEN) == before


def test_keys_that_a_later_release_adds_are_skipped(simcli):
    edit_manifest(later={"key": 1})
    assert verdict_of(simcli, status=0)["status"] == "pass"


def mutated_goldens(folder, count):
    """Mends the manifest's digest of a mutated log, or the damage would never reach the parser."""
    whole = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    for number, path in enumerate(whole):
        for data in mutations([whole[path]], count // len(whole), seed=number):
            path.write_bytes(data)
            if path.name != "manifest.json" and path.suffix != ".png":
                manifest = json.loads(whole[folder / "manifest.json"])
                manifest["files"][path.name] = measure_text(path)[0]
                (folder / "manifest.json").write_text(json.dumps(manifest))
            yield
        for each, data in whole.items():
            each.write_bytes(data)


@pytest.fixture
def swarm(simcli):
    path = write_scene(CLUSTER + "[golden]\nkey_frames = [4]\n", "cluster")
    Path("scenes/swarm.csv").write_text(SWARM)
    simcli("test", path, "--update")
    return path


@pytest.mark.slow
def test_ten_thousand_mutated_goldens_are_read_or_refused(swarm):
    refused = 0
    for _ in mutated_goldens(Path("golden/cluster"), 10_003):
        try:
            golden = open_golden(Path("golden/cluster"))
            golden.verify()
            golden.inputs()
            assert len(list(golden.states())) + len(list(golden.frames())) + len(list(golden.sets())) > 0
        except SimcliError:
            refused += 1
    assert 5000 < refused < 10_000


@pytest.mark.slow
@pytest.mark.parametrize("override", ["gravity.G=2", "bodies.0.color=#ff0000"])
def test_a_failure_is_explained_against_any_mutated_golden(swarm, override):
    scene = load_scene(swarm, overrides=[override])
    causes = set()
    for _ in mutated_goldens(Path("golden/cluster"), 140):
        try:
            causes.add(check_scene(scene, Settings(jobs=1)).cause)
        except SimcliError as error:
            assert "format" in str(error)
        shutil.rmtree("simcli-results")
    assert causes >= {"missing"} and None not in causes and len(causes) > 1
