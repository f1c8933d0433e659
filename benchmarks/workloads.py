"""The 1280 × 720 draw lists that the drawing benchmarks time."""

import math

import numpy as np

from simcli.model.drawlist import Batch, DrawList, Light, View
from simcli.model.geometry import Image, Material, Mesh, Texture
from simcli.pipeline.loading import bundled_folder, load_scene
from simcli.render.staging import Stage
from simcli.sim.simulation import Simulation

SIZE = (1280, 720)
SUN = Light(color=(0.75, 0.75, 0.75), towards=tuple(np.array([0.3, 0.8, 0.5]) / math.hypot(0.3, 0.8, 0.5)))
SKY = (0.25, 0.4, 0.7)


def dense_mesh(triangles: int = 1_000_000) -> DrawList:
    """A lit, untextured sphere that spans nine tenths of the view's height."""
    rows = round(math.sqrt(triangles / 4))
    down, around = np.meshgrid(np.linspace(0, np.pi, rows + 1), np.linspace(0, 2 * np.pi, 2 * rows + 1), indexing="ij")
    points = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], -1).reshape(-1, 3)
    mesh = Mesh(points, _grid_triangles(*down.shape), normals=points.astype(np.float32))
    return _lit(_view((0.0, 0.7, 2.05), (0, 0, 0)), Batch(mesh, Material(color=(0.8, 0.5, 0.3, 1.0)), object_id=1))


def wall() -> DrawList:
    """Two lit triangles, seen at a slant and minified, so that every pixel mixes two mip levels."""
    corners = np.array([[-20.0, 20, 0], [20, 20, 0], [-20, -20, 0], [20, -20, 0]])
    uvs = np.array([[0, 0], [12, 0], [0, 12], [12, 12]], np.float32)
    mesh = Mesh(corners, _grid_triangles(2, 2), normals=np.tile(np.float32([0, 0, 1]), (4, 1)), uvs=uvs)
    return _lit(_view((1.5, 0.3, 5.0), (0, 0, 0)), Batch(mesh, Material(texture=Texture(mottled(1024))), object_id=1))


def landscape(triangles: int = 200_000) -> DrawList:
    """Lit hills with a repeating trilinear texture, from a low flight."""
    side = round(math.sqrt(triangles / 2)) + 1
    z, x = np.meshgrid(np.linspace(-100, 100, side), np.linspace(-100, 100, side), indexing="ij")
    y = 30 * tiling_noise(side, seed=2)
    slope_z, slope_x = np.gradient(y, 200 / (side - 1))
    normals = np.stack([-slope_x, np.ones_like(y), -slope_z], -1).reshape(-1, 3)
    mesh = Mesh(
        np.stack([x, y, z], -1).reshape(-1, 3),
        _grid_triangles(side, side),
        normals=(normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(np.float32),
        uvs=(np.stack([x, z], -1).reshape(-1, 2) / 16).astype(np.float32),
    )
    return _lit(_view((5.0, 42.0, 85.0), (0, 8, 10)), Batch(mesh, Material(texture=Texture(mottled(512))), object_id=1))


def blocks() -> DrawList:
    """The middle frame of the bundled scene, with its sky, sun and flare."""
    scene = load_scene(bundled_folder() / "blocks.toml")
    (snapshot,) = Simulation(scene).snapshots([scene.spec.time.frames // 2])
    return Stage(scene, SIZE).draw_list(snapshot)


def _lit(view, batch):
    return DrawList(SIZE, view, (batch,), lights=(SUN,), background=SKY)


def _view(eye, target):
    backward = np.subtract(eye, target) / math.dist(eye, target)
    right = np.cross((0, 1, 0), backward)
    right /= np.linalg.norm(right)
    return View(eye, np.array([right, np.cross(backward, right), backward]), math.sqrt(3), near=0.1, far=1000.0)


def _grid_triangles(rows, columns):
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + np.array([0, columns, columns + 1, 0, columns + 1, 1])).reshape(-1, 3).astype(np.int32)


def tiling_noise(side, *, seed, falloff=2.2):
    """A tiling fractal in 0..1."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(side, side))) / (2 + frequency) ** falloff
    field = np.fft.ifft2(spectrum).real
    return (field - field.min()) / np.ptp(field)


def mottled(side):
    shade = tiling_noise(side, seed=1, falloff=1.0)[..., None]
    return Image(np.rint(shade * [170, 150, 110, 0] + [40, 80, 20, 255]).astype(np.uint8))
