"""The bundled scenes against their demos' numbers and their goldens."""

import math

import numpy as np
import pytest

from simcli.pipeline.loading import load_scene
from tests.support import EACH_BUNDLED_SCENE, ROOT
from tests.support.worlds import draw, path_of, states_of

NAMES = sorted(path.stem for path in (ROOT / "scenes").glob("*.toml"))


@pytest.mark.parametrize("path", EACH_BUNDLED_SCENE)
def test_each_scene_matches_a_golden_of_under_a_megabyte(simcli, path):
    simcli("test", path.stem, "--golden", ROOT / "golden", "--backend", "numba")
    assert sum(file.stat().st_size for file in (ROOT / "golden" / path.stem).rglob("*")) < 1_000_000


@pytest.mark.parametrize("name", [name for name in NAMES if name != "galaxy"])
def test_trajectories(simcli, file_regression, name):
    file_regression.check(simcli("dump", name, "--every", 59).stdout, basename=name, extension=".csv", encoding="utf-8")


def turn(axis, degrees):
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1, 0, 0], [0, c, -s], [0, s, c]], axis, axis=(0, 1))


def test_the_cubes_follow_their_waves():
    for state in states_of(load_scene("cubes"), 100)[::25]:
        t = state.tick / 30
        assert state["first"].position == pytest.approx((-2 - math.cos(math.pi * t), 1 + math.sin(math.pi * t), 2.5))
        for name, waves in [
            ("first", [(math.cos, 10), (math.sin, 10), (math.sin, 33.3)]),
            ("second", [(math.sin, 40), (math.cos, 40), (math.cos, 44.4)]),
        ]:
            x, y, z = (turn(axis, 360 * wave(math.tau * t / period)) for axis, (wave, period) in enumerate(waves))
            assert np.allclose(state[name].rotation, z @ y @ x)


def test_the_nearer_cube_hides_the_other_from_either_side():
    """Each pixel shows the cube that, drawn alone, is nearer there."""
    scenes = [load_scene("cubes", overrides=[f"object.{name}.visible=false"]) for name in ("second", "first")]
    winners = set()
    for tick in (32, 162):
        first, second = (draw(scene, tick).depth for scene in scenes)
        both = np.isfinite(first) & np.isfinite(second)
        seen = draw(load_scene("cubes"), tick).ids[both]
        assert np.array_equal(seen, np.where(first <= second, 1, 2)[both])
        winners |= set(seen)
    assert winners == {1, 2}


def test_walking_through_a_cube_shows_its_inside():
    scene = load_scene("cubes")
    state = states_of(scene, 105)[-1]
    assert state["camera"].position == pytest.approx(state["first"].position)
    rays = np.stack([*(1 - (np.indices((128, 128))[::-1] + 0.5) / 64), np.ones((128, 128))], axis=-1)
    assert np.allclose(draw(scene, 105).depth, 1 / np.abs(rays @ state["first"].rotation).max(axis=-1), rtol=1e-3)
    assert draw(scene, 95).depth.min() >= np.float32(0.0999)


def test_orbit_is_symplectic_euler_at_1080_steps_a_second():
    position = np.array([(0, 0), (3.5, 0), (9, 0), (-12, 0)], float)
    velocity, mass = np.array([(0, -1), (0, 1.6), (0, 2), (0, -1.5)]), np.array([1660, 1000, 1, 2])
    for _ in range(1080):
        offsets = position - position[:, None]
        cubes = np.linalg.norm(offsets, axis=-1) ** 3 + np.eye(4)
        velocity += 0.01 * (offsets * (mass / cubes)[..., None]).sum(axis=1) / 1080
        position += velocity / 1080
    assert np.allclose(states_of(load_scene("orbit"), 60)[-1].bodies.position[:, :2], position, rtol=0, atol=1e-11)


def test_the_tank_needs_its_import_options():
    mended, raw = (load_scene("tank", overrides=more).shapes["tank"].bounds for more in ([], ["object.tank.import={}"]))
    assert np.ptp(raw, axis=0).max() == pytest.approx(2000, rel=0.05)
    assert (mended[0, 1], np.ptp(mended, axis=0).argmax()) == (pytest.approx(0, abs=1e-4), 2)


def test_the_jumper_clears_the_gap_climbs_two_blocks_and_meets_the_wall():
    path = path_of(states_of(load_scene("jump"), 268))
    assert (path[:, 1].min(), path[-1, 1], path[:, 2].max()) == pytest.approx((2.1, 4.1, 8.2))
