"""Mutated scenes and scripts load and run, or are refused; nothing else."""

import contextlib
import copy
import random
import tomllib
import warnings
from pathlib import Path

import pytest

from simcli.base.errors import SimcliError
from simcli.formats.text import decode_text
from simcli.pipeline.loading import build_scene
from simcli.render.staging import Stage
from simcli.scene.document import parse_document
from simcli.scene.places import SceneText
from simcli.scene.script import ScriptContext, parse_script
from simcli.sim.simulation import Simulation
from tests.support.fuzz import cases, mutations

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::simcli.base.errors.SimcliWarning")]

SCRIPT = """0 press W Space
0.02s mouse 200 -40  # turn
0..2 hold D
0 tap 1
0 spawn shot 1 2 3 4 5 6
1 impulse ball 1 0 0
1 camera side
0..2 wheel 1
1 remove shot.1
"""
SCENE = """[time]
tick_rate = 60
[render]
size = [32, 18]
[[light]]
position = [0, 1, 0]
range = 9
[gravity]
contact = "merge"
[camera]
fov = 50
controller = { type = "walk", speed = 3, radius = 0.3 }
mode = [{ name = "side", controller = { type = "chase", target = "ball", lag = 1 } }]
[[object]]
name = "ball"
shape = "sphere"
segments = 4
mass = 1
scale = 1
position = [0, 0, 5]
trail = { past = 2, future = 2 }
flare = { size = 1 }
texture = { pattern = "checker", size = 4, repeat = 2 }
[[object]]
name = "ground"
shape = "terrain"
size = [5, 1, 5]
heights = [[0, 1], [1, 0]]
[[object]]
shape = "cube"
scale = [1, 2, 3]
wireframe = true
select_key = "1"
controller = { type = "drive", terrain = "ground", forward_speed = 1 }
animate = [{ property = "scale", wave = "sin", period = 2 }, { property = "y", keys = [{ time = 0, value = 1 }] }]
[[object]]
name = "shot"
mass = 0
spawn = { key = "Space", speed = 1 }
"""
ODD_VALUES = [
    0,
    -1,
    3,
    0.5,
    1e-320,
    1e308,
    -1e308,
    10**30,
    True,
    "",
    "camera",
    "ball",
    "shot",
    [],
    {},
    [0, 0, 0],
    [[]],
    [1e308] * 3,
]


@contextlib.contextmanager
def result_or_refusal():
    with warnings.catch_warnings(), contextlib.suppress(SimcliError):
        warnings.simplefilter("error", RuntimeWarning)
        yield


def exercise(scene):
    simulation = Simulation(scene)
    Stage(scene).draw_list(simulation.snapshot(simulation.advance(simulation.start(), 2)))


CONTEXT = ScriptContext(build_scene(tomllib.loads(SCENE)).spec, lambda name: None)


def read_scene_text(text):
    build_scene(parse_document(SceneText("fuzzed", Path(), text)))


@pytest.mark.parametrize(
    ("seed", "read"),
    [(SCENE, read_scene_text), (SCRIPT, lambda text: parse_script(text, CONTEXT, "fuzzed"))],
    ids=["scene", "script"],
)
def test_mutated_text(seed, read):
    loaded, count = 0, cases(2_000)
    for data in mutations([seed.encode()], count):
        with result_or_refusal():
            read(decode_text(data, "fuzzed"))
            loaded += 1
    assert 0.01 < loaded / count < 0.99


def test_odd_values_in_any_key():
    document = tomllib.loads(SCENE) | {"input": {"script": SCRIPT}}
    exercise(build_scene(document))
    chance = random.Random(0)
    for _ in range(cases(700)):
        node = changed = copy.deepcopy(document)
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or chance.random() < 0.1:
                break
            node = node[key]
        node[key] = chance.choice(ODD_VALUES)
        with result_or_refusal():
            exercise(build_scene(changed))
