import pickle

import numpy as np
import pytest

from simcli.sim.gravity import Diverged
from tests.support.nbody import INTEGRATORS, bodies, cloud, run

pytestmark = pytest.mark.filterwarnings("error")
ENGINES = ["numpy", "compiled"]


def fault(*arguments, **settings):
    with pytest.raises(Diverged) as caught:
        run(*arguments, **settings)
    error = pickle.loads(pickle.dumps(caught.value))
    return error.tick, error.ids


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("count", "solver"), [(5, "direct"), (100, "direct"), (300, "direct"), (300, "tree")])
def test_only_the_coincident_bodies_are_blamed(count, solver, engine):
    start = cloud(count)
    start.position[3] = start.position[1]
    assert fault(start, 1, 5, engine=engine, solver=solver) == (1, (20, 40))


@pytest.mark.parametrize("engine", ENGINES)
def test_landing_on_a_fixed_point_names_the_tick_and_both(engine):
    start = bodies([1e-30, 0, 0], [[7, 0, 0], [0, 0, 0], [0, 5, 0]], [1, 0, 0], fixed=[True, False, False])
    assert fault(start, 10, 10, engine=engine, substeps=4) == (7, (10, 20))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("contact", ["pass", "bounce"])
@pytest.mark.parametrize("mass", [0, 1])
@pytest.mark.parametrize("integrator", ["symplectic-euler", "leapfrog", "adaptive"])
def test_overflow_names_the_body_that_flew_off(integrator, mass, contact, engine):
    start = bodies([mass] * 3, 50 * np.eye(3), [[0, 0, 0], [5e307, 0, 0], [0, 0, 0]], radius=1)
    assert fault(start, 9, 9, integrator=integrator, contact=contact, engine=engine) == (4, (20,))


@pytest.mark.parametrize(("ticks", "offset"), [(1, 0), (10, 0), (100, 1000)])
def test_adaptive_stops_at_a_head_on_collision(ticks, offset):
    start = bodies([1, 1, 1e-20], np.add([[-1, 0, 0], [1, 0, 0], [0, 40, 0]], offset))
    meeting = np.pi / 2 * np.sqrt(2)
    assert fault(start, 3, ticks, integrator="adaptive") == (int(meeting / 3 * ticks) + 1, (10, 20))


@pytest.mark.slow
def test_adaptive_gives_up_on_a_force_that_chatters():
    def friction(position, velocity, time):
        return np.where(velocity > 0, -1.0, 1.0)

    assert fault(bodies([0], [0, 0, 0], 0.5), 1, 1, integrator="adaptive", extra=friction) == (1, (10,))


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_an_extra_force_that_is_not_finite(integrator):
    def force(position, velocity, time):
        return np.array([[0.0], [np.nan if time > 2.5 else 0.0], [0.0]]) * np.ones(3)

    tick, ids = fault(bodies([1e-9] * 3, np.eye(3)), 5, 5, integrator=integrator, extra=force)
    assert (tick, ids) == (4 if integrator == "symplectic-euler" else 3, (20,))  # Euler asks only as a step begins


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("contact", ["pass", "merge"])
def test_massless_or_fixed_bodies_may_share_a_place(integrator, contact, engine):
    start = bodies(
        [1, 1, 0, 0], [[0, 0, 0]] * 2 + [[2, 0, 0]] * 2, [0, 1, 0], radius=0.1, fixed=[True, True, False, False]
    )
    end = run(start, 1, 50, integrator=integrator, contact=contact, engine=engine).bodies
    assert np.linalg.norm(end.position, axis=1) == pytest.approx([0, 0, 2, 2], abs=0.01)
