"""Sets of bodies for the gravity tests and benchmarks, and REBOUND as the independent check."""

import dataclasses
import math

import numpy as np

from simcli import maths
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity import Gravity

FIXED_STEP = ["symplectic-euler", "leapfrog", "yoshida4"]
INTEGRATORS = [*FIXED_STEP, "adaptive"]


def bodies(mass, position, velocity=0.0, *, radius=0.0, fixed=False):
    """Ids are 10, 20, 30 and so on, so that a row cannot pass for an id."""
    count = len(mass)
    return Bodies(
        ids=10 * np.arange(1, count + 1),
        position=np.array(position, float).reshape(count, 3),
        velocity=np.zeros((count, 3)) + velocity,
        mass=np.array(mass, float),
        radius=np.zeros(count) + radius,
        fixed=np.zeros(count, bool) | fixed,
        is_ball=np.ones(count, bool),
    )


def cloud(count, seed=0, *, radius=0.0, massless=0.0, fixed=0.0):
    """Unequal masses that add up to about 1. `massless` and `fixed` are shares of the bodies."""
    random = maths.Random(seed)
    position, velocity = random.normal(6 * count).reshape(2, count, 3)
    mass = (0.5 + random.uniform(count)) / count * (random.uniform(count) >= massless)
    return bodies(mass, position, 0.3 * velocity, radius=radius, fixed=random.uniform(count) < fixed)


def run(start, duration, ticks, *, engine="numpy", extra=None, **settings):
    return Gravity(GravitySpec(**settings), duration / ticks, engine=engine).advance(start, ticks, extra=extra)


def bits(state):
    return [getattr(state, field.name).tobytes() for field in dataclasses.fields(state)]


def by_rebound(start, duration, *, G=1.0, softening=0.0):
    """The positions that IAS15 arrives at."""
    import rebound

    simulation = rebound.Simulation()
    simulation.G, simulation.softening = G, softening
    for mass, (x, y, z), (vx, vy, vz) in zip(start.mass, start.position, start.velocity, strict=True):
        simulation.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    simulation.integrate(duration)
    return np.array([particle.xyz for particle in simulation.particles])


def kepler(eccentricity, time):
    """Where a body is that left pericentre at time 0, for a semi-major axis and G M of 1."""
    anomaly, time = math.pi, time % math.tau
    for _ in range(50):
        anomaly -= (anomaly - eccentricity * math.sin(anomaly) - time) / (1 - eccentricity * math.cos(anomaly))
    return np.array([math.cos(anomaly) - eccentricity, math.sqrt(1 - eccentricity**2) * math.sin(anomaly), 0.0])


def kepler_start(eccentricity):
    speed = math.sqrt((1 + eccentricity) / (1 - eccentricity))
    return bodies([1, 0], [[0, 0, 0], [1 - eccentricity, 0, 0]], [[0, 0, 0], [0, speed, 0]])


# The n-body task of the Computer Language Benchmarks Game: the Sun and four planets, with G = 1.
JOVIAN_PLANETS = bodies(
    [39.47841760435743, 0.03769367487038949, 0.011286326131968767, 0.0017237240570597112, 0.0020336868699246304],
    [
        [0.0, 0.0, 0.0],
        [4.841431442464721, -1.1603200440274284, -0.10362204447112311],
        [8.34336671824458, 4.124798564124305, -0.4035234171143214],
        [12.894369562139131, -15.111151401698631, -0.22330757889265573],
        [15.379697114850917, -25.919314609987964, 0.17925877295037118],
    ],
    [
        [-0.00038766340719874267, -0.0032753590371765707, 2.3935734080003e-05],
        [0.606326392995832, 2.81198684491626, -0.02521836165988763],
        [-1.0107743461787924, 1.8256623712304119, 0.008415761376584154],
        [1.0827910064415354, 0.8687130181696082, -0.010832637401363636],
        [0.979090732243898, 0.5946989986476762, -0.034755955504078104],
    ],
)

# The orbit of Chenciner and Montgomery, with Simó's starting values.
FIGURE_EIGHT = bodies(
    [1.0, 1.0, 1.0],
    [[0.97000436, -0.24308753, 0.0], [-0.97000436, 0.24308753, 0.0], [0.0, 0.0, 0.0]],
    [[0.466203685, 0.43236573, 0.0], [0.466203685, 0.43236573, 0.0], [-0.93240737, -0.86473146, 0.0]],
)
FIGURE_EIGHT_PERIOD = 6.32591398

# Burrau's problem: masses 3, 4 and 5 at rest, each facing the side of that length.
PYTHAGOREAN = bodies([3, 4, 5], [[1, 3, 0], [-2, -1, 0], [1, -1, 0]])

# The Sun to Pluto in AU, days and solar masses, as used by Hairer, Lubich and Wanner.
OUTER_SOLAR_SYSTEM = bodies(
    [1.00000597682, 0.000954786104043, 0.000285583733151, 4.37273164546e-05, 5.17759138449e-05, 7.692307692307693e-09],
    [
        [0.0, 0.0, 0.0],
        [-3.5023653, -3.8169847, -1.5507963],
        [9.0755314, -3.0458353, -1.6483708],
        [8.310142, -16.2901086, -7.2521278],
        [11.4707666, -25.7294829, -10.8169456],
        [-15.5387357, -25.2225594, -3.1902382],
    ],
    [
        [0.0, 0.0, 0.0],
        [0.00565429, -0.0041249, -0.00190589],
        [0.00168318, 0.00483525, 0.00192462],
        [0.00354178, 0.00137102, 0.00055029],
        [0.0028893, 0.00114527, 0.00039677],
        [0.00276725, -0.00170702, -0.00136504],
    ],
)
SOLAR_G = 2.95912208286e-4
