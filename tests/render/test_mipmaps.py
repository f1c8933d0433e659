import numpy as np
import pytest

from simcli.maths import linear_to_srgb, srgb_to_linear
from simcli.model.geometry import Image
from simcli.render import srgb
from simcli.render.mipmaps import mip_chain


def halved_by_area(linear):
    """Splits each texel into as many parts as the next level has texels, and averages equal shares."""
    for axis in (0, 1):
        size = linear.shape[axis]
        half = max(size // 2, 1)
        parts = np.repeat(np.moveaxis(linear, axis, 0), half, axis=0)
        linear = np.moveaxis(parts.reshape(half, size, *parts.shape[1:]).mean(axis=1), 0, axis)
    return linear


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (8, 8), (5, 3), (37, 64), (101, 1), (131, 301), (250, 300)])
def test_each_level_is_the_average_by_area_in_linear_light(shape, monkeypatch):
    monkeypatch.setattr("simcli.render.mipmaps._TEXELS_AT_ONCE", 2000)
    pixels = np.random.default_rng(1).integers(0, 256, (*shape, 4), np.uint8)
    first, *levels = mip_chain(Image(pixels))
    assert first is pixels
    assert len(levels) == max(shape).bit_length() - 1
    linear = np.dstack([srgb_to_linear(pixels[..., :3] / 255), pixels[..., 3] / 255])
    for level in levels:
        linear = halved_by_area(linear)
        expected = np.dstack([linear_to_srgb(linear[..., :3]), linear[..., 3]]) * 255
        assert level.shape == expected.shape
        assert np.abs(level - expected).max() < 0.56


def test_black_and_white_average_to_half_the_light():
    pixels = np.uint8([[[0, 0, 0, 0], [255, 255, 255, 255]]])
    assert mip_chain(Image(pixels))[1].tolist() == [[[188, 188, 188, 128]]]


def test_every_8_bit_value_survives_the_round_trip():
    pixels = np.arange(256, dtype=np.uint8).repeat(4).reshape(1, 256, 4)
    assert np.array_equal(srgb.encode(srgb.decode(pixels)), pixels)
