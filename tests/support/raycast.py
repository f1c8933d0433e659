"""A ray caster for boxes, as a second opinion on the rasterisers. It uses no simcli code and no triangles."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Box:
    centre: np.ndarray
    axes: np.ndarray
    """Columns are the box's unit axes."""
    sides: np.ndarray
    tint: np.ndarray
    texels: np.ndarray
    """(height, width, 3) sRGB bytes, stretched once over each face and clamped at its edges."""
    smooth: bool = False
    hollow: bool = False
    """Whether its inside can be seen."""


def to_linear(levels):
    value = np.asarray(levels) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_levels(linear):
    """sRGB from 0 to 255, not rounded."""
    value = np.clip(linear, 0, 1)
    return 255 * np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


def cast(boxes, size, eye, rotation, focal, near, far, ambient, sun, lamp, background):
    """sRGB levels, distances along the gaze, and box numbers from 1.

    `sun` is (direction towards it, colour) and `lamp` is (position, colour, range).
    """
    width, height = size
    row, column = np.mgrid[:height, :width] + 0.5
    across, up = (2 * column - width) / height / focal, (height - 2 * row) / height / focal
    rays = np.stack([across, up, -np.ones_like(up)], axis=-1) @ rotation
    color = np.tile(np.array(background, float), (height, width, 1))
    depth = np.full((height, width), np.inf)
    ids = np.zeros((height, width), int)
    for number, box in enumerate(boxes, 1):
        origin, direction = (eye - box.centre) @ box.axes / box.sides, rays @ box.axes / box.sides
        enter = (-0.5 * np.sign(direction) - origin) / direction
        leave = (0.5 * np.sign(direction) - origin) / direction
        crosses = enter.max(axis=-1) < leave.min(axis=-1)
        sides = [(enter.max(axis=-1), enter.argmax(axis=-1)), (leave.min(axis=-1), leave.argmin(axis=-1))]
        for distance, axis in sides[: 1 + box.hollow]:
            hit = crosses & (near <= distance) & (distance <= far) & (distance < depth)
            t, axis, ray = distance[hit, None], axis[hit], rays[hit]
            normal = box.axes.T[axis]
            normal = normal * -np.sign((normal * ray).sum(axis=-1, keepdims=True))
            u, v = (np.choose((axis + step) % 3, (origin + t * direction[hit]).T) + 0.5 for step in (1, 2))
            color[hit] = box.tint * _texel(box, u, v) * _light(eye + t * ray, normal, ambient, sun, lamp)
            depth[hit], ids[hit] = distance[hit], number
    return to_levels(color), depth, ids


def _texel(box, u, v):
    texels = to_linear(box.texels)
    height, width = texels.shape[:2]
    if not box.smooth:
        return texels[np.clip(v * height, 0, height - 1).astype(int), np.clip(u * width, 0, width - 1).astype(int)]

    def tent(at, count):
        return np.maximum(0, 1 - np.abs(np.clip(at * count - 0.5, 0, count - 1)[:, None] - np.arange(count)))

    return np.einsum("py,px,yxc->pc", tent(v, height), tent(u, width), texels, optimize=True)


def _light(point, normal, ambient, sun, lamp):
    to_lamp = lamp[0] - point
    distance = np.linalg.norm(to_lamp, axis=-1, keepdims=True)
    fade = np.maximum(0, 1 - (distance / lamp[2]) ** 2) ** 2
    from_lamp = fade * np.maximum(0, (normal * to_lamp).sum(axis=-1, keepdims=True) / distance)
    return ambient + np.maximum(0, normal @ sun[0])[:, None] * sun[1] + from_lamp * lamp[1]


def first_hit(boxes, origins, directions):
    """How many times its direction each ray goes before it enters a box, and the normal there."""
    shape = np.broadcast_shapes(np.shape(origins), np.shape(directions))
    nearest, normals = np.full(shape[:-1], np.inf), np.zeros(shape)
    for box in boxes:
        origin, direction = (origins - box.centre) @ box.axes / box.sides, directions @ box.axes / box.sides
        enter, leave = ((side * np.sign(direction) - origin) / direction for side in (-0.5, 0.5))
        distance = enter.max(axis=-1)
        hit = (distance < leave.min(axis=-1)) & (distance > 0) & (distance < nearest)
        nearest[hit], normals[hit] = distance[hit], box.axes.T[enter.argmax(axis=-1)[hit]]
    return nearest, normals * -np.sign((normals * directions).sum(axis=-1, keepdims=True))
