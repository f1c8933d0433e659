import numpy as np
import pytest

from simcli.assets.clusters import disc, plummer
from simcli.base.errors import InputError
from simcli.model.gravity import DiscSpec, GravitySpec, PlummerSpec
from simcli.sim.gravity import energy
from tests.support.nbody import bodies, run

each_generator = pytest.mark.parametrize(("generate", "Spec"), [(plummer, PlummerSpec), (disc, DiscSpec)])


@each_generator
@pytest.mark.parametrize("count", [1, 2, 500])
def test_seeded_centred_and_counted(generate, Spec, count):
    first, again, other = (generate(Spec(count=count, seed=seed), 2.0) for seed in (1, 1, 2))
    assert [values.shape for values in first] == [(count,), (count, 3), (count, 3)]
    assert all(a.tobytes() == b.tobytes() for a, b in zip(first, again, strict=True))
    assert count == 1 or (first.position != other.position).all()
    assert first.mass @ np.hstack([first.position, first.velocity]) == pytest.approx(0, abs=1e-14)


@each_generator
def test_too_many_bodies(generate, Spec):
    with pytest.raises(InputError, match="bodies is over the limit"):
        generate(Spec(count=10**12), 1.0)


def test_plummer_has_the_textbook_profile_and_is_in_virial_balance():
    cluster = plummer(PlummerSpec(count=5000, mass=3.0, radius=2.0), G=0.5)
    kinetic = 0.5 * cluster.mass @ np.sum(cluster.velocity**2, axis=1)
    potential = energy(GravitySpec(G=0.5), bodies(*cluster)) - kinetic
    assert np.median(np.linalg.norm(cluster.position, axis=1)) == pytest.approx(1.305 * 2.0, rel=0.04)
    assert potential == pytest.approx(-3 * np.pi / 32 * 0.5 * 9.0 / 2.0, rel=0.05)
    assert 2 * kinetic == pytest.approx(-potential, rel=0.04)


def test_tracers_stay_on_circles_under_softening():
    spec = DiscSpec(count=200, mass=0, central_mass=5, radius=3, thickness=0, dispersion=0)
    start = bodies(*disc(spec, 2.0, softening=0.5))
    end = run(start, 2, 200, G=2.0, softening=0.5, integrator="yoshida4").bodies
    radii = np.linalg.norm(start.position[1:], axis=1)
    assert radii.min() >= 0.24
    assert radii.max() <= 3
    assert np.linalg.norm(end.position[1:], axis=1) == pytest.approx(radii, rel=1e-4)
    assert not end.position[:, 1].any()
    assert (np.cross(start.position, start.velocity)[1:, 1] > 0).all()


def test_a_disc_without_a_centre_is_held_up_by_its_spin():
    cluster = disc(DiscSpec(count=3000, mass=2, central_mass=0, radius=4, dispersion=0), 1.0, softening=0.2)
    pull = run(bodies(*cluster[:2]), 1, 1, integrator="symplectic-euler", softening=0.2).bodies.velocity
    assert cluster.mass.sum() == pytest.approx(2)
    assert np.sum(cluster.velocity**2) == pytest.approx(-np.sum(pull * cluster.position), rel=0.03)


@pytest.mark.parametrize("arms", [2, 3])
def test_arms_are_that_many_and_trail(arms):
    x, _, z = disc(DiscSpec(count=8000, mass=0, arms=arms, winding=100), 1.0).position[1:].T
    radius, angle = np.hypot(x, z), np.arctan2(x, z)
    inner, outer = (np.exp(1j * np.outer(range(1, 6), angle[abs(radius - r) < 0.05])).mean(axis=1) for r in (0.4, 0.6))
    assert abs(inner).argmax() == abs(outer).argmax() == arms - 1
    assert np.angle(outer[arms - 1] / inner[arms - 1]) < -0.3
