"""What a tick costs among solids. The peer is the same walk in a small level, and for the balls, real time."""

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


def hillside():
    hills = {"shape": "terrain", "noise": {"seed": 3}, "size": [64, 6, 64], "cells": [64, 64], "friction": 0.2}
    places = np.random.default_rng(1).uniform((-25, 6.5, -25), (25, 9, 25), (1000, 3))
    balls = [{"shape": "sphere", "scale": 0.15, "mass": 1, "position": place} for place in places]
    gravity = {"G": 0, "field": [0, -9.81, 0], "solids": True, "contact": "bounce", "restitution": 0.5}
    return simcli.build_scene({"camera": {}, "gravity": gravity, "object": [hills, *balls]})


def ticks_of(scene):
    simulation = simcli.Simulation(scene)
    first = simulation.advance(simulation.start(), 1)  # builds the broad phase
    return lambda: simulation.advance(first, TICKS)


def run() -> list[Row]:
    large, small, scene = ticks_of(level(100)), ticks_of(level(10)), hillside()
    if large()["camera"].position != small()["camera"].position:
        raise RuntimeError("far solids changed the walk")
    balls = ticks_of(scene)
    end = balls()
    world = World(scene, end.entities, end.tick)
    if any(y < (world.ground_height(x, z) or -np.inf) for x, y, z in end.bodies.position):
        raise RuntimeError("a ball is under the ground")
    among_many, among_few, rolling = (Cost(cost.seconds / TICKS) for cost in time_calls(large, small, balls, repeats=3))
    return [
        Row("A walker's tick among 10,000 solids", among_many, "among 100", among_few, None, "The same walk", 0.001),
        Row("A tick of 1,000 balls on terrain", rolling, "real time", Cost(1 / RATE), 1, "None is under the ground"),
    ]
