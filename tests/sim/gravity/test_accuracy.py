import json
import math

import numpy as np
import pytest

from simcli.model.gravity import GravitySpec
from simcli.sim.gravity import angular_momentum, energy, momentum
from tests.support import nbody
from tests.support.nbody import INTEGRATORS, bodies, by_rebound, cloud, run

TICK_COUNTS = [1, 23, pytest.param(2000, marks=pytest.mark.slow)]


@pytest.mark.parametrize(("ticks", "substeps"), [(1000, 1), (1, 1000), (40, 25)])
def test_benchmarks_game_energies(ticks, substeps):
    end = run(nbody.JOVIAN_PLANETS, 10, ticks, integrator="symplectic-euler", substeps=substeps).bodies
    assert f"{energy(GravitySpec(), nbody.JOVIAN_PLANETS):.9f}" == "-0.169075164"
    assert f"{energy(GravitySpec(), end):.9f}" == "-0.169087605"


def test_figure_eight_closes():
    end = run(nbody.FIGURE_EIGHT, nbody.FIGURE_EIGHT_PERIOD, 2000, integrator="yoshida4").bodies
    assert abs(end.position - nbody.FIGURE_EIGHT.position).max() < 1e-6
    assert abs(end.velocity - nbody.FIGURE_EIGHT.velocity).max() < 1e-6


@pytest.mark.parametrize("ticks", TICK_COUNTS)
def test_pythagorean_problem(ticks):
    end = run(nbody.PYTHAGOREAN, 20, ticks, integrator="adaptive").bodies
    assert abs(end.position - by_rebound(nbody.PYTHAGOREAN, 20)).max() < 1e-7


@pytest.mark.parametrize("ticks", TICK_COUNTS)
def test_outer_solar_system_keeps_its_energy(ticks):
    start, spec = nbody.OUTER_SOLAR_SYSTEM, GravitySpec(G=nbody.SOLAR_G)
    end = run(start, 200_000, ticks, integrator="adaptive", G=spec.G).bodies
    assert abs(energy(spec, end) / energy(spec, start) - 1) < 1e-13
    assert abs(end.position - by_rebound(start, 200_000, G=spec.G)).max() < 1e-9


@pytest.mark.parametrize(("seed", "ticks"), [(1, 1), (2, 5), (3, 50), (4, 500)])
def test_random_cluster_agrees_with_ias15(seed, ticks):
    start = cloud(12, seed)
    assert abs(run(start, 5, ticks, integrator="adaptive").bodies.position - by_rebound(start, 5)).max() < 1e-9


def test_softening_agrees_with_rebound():
    start = cloud(70, 5)
    end = run(start, 0.5, 1, integrator="adaptive", softening=0.2, G=2.0).bodies
    assert abs(end.position - by_rebound(start, 0.5, softening=0.2, G=2.0)).max() < 1e-13


@pytest.mark.parametrize("name", ["figure_eight", "pythagorean", "outer_solar_system"])
def test_adaptive_reaches_the_recorded_states(outside_data, name):
    problem = json.loads((outside_data / "nbody" / f"{name}.json").read_text(encoding="utf-8"))
    start = bodies(*([body[key] for body in problem["bodies"]] for key in ("mass", "position", "velocity")))
    state = problem["computed"]["states"][0]
    end = run(start, state["t"], 3, integrator="adaptive", G=problem["G"]).bodies
    assert abs(end.position - state["positions"]).max() < 1e-11


@pytest.mark.parametrize(("integrator", "order"), [("symplectic-euler", 1), ("leapfrog", 2), ("yoshida4", 4)])
def test_order_against_keplers_solution(integrator, order):
    ends = [run(nbody.kepler_start(0.4), 2.5, steps, integrator=integrator).bodies for steps in (150, 300, 600)]
    errors = [np.linalg.norm(end.position[1] - nbody.kepler(0.4, 2.5)) for end in ends]
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx(order, abs=0.05)


def test_adaptive_follows_its_tolerance_through_a_close_pass():
    def error(tolerance):
        end = run(nbody.kepler_start(0.999), 9.0, 1, integrator="adaptive", tolerance=tolerance).bodies
        return np.linalg.norm(end.position[1] - nbody.kepler(0.999, 9.0))

    assert error(1e-300) < 1e-10
    assert error(1e-16) < 1e-10 < error(1e-6) < 1e-1


@pytest.mark.parametrize(("length", "time"), [(1.5e11, 5e6), (1e-9, 1e-12), (3e20, 1e15)])
def test_adaptive_is_as_good_in_any_units(length, time):
    unit = nbody.kepler_start(0.7)
    start = bodies(unit.mass * 2e30, unit.position * length, unit.velocity * length / time)
    end = run(start, 5 * time, 2, integrator="adaptive", G=length**3 / time**2 / 2e30).bodies
    assert abs(end.position[1] / length - nbody.kepler(0.7, 5)).max() < 1e-13


def test_adaptive_copes_with_rounding_far_from_the_origin():
    unit = nbody.kepler_start(0.5)
    end = run(bodies(unit.mass, unit.position + 1e10, unit.velocity), 5, 1, integrator="adaptive").bodies
    assert abs(end.position[1] - 1e10 - nbody.kepler(0.5, 5)).max() < 1e-4


def test_adaptive_copes_with_pulls_that_cancel():
    ring = np.array([[math.cos(k * math.tau / 3), math.sin(k * math.tau / 3), 0] for k in range(3)])
    spin = np.cross([0, 0, math.sqrt(1 + 1 / math.sqrt(3))], ring)
    end = run(bodies([1] * 4, [[0, 0, 0], *ring], [[0, 0, 0], *spin]), 1, 1, integrator="adaptive").bodies
    assert np.linalg.norm(end.position, axis=1) == pytest.approx([0, 1, 1, 1], abs=1e-13)


def test_symplectic_euler_kicks_and_then_drifts():
    end = run(bodies([8, 0], [[0, 0, 0], [2, 0, 0]]), 0.5, 1, integrator="symplectic-euler").bodies
    assert (end.velocity[1, 0], end.position[1, 0]) == (-1.0, 1.5)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_momenta_are_conserved(integrator):
    start = cloud(9)
    end = run(start, 1, 50, integrator=integrator, softening=0.1).bodies
    assert momentum(start) == pytest.approx(start.mass @ start.velocity)
    assert angular_momentum(start) == pytest.approx(start.mass @ np.cross(start.position, start.velocity))
    assert momentum(end) == pytest.approx(momentum(start), abs=1e-15)
    assert angular_momentum(end) == pytest.approx(angular_momentum(start), abs=1e-15)


def test_energy_is_what_the_motion_conserves():
    settings = {"softening": 0.3, "field": (0.2, -1.0, 0.1), "G": 3.0, "integrator": "adaptive"}
    start, spec = cloud(14, massless=0.2, fixed=0.3), GravitySpec(**settings)
    end = run(start, 2, 1, **settings).bodies
    assert energy(spec, end) == pytest.approx(energy(spec, start), abs=1e-14)
    assert (end.position[start.fixed] == start.position[start.fixed]).all()
    assert not end.velocity[start.fixed].any()
    assert (end.position[~start.fixed] != start.position[~start.fixed]).all()


@pytest.mark.parametrize("integrator", INTEGRATORS[1:])
def test_uniform_field_gives_a_parabola(integrator):
    end = run(bodies([0], [0, 0, 0], [3, 4, 0]), 2, 7, integrator=integrator, field=(0, -10, 0)).bodies
    assert end.position[0] == pytest.approx([6, -12, 0], abs=1e-13)


@pytest.mark.parametrize(("integrator", "order"), [("symplectic-euler", 1), ("leapfrog", 2), ("yoshida4", 4)])
def test_an_extra_force_keeps_the_order(integrator, order):
    errors = [_error_with_drag(integrator, steps) for steps in (40, 80)]
    assert math.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.1)


def test_an_extra_force_with_adaptive():
    assert _error_with_drag("adaptive", 2) < 1e-14


def _error_with_drag(integrator, steps):
    """x″ = −x − x′ + cos t is solved by sin t."""

    def force(position, velocity, time):
        return -position - velocity + [math.cos(time), 0, 0]

    end = run(bodies([0], [0, 0, 0], [1, 0, 0]), 2, steps, integrator=integrator, extra=force).bodies
    return math.hypot(end.position[0, 0] - math.sin(2), end.velocity[0, 0] - math.cos(2))


@pytest.mark.parametrize("start", [0.0, 0.004, 0.3, 0.5, 0.995])
def test_adaptive_finds_the_moment_at_which_a_force_starts(start):
    def thrust(position, velocity, time):
        return np.full((2, 3), 2.0 if time > start else 0.0)

    end = run(bodies([0, 0], np.zeros(6), fixed=[False, True]), 1, 1, integrator="adaptive", extra=thrust).bodies
    assert end.position[:, 0] == pytest.approx([(1 - start) ** 2, 0], abs=1e-9)
