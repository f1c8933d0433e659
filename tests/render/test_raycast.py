"""Every back end against a ray caster, on lit, textured boxes that cut each other and the near and far planes."""

import numpy as np
import pytest

from simcli.model.drawlist import Batch, DrawList, Light, View
from simcli.model.geometry import Image, Material, Texture
from tests.support.drawing import cube, draw, on_every_backend, placed, random_rotation, share_within
from tests.support.raycast import Box, cast

SIZE, FOCAL, NEAR, FAR = (200, 150), 1.3, 1.0, 7.0
AMBIENT, BACKGROUND = (0.2, 0.25, 0.3), (0.02, 0.05, 0.1)


def crowd(rng, eye, rotation):
    """The first two boxes straddle the near plane and the third the far one."""
    spots = [(-0.8, 0.2, -NEAR), (0.8, -0.5, -NEAR), (2, 3, -FAR), *rng.uniform((-2, -1.5, -5), (2, 1.5, -3), (7, 3))]
    return [
        Box(
            centre=eye + np.array(spot) @ rotation,
            axes=random_rotation(rng),
            sides=rng.uniform(1.0, 2.6, 3) * (0.4 if number < 2 else 1),
            tint=rng.uniform(0.5, 1, 3),
            texels=rng.integers(0, 256, (5, 8, 3), np.uint8),
            smooth=number % 3 == 2,
            hollow=number % 2 == 0,
        )
        for number, spot in enumerate(spots)
    ]


def batch_of(box, number):
    image = Image(np.dstack([box.texels, np.full(box.texels.shape[:2], 255, np.uint8)]))
    texture = Texture(image, *["linear" if box.smooth else "nearest"] * 2, None, "clamp", "clamp")
    material = Material((*box.tint, 1.0), texture, double_sided=box.hollow)
    return Batch(cube(), material, placed(box.axes * box.sides, box.centre), object_id=number)


def compare_with_rays(backend, boxes, eye, rotation, near, far):
    sun = (np.array([0.36, 0.8, 0.48]), np.array([0.7, 0.6, 0.5]))
    lamp = (eye + np.array([0.5, 1, -1.5]) @ rotation, np.array([0.5, 0.6, 0.9]), 5.0)
    lights = (
        Light(tuple(sun[1]), towards=tuple(sun[0])),
        Light(tuple(lamp[1]), position=tuple(lamp[0]), range=lamp[2]),
    )
    batches = tuple(batch_of(box, number) for number, box in enumerate(boxes, 1))
    view = View(tuple(eye), rotation, FOCAL, near, far)
    frame = draw(backend, DrawList(SIZE, view, batches, lights, AMBIENT, BACKGROUND))
    color, depth, ids = cast(boxes, SIZE, eye, rotation, FOCAL, near, far, AMBIENT, sun, lamp, BACKGROUND)
    assert share_within(frame.color, color, 1) >= 0.999
    assert (frame.ids == ids).mean() >= 0.999
    # Snapping may move a surface by 1/256 of a pixel, over which a floor's 1 / distance changes by 3e-5.
    assert np.isclose(1 / frame.depth, 1 / depth, rtol=1e-3, atol=3e-5).mean() >= 0.999
    return depth, ids


@on_every_backend
@pytest.mark.parametrize(("seed", "offset"), [(1, 0), (2, 0), (3, 3e7)])
def test_crowded_boxes(backend, seed, offset):
    rng = np.random.default_rng(seed)
    eye, rotation = rng.normal(size=3) + offset, random_rotation(rng)
    depth, ids = compare_with_rays(backend, crowd(rng, eye, rotation), eye, rotation, NEAR, FAR)
    assert depth.min() < NEAR * 1.01, "the near plane should cut a box"
    assert len(np.unique(ids)) >= 8


@on_every_backend
@pytest.mark.parametrize("side", [1e3, 1e6, 1e9])
def test_a_floor_far_larger_than_the_view(backend, side):
    rng = np.random.default_rng(4)
    tilt = np.linalg.qr(np.eye(3) + 0.1 * rng.normal(size=(3, 3)))[0]
    rotation = np.ascontiguousarray(tilt * np.sign(tilt.diagonal()))
    texels = rng.integers(0, 256, (2, 2, 3), np.uint8)
    floor = Box(np.array([0.0, -2, 0]), np.eye(3), np.array([side, 1, side]), np.ones(3), texels, smooth=True)
    post = Box(np.array([0.0, -1.5, -4]), random_rotation(rng), np.full(3, 2.0), np.ones(3), texels)
    _, ids = compare_with_rays(backend, [floor, post], np.zeros(3), rotation, 0.1, 1000.0)
    assert 0.2 < (ids == 1).mean() < 0.8
