"""A draw list as the tables of plain numbers that the rules read."""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simcli import maths
from simcli.base.limits import Limit
from simcli.model.drawlist import Batch, DrawList, Frame, Light, View
from simcli.model.geometry import Mesh, Texture
from simcli.render.software.rules.modes import ADD, BLEND, CLAMP, MASK, MIRROR, OPAQUE, REPEAT
from simcli.render.software.texels import texels_of

Flat = NDArray[Any]

_MODES = {"opaque": OPAQUE, "mask": MASK, "blend": BLEND, "add": ADD}
_WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}
_FAINTEST = 1 / 512
_SKY_NEAR = 1e-30
_DRAWN_TRIANGLES = Limit("triangles a frame, counting every instance", 2_000_000_000, "Use fewer or simpler copies.")


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


SCREEN_FIELDS = [
    *_fields(np.int32, "width height antialias light_count"),  # The size is in samples.
    *_fields(np.float64, "half_width half_height"),
    ("unit", np.float64),  # A power of two near the scene's scale, which keeps distances within float32.
    ("sample_size", np.float32),  # In units; in perspective, at a distance of one unit.
    *_fields((np.float32, 3), "ambient background"),
    *_fields(np.bool_, "perspective cull has_point_light"),
]
SCREEN_ARRAYS = {"lights": np.float32}

BATCH_FIELDS = [
    *_fields(np.int32, "first triangle_count instance_count object_id"),  # `first` is its first triangle's serial.
    *_fields(np.float64, "near far"),
    *_fields(np.bool_, "perspective sky depth_test instanced tinted painted has_uvs lit"),
    ("mode", np.int32),
    ("color", (np.float32, 4)),
    ("emissive", (np.float32, 3)),
    *_fields(np.float32, "cutoff rim"),
    *_fields(np.bool_, "double_sided disc textured mapped"),  # `mapped`: it is a disc or textured, and so needs uvs.
    *_fields(np.int32, "texture_width texture_height last_level wrap_u wrap_v"),
    *_fields(np.bool_, "magnify_nearest minify_nearest mix_levels"),
    ("front", np.float64),  # The sign of a front face's area on the screen.
    ("matrix", (np.float64, 12)),
    ("normal_matrix", (np.float32, 9)),
]
BATCH_ARRAYS = {
    "positions": np.float64,
    "triangles": np.int32,
    "normals": np.float32,
    "uvs": np.float32,
    "colors": np.float32,
    "transforms": np.float64,
    "tints": np.float32,
    "texels": np.uint32,
}
_SCREEN, _BATCH = np.dtype(SCREEN_FIELDS), np.dtype(BATCH_FIELDS)
_ABSENT: Flat = np.empty(0)
_flat_meshes: WeakKeyDictionary[Mesh, tuple[Flat, ...]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Stage:
    screen: NDArray[np.void]
    """One row."""
    lights: Flat
    batches: NDArray[np.void]
    """A row for each batch that has a triangle."""
    arrays: list[tuple[Flat, ...]]
    """For each row, in the order of `BATCH_ARRAYS`."""
    meshes: list[Mesh]


def set_stage(draw_list: DrawList) -> Stage:
    view = draw_list.view
    width, height = (side * draw_list.antialias for side in draw_list.size)
    unit = _unit(view)
    batches = [batch for batch in draw_list.batches if len(batch.mesh.triangles) * _instance_count(batch)]
    firsts = np.cumsum([0, *(len(batch.mesh.triangles) * _instance_count(batch) for batch in batches)]).tolist()
    _DRAWN_TRIANGLES.check(firsts.pop())
    with np.errstate(all="ignore"):
        sample_size = (
            np.float64(2) / (view.focal * height) if view.half_height is None else 2 * view.half_height / height / unit
        )
        screen = (
            *(width, height, draw_list.antialias, len(draw_list.lights), width / 2, height / 2, unit, sample_size),
            *(draw_list.ambient, tuple(min(max(value, 0.0), 1.0) for value in draw_list.background)),
            *(view.half_height is None, draw_list.cull, any(light.towards is None for light in draw_list.lights)),
        )
        rows = np.array([_row(view, batch, first) for batch, first in zip(batches, firsts, strict=True)], _BATCH)
        if batches:
            _set_matrices(rows, batches, view, height)
        lights = np.array([_light(light, view, unit) for light in draw_list.lights], np.float32).reshape(-1)
        return Stage(np.array([screen], _SCREEN), lights, rows, list(map(_arrays, batches)), [b.mesh for b in batches])


def blank_frame(draw_list: DrawList, *, depth: bool, ids: bool) -> Frame:
    shape = draw_list.size[::-1]
    return Frame(
        np.empty((*shape, 4), np.uint8),
        np.empty(shape, np.float32) if depth else None,
        np.empty(shape, np.int32) if ids else None,
    )


def _unit(view: View) -> float:
    typical = max(view.near, min(1.0, view.far)) if view.half_height is None else view.half_height
    return math.ldexp(0.5, math.frexp(typical)[1])


def _instance_count(batch: Batch) -> int:
    return 1 if batch.instances is None else len(batch.instances.transforms)


def _light(light: Light, view: View, unit: float) -> tuple[float, ...]:
    if light.towards is not None:
        return *light.color, *maths.dot(view.rotation, np.array(light.towards)), 0, 0
    position = maths.dot(view.rotation, np.subtract(light.position or (0, 0, 0), view.position)) / unit
    shortness = np.float64(unit) / light.range
    return *light.color, *position, shortness * shortness, 1


def _row(view: View, batch: Batch, first: int) -> tuple[Any, ...]:
    mesh, material, instances = batch.mesh, batch.material, batch.instances
    sky, mode = batch.space == "sky", _MODES[material.alpha_mode]
    disc, textured = material.disc_rim is not None, material.texture is not None
    return (
        *(first, len(mesh.triangles), _instance_count(batch), 0 if sky else batch.object_id),
        *((_SKY_NEAR, math.inf) if sky else (view.near, view.far)),
        *(sky or view.half_height is None, sky, batch.depth_test or mode < BLEND),
        *(instances is not None, instances is not None and instances.colors is not None),
        *(mesh.colors is not None, mesh.uvs is not None),
        batch.space == "world" and not material.unlit and mesh.normals is not None,
        *(mode, material.color, material.emissive, material.alpha_cutoff if mode == MASK else _FAINTEST),
        *(material.disc_rim or 0.0, material.double_sided, disc, textured, disc or textured),
        *_sampler(material.texture),
        *(0, 0, 0),
    )


def _sampler(texture: Texture | None) -> tuple[int, ...]:
    if texture is None:
        return (0,) * 8
    height, width = texture.image.pixels.shape[:2]
    last_level = 0 if texture.mipmap is None else max(width, height).bit_length() - 1
    return (
        *(width, height, last_level, _WRAPS[texture.wrap_u], _WRAPS[texture.wrap_v]),
        *(texture.magnify == "nearest", texture.minify == "nearest", texture.mipmap == "linear"),
    )


def _set_matrices(rows: NDArray[np.void], batches: list[Batch], view: View, height: int) -> None:
    transforms = np.array([batch.transform for batch in batches], np.float64)
    transforms[np.array([batch.space == "world" for batch in batches]), :, 3] -= view.position
    turned = maths.dot(view.rotation[:, None], transforms.swapaxes(1, 2)[:, None])
    matrices = np.where(np.array([batch.space == "view" for batch in batches])[:, None, None], transforms, turned)

    linear = matrices[:, :, :3] / np.abs(matrices[:, :, :3]).max(axis=(1, 2), keepdims=True)
    cofactors = maths.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
    # Rotation rounds, so whether a flattened batch mirrors is read from its own transform.
    own = transforms[:, :, :3] / np.abs(transforms[:, :, :3]).max(axis=1, keepdims=True)
    handedness = np.where(maths.dot(own[:, 0], maths.cross(own[:, 1], own[:, 2])) < 0, -1.0, 1.0)
    cofactors = cofactors.reshape(-1, 9) * handedness[:, None]
    rows["normal_matrix"] = cofactors / np.abs(cofactors).max(axis=1, keepdims=True)
    rows["front"] = -handedness

    zoom = height / 2 * np.where(rows["perspective"], view.focal, 1 / (view.half_height or 1.0))
    matrices *= np.stack([zoom, -zoom, np.full_like(zoom, -1)], axis=1)[:, :, None]
    rows["matrix"] = matrices.reshape(-1, 12)


def _arrays(batch: Batch) -> tuple[Flat, ...]:
    mesh, instances, texture = batch.mesh, batch.instances, batch.material.texture
    if (own := _flat_meshes.get(mesh)) is None:
        own = _flat_meshes[mesh] = _flatten(mesh)
    count = _instance_count(batch)
    return (
        *own,
        _flat(instances.transforms if instances else None, "transforms", count * 12),
        _flat(instances.colors if instances else None, "tints", count * 4),
        texels_of(texture) if texture else _ABSENT,
    )


def _flatten(mesh: Mesh) -> tuple[Flat, ...]:
    count = len(mesh.positions)
    triangles = _flat(mesh.triangles, "triangles", len(mesh.triangles) * 3)
    if triangles.view(np.uint32).max() >= count:
        raise ValueError(f"a triangle names a vertex that is not among the mesh's {count}")
    return (
        _flat(mesh.positions, "positions", count * 3),
        _padded(triangles),
        _padded(_flat(mesh.normals, "normals", count * 3)),
        _flat(mesh.uvs, "uvs", count * 2),
        _flat(mesh.colors, "colors", count * 4),
    )


def _padded(triples: Flat) -> Flat:
    """With one more value, since four load quicker than three."""
    return np.concatenate([triples, triples[:1]])


def _flat(array: Flat | None, name: str, size: int) -> Flat:
    """Compiled code reads these unchecked, so their types and sizes are made sure of here."""
    if array is None:
        return _ABSENT
    if array.size != size:
        raise ValueError(f"{name} of shape {array.shape} where {size} values are needed")
    return np.ascontiguousarray(array, BATCH_ARRAYS[name]).reshape(-1)
