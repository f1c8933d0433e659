"""What a tick costs among solids. The peer is the same walk in a small level, and for the balls, real time."""

import tempfile
from pathlib import Path

import numpy as np

import simcli
from benchmarks.measure import Cost, Row, time_calls
from simcli.sim.world import World

TICKS, RATE = 240, 60


def level(side: int):
    """A square of crates on a floor, and a walk that meets some of them."""
    places = [(3 * (column - side // 2), 3 * (row - side // 2)) for row in range(side) for column in range(side)]
    crates = [{"shape": "cube", "position": [x + 1.5, 0.5, z + 1.5], "heading": 30} for x, z in places]
    walker = {"position": [0.8, 1.6, 0], "controller": {"type": "walk"}}
    objects = [{"shape": "plane", "scale": 1000}, *crates]
    return simcli.build_scene({"camera": walker, "object": objects, "input": {"script": f"0..{TICKS} hold W"}})


def hillside(folder: Path | None = None):
    """The balls are objects or, given a folder for their file, one set of [[bodies]]."""
    hills = {"shape": "terrain", "noise": {"seed": 3}, "size": [64, 6, 64], "cells": [64, 64], "friction": 0.2}
    places = np.random.default_rng(1).uniform((-25, 6.5, -25), (25, 9, 25), (1000, 3))
    gravity = {"G": 0, "field": [0, -9.81, 0], "solids": True, "contact": "bounce", "restitution": 0.5}
    tables = {"camera": {}, "gravity": gravity, "object": [hills]}
    if folder is None:
        tables["object"] += [{"shape": "sphere", "scale": 0.15, "mass": 1, "position": place} for place in places]
    else:
        rows = np.column_stack([places, np.zeros_like(places), np.tile([1, 0.15], (len(places), 1))])
        np.savetxt(folder / "balls.csv", rows, delimiter=",", header="x,y,z,vx,vy,vz,mass,radius", comments="")
        tables["bodies"] = [{"file": str(folder / "balls.csv")}]
    return simcli.build_scene(tables)


def ticks_of(scene):
    simulation = simcli.Simulation(scene)
    first = simulation.advance(simulation.start(), 1)  # builds the broad phase
    return lambda: simulation.advance(first, TICKS)


def per_tick(*calls, repeats: int) -> list[Cost]:
    return [Cost(cost.seconds / TICKS) for cost in time_calls(*calls, repeats=repeats)]


def rolling(scene, kind: str) -> Row:
    end = (balls := ticks_of(scene))()
    world = World(scene, end.entities, end.tick)
    if any(y < (world.ground_height(x, z) or -np.inf) for x, y, z in end.bodies.position):
        raise RuntimeError("a ball is under the ground")
    work = f"A tick of 1,000 balls on terrain, as {kind}"
    return Row(work, per_tick(balls, repeats=1)[0], "real time", Cost(1 / RATE), 1, "None is under the ground")


def run() -> list[Row]:
    large, small = ticks_of(level(100)), ticks_of(level(10))
    if large()["camera"].position != small()["camera"].position:
        raise RuntimeError("far solids changed the walk")
    among_many, among_few = per_tick(large, small, repeats=3)
    with tempfile.TemporaryDirectory() as folder:
        bodies = rolling(hillside(Path(folder)), "[[bodies]]")
    return [
        Row("A walker's tick among 10,000 solids", among_many, "among 100", among_few, None, "The same walk", 0.001),
        bodies,
        rolling(hillside(), "objects"),
    ]
