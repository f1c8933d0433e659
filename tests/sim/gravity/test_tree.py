import numpy as np
import pytest

from simcli.base.errors import InputError
from simcli.model.gravity import GravitySpec
from tests.support.nbody import bits, bodies, cloud, run


def accelerations(start, **settings):
    at_rest = bodies(start.mass, start.position)
    return run(at_rest, 1, 1, integrator="symplectic-euler", engine="compiled", **settings).bodies.velocity


def error(start, opening_angle, **settings):
    exact = accelerations(start, **settings)
    rough = accelerations(start, solver="tree", opening_angle=opening_angle, **settings)
    return np.linalg.norm(rough - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("massless", [0, 0.5])
def test_the_error_falls_with_the_opening_angle(massless):
    errors = [error(cloud(4000, massless=massless), angle) for angle in (1.0, 0.5, 0.25, 1e-9)]
    assert errors[0] < 0.01
    assert 0 < 2 * errors[2] < errors[1] < errors[0] / 2
    assert errors[3] < 1e-14


@pytest.mark.parametrize("shape", ["coincident", "line", "outlier"])
def test_awkward_sets(shape):
    start = cloud(600)
    if shape == "coincident":
        start.position[100:] = start.position[100]
    elif shape == "line":
        start.position[:, 1:] = 0.25
    else:
        start.position[0] = 1e12
    assert error(start, 0.5, softening=0.01) < 0.02
    ends = [run(start, 0.1, 1, solver="tree", softening=0.01, engine=engine).bodies for engine in ("numpy", "compiled")]
    assert bits(ends[0]) == bits(ends[1])


def test_every_body_at_one_place():
    assert not accelerations(bodies([0.1] * 200, [[0.3, 0.7, 1.1]] * 200), solver="tree", softening=0.1).any()


def test_adaptive_is_refused():
    with pytest.raises(InputError, match="leapfrog"):
        GravitySpec(integrator="adaptive", solver="tree")
