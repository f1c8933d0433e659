"""Small draw lists whose pictures can be worked out by hand, and the back ends to draw them with."""

import functools

import numpy as np
import pytest

from simcli.model.drawlist import Batch, DrawList, View
from simcli.model.geometry import Image, Material, Mesh

on_every_backend = pytest.mark.parametrize("backend", ["numpy", "compiled", pytest.param("gl", marks=pytest.mark.gl)])

QUAD = np.array([[0, 2, 3], [0, 3, 1]], np.int32)


@functools.cache
def backend_named(name):
    if name == "gl":
        from simcli.render.gl import GlBackend

        return GlBackend()
    if name == "compiled":
        from simcli.render.software.compiled import CompiledBackend

        return CompiledBackend(1)
    from simcli.render.software import NumpyBackend

    return NumpyBackend(1)


def draw(backend, draw_list):
    return backend_named(backend).draw(draw_list, depth=True, ids=True)


def perspective(*batches, size=(16, 16), near=0.1, far=1000.0, position=(0.0, 0.0, 0.0), rotation=None, **settings):
    """A 90° view, by default from the origin along −Z."""
    view = View(position, np.eye(3) if rotation is None else rotation, 1.0, near, far)
    return DrawList(size, view, batches, **settings)


def flat(*batches, size=(16, 16), near=0.1, far=1000.0, **settings):
    """An orthographic view along −Z with one unit a pixel and the origin at the picture's bottom left corner."""
    view = View((size[0] / 2, size[1] / 2, 0.0), np.eye(3), 1.0, near, far, half_height=size[1] / 2)
    return DrawList(size, view, batches, **settings)


def quad(corners, *, uv=(0, 0, 1, 1), normals=(0, 0, 1), colors=None):
    """The corners are top left, top right, bottom left and bottom right, as seen from the front."""
    u0, v0, u1, v1 = uv
    return Mesh(
        np.array(corners, np.float64),
        QUAD,
        normals=np.broadcast_to(np.float32(normals), (4, 3)).copy(),
        uvs=np.float32([[u0, v0], [u1, v0], [u0, v1], [u1, v1]]),
        colors=None if colors is None else np.broadcast_to(np.float32(colors), (4, 4)).copy(),
    )


def rectangle(left=0, bottom=0, right=16, top=16, distance=1, **attributes):
    corners = [(x, y, -distance) for y in (top, bottom) for x in (left, right)]
    return quad(corners, **attributes)


def wall(distance, **attributes):
    """Just fills a square `perspective` view."""
    return rectangle(-distance, -distance, distance, distance, distance, **attributes)


def cube():
    """Side 1 and centred. On each face, u runs along the next axis after the normal's and v along the one after."""
    positions, normals, triangles = [], [], []
    for axis in range(3):
        normal, u, v = np.roll(np.eye(3), -axis, axis=0)
        for sign in (1, -1):
            triangles += list(len(positions) + QUAD[:, ::-sign])
            positions += [(sign * normal + a * u + b * v) / 2 for b in (-1, 1) for a in (-1, 1)]
            normals += [sign * normal] * 4
    uvs = np.tile(np.float32([[0, 0], [1, 0], [0, 1], [1, 1]]), (6, 1))
    return Mesh(np.array(positions), np.array(triangles, np.int32), np.float32(normals), uvs)


def unlit(mesh, color=(1, 1, 1, 1), *, alpha_mode="opaque", texture=None, double_sided=False, **placing):
    material = Material(color, texture, unlit=True, alpha_mode=alpha_mode, double_sided=double_sided)
    return Batch(mesh, material, **placing)


def grey_image(levels, alpha=255):
    levels = np.array(levels, np.uint8)
    return Image(np.dstack([levels, levels, levels, np.broadcast_to(np.uint8(alpha), levels.shape)]))


def placed(linear=1.0, at=(0, 0, 0)):
    """A (3, 4) transform from a matrix, or a scale for all axes or for each."""
    matrix = np.eye(3) * linear if np.ndim(linear) < 2 else linear
    return np.column_stack([matrix, np.array(at, np.float64)])


def random_rotation(rng):
    matrix = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return np.ascontiguousarray(matrix * np.sign(np.linalg.det(matrix)))


def share_within(first, second, levels):
    return (np.abs(first[..., :3].astype(int) - second[..., :3]).max(axis=-1) <= levels).mean()
