from dataclasses import replace

import numpy as np

from simcli.assets import primitives
from simcli.assets.tangents import with_tangents
from simcli.model.geometry import Mesh


def bitangents(mesh):
    return np.cross(mesh.normals, mesh.tangents[:, :3]) * mesh.tangents[:, 3:]


def test_on_a_sphere_they_point_east_and_the_bitangents_north():
    mesh = with_tangents(primitives.sphere(64))
    away = np.abs(mesh.positions[:, 1]) < 0.99
    east = np.cross((0, 1, 0), mesh.positions[away])
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    assert np.abs(mesh.tangents[away, :3] - east).max() < 0.06, "at the seam, half a segment off"
    assert np.median(np.abs(mesh.tangents[away, :3] - east)) < 1e-3
    assert (bitangents(mesh)[away, 1] > 0).all()


def test_a_mirrored_texture_splits_its_seam():
    positions = np.array([(x, y, 0.0) for y in (1, 0) for x in (-1, 0, 1)])
    uvs = np.float32([(abs(x), 1 - y) for x, y, _ in positions])
    mesh = with_tangents(Mesh(positions, primitives.grid_triangles(1, 2), np.float32([(0, 0, 1)] * 6), uvs))
    assert len(mesh.positions) == 8
    sides = np.sign(mesh.positions[mesh.triangles, 0].sum(axis=1))
    assert (mesh.tangents[mesh.triangles, 0] == sides[:, None]).all()
    assert (bitangents(mesh) == (0, 1, 0)).all()


def test_without_texture_coordinates_they_are_still_a_frame():
    before = primitives.sphere(8)
    mesh = with_tangents(replace(before, uvs=None))
    np.testing.assert_allclose(np.linalg.norm(bitangents(mesh), axis=1), 1, atol=1e-6)
    assert (mesh.positions[mesh.triangles] == before.positions[before.triangles]).all()
