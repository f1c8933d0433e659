import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from simcli.base.threads import Threads
from simcli.model.gravity import GravitySpec
from simcli.sim.gravity import Gravity, choose_engine, direct, energy
from simcli.sim.gravity.compiled import lanes, mutual, sums
from tests.support.nbody import FIXED_STEP, INTEGRATORS, bits, bodies, cloud, run

CONTACTS = ["pass", "stop", "merge", "bounce"]


@pytest.mark.parametrize("contact", CONTACTS)
@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_one_span_equals_single_ticks_on_the_other_engine(integrator, contact):
    settings = {"substeps": 2, "field": (0, -0.1, 0), "restitution": 0.8, "softening": 0.05}
    spec = GravitySpec(integrator=integrator, contact=contact, **settings)
    start = cloud(7, 3, radius=0.35, massless=0.2, fixed=0.15)
    whole = Gravity(spec, 0.2, engine="compiled").advance(start, 12)
    state, memory, contacts = start, None, []
    for tick in range(1, 13):
        progress = pickle.loads(pickle.dumps(Gravity(spec, 0.2).advance(state, memory=memory)))
        state, memory = progress.bodies, progress.memory
        contacts += [event._replace(tick=tick) for event in progress.contacts]
    assert bits(state) == bits(whole.bodies)
    assert tuple(contacts) == whole.contacts
    assert bool(contacts) == (contact != "pass")


@pytest.mark.parametrize("solver", ["direct", "tree"])
@pytest.mark.parametrize(("massless", "fixed"), [(0, 0), (0.3, 0.1), (0.97, 0), (0, 0.9)])
@pytest.mark.parametrize("count", [1, 5, 64, 65, 256, 1100])
def test_engines_and_jobs_give_the_same_bits(count, massless, fixed, solver):
    spec, start = GravitySpec(solver=solver), cloud(count, count, massless=massless, fixed=fixed)
    settings = [("numpy", 1), ("compiled", 1), ("compiled", 3)]
    ends = [bits(Gravity(spec, 0.1, engine=engine, jobs=jobs).advance(start).bodies) for engine, jobs in settings]
    assert ends[0] == ends[1] == ends[2]
    assert len({energy(spec, start, engine=engine, jobs=jobs) for engine, jobs in settings}) == 1


@pytest.mark.parametrize("has_avx512", [False, True])
def test_the_mutual_pull_has_numpys_bits_at_either_vector_width_and_over_several_waves(monkeypatch, has_avx512):
    monkeypatch.setattr(lanes, "host_target", lambda: SimpleNamespace(has_mask_registers=has_avx512))
    monkeypatch.setattr(sums, "_BLOCK_PAIRS_IN_A_WAVE", 16)
    for routine in (mutual.sum_pairs, mutual.add_pairs):
        monkeypatch.setattr(routine, "_kernels", {})
    points = np.column_stack([np.random.default_rng(1).random((551, 4)), np.arange(551)])
    points[-1, :3] = 0
    with np.errstate(all="ignore"):
        assert sums.pull_each_other(points, 0.0, Threads(1)).tobytes() == direct.pull(points, points, 0.0).tobytes()


@pytest.mark.slow
@pytest.mark.parametrize(("count", "massless"), [(10_000, 0), (20_000, 0.99)])
def test_large_sets_give_the_same_bits(count, massless):
    start = cloud(count, massless=massless)
    assert bits(run(start, 1, 1).bodies) == bits(run(start, 1, 1, engine="compiled").bodies)


def test_a_long_compiled_span_equals_short_ones():
    gravity, start = Gravity(GravitySpec(softening=0.1), 1e-3, engine="compiled"), cloud(60)
    state = start
    for _ in range(6):
        state = gravity.advance(state, 1000).bodies
    assert bits(gravity.advance(start, 6000).bodies) == bits(state)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_what_is_passed_in_is_left_alone(integrator, engine):
    gravity = Gravity(GravitySpec(integrator=integrator, contact="merge"), 0.2, engine=engine)
    first = gravity.advance(cloud(7, 3, radius=0.35))
    saved = pickle.dumps(first)
    assert gravity.advance(first.bodies, 12, memory=first.memory).contacts
    assert pickle.dumps(first) == saved


@pytest.mark.parametrize("integrator", FIXED_STEP)
def test_a_massless_body_changes_no_bit_of_the_others(integrator):
    alone = cloud(4)
    joined = bodies([*alone.mass, 0], [*alone.position, [1, 2, 3]], [*alone.velocity, [0, 0, 0]])
    ends = [run(start, 1, 20, integrator=integrator).bodies.position[:4] for start in (alone, joined)]
    assert ends[0].tobytes() == ends[1].tobytes()


def test_no_bodies_and_no_ticks():
    gravity = Gravity(GravitySpec(), 1.0)
    assert len(gravity.advance(bodies([], [])).bodies.ids) == 0
    assert bits(gravity.advance(cloud(3), 0).bodies) == bits(cloud(3))
    assert energy(GravitySpec(), bodies([], [])) == 0


def test_the_numpy_engine_does_not_import_llvmlite():
    script = (
        "import sys; from simcli.sim.gravity import *; from tests.support.nbody import *; b = cloud(100);"
        "run(b, 1, 2, engine=choose_engine(GravitySpec(), b, 2)); energy(GravitySpec(), b);"
        "print('llvmlite' in sys.modules)"
    )
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "False"


def test_the_choice_of_engine_follows_the_job():
    assert choose_engine(GravitySpec(), cloud(4), 100) == "numpy"
    for spec, count, ticks in [({}, 4, 40_000), ({}, 2000, 20), ({}, 150, 3000), ({"solver": "tree"}, 20_000, 1)]:
        assert choose_engine(GravitySpec(**spec), cloud(count), ticks) == "compiled"


def test_the_bits_are_those_of_plain_python():
    """Python's floats follow IEEE 754 on every machine, so this pins the order of the sum."""
    start = cloud(150)
    expected = [0.0, 0.0, 0.0]
    for block in (range(1, 64), range(64, 128), range(128, 150)):
        partial = [0.0, 0.0, 0.0]
        for source in block:
            x, y, z = offset = (start.position[source] - start.position[0]).tolist()
            square = x * x + y * y + z * z
            weight = 1.0 / (square * float(np.sqrt(square))) * float(start.mass[source])
            partial = [total + part * weight for total, part in zip(partial, offset, strict=True)]
        expected = [total + part for total, part in zip(expected, partial, strict=True)]
    end = run(bodies(start.mass, start.position), 1, 1, integrator="symplectic-euler").bodies
    assert end.velocity[0].tolist() == expected
