import itertools
import math

import numpy as np
import pytest

from simcli.model.gravity import GravitySpec
from simcli.sim.gravity import Contact, angular_momentum, energy, momentum
from tests.support.nbody import INTEGRATORS, bits, bodies, cloud, run

each_integrator = pytest.mark.parametrize("integrator", INTEGRATORS)
DOWN = {"G": 0.0, "field": (0.0, -10.0, 0.0)}


def shot(speed, *, aside=0.0, mass=0.0):
    """At a fixed planet of radius 1, from 10 away."""
    return bodies([1, mass], [[0, 0, 0], [-10, aside, 0]], [speed, 0, 0], radius=[1, 0], fixed=[True, False])


def over_ground(*heights, velocity=0.0):
    """Balls of radius 0.5, with their lowest points at these heights above a wide fixed sphere."""
    count = len(heights)
    position = [[0, -1000, 0], *([0, height + 0.5, 0] for height in heights)]
    return bodies([1] * (count + 1), position, velocity, radius=[1000] + [0.5] * count, fixed=[True] + [False] * count)


@each_integrator
@pytest.mark.parametrize("speed", [10, 1e3, 1e7])
def test_a_fast_projectile_stops_on_the_surface(integrator, speed):
    end = run(shot(speed), 3, 3, integrator=integrator, contact="stop")
    assert end.contacts == (Contact(1, "hit", 10, 20),)
    assert end.bodies.position[1] == pytest.approx([-1, 0, 0], abs=1e-7)
    assert end.bodies.fixed[1]
    assert not end.bodies.velocity.any()


@each_integrator
@pytest.mark.parametrize(("aside", "hits"), [(0.999, 1), (1.001, 0)])
@pytest.mark.parametrize("contact", ["stop", "merge", "bounce"])
def test_a_graze_is_a_hit_and_a_near_miss_is_not(integrator, contact, aside, hits):
    assert len(run(shot(1e4, aside=aside), 1, 1, integrator=integrator, contact=contact).contacts) == hits


def test_bodies_pass_through_by_default():
    end = run(shot(1e3, aside=0.5), 1, 1)
    assert end.contacts == ()
    assert end.bodies.position[1, 0] > 900


@each_integrator
def test_a_bounce_is_a_mirror_reflection(integrator):
    side = math.sqrt(0.5)
    end = run(shot(20, aside=side), 1, 1, integrator=integrator, contact="bounce", G=0.0).bodies
    assert end.velocity[1] == pytest.approx([0, 20, 0], abs=1e-9)
    assert end.position[1] == pytest.approx([-side, 10 + 2 * side, 0], abs=1e-9)


@each_integrator
@pytest.mark.parametrize("restitution", [0.0, 0.5, 1.0])
def test_head_on_speeds(integrator, restitution):
    start = bodies([1, 3], [[-5, 0, 0], [5, 0, 0]], [[3, 0, 0], [-1, 0, 0]], radius=0.5)
    end = run(start, 5, 5, integrator=integrator, contact="bounce", restitution=restitution, G=0.0)
    assert end.contacts == (Contact(3, "hit", 20, 10),)
    assert end.bodies.velocity[:, 0] == pytest.approx([-3 * restitution, restitution], abs=1e-12)


def test_newtons_cradle():
    start = bodies([1] * 4, [[x, 0, 0] for x in (-3, 0, 1, 2)], [[4, 0, 0], *np.zeros((3, 3))], radius=0.5)
    end = run(start, 1, 1, contact="bounce", G=0.0).bodies
    assert end.velocity[:, 0] == pytest.approx([0, 0, 0, 4], abs=1e-12)
    assert end.position[:, 0] == pytest.approx([-1, 0, 1, 4], abs=1e-9)


@pytest.mark.parametrize("speed", [81, 1e6])
def test_many_bounces_in_one_step_stay_between_the_walls(speed):
    start = bodies([1] * 3, [[-3, 0, 0], [3, 0, 0], [0, 0, 0]], [speed, 0, 0], radius=1, fixed=[True, True, False])
    end = run(start, 0.99, 1, contact="bounce", G=0.0).bodies
    assert abs(end.velocity[2, 0]) == pytest.approx(speed)
    assert end.position[2, 0] == pytest.approx(0.19, abs=1e-6) if speed < 100 else abs(end.position[2, 0]) < 1 + 1e-6


@pytest.mark.parametrize(
    ("integrator", "ticks"), [("leapfrog", 97), ("yoshida4", 97), ("adaptive", 97), ("adaptive", 1)]
)
def test_an_elastic_ball_returns_to_its_height(integrator, ticks):
    end = run(over_ground(5), 6, ticks, integrator=integrator, contact="bounce", **DOWN)
    assert len(end.contacts) == 3
    assert end.bodies.position[1, 1] == pytest.approx(5.5, abs=1e-5)


@each_integrator
@pytest.mark.parametrize("restitution", [0.0, 0.7])
def test_a_ball_comes_to_rest_and_then_logs_nothing(integrator, restitution):
    end = run(over_ground(0.2), 2, 120, integrator=integrator, contact="bounce", restitution=restitution, **DOWN)
    assert 1 <= len(end.contacts) < 15
    assert end.contacts[-1].tick < 75
    assert end.bodies.position[1] == pytest.approx([0, 0.5, 0], abs=1e-6)
    assert abs(end.bodies.velocity).max() < 1e-9


@pytest.mark.parametrize("integrator", ["leapfrog", "adaptive"])
def test_a_stack_stands_quietly(integrator):
    end = run(over_ground(0, 1, 2), 0.25, 15, integrator=integrator, contact="bounce", **DOWN)
    assert end.contacts == ()
    assert end.bodies.position[1:, 1] == pytest.approx([0.5, 1.5, 2.5], abs=1e-3)


def test_a_resting_ball_slides():
    end = run(over_ground(0, velocity=[2, 0, 0]), 1, 60, contact="bounce", **DOWN)
    assert end.contacts == ()
    assert end.bodies.position[1, 0] == pytest.approx(2, abs=0.01)


@each_integrator
def test_a_projectile_rides_on_a_moving_planet(integrator):
    start = bodies([1, 0], [[0, 0, 0], [-3, 0, 0]], [[0, 1, 0], [5, 1, 0]], radius=[1, 0.1])
    end = run(start, 2, 40, integrator=integrator, contact="stop")
    assert [event[1:] for event in end.contacts] == [("hit", 10, 20)]
    assert end.bodies.position == pytest.approx(np.array([[0, 2, 0], [-1.1, 2, 0]]), abs=1e-6)
    assert end.bodies.velocity == pytest.approx(np.array([[0, 1, 0], [0, 1, 0]]), abs=1e-9)


@pytest.mark.parametrize("contact", ["stop", "bounce"])
def test_a_shot_from_the_surface_gets_away(contact):
    start = bodies([1, 0], [[0, 0, 0], [1, 0, 0]], [5, 0, 0], radius=[1, 0.1], fixed=[True, False])
    assert run(start, 1, 10, contact=contact).contacts == ()


@each_integrator
def test_a_merge_keeps_mass_volume_momentum_and_the_centre(integrator):
    start = bodies([1, 3], [[-5, 0.2, 0], [5, 0, 0]], [[6, 0, 1], [-1, 0, 1]], radius=[0.3, 0.4])
    end = run(start, 2, 20, integrator=integrator, contact="merge")
    assert end.contacts == (Contact(14, "merge", 20, 10),)
    assert (end.bodies.ids.tolist(), end.bodies.mass.tolist()) == ([20], [4])
    assert end.bodies.radius[0] ** 3 == pytest.approx(0.3**3 + 0.4**3)
    assert end.bodies.velocity[0] == pytest.approx([0.75, 0, 1])
    assert end.bodies.position[0] == pytest.approx([4, 0.05, 2])


def test_bodies_placed_on_each_other_merge_at_once():
    end = run(bodies([1, 5, 2], np.zeros(9), radius=1, fixed=[True, False, False]), 1, 1, contact="merge")
    assert [event.tick for event in end.contacts] == [1, 1]
    assert (end.bodies.ids.tolist(), end.bodies.mass.tolist(), end.bodies.fixed.tolist()) == ([10], [8], [True])


def test_an_extra_force_keeps_its_rows_after_a_merge():
    start = bodies([1, 2, 1], [[0, 0, 0], [1, 0, 0], [9, 0, 0]], radius=1)
    end = run(start, 2, 4, contact="merge", G=0.0, extra=lambda *_: np.array([[0, 0, 0], [0, 0, 0], [0, 1.0, 0]]))
    assert end.bodies.velocity.tolist() == [[0, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize("ticks", [1, 30])
def test_adaptive_follows_the_curve_and_not_the_chord(ticks):
    low_orbit = bodies([1, 0], [[0, 0, 0], [1, 0, 0]], [0, 1, 0], radius=[0.995, 0], fixed=[True, False])
    assert run(low_orbit, 3, ticks, integrator="adaptive", contact="stop").contacts == ()
    lob = bodies([1, 1], [[5, 5, 0], [0, 0, 0]], [5, 10, 0], radius=0.1, fixed=[True, False])
    assert len(run(lob, 2, ticks, integrator="adaptive", contact="stop", **DOWN).contacts) == 1


def test_elastic_bounces_under_gravity_keep_the_energy():
    start = bodies([1, 2], [[-2, 0, 0], [2, 0.3, 0]], [[0, 0.1, 0], [0, 0, 0]], radius=0.5)
    end = run(start, 30, 3, integrator="adaptive", contact="bounce")
    assert len(end.contacts) == 3
    assert energy(GravitySpec(), end.bodies) == pytest.approx(energy(GravitySpec(), start), rel=1e-6)


def test_a_crowd_of_bouncing_balls_conserves_everything():
    lattice = np.array(list(itertools.product(range(11), repeat=3)), float)
    random = cloud(len(lattice))
    start, spec = bodies(random.mass, lattice, 4 * random.velocity, radius=0.3), GravitySpec(G=0.0)
    end = run(start, 1, 10, contact="bounce", G=0.0)
    assert len(end.contacts) > 500
    assert energy(spec, end.bodies) == pytest.approx(energy(spec, start), rel=1e-12)
    assert momentum(end.bodies) == pytest.approx(momentum(start), abs=1e-14)
    assert angular_momentum(end.bodies) == pytest.approx(angular_momentum(start), abs=1e-13)


@pytest.mark.parametrize("contact", ["stop", "merge"])
def test_a_crowd_keeps_its_mass_and_momentum(contact):
    start = cloud(2000, radius=0.03, massless=0.3)
    end = run(start, 0.3, 3, contact=contact, softening=0.03, engine="compiled")
    assert len(end.contacts) > 50
    assert end.bodies.mass.sum() == pytest.approx(start.mass.sum())
    assert momentum(end.bodies) == pytest.approx(momentum(start), abs=1e-15)


def test_the_sweep_finds_what_trying_every_pair_finds():
    random = cloud(900, 8, radius=0.04)
    fixed = np.arange(900) % 3 == 0
    start = bodies(fixed * 1.0, random.position, 5 * random.velocity, radius=0.04, fixed=fixed)
    offset = start.position[~fixed, None] - start.position[fixed]
    along = -np.sum(offset * start.velocity[~fixed, None], axis=2) / np.sum(start.velocity[~fixed, None] ** 2, axis=2)
    miss = np.linalg.norm(offset + start.velocity[~fixed, None] * along.clip(0, 1)[..., None], axis=2)
    expected = start.ids[~fixed][(miss < 0.08).any(axis=1)]
    assert len(expected) > 30
    assert sorted(event.second for event in run(start, 1, 1, contact="merge", G=0.0).contacts) == expected.tolist()


@each_integrator
def test_bodies_that_never_touch_move_as_without_contact(integrator):
    start = cloud(5, radius=0.01)
    ends = [run(start, 1, 10, integrator=integrator, contact=contact).bodies for contact in ("pass", "bounce")]
    assert bits(ends[0]) == bits(ends[1])


def falling_lattice(side):
    lattice = np.array(list(itertools.product(range(side), repeat=3)), float)
    random = cloud(len(lattice))
    position = lattice + 0.05 * random.position.clip(-2, 2)
    return bodies(random.mass * len(lattice), position, 0.2 * random.velocity, radius=0.3)


def closest(position):
    return np.linalg.norm(position[:, None] - position, axis=2)[np.triu_indices(len(position), 1)].min()


@pytest.mark.parametrize(("side", "ticks"), [(3, 8), (5, 4)])
def test_a_clump_does_not_sink_into_itself_under_long_steps(side, ticks):
    start = falling_lattice(side)
    end = run(start, 0.4 * ticks, ticks, contact="stop").bodies
    assert closest(end.position) == pytest.approx(0.6, rel=0.01)
    drift = momentum(start) / start.mass.sum()
    assert end.velocity == pytest.approx(np.tile(drift, (side**3, 1)), abs=1e-12)
    centres = [np.average(state.position, axis=0, weights=start.mass) for state in (start, end)]
    assert centres[1] == pytest.approx(centres[0] + 0.4 * ticks * drift, abs=1e-12)


def test_a_clump_that_meets_a_fixed_body_stops_whole():
    position, velocity = [[0, 0, 0], [5, 0, 0], [6.5, 0, 0]], [[0, 0, 0], [-8, 0, 0], [-12, 0, 0]]
    start = bodies([1] * 3, position, velocity, radius=0.5, fixed=[True, False, False])
    end = run(start, 1, 1, contact="stop", G=0.0).bodies
    assert end.position[:, 0] == pytest.approx([0, 1, 2])
    assert end.fixed.all()
    assert not end.velocity.any()
