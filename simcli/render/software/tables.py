"""A draw list as the tables of plain numbers that the rules read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli import maths
from simcli.base.limits import DRAWN_TRIANGLES
from simcli.model.drawlist import Batch, DrawList, Frame, Light, View
from simcli.model.geometry import Texture
from simcli.render.software.flat import Flat, arrays_of
from simcli.render.software.rules.modes import ADD, BLEND, MASK, OPAQUE, WRAPS

Row = dict[str, Any]

_MODES = {"opaque": OPAQUE, "mask": MASK, "blend": BLEND, "add": ADD}
_FAINTEST = 1 / 512
_SKY_NEAR = 1e-30


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


SCREEN_FIELDS = [
    *_fields(np.int32, "width height antialias light_count"),  # The size is in samples.
    *_fields(np.float64, "half_width half_height"),
    ("unit", np.float64),  # A power of two near the scene's scale, which keeps distances within float32.
    *_fields(np.float32, "sample_width sample_height"),  # In units; in perspective, at a distance of one unit.
    *_fields(np.float32, "gaze_column gaze_row"),  # The principal point.
    *_fields((np.float32, 3), "ambient background"),
    *_fields(np.bool_, "perspective cull has_point_light"),
    ("ceiling", np.float32),  # The most light that a sample holds.
    ("keeps_alpha", np.bool_),  # For a pass to read. Antialiasing makes it 1.
]

BATCH_FIELDS = [
    *_fields(np.int32, "first triangle_count instance_count object_id"),  # `first` is a primitive id.
    *_fields(np.float64, "near far"),
    *_fields(np.bool_, "perspective sky depth_test instanced tinted vertex_colors has_uvs lit"),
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
_SCREEN, _BATCH = np.dtype(SCREEN_FIELDS), np.dtype(BATCH_FIELDS)


@dataclass(frozen=True)
class Tables:
    screen: NDArray[np.void]
    """One row."""
    lights: Flat
    batches: NDArray[np.void]
    """A row for each batch that has a triangle."""
    arrays: list[tuple[Flat, ...]]
    """For each row, in the order of `flat.BATCH_ARRAYS`."""
    drawn: list[Batch]
    """For each row."""


def tabulate(draw_list: DrawList) -> Tables:
    view, unit = draw_list.view, _unit(draw_list.view)
    batches = [batch for batch in draw_list.batches if len(batch.mesh.triangles) * _instance_count(batch)]
    *firsts, total = accumulate((len(batch.mesh.triangles) * _instance_count(batch) for batch in batches), initial=0)
    DRAWN_TRIANGLES.check(total)
    with np.errstate(all="ignore"):
        screen = _table([_screen_row(draw_list, unit)], _SCREEN)
        rows = _table((_batch_row(view, batch, first) for batch, first in zip(batches, firsts, strict=True)), _BATCH)
        if batches:
            _set_matrices(rows, batches, view, int(screen["height"][0]))
        lights = np.array([_light(light, view, unit) for light in draw_list.lights], np.float32).reshape(-1)
    return Tables(screen, lights, rows, list(map(arrays_of, batches)), batches)


def blank_frame(draw_list: DrawList, *, depth: bool, ids: bool) -> Frame:
    shape = draw_list.size[::-1]
    return Frame(
        np.empty((*shape, 0 if draw_list.depth_only else 4), np.uint8),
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


def _table(rows: Iterable[Row], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """A field that a row leaves out is 0."""
    names = dtype.names or ()
    return np.array([tuple(map(row.get, names, repeat(0))) for row in rows], dtype)


def _screen_row(draw_list: DrawList, unit: float) -> Row:
    view = draw_list.view
    width, height = (side * draw_list.antialias for side in draw_list.size)
    half_view = 1 / np.float64(view.focal) if view.half_height is None else view.half_height / unit
    return {
        "width": width,
        "height": height,
        "antialias": draw_list.antialias,
        "light_count": len(draw_list.lights),
        "half_width": width / 2,
        "half_height": height / 2,
        "unit": unit,
        "sample_width": 2 * half_view / height / view.stretch,
        "sample_height": 2 * half_view / height,
        "gaze_column": (width - 1 + view.shift[0] * height) / 2,
        "gaze_row": (height - 1 + view.shift[1] * height) / 2,
        "ambient": draw_list.ambient,
        "background": tuple(min(max(value, 0.0), 1.0) for value in draw_list.background),
        "perspective": view.half_height is None,
        "cull": draw_list.cull,
        "has_point_light": any(light.towards is None for light in draw_list.lights),
        "ceiling": draw_list.ceiling,
        "keeps_alpha": bool(draw_list.passes) and draw_list.antialias == 1,
    }


def _batch_row(view: View, batch: Batch, first: int) -> Row:
    mesh, material, instances = batch.mesh, batch.material, batch.instances
    sky, mode = batch.space == "sky", _MODES[material.alpha_mode]
    return {
        "first": first,
        "triangle_count": len(mesh.triangles),
        "instance_count": _instance_count(batch),
        "object_id": 0 if sky else batch.object_id,
        "near": _SKY_NEAR if sky else view.near,
        "far": math.inf if sky else view.far,
        "perspective": sky or view.half_height is None,
        "sky": sky,
        "depth_test": batch.depth_test or mode < BLEND,
        "instanced": instances is not None,
        "tinted": instances is not None and instances.colors is not None,
        "vertex_colors": mesh.colors is not None,
        "has_uvs": mesh.uvs is not None,
        "lit": batch.is_lit,
        "mode": mode,
        "color": material.color,
        "emissive": material.emissive,
        "cutoff": material.alpha_cutoff if mode == MASK else _FAINTEST,
        "rim": material.disc_rim or 0.0,
        "double_sided": material.double_sided,
        "disc": material.disc_rim is not None,
        "mapped": material.disc_rim is not None or material.texture is not None,
        **(_sampler(material.texture) if material.texture else {}),
    }


def _sampler(texture: Texture) -> Row:
    height, width = texture.image.pixels.shape[:2]
    return {
        "textured": True,
        "texture_width": width,
        "texture_height": height,
        "last_level": 0 if texture.mipmap is None else max(width, height).bit_length() - 1,
        "wrap_u": WRAPS[texture.wrap_u],
        "wrap_v": WRAPS[texture.wrap_v],
        "magnify_nearest": texture.magnify == "nearest",
        "minify_nearest": texture.minify == "nearest",
        "mix_levels": texture.mipmap == "linear",
    }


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
    matrices *= np.stack([zoom * view.stretch, -zoom, np.full_like(zoom, -1)], axis=1)[:, :, None]
    if any(view.shift):  # a shear, which the division by distance turns into a shift
        matrices[:, :2] += (np.array(view.shift) * (height / 2))[:, None] * matrices[:, 2:]
    rows["matrix"] = matrices.reshape(-1, 12)
