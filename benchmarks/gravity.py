"""Gravity against REBOUND, whose wheels use one core: many bodies, many steps, and the Barnes–Hut tree."""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import rebound

from benchmarks.measure import SIMCLI, Row, run_process, run_processes, time_calls
from simcli.assets.clusters import plummer
from simcli.base.cores import core_count
from simcli.model.gravity import GravitySpec, PlummerSpec
from simcli.sim.gravity import Gravity
from tests.support.nbody import OUTER_SOLAR_SYSTEM, SOLAR_G, bodies

PEER = Path(__file__).parent / "peers" / "rebound_dump.py"
TREE_BODIES = 100_000
TREE_SOFTENING = 0.01
INSTANT = 1e-9  # so short a step that bodies starting at rest show their acceleration


def run() -> list[Row]:
    cluster = bodies(*plummer(PlummerSpec(count=3000), 1.0))
    return [
        *_dump(cluster, G=1.0, softening=0.05, dt=0.001, steps=300, every=100, targets={"full": 6, "empty": 4}),
        *_dump(
            OUTER_SOLAR_SYSTEM, G=SOLAR_G, softening=0.0, dt=0.01, steps=10_000_000, every=100_000, targets={"full": 1}
        ),
        _tree(),
    ]


def _dump(start, *, G, softening, dt, steps, every, targets):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        table = np.column_stack([start.mass, start.position, start.velocity])
        np.savetxt(folder / "bodies.csv", table, "%.17g", ",", header="mass,x,y,z,vx,vy,vz", comments="")
        scene = f'[time]\ndt = {dt}\n[gravity]\nG = {G}\nsoftening = {softening}\n[[bodies]]\nfile = "bodies.csv"\n'
        (folder / "scene.toml").write_text(scene)
        dump = [*SIMCLI, "dump", "scene.toml", "--ticks", steps, "--every", every, "-o", "ours.csv"]
        peer = [sys.executable, PEER, "bodies.csv", "theirs.csv", G, softening, dt, steps, every]
        costs = {}
        costs["full"], theirs = run_processes(dump, peer, repeats=5, cwd=folder)
        if "empty" in targets:
            costs["empty"] = run_process(dump, repeats=5, cwd=folder, cold=True)
        # REBOUND drifts first where simcli kicks first, so the two differ by the error of the method.
        gap = abs(_positions(folder / "ours.csv") - _positions(folder / "theirs.csv")).max()
    if not gap < 1e-5:
        raise RuntimeError(f"the trajectories differ by {gap:g}")
    agreement = f"positions within {gap:.0e}"
    work = f"dump {len(start.ids):,} bodies for {steps:,} leapfrog steps"
    return [
        Row(f"{work}, {cache} cache", costs[cache], "REBOUND, direct sum", theirs, target, agreement)
        for cache, target in targets.items()
    ]


def _positions(path):
    with path.open(newline="", encoding="utf-8") as file:
        return np.array(
            [[row[axis] for axis in "xyz"] for row in csv.DictReader(file) if row["name"] != "camera"], float
        )


def _tree():
    mass, position, _ = plummer(PlummerSpec(count=TREE_BODIES), 1.0)
    start, sample = bodies(mass, position), slice(None, None, 100)
    exact = np.array([_exact_pull(mass, position, at) for at in position[sample]])

    def error(velocity):
        return np.sqrt(np.mean(np.sum((velocity[sample] / INSTANT - exact) ** 2, axis=1) / np.sum(exact**2, axis=1)))

    peer = _rebound_tree(mass, position)
    peer.steps(1)
    velocity = np.zeros_like(position)
    peer.serialize_particle_data(vxvyvz=velocity)
    allowed = error(velocity)
    for hundredths in range(56, 0, -2):
        spec = GravitySpec(solver="tree", opening_angle=hundredths / 100, softening=TREE_SOFTENING)
        gravity = Gravity(spec, INSTANT, engine="compiled", jobs=core_count())
        first = gravity.advance(start)
        if (reached := error(first.bodies.velocity)) <= allowed:
            break
    ours, theirs = time_calls(
        lambda: gravity.advance(first.bodies, memory=first.memory), lambda: peer.steps(1), repeats=3
    )
    agreement = f"RMS force error {reached:.2%}, against its {allowed:.2%}"
    return Row(f"one tree step of {TREE_BODIES:,} bodies", ours, "REBOUND, tree", theirs, 1, agreement)


def _exact_pull(mass, position, at):
    offset = position - at
    return (mass * (np.einsum("ij,ij->i", offset, offset) + TREE_SOFTENING**2) ** -1.5) @ offset


def _rebound_tree(mass, position):
    simulation = rebound.Simulation()
    simulation.root_size = 2.01 * abs(position).max()
    simulation.integrator, simulation.gravity, simulation.opening_angle2 = "leapfrog", "tree", 0.25
    simulation.softening, simulation.dt = TREE_SOFTENING, INSTANT
    for m, (x, y, z) in zip(mass.tolist(), position.tolist(), strict=True):
        simulation.add(m=m, x=x, y=y, z=z)
    return simulation
