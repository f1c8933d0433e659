"""Triangles that share an edge cover each sample exactly once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcli.model.geometry import Instances, Mesh
from tests.support.drawing import cube, draw, flat, perspective, placed, random_rotation, unlit

pytestmark = pytest.mark.parametrize("backend", ["numpy", "compiled"])
seeds = st.integers(0, 1 << 32)
ONCE = 137  # A quarter of the light, in sRGB. A second layer would give 188.


def counted(mesh, **placing):
    return unlit(mesh, (0.25, 0.25, 0.25, 1), alpha_mode="add", double_sided=True, **placing)


def sheet(rng, side, jitter):
    """A grid of unit cells, each split at random, with triangles of both windings."""
    points = np.stack(np.mgrid[:side, :side], axis=-1).reshape(-1, 2) + rng.uniform(-jitter, jitter, (side * side, 2))
    cells = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    splits = np.array([[0, 1, side, 1, side + 1, side], [0, 1, side + 1, 0, side + 1, side]])
    triangles = (cells + splits[rng.integers(2, size=len(cells))]).reshape(-1, 3)
    return points, rng.permuted(triangles, axis=1).astype(np.int32)


@given(seed=seeds, cell=st.sampled_from([1, 4, 8, 40]), on_centres=st.booleans())
def test_a_sheet_that_fills_the_view(backend, seed, cell, on_centres):
    points, triangles = sheet(np.random.default_rng(seed), 48 // cell + 4, 0.12)
    points = (points - 1) * cell
    points = np.rint(points) + 0.5 if on_centres else points
    mesh = Mesh(np.column_stack([points, np.full(len(points), -1)]), triangles)
    assert (draw(backend, flat(counted(mesh), size=(48, 40))).color[..., 0] == ONCE).all()


@given(seed=seeds, cell=st.sampled_from([3, 30, 1e4, 1e9]))
def test_a_floor_cut_by_the_near_and_far_planes(backend, seed, cell):
    rng = np.random.default_rng(seed)
    points, triangles = sheet(rng, 13, 0.2)
    x, z = (points.T - 6) * cell
    rotation = random_rotation(rng)
    floor = Mesh(np.column_stack([x, np.full_like(x, -0.3), z]), triangles)
    seen = draw(backend, perspective(counted(floor), size=(64, 64), near=0.4, far=6, rotation=rotation)).color[..., 0]
    down, across = (np.mgrid[:64, :64] - 31.5) / 32
    distance = -0.3 / (across * rotation[0, 1] - down * rotation[1, 1] - rotation[2, 1])
    assert np.isin(seen, (0, ONCE)).all()
    assert (seen[(distance > 0.401) & (distance < 5.98)] == ONCE).all()
    assert (seen[(distance < 0.399) | (distance > 6.02)] == 0).all()


@given(seed=seeds, side=st.sampled_from([1, 1e3, 1e9]), space=st.sampled_from(["world", "sky"]))
def test_the_inside_of_a_box(backend, seed, side, space):
    rng = np.random.default_rng(seed)
    box = counted(cube(), transform=placed(random_rotation(rng) * side, rng.uniform(-0.2, 0.2, 3) * side), space=space)
    assert (draw(backend, perspective(box, size=(96, 64), near=0.01, far=1e10)).color[..., 0] == ONCE).all()


@given(seed=seeds)
def test_instances_that_touch(backend, seed):
    tile = Mesh(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]), np.int32([[0, 1, 2], [1, 3, 2]]))
    tiles = Instances(np.array([placed(at=(x, y, 0)) for x in range(-12, 12) for y in range(-12, 12)]))
    tilt = placed(np.eye(3) + np.random.default_rng(seed).uniform(-0.1, 0.1, (3, 3)), (0, 0, -5))
    assert (
        draw(backend, perspective(counted(tile, transform=tilt, instances=tiles), size=(80, 80))).color[..., 0] == ONCE
    ).all()
