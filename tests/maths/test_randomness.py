import numpy as np

from simcli.maths import Random, fractal_noise, noise


def test_published_splitmix64_sequence_however_it_is_drawn():
    random = Random(1234567)
    drawn = random.bits(1).tolist() + random.bits(2).tolist()
    assert drawn == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_distributions_have_their_moments():
    random = Random(3)
    uniform, normal, directions = random.uniform(40_000), random.normal(40_000), random.directions(40_000)
    assert np.allclose([uniform.mean(), uniform.var()], [1 / 2, 1 / 12], atol=0.005)
    assert np.allclose([normal.mean(), normal.var(), (normal**4).mean() / 3], [0, 1, 1], atol=0.05)
    assert np.allclose(directions.T @ directions / 40_000, np.eye(3) / 3, atol=0.01)


def test_noise_is_smooth_seeded_and_can_repeat():
    points = np.stack([np.linspace(-4, 4, 4001), np.full(4001, 0.3)], axis=-1)
    values = noise(points, seed=1)
    assert 0 <= values.min() < values.max() - 0.2 < 1
    assert np.abs(np.diff(values)).max() < 0.002 * 15 / 8  # the steepest slope of the quintic fade
    assert not np.allclose(values, noise(points, seed=2))
    assert np.allclose(fractal_noise(points, period=4), fractal_noise(points + 4, period=4))
