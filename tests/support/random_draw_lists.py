"""Seeded draw lists that mix every feature, and wrecked ones with degenerate and huge geometry."""

from dataclasses import replace

import numpy as np

from simcli.model.drawlist import Batch, DrawList, Light, View
from simcli.model.geometry import Image, Instances, Material, Mesh, Texture
from tests.support.drawing import cube, placed, random_rotation

EXTREMES = np.array([0.0, 0.0, 1.0, 1e-300, 1e-30, 1e9, 1e18, 1e40, 1e150, 1e300])


def random_draw_list(seed):
    rng = np.random.default_rng(seed)
    eye, rotation = rng.normal(size=3), random_rotation(rng)
    half_height = rng.uniform(1, 5) if rng.random() < 0.25 else None
    view = View(
        tuple(eye), rotation, rng.uniform(0.5, 3), _pick(rng, 0.01, 0.1, 2.0), _pick(rng, 5.0, 1e3), half_height
    )
    ahead = {"world": eye - 3 * rotation[2], "view": (0, 0, -3), "sky": -rotation[2]}
    batches = [_batch(rng, ahead) for _ in range(rng.integers(1, 7))]
    if rng.random() < 0.5:
        batches.append(replace(batches[0], material=_material(rng), object_id=99))
    batches.sort(key=lambda batch: batch.material.alpha_mode in ("blend", "add"))
    lights = [
        Light(tuple(rng.random(3)), towards=tuple(random_rotation(rng)[0]))
        if rng.random() < 0.5
        else Light(tuple(rng.random(3)), position=tuple(eye + rng.normal(size=3)), range=_pick(rng, 6.0, np.inf))
        for _ in range(rng.integers(4))
    ]
    size = int(rng.integers(1, 100)), int(rng.integers(1, 70))
    colors = tuple(rng.random(3) / 2), tuple(rng.random(3))
    return DrawList(size, view, tuple(batches), tuple(lights), *colors, antialias=_pick(rng, 1, 1, 1, 2, 3))


def wrecked_draw_list(seed):
    rng = np.random.default_rng([seed, 1])

    def wreck(array, most=1e300):
        if array is None or rng.random() < 0.5:
            return array
        if rng.random() < 0.3:
            return (np.clip(array, -10, 10) * min(rng.choice(EXTREMES), most)).astype(array.dtype)
        extreme = np.minimum(rng.choice(EXTREMES, array.shape), most) * rng.choice([-1, 1], array.shape)
        return np.where(rng.random(array.shape) < 0.2, extreme, array).astype(array.dtype)

    def wreck_batch(batch):
        mesh, copies = batch.mesh, batch.instances
        attributes = (wreck(values, 1e37) for values in (mesh.normals, mesh.uvs, mesh.colors))
        return replace(
            batch,
            mesh=Mesh(wreck(mesh.positions), mesh.triangles, *attributes),
            transform=wreck(batch.transform),
            instances=copies and Instances(wreck(copies.transforms), copies.colors),
        )

    draw_list = random_draw_list(seed)
    view = replace(
        draw_list.view,
        near=_pick(rng, 0.1, 0.1, 1e-300, 1e-12),
        far=_pick(rng, 1e3, 1e30, 1e300),
        focal=_pick(rng, 1.0, 1.0, 1.0, 1e-9, 1e9),
    )
    return replace(draw_list, view=view, batches=tuple(map(wreck_batch, draw_list.batches)))


def _pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _batch(rng, ahead):
    space = _pick(rng, "world", "world", "world", "world", "view", "sky")
    material = _material(rng)
    stretch = rng.uniform(0.3, 2, 3) * (_pick(rng, 1, -1), 1, 1)
    transform = placed(random_rotation(rng) * stretch, ahead[space] + rng.normal(size=3) * 0.7)
    instances = None
    if rng.random() < 0.4:
        count = rng.integers(0, 24)
        copies = [placed(random_rotation(rng) * rng.uniform(0.05, 0.6, 3), rng.normal(size=3)) for _ in range(count)]
        instances = Instances(np.reshape(copies, (-1, 3, 4)), _pick(rng, None, rng.random((count, 4), np.float32)))
    depth_test = material.alpha_mode in ("opaque", "mask") or rng.random() < 0.8
    return Batch(_mesh(rng), material, transform, instances, int(rng.integers(5)), space, depth_test)


def _mesh(rng):
    if rng.random() < 0.25:
        return cube()
    count, spread = _pick(rng, (1, 2), (3, 300), (12, 1), (150, 0.15), (500, 0.03))
    positions = (rng.normal(size=(count, 1, 3)) + rng.normal(size=(count, 3, 3)) * spread).reshape(-1, 3)
    normals = rng.normal(size=positions.shape)
    return Mesh(
        positions,
        rng.permutation(np.arange(3 * count, dtype=np.int32).reshape(-1, 3)),
        np.float32(normals / np.linalg.norm(normals, axis=1, keepdims=True)),
        _pick(rng, None, *[np.float32(rng.normal(0.5, scale, (3 * count, 2))) for scale in (0.3, 1, 6)]),
        _pick(rng, None, rng.random((3 * count, 4), np.float32)),
    )


def _material(rng):
    image = Image(rng.integers(0, 256, (*rng.integers(1, 40, 2), 4), np.uint8))
    filters = [_pick(rng, "nearest", "linear") for _ in range(2)]
    wraps = [_pick(rng, "repeat", "clamp", "mirror") for _ in range(2)]
    texture = Texture(image, *filters, _pick(rng, None, "nearest", "linear"), *wraps)
    return Material(
        color=tuple(rng.uniform(0.4, 1, 4)),
        texture=_pick(rng, None, texture, texture),
        emissive=_pick(rng, (0, 0, 0), tuple(rng.random(3) / 3)),
        unlit=rng.random() < 0.3,
        double_sided=rng.random() < 0.5,
        alpha_mode=_pick(rng, "opaque", "opaque", "mask", "blend", "add"),
        alpha_cutoff=rng.uniform(0, 0.5),
        disc_rim=_pick(rng, None, None, None, None, 0.0, 0.4),
    )
