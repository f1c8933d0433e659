from pathlib import Path

import pytest

from simcli.harness.record.results import read_trajectory
from simcli.sim import PHYSICS_REVISION
from tests.support.goldens import (
    CLUSTER,
    SWARM,
    YARD,
    edit,
    edit_manifest,
    scene_with_golden,
    sets,
    verdict_of,
    write_scene,
)

COIN = YARD[YARD.index('[[object]]\nname = "coin"') : YARD.index("[input]")]
COUNTER = """
from dataclasses import dataclass
from simcli.sim.plugins import Controller

class Counter(Controller):
    @dataclass
    class State:
        steps: float = 0.0

    def step(self, me, input, world):
        self.state.steps += 1
"""


@pytest.fixture
def yard(simcli):
    return scene_with_golden(simcli)


def test_an_edited_line_is_named_with_the_tick_field_and_both_values(simcli, yard):
    edit(yard, "mouse 40 0", "mouse 41 0")
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["first_tick"], verdict["objects"]) == ("simulation", 6, ["camera"])
    assert verdict["summary"].startswith(
        "camera.heading differs from tick 6 (-2.35, expected -2.29), after `5 mouse 41 0`; frame"
    )
    assert verdict["divergence"]["actual"] == pytest.approx(-41 * 0.0573)
    assert verdict["input_changes"] == [
        {"kind": "script", "key": "5", "expected": "mouse 40 0", "actual": "mouse 41 0"}
    ]
    expected, actual = (
        list(read_trajectory(Path("simcli-results/test/yard"), side)) for side in ("expected", "actual")
    )
    assert [before == after for before, after in zip(expected, actual, strict=True)] == [True] * 6 + [False] * 6


def test_a_deleted_line_is_quoted_from_the_golden(simcli, yard):
    edit(yard, "9 release W", "")
    assert "camera.x differs from tick 10" in (summary := verdict_of(simcli)["summary"])
    assert "without the golden's `9 release W`" in summary


def test_a_changed_option_names_the_input_that_brought_it_out(simcli, yard):
    verdict = verdict_of(simcli, *sets("camera.controller.speed=3.0000001"))
    assert (verdict["first_tick"], verdict["first_frame"], verdict["divergence"]["after"]) == (3, None, ["2 press W"])
    assert verdict["summary"].endswith("(-5.949999998, expected -5.950000000), after `2 press W`; no frame shows it")
    assert verdict["reproduce"] == "simcli dump scenes/yard.toml --ticks 3 --set camera.controller.speed=3.0000001"


def test_a_tick_between_frames_is_found(simcli):
    path = scene_with_golden(simcli, YARD.replace("frames = 12", "frames = 4\nticks_per_frame = 4"))
    edit(path, "mouse 40 0", "mouse 400 0")
    verdict = verdict_of(simcli)
    assert (verdict["first_tick"], verdict["first_frame"], verdict["differing_frames"]) == (6, 2, [[2, 3]])


def test_entities_that_come_and_go_are_named(simcli, yard):
    edit(yard, 'name = "coin"', 'name = "medal"')
    verdict = verdict_of(simcli)
    assert (verdict["first_tick"], verdict["first_frame"], verdict["objects"]) == (0, None, ["coin", "medal"])
    assert verdict["summary"].startswith("coin is missing at tick 0")


def test_scenery_that_is_deleted_or_added_is_a_change_of_pixels(simcli, yard):
    write_scene(YARD.replace(COIN, ""))
    verdict = verdict_of(simcli)
    assert [verdict[key] for key in ("cause", "first_tick", "first_frame", "objects")] == [
        "rendering",
        None,
        0,
        ["coin"],
    ]
    assert verdict["summary"].startswith("same state; coin is gone in frames 0-11 (")
    simcli("accept")
    write_scene(YARD.replace("mouse 40 0", "mouse 400 0"))
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["first_tick"], verdict["objects"]) == ("simulation", 6, ["camera"])
    assert "coin is new in frames 0-5" in verdict["details"][0]


@pytest.mark.parametrize("keys", ["mass = 0", "velocity = [1, 0, 0]", "position = [0, 0, -50]"])
def test_a_new_object_that_is_simulated_or_never_seen_is_a_change_of_state(simcli, yard, keys):
    write_scene(f'{YARD}\n[[object]]\nname = "ball"\nshape = "sphere"\n{keys}\n')
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["first_tick"], verdict["objects"]) == ("simulation", 0, ["ball"])


@pytest.mark.parametrize("frames", [1, 7, 20])
def test_another_length_is_explained(simcli, yard, frames):
    verdict = verdict_of(simcli, *sets(f"time.frames={frames}"))
    assert (verdict["cause"], verdict["first_tick"], verdict["first_frame"]) == ("missing", None, None)
    assert f"the scene has {frames} frame" in verdict["summary"]
    assert "the golden 12 frames over 12 ticks" in verdict["summary"]


def test_a_set_is_one_entity_and_its_key_frames_name_the_body(simcli):
    write_scene(CLUSTER, "cluster")
    Path("scenes/swarm.csv").write_text(SWARM)
    simcli("test", "--update")
    edit("scenes/swarm.csv", "3,0,0.5", "3,0,0.75")
    verdict = verdict_of(simcli)
    assert (verdict["objects"], verdict["divergence"]["field"]) == (["swarm"], "vx")
    assert verdict["details"] == ["swarm at tick 0: 1 of 3 bodies differ, most of all cy.vx (0.750, expected 0.500)"]
    assert [(change["kind"], change["key"]) for change in verdict["input_changes"]] == [("asset", "swarm.bodies")]

    Path("scenes/swarm.csv").write_text(SWARM[: SWARM.index("bob")])
    verdict = verdict_of(simcli)
    assert verdict["summary"].startswith("swarm has other members from tick 0")
    assert verdict["details"] == ["swarm at tick 0: it has 1 body, expected 3"]


@pytest.fixture
def counted(simcli):
    write_scene(YARD.replace('name = "coin"', 'name = "coin"\ncontroller = { type = "counter.py:Counter" }'))
    Path("scenes/counter.py").write_text(COUNTER)
    simcli("test", "--update")
    return Path("scenes/counter.py")


def test_a_controllers_own_state_is_compared(simcli, counted):
    edit(counted, "+= 1", "+= 1 if self.state.steps < 4 else 2")
    verdict = verdict_of(simcli)
    assert verdict["summary"].startswith("coin.steps differs from tick 5 (6.00, expected 5.00)")
    assert [change["kind"] for change in verdict["input_changes"]] == ["code"]


def test_a_field_that_the_golden_does_not_list_is_not_compared_but_a_lost_one_is(simcli, counted):
    edit(counted, "steps: float = 0.0", "steps: float = 0.0\n        spare: float = 7.0")
    simcli("test")
    edit(counted, "steps", "paces")
    assert verdict_of(simcli)["summary"].startswith("coin.steps is missing at tick 0")


def test_a_scene_that_differs_only_sometimes_is_called_not_deterministic(simcli, counted):
    edit(counted, "+= 1", "+= 1 + (next(CALLS) == 0)\n\nCALLS = iter(range(1000))")
    assert "not deterministic" in verdict_of(simcli)["summary"]


def test_a_risen_revision_is_mentioned_only_when_bits_moved(simcli, yard):
    edit_manifest(physics_revision=PHYSICS_REVISION - 1, simcli="0.0.1")
    simcli("test")
    text = simcli("test", *sets("camera.controller.speed=4"), status=1).stdout
    assert f"physics revision {PHYSICS_REVISION - 1} is now {PHYSICS_REVISION}" in text
    assert "simcli 0.0.1 -> " in text
