"""Walkers and vehicles among true shapes, platforms and triggers, and the events that they log."""

import math

import numpy as np
import pytest

import simcli as package
from simcli.assets import primitives
from tests.support.goldens import verdict_of
from tests.support.projects import write

FLOOR = {"name": "floor", "shape": "plane", "scale": 90}


def run(objects, script, ticks, start=(0, 1.6, 0), **options):
    camera = {"position": start, "controller": {"type": "walk", "collide": True, **options}}
    scene = package.build_scene({"camera": camera, "object": objects, "input": {"script": script}})
    states = list(package.Simulation(scene).states(range(ticks + 1)))
    return states, [(each.tick, each.kind, each.name, each.other) for state in states for each in state.happenings]


@pytest.fixture
def ramp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corners = "v -2 0 2\nv 2 0 2\nv -2 2 6\nv 2 2 6\nv -2 2 12\nv 2 2 12\nv -2 5 12\nv 2 5 12\n"
    write("ramp.obj", corners + "f 1 3 4 2\nf 3 5 6 4\nf 5 7 8 6\n")
    return {"name": "ramp", "model": "ramp.obj", "solid": True}


def test_a_walker_climbs_a_model_and_stops_at_its_wall_but_only_on_request(ramp):
    states, events = run([FLOOR, ramp], "0 press W", 200)
    _, y, z = states[53]["camera"].position
    assert y - 1.6 == pytest.approx((z + 0.3 - 2) / 2) and not events  # the front of its feet is on the slope
    assert states[-1]["camera"].position == pytest.approx((0, 3.6, 11.7))
    assert run([FLOOR, ramp], "0 press W", 60, collide=False)[0][-1]["camera"].position == pytest.approx((0, 1.6, 1.7))


def test_a_walker_rides_a_lift_that_moves_and_turns():
    spin = {"property": "heading", "wave": "ramp", "amplitude": 90}
    lift = {"name": "lift", "shape": "cube", "scale": [6, 1, 6], "position": [0, -0.5, 0], "velocity": [1, 2, 0]}
    states, _ = run([lift | {"animate": [spin]}], "", 60, start=(0, 1.6, 2))
    assert states[-1]["camera"].position == pytest.approx((3, 3.6, 0), abs=1e-6)
    assert states[-1]["camera"].angles[0] == pytest.approx(90)
    sinking, _ = run([lift | {"velocity": [0, -40, 0]}], "", 30)
    assert sinking[-1]["camera"].position[1] == pytest.approx(-18.4)
    _, events = run([lift], "5 tap Space", 90)
    assert [event[1:] for event in events] == [("land", "camera", "lift")]


def test_landing_and_triggers_are_logged_at_their_ticks():
    gate = {"name": "gate", "shape": "cube", "trigger": True, "position": [0, 0.25, 3], "scale": [2, 0.5, 1]}
    _, events = run([FLOOR, gate], "0 press W\n60 tap Space", 130)
    enter, leave = math.ceil((2.5 - 0.3) / 4.5 * 60), math.ceil((3.5 + 0.3) / 4.5 * 60)
    land = 60 + math.ceil(2 * 5 / 9.81 * 60)
    assert events == [
        (enter, "enter", "camera", "gate"),
        (leave, "leave", "camera", "gate"),
        (land, "land", "camera", "floor"),
    ]


SHOT = """
time.frames = 4
golden.enabled = false
object = [
  { name = "ring", shape = "sphere", trigger = true, position = [0, 0.9, 20] },
  { name = "miss", shape = "sphere", trigger = true, position = [0.9, 0.9, 20] },
  { name = "shot", mass = 0, radius = 0.01, velocity = [0, 0, 900] },
]
[[expect]]
object = "shot"
event = "enter"
"""


@pytest.mark.parametrize(
    ("keys", "failure"),
    [
        ('other = "ring"', None),
        ("tick = 2\ncount = 1", None),
        ('other = "miss"\ncount = 0', None),
        ('other = "miss"', "shot has 0 'enter' events with miss by tick 3, expected one or more"),
        ("by_tick = 1", "shot has 0 'enter' events by tick 1, expected one or more"),
        ("tick = 3", "shot has 0 'enter' events at tick 3, expected one or more"),
    ],
)
def test_events_can_be_expected_and_dumped_however_fast_the_traveller(simcli, keys, failure):
    write("scenes/shot.toml", SHOT + keys)
    assert verdict_of(simcli, status=int(bool(failure)))["failed_expectations"] == ([failure] if failure else [])
    assert "enter,shot,ring" in simcli("dump", "shot", "--every", "3", "-o", "a.csv", "--events", "-").stdout


def test_a_vehicle_stops_at_a_wall_or_warns():
    def drive(**options):
        car = {"name": "car", "shape": "cube", "controller": {"type": "drive", "forward_speed": 4, **options}}
        wall = {"name": "wall", "shape": "cube", "scale": [10, 3, 0.5], "position": [0, 1.5, 4]}
        ground = {"shape": "terrain", "size": [40, 1, 40]}
        simulation = package.Simulation(
            package.build_scene({"object": [ground, wall, car], "input": {"script": "0 press W"}})
        )
        return simulation.advance(simulation.start(), 120)["car"].position[2]

    assert drive(collide=True) == pytest.approx(3.25)
    with pytest.warns(package.SimcliWarning, match="car drives through wall. Set its controller's collide = true"):
        assert drive() == pytest.approx(8)


@pytest.mark.parametrize(("shape", "volume"), [("cylinder", 2), ("cone", 2 / 3), ("capsule", 2 + 4 / 3)])
def test_a_new_shape_is_closed_and_faces_outwards(shape, volume):
    mesh = getattr(primitives, shape)(200)
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    assert np.einsum("ij,ij", a, np.cross(b, c)) / 6 == pytest.approx(math.pi * volume, rel=1e-3)
    assert (np.einsum("ij,ij->i", np.cross(b - a, c - a), mesh.normals[mesh.triangles[:, 0]]) > 0).all()


def test_box_suggests_cube():
    with pytest.raises(package.InputError, match="Did you mean 'cube'"):
        package.build_scene({"object": [{"shape": "box"}]})
