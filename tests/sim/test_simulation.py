import math
import pickle

import numpy as np
import pytest

from simcli.base.errors import SimulationError
from simcli.pipeline.loading import load_scene
from simcli.sim.readout import entity_fields
from simcli.sim.simulation import Simulation
from tests.support.worlds import path_of, run, scene_of, states_of

PAIR = """[camera]
[[object]]
name = "sun"
shape = "sphere"
mass = 50
[[object]]
name = "planet"
shape = "sphere"
mass = 2
position = [5, 0, 0]
velocity = [0, 0, 3]
trail = { past = 4, future = 20 }
[[object]]
name = "buoy"
animate = [{ property = "y", wave = "sin" }]
"""
RANGE = """[camera]
heading = 90
[gravity]
contact = "stop"
[[object]]
name = "planet"
shape = "sphere"
position = [50, 0, 0]
mass = 0
fixed = true
[[object]]
name = "shot"
mass = 0
face_velocity = true
spawn = { key = "Space", speed = 1e5, offset = [0, 0, 1], lifetime = 0.1 }
"""


@pytest.mark.parametrize("integrator", ["leapfrog", "adaptive"])
def test_skipping_ticks_changes_nothing(integrator):
    scene = scene_of(f'[gravity]\nintegrator = "{integrator}"\n{PAIR}', "17 impulse planet 1 0 0; 30 pause; 41 resume")
    sparse = Simulation(scene, trails=False).states([16, 18, 35, 60])
    dense = states_of(scene, 60)
    for state in sparse:
        assert entity_fields(scene, state) == entity_fields(scene, dense[state.tick])


@pytest.mark.parametrize(("name", "tick"), [("orbit", 125), ("space", 275), ("jump", 60), ("tank", 70)])
def test_a_saved_state_replays_in_a_new_simulation(name, tick):
    scene = load_scene(name)
    first = Simulation(scene)
    saved = first.advance(first.start(), tick)
    again = Simulation(scene).advance(pickle.loads(pickle.dumps(saved)), 20)
    assert entity_fields(scene, again) == entity_fields(scene, first.advance(saved, 20))


def test_pause_stops_gravity_but_not_the_tick():
    states = run('[input]\npause_key = "P"\n' + PAIR, "5 tap P; 9 tap P", 14)
    assert (
        path_of(states, "planet").tolist()
        == path_of(run(PAIR, ticks=10), "planet")[[*range(6), *[5] * 4, *range(6, 11)]].tolist()
    )
    assert states[8]["buoy"].position[1] == pytest.approx(math.sin(math.tau * 8 / 60))


def test_a_script_addresses_entities():
    scene = '[[object]]\nname = "red ball"\nmass = 4\n[[object]]\nname = "ghost"\n'
    script = '0 impulse "red ball" 240 0 0; 0 velocity ghost 0 60 0; 1 position "red ball" 0 0 7; 2 remove ghost'
    states = run(scene, script, 3)
    assert path_of(states, "red ball").tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, 7], [2, 0, 7]]
    assert states[2]["ghost"].position == (0, 2, 0)
    assert "ghost" not in states[3].entities


def test_a_fast_shot_along_the_gaze_sticks_to_the_planet_and_expires():
    states = run(RANGE, "2 tap Space; 4 spawn shot 0 9 0 0 -60 0", 10)
    assert states[3]["shot.1"].position == pytest.approx((49, 0, 0))
    assert (*states[5]["shot.2"].position, states[5]["shot.2"].angles[1]) == (0, 8, 0, -90)
    log = [(event.tick, event.kind, event.name, event.other) for state in states for event in state.happenings]
    assert log == [
        (3, "spawn", "shot.1", "camera"),
        (3, "hit", "planet", "shot.1"),
        (5, "spawn", "shot.2", ""),
        (9, "remove", "shot.1", ""),
    ]


def test_a_merge_leaves_one_larger_body():
    last = run('[gravity]\ncontact = "merge"\n' + PAIR.replace("[0, 0, 3]", "[-9, 0, 0]"), ticks=30)[-1]
    assert list(last.entities) == ["camera", "sun", "buoy"]
    assert last["sun"].velocity == pytest.approx((-18 / 52, 0, 0))
    assert last["sun"].transform[0, 0] == pytest.approx(2 ** (1 / 3))


@pytest.mark.parametrize("integrator", ["symplectic-euler", "adaptive"])
def test_the_predicted_path_is_the_path_then_taken(integrator):
    scene = scene_of(f'[gravity]\nintegrator = "{integrator}"\n{PAIR}', "30 impulse planet 0 5 0")
    states, simulation = states_of(scene, 60), Simulation(scene)
    path = path_of(states, "planet")
    for tick in (0, 1, 9, 31, 33, 2):
        assert np.array_equal(simulation.snapshot(states[tick]).futures["planet"], path[tick : tick + 21])
    assert np.array_equal(states[60].trails["planet"], path[-5:])


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (
            PAIR.replace("[5, 0, 0]", "[0, 0, 0]"),
            r"tick 1: the motion of 'sun', 'planet' is no longer finite. Set gravity.soft",
        ),
        (
            '[time]\ndt = 1\n[camera]\n[[object]]\nname = "a"\nvelocity = [1e308, 0, 0]',
            "tick 2: 'a' is no longer finite",
        ),
    ],
)
def test_a_state_that_stops_being_finite_stops_the_run(scene, message):
    with pytest.raises(SimulationError, match=message):
        run(scene, ticks=3)
