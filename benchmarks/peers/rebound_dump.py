"""What `simcli dump` does for a CSV of bodies, with REBOUND's leapfrog and direct sum.

Arguments: bodies.csv out.csv G softening dt steps every
"""

import csv
import sys
from pathlib import Path

import rebound

source, target = map(Path, sys.argv[1:3])
steps, every = map(int, sys.argv[6:8])
simulation = rebound.Simulation()
simulation.integrator = "leapfrog"
simulation.G, simulation.softening, simulation.dt = map(float, sys.argv[3:6])
with source.open(newline="") as file:
    for row in csv.DictReader(file):
        simulation.add(m=float(row.pop("mass")), **{key: float(value) for key, value in row.items()})

with target.open("w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["tick", "name", "x", "y", "z", "vx", "vy", "vz"])
    for tick in range(0, steps + 1, every):
        if tick:
            simulation.steps(every)
        writer.writerows([tick, index, *body.xyz, *body.vxyz] for index, body in enumerate(simulation.particles))
