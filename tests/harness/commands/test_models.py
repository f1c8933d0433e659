"""A model file as the subject of `test`, `accept` and `audit`."""

import json
import shutil
from pathlib import Path

import pytest

import simcli as api
from tests.support.models import SQUARE, Gltf, arm

pytestmark = pytest.mark.filterwarnings("ignore::simcli.base.errors.SimcliWarning")

SMALL = ("--set", "render.size=[48,48]")


@pytest.fixture
def check(simcli):
    def run(gltf, *options, command="test", status=0):
        Path("arm.glb").write_bytes(gltf.glb())
        result = simcli(command, "arm.glb", *SMALL, *options, "--json", "out.json", status=status)
        return json.loads(Path("out.json").read_text())["scenes"][0] | {"stderr": result.stderr}

    return run


def test_what_no_frame_shows_still_fails_in_words_and_can_be_accepted(check, simcli):
    assert check(arm(), "--update")["frames"] == 14 + 3 * 4
    assert "--upgrade" not in check(arm())["stderr"]
    changed = arm()
    changed.put("materials.0.extensions", {"KHR_materials_sheen": {"sheenRoughnessFactor": 0.5}})
    verdict = check(changed, status=1)
    assert "KHR_materials_sheen is new" in verdict["summary"] and not verdict["differing_frames"]
    simcli(*verdict["accept"].replace("'", "").split()[1:])
    check(changed)


def test_a_deleted_clip_is_named_rather_than_the_frames_that_follow_from_it(check):
    check(arm(), "--update")
    changed = arm()
    del changed.json["animations"][0]
    verdict = check(changed, status=1)
    assert verdict["summary"] == 'clip "Bend" is gone' and "--full" in verdict["reproduce"]


def test_clips_in_another_order_pass(check):
    check(arm(), "--update")
    changed = arm()
    changed.json["animations"].reverse()
    check(changed)


def test_the_underside_and_every_clip_are_in_view(tmp_path):
    floor = Gltf()
    floor.mesh([(x, 0, z) for x, z, _ in SQUARE], mode=6)
    (tmp_path / "floor.glb").write_bytes(floor.glb())
    (tmp_path / "arm.glb").write_bytes(arm().glb())

    def ids(name):
        scene = api.load_scene(tmp_path / name, overrides=SMALL[1:], full=True)
        return [api.draw(scene, state).ids for state in api.Simulation(scene).states(range(scene.spec.time.frames))]

    assert [bool(frame.any()) for frame in ids("floor.glb")] == [False] * 13 + [True]
    poses = ids("arm.glb")[14:]
    assert len({frame.tobytes() for frame in poses}) == 12
    assert all(frame.any() and frame[1:-1, 1:-1].sum() == frame.sum() for frame in poses)


def test_an_older_golden_stays_until_it_is_upgraded_and_the_advice_comes_once(check, simcli):
    Path("arm.glb").write_bytes(arm().glb())
    shutil.copy("arm.glb", "other.glb")
    for name in ("arm.glb", "other.glb"):
        api.check_scene(api.load_scene(name, overrides=SMALL[1:]), update=True)
    assert simcli("test", "arm.glb", "other.glb", *SMALL).stderr.count("--upgrade") == 1
    assert check(arm(), "--update")["golden"] == "unchanged"
    assert check(arm(size=3), "--update")["frames"] == 60
    assert check(arm(), "--update", "--upgrade")["golden"] == "updated"
    assert Path("golden/arm/inventory.json").exists() and "--upgrade" not in check(arm())["stderr"]


def test_an_audit_breaks_the_model(check):
    check(arm(), "--update")
    changes = check(arm(), command="audit")["changes"]
    caught = " ".join(change["subject"] for change in changes if change["caught_by"] == "inventory")
    assert all(word in caught for word in ("size", '"Slide"', "roughness", "normal map", "morph", "skin weights"))


def test_a_damaged_inventory_is_no_golden(check):
    check(arm(), "--update")
    Path("golden/arm/inventory.json").write_text("{}")
    assert "inventory.json is damaged" in check(arm(), status=1)["summary"]
