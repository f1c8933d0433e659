"""Builds small scenes from TOML text, and runs or draws them."""

import tomllib

import numpy as np

from simcli.pipeline.loading import build_scene
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation


def scene_of(text, script="", folder="."):
    tables = tomllib.loads(text)
    if script:
        tables.setdefault("input", {})["script"] = script.replace("; ", "\n")
    return build_scene(tables, folder=folder)


def states_of(scene, ticks):
    """Ticks 0 to `ticks`."""
    return list(Simulation(scene).states(range(ticks + 1)))


def run(text, script="", ticks=1, folder="."):
    return states_of(scene_of(text, script, folder), ticks)


def path_of(states, name="camera"):
    return np.array([state[name].position for state in states])


def draw(scene, tick=0, backend="numpy", size=None):
    simulation = Simulation(scene)
    with Renderer(scene, backend, size=size, jobs=1) as renderer:
        return renderer.draw(simulation.snapshot(simulation.advance(simulation.start(), tick)), depth=True, ids=True)
