"""Balls against solids, checked against closed forms and against plain geometry."""

import itertools
import math
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simcli
from simcli.sim.collision.bvh import BoxTree
from simcli.sim.collision.hull import nearest
from tests.support.fuzz import cases
from tests.support.projects import write

G = 9.81
FLOORS = {
    "plane": {"shape": "plane", "scale": 40},
    "cube": {"shape": "cube", "scale": [40, 2, 40], "position": [0, -1, 0]},
    "terrain": {"shape": "terrain", "size": [40, 1, 40]},
    "blocks": {"shape": "blocks", "cells": [40, 40], "position": [0, -0.5, 0]},
    "cylinder": {"shape": "cylinder", "scale": [20, 1, 20], "position": [0, -1, 0]},
    "model": {"model": "floor.obj", "solid": True},
}


def scene_of(*objects, script="", **gravity):
    gravity = {"G": 0, "field": [0, -G, 0], "contact": "bounce", "restitution": 0.7, "solids": True} | gravity
    return simcli.build_scene({"gravity": gravity, "object": list(objects), "camera": {}, "input": {"script": script}})


def ball(position, velocity=(0, 0, 0), radius=0.25, name="ball"):
    return {"name": name, "shape": "sphere", "scale": radius, "mass": 1, "position": position, "velocity": velocity}


def fly(scene, ticks, name="ball"):
    states = list(simcli.Simulation(scene).states(range(ticks + 1)))
    events = [(each.tick, each.kind, each.name, each.other) for state in states for each in state.happenings]
    return np.array([s[name].position for s in states]), np.array([s[name].velocity for s in states]), events


@pytest.fixture(autouse=True)
def _floor_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("floor.obj", "v -20 0 -20\nv 20 0 -20\nv 20 0 20\nv -20 0 20\nv 0 -3 0\nf 1 4 3 2\nf 1 2 5\nf 3 4 5\n")


@pytest.mark.parametrize("floor", FLOORS)
def test_bounces_have_their_heights_and_times_and_end_in_exact_rest(floor):
    position, velocity, events = fly(scene_of({"name": "floor"} | FLOORS[floor], ball([0, 1, 0], [1.8, 0, 0])), 150)
    apexes = position[:, 1] - 0.25 + velocity[:, 1] ** 2 / (2 * G)
    fall = math.sqrt(2 * 0.75 / G)
    for bounce, (tick, *who) in enumerate(events[:5], 1):
        assert who == ["hit", "floor", "ball"]
        assert tick == math.ceil(60 * fall * (1 + 2 * sum(0.7**n for n in range(1, bounce))))
        assert apexes[tick] == pytest.approx(0.75 * 0.49**bounce, rel=1e-5)
    assert position[:, 1].min() > 0.25 - 1e-6 and len(set(position[-20:, 1])) == 1
    assert position[-1] == pytest.approx([4.5, 0.25, 0], abs=1e-6) and velocity[-1, 1] == 0


@pytest.mark.parametrize("integrator", ["leapfrog", "symplectic-euler", "yoshida4", "adaptive"])
@pytest.mark.parametrize("friction", [0, 0.3, 0.6])
def test_sliding_down_a_slope(friction, integrator):
    sine, cosine = 0.5, math.sqrt(0.75)
    slope = FLOORS["plane"] | {"pitch": -30, "friction": friction}
    position, velocity, _ = fly(scene_of(slope, ball([0, 0.25 * cosine, 0.25 * sine]), integrator=integrator), 20)
    pull = max(0, G * (sine - friction * cosine))
    assert np.linalg.norm(position[-1] - position[0]) == pytest.approx(pull / 18, rel=1e-6, abs=1e-9)
    assert np.linalg.norm(velocity[-1]) == pytest.approx(pull / 3, rel=1e-6, abs=1e-9)


def test_friction_stops_a_ball_where_it_should_across_seams():
    tiles = [{"shape": "cube", "position": [x, -0.5, 0], "friction": 0.25} for x in range(8)]
    position, velocity, events = fly(scene_of(*tiles, ball([0, 0.25, 0], [5, 0, 0])), 150)
    assert position[-1] == pytest.approx([25 / (2 * 0.25 * G), 0.25, 0], abs=1e-6)
    assert not velocity[-1].any() and not events


@pytest.mark.parametrize(("contact", "speed"), [("bounce", -630), ("pass", -630), ("stop", 0)])
@pytest.mark.parametrize("fixed", [{}, {"mass": 1, "fixed": True}])
def test_a_fast_shot_meets_a_thin_wall(contact, speed, fixed):
    wall = {"name": "wall", "shape": "cube", "scale": [10, 6, 0.02], "position": [0, 0, 20]} | fixed
    position, velocity, events = fly(
        scene_of(wall, ball([0, 0, 0], [0, 0, 900], 0.01), contact=contact, field=[0] * 3), 3
    )
    assert (velocity[-1, 2], events) == (pytest.approx(speed), [(2, "hit", "wall", "ball")])
    assert position[-1, 2] == pytest.approx(19.98 + speed * (3 / 60 - 19.98 / 900))


def test_merge_swallows_a_ball():
    state = simcli.Simulation(scene := scene_of(FLOORS["plane"], ball([0, 1, 0]), contact="merge")).start()
    state = simcli.Simulation(scene).advance(state, 60)
    assert "ball" not in state.entities and [each.kind for each in state.happenings] == ["merge"]


@pytest.mark.parametrize(("shape", "height"), [("sphere", 0), ("capsule", 1)])
def test_a_round_solid_is_round(shape, height):
    post = {"shape": shape, "solid": True, "segments": 5, "restitution": 1}
    _, velocity, _ = fly(scene_of(post, ball([1.25 * math.sqrt(0.5), height + 3, 0], [0, -6, 0]), field=[0] * 3), 40)
    assert velocity[-1] == pytest.approx([6, 0, 0], abs=1e-4)


def test_a_ball_rests_in_a_groove_and_in_a_pit():
    pit = {"shape": "terrain", "heights": [[2, 2, 2], [2, 0, 2], [2, 2, 2]], "size": [4, 1, 4], "friction": 0.1}
    position, velocity, _ = fly(scene_of(pit, ball([0.7, 3, 0.2]), restitution=0.3), 420)
    assert len(np.unique(position[-30:], axis=0)) == 1 and not velocity[-1].any() and position[-1, 1] < 0.6


def test_balls_on_rough_ground_all_come_to_exact_rest():
    hills = {"shape": "terrain", "noise": {"seed": 3}, "size": [12, 2, 12], "cells": [12, 12], "friction": 0.35}
    places = np.random.default_rng(1).uniform((-3, 2.2, -3), (3, 2.5, 3), (40, 3))
    balls = [ball(place, radius=0.15, name=f"b{n}") for n, place in enumerate(places)]
    earlier, later = simcli.Simulation(scene_of(hills, *balls, contact="pass", restitution=0.3)).states([330, 340])
    assert np.array_equal(earlier.bodies.position, later.bodies.position) and not later.bodies.velocity.any()


def test_moving_solids_carry_and_strike():
    belt = FLOORS["cube"] | {"velocity": [1, 0.5, 0], "friction": 0.5, "restitution": 0}
    position, velocity, _ = fly(scene_of(belt, ball([0, 0.25, 0], [0, 0.5, 0])), 60)
    assert velocity[-1] == pytest.approx([1, 0.5, 0]) and position[-1] == pytest.approx([1 - 1 / G, 0.75, 0], abs=1e-5)
    bat = {"shape": "cube", "scale": [0.02, 4, 4], "position": [-7, 0, 0], "velocity": [300, 0, 0]}
    assert fly(scene_of(bat, ball([0, 0, 0]), field=[0] * 3), 4)[1][-1] == pytest.approx([510, 0, 0])


def test_a_solid_on_a_mass_strikes_in_the_same_tick_as_one_that_drifts():
    bat, flight = {"shape": "cube", "scale": [0.02, 4, 4]}, {"position": [-7, 0, 0], "velocity": [300, 0, 0]}
    arm = {"name": "arm", "mass": 1, "position": [-7, 9, 0], "velocity": [300, 0, 0]}
    carried = fly(scene_of(bat | {"parent": "arm", "position": [0, -9, 0]}, arm, ball([0, 0, 0]), field=[0] * 3), 3)
    drifting = fly(scene_of(bat | flight, ball([0, 0, 0]), field=[0] * 3), 3)
    assert carried[2] == drifting[2] == [(2, "hit", "cube", "ball")] and carried[0] == pytest.approx(drifting[0])


def test_balls_on_a_floor_trade_their_speeds():
    scene = scene_of(FLOORS["plane"], ball([0, 0.25, 0], [2, 0, 0]), ball([1.01, 0.25, 0], name="other"), restitution=1)
    assert [fly(scene, 40, name)[1][-1, 0] for name in ("ball", "other")] == pytest.approx([0, 2], abs=1e-9)


def test_a_ball_that_starts_inside_comes_out():
    position, _, _ = fly(scene_of(FLOORS["cube"], ball([0, -0.6, 0])), 5)
    assert position[-1] == pytest.approx([0, 0.25, 0], abs=0.01)


def depth_in(entity, shape, points):
    """How far each point is inside a box or a ball; negative outside."""
    scale = np.linalg.norm(entity.transform[:, :3], axis=0)
    local = (points - entity.position) @ entity.rotation
    if shape == "sphere":
        return scale[0] - np.linalg.norm(local, axis=1)
    beyond = np.abs(local) - scale / 2
    return -np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(max=0)


@pytest.mark.parametrize("seed", range(cases(4)))
def test_no_ball_is_ever_inside_a_solid_or_gains_energy(seed):
    random = np.random.default_rng(seed)
    solids = [{"shape": "cube", "scale": [30, 1, 30], "position": [0, -3, 0]}]
    for shape in random.choice(["cube", "cube", "sphere"], 10):
        scale = random.uniform(0.02, 3, 3) if shape == "cube" else random.uniform(0.3, 1.5)
        place = {"position": random.uniform(-2.5, 2.5, 3), "rotation": random.uniform(0, 360, 3), "scale": scale}
        solids.append({"shape": shape, "solid": True, "friction": random.choice([0, 0.5]), **place})
    starts = random.uniform(-2, 2, (25, 3)) + np.array([0, 8, 0])
    speeds = random.normal(size=(25, 3)) * [1, 30, 1] * random.choice([0.1, 1, 5], (25, 1))
    scene = scene_of(
        *solids, *(ball(*each, 0.2, f"b{n}") for n, each in enumerate(zip(starts, speeds, strict=True))), contact="pass"
    )
    energy = np.inf
    for state in simcli.Simulation(scene).states(range(90)):
        points, velocities = state.bodies.position, state.bodies.velocity
        for name, solid in zip(scene.names[1:], solids, strict=False):
            assert depth_in(state[name], solid["shape"], points).max() < -0.2 + 1e-5
        before, energy = energy, G * points[:, 1] + (velocities**2).sum(axis=1) / 2
        assert (energy <= before + 1e-3).all()


def test_a_resumed_run_and_a_predicted_path_are_the_same():
    hills = {"shape": "terrain", "noise": {"seed": 3}, "size": [10, 2, 10], "cells": [12, 12], "friction": 0.2}
    scene = scene_of(hills, ball([0.3, 3, 0.2], [1, 0, 0]) | {"trail": {"future": 60}})
    simulation = simcli.Simulation(scene)
    middle = simulation.advance(simulation.start(), 25)
    end = simcli.Simulation(scene).advance(pickle.loads(pickle.dumps(middle)), 60)
    assert end["ball"].position == simulation.advance(simulation.start(), 85)["ball"].position
    assert tuple(simulation.snapshot(middle).futures["ball"][-1]) == end["ball"].position


def warnings_of(tables, ticks=120):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        simulation = simcli.Simulation(simcli.build_scene(tables | {"camera": {}}))
        for _ in simulation.states(range(0, 121, ticks)):
            pass
    return [str(each.message) for each in caught]


@pytest.mark.parametrize("ticks", [1, 120])
def test_passing_through_warns_once_and_names_the_key(ticks):
    objects = [{"name": "floor"} | FLOORS["plane"], ball([0, 3, 0]), ball([2, 4, 0], name="other")]
    gravity = {"G": 0, "field": [0, -G, 0]}
    (message,) = warnings_of({"object": objects, "gravity": gravity}, ticks)
    assert "ball passes through floor. Set gravity.solids = true" in message
    assert not warnings_of({"object": objects, "gravity": gravity | {"solids": False}}, ticks)
    assert not warnings_of({"object": objects, "gravity": gravity | {"field": [1, 0, 0]}}, ticks)
    (message,) = warnings_of({"object": objects[1:], "gravity": {"field": [0, -G, 0]}}, ticks)
    assert "gravity.G is 1 by default" in message


@given(st.integers(0, 600), st.sampled_from([1, 30]))
def test_the_tree_finds_what_testing_every_pair_does(count, queries):
    random = np.random.default_rng(count)
    low, asked = random.normal(size=(count, 3)), random.normal(size=(queries, 3))
    high = low + random.exponential(0.3, (count, 3))
    wanted = np.argwhere(((low <= asked[:, None] + 0.5) & (high >= asked[:, None])).all(axis=2))
    assert sorted(zip(*BoxTree(low, high).overlaps(asked, asked + 0.5), strict=True)) == list(map(tuple, wanted))


def test_the_nearest_point_of_a_triangle_is_no_farther_than_any_other():
    random = np.random.default_rng(2)
    points, corners = random.normal(size=(200, 3)), random.normal(size=(200, 3, 3))
    corners[:20, 2] = corners[:20, 1]
    weights = np.array([(a, b, 40 - a - b) for a, b in itertools.product(range(41), repeat=2) if a + b <= 40]) / 40
    sampled = np.linalg.norm(weights @ corners - points[:, None], axis=2).min(axis=1)
    distance, normal = nearest(points, corners)
    assert (distance <= sampled + 1e-12).all() and (distance > sampled - 0.06).all()
    assert nearest(points - normal * distance[:, None], corners)[0].max() < 1e-9
