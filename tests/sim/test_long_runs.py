"""Spans of ticks with no input are taken at once, and must give the bits of the same ticks taken one by one."""

import random

import pytest

from simcli.sim.draft import Draft
from simcli.sim.readout import entity_fields
from simcli.sim.simulation import Simulation
from tests.support.worlds import scene_of

GROUND = """[[object]]
name = "ground"
shape = "terrain"
noise = { seed = 2 }
cells = [5, 4]
size = [3, 1, 2]
heading = 20
"""
CROWD = """[[object]]
name = "cart"
select_key = "1"
controller = { type = "drive", forward_speed = 7.5, turn_left = 425, margin = 0.1 }
[[object]]
name = "flag"
parent = "cart"
position = [0, 1, 0.3]
velocity = [0, 0.1, 0]
[[object]]
name = "crab"
controller = { type = "arrows", turn_rate = 270 }
[[object]]
name = "bird"
controller = "gaze"
pitch = 30
animate = [{ property = "y", wave = "sin" }]
[[object]]
name = "sun"
mass = 5
velocity = [0.1, 0, 0]
[[object]]
name = "planet"
mass = 1
position = [9, 0, 0]
"""
KEYS = ["W", "S", "A", "D", "Space", "Up", "Down", "Left", "Right", "Z"]
OTHERS = ["tap 1", "tap Backquote", "mouse 700 -90", "pause", "resume"]


def random_script(rng):
    lines = [f"{(start := rng.randrange(60))}..{start + rng.randrange(48)} hold {key}" for key in KEYS]
    return "; ".join(lines + [f"{rng.randrange(80)} {event}" for event in OTHERS])


@pytest.mark.parametrize(
    ("seed", "ground", "more"),
    [
        (1, "", ""),
        (2, "", ""),
        (3, "", "; 8 velocity camera 1 0.3 0; 36 velocity crab 0.7 0 0"),
        (4, "velocity = [0.4, 0.1, 0]\n", ""),
        (5, 'animate = [{ property = "x", wave = "sin" }]\n', ""),
        (6, 'parent = "sun"\n', ""),
    ],
)
def test_sparse_ticks_have_the_bits_of_dense_ones(seed, ground, more):
    script = "0 tap 1; " + random_script(random.Random(seed)) + more
    scene = scene_of(f'[camera]\ncontroller = "fly"\n{GROUND}{ground}{CROWD}', script)
    dense = [entity_fields(scene, state) for state in Simulation(scene).states(range(97))]
    for state in Simulation(scene).states(range(0, 97, 24)):
        assert entity_fields(scene, state) == dense[state.tick]


@pytest.mark.parametrize(("controller", "keys"), [("'arrows', turn_rate", "Left Up"), ("'drive', turn_left", "A W")])
def test_a_span_wraps_the_heading_as_single_ticks_do(controller, keys):
    text = f'[[object]]\nname = "top"\nheading = 179.7\ncontroller = {{ type = {controller} = 1003.7 }}'
    simulation = Simulation(scene_of(text, f"0 press {keys}"))
    (*_, dense), (sparse,) = simulation.states(range(31)), simulation.states([30])
    assert sparse["top"].motion == dense["top"].motion and dense["top"].angles[0] < 0


def test_a_million_ticks_of_flight_take_a_few_steps(monkeypatch):
    text = f'[camera]\ncontroller = "fly"\n{GROUND}[[object]]\nname = "cart"\ncontroller = "drive"\nselect_key = "1"\n'
    scene = scene_of(text + '[[object]]\nname = "cloud"\nvelocity = [6, 0, 0]', "0 press W; 500000 mouse 1 0")
    steps, finish = [], Draft.finish

    def counted(draft, tick, *rest):
        steps.append(tick)
        assert len(steps) < 10
        return finish(draft, tick, *rest)

    monkeypatch.setattr(Draft, "finish", counted)
    (state,) = Simulation(scene).states([1_000_000])
    assert state["camera"].position == pytest.approx((-250.018, 0, 499_999.875), abs=1e-3)
    assert state["camera"].velocity == pytest.approx((-0.03, 0, 30), abs=1e-4)
    x = 0.0
    for _ in range(1_000_000):
        x += 6 * (1 / 60)
    assert state["cloud"].position == (x, 0, 0)
