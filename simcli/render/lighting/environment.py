"""The light that surrounds a scene, blurred ahead of time for each roughness.

The sphere of directions is folded onto an octahedron with +Y in the middle, and its edges lie on texel centres. The
sharp map fills the top of one image. Under it lie the blurred ones, the last of which is also the diffuse light.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.geometry import Image, Texture
from simcli.render import srgb
from simcli.render.mipmaps import mip_chain

SHARP, BLURRED, BLURS = 256, 32, 4
"""The spans between texels in the sharp map and in a blurred one, and the number of those."""

_PANORAMA_WIDTH = 1024
_LAMPS = (((-0.5, 0.65, 0.55), 0.90, 2.2), ((0.8, 0.35, 0.3), 0.95, 1.8), ((0.1, 0.5, -0.85), 0.92, 1.8))
"""Soft boxes: a direction, the cosine of their radius, and their brightness."""


class Environment(NamedTuple):
    texture: Texture
    peak: float
    """The light that a texel of 1 stands for."""


@functools.lru_cache(4)
def environment_of(panorama: Image | None) -> Environment:
    """Without a panorama it is a grey studio, whose mean brightness is 1."""
    sharp = (_studio if panorama is None else _reader(panorama))(
        maths.normalize(_unfolded(np.arange(SHARP + 1) / SHARP))
    )
    cells = _unfolded((np.arange(BLURRED) + 0.5) / BLURRED).reshape(-1, 3)
    size = maths.length(cells)
    solid_angles, sources = 1 / (size * size * size), cells / size[:, None]
    step = SHARP // BLURRED
    blocks = sharp[:-1, :-1].reshape(BLURRED, step, BLURRED, step, 3).transpose(1, 3, 0, 2, 4)
    light = maths.total(blocks.reshape(step * step, -1, 3)) / (step * step)

    atlas = np.zeros((SHARP + BLURRED + 2, SHARP + 1, 3))
    atlas[: SHARP + 1] = sharp
    targets = maths.normalize(_unfolded(np.arange(BLURRED + 1) / BLURRED)).reshape(-1, 3)
    roughness = np.arange(1, BLURS + 1)[:, None] / BLURS
    a2 = (roughness * roughness) * (roughness * roughness)
    sums = np.zeros((4, BLURS, len(targets)))
    for source, solid_angle, color in zip(sources, solid_angles, light, strict=True):
        # The GGX lobe as seen head on, where (n · h)² is (1 + n · l) / 2.
        cosine = maths.dot(targets, source)
        spread = (1 + cosine) / 2 * (a2 - 1) + 1
        sums += np.append(color, 1.0)[:, None, None] * (np.maximum(cosine, 0) * solid_angle / (spread * spread))
    blurs = (sums[:3] / sums[3]).reshape(3, BLURS, BLURRED + 1, BLURRED + 1)
    atlas[SHARP + 1 :, : BLURS * (BLURRED + 1)] = blurs.transpose(2, 1, 3, 0).reshape(BLURRED + 1, -1, 3)

    peak = float(atlas.max()) or 1.0
    rgba = np.concatenate([atlas / peak, np.ones_like(atlas[..., :1])], axis=2)
    pixels = srgb.encode(np.rint(rgba * srgb.WHITE).astype(np.uint16))
    if panorama is None:
        peak /= float(maths.total(light[:, 0] * solid_angles) / maths.total(solid_angles))
    return Environment(Texture(Image(pixels), mipmap=None, wrap_u="clamp", wrap_v="clamp"), peak)


def _unfolded(shares: F64) -> F64:
    """The points of the octahedron for a grid of the map."""
    x, z = np.meshgrid(shares * 2 - 1, shares * 2 - 1)
    y = 1 - np.abs(x) - np.abs(z)
    over = np.maximum(-y, 0)
    return np.stack([x - np.copysign(over, x), y, z - np.copysign(over, z)], axis=-1)


def _studio(directions: F64) -> F64:
    height = directions[..., 1]
    light = 0.45 + 0.15 * height + 0.4 * _smoothstep(-0.12, 0.12, height)
    for towards, edge, brightness in _LAMPS:
        light = light + brightness * _smoothstep(
            edge - 0.03, edge + 0.02, maths.dot(directions, maths.normalize(towards))
        )
    return np.repeat(light[..., None], 3, axis=-1)


def _smoothstep(low: float, high: float, values: F64) -> F64:
    t = np.clip((values - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _reader(panorama: Image) -> Callable[[F64], F64]:
    """The middle of a panorama lies along −Z."""
    pixels = next(level for level in mip_chain(panorama) if level.shape[1] <= _PANORAMA_WIDTH)
    light, (height, width) = srgb.decode(pixels, linear=panorama.linear)[..., :3] / srgb.WHITE, pixels.shape[:2]

    def read(directions: F64) -> F64:
        x, y, z = np.moveaxis(directions, -1, 0)
        columns = np.floor((maths.atan2(x, -z) / (2 * np.pi) + 0.5) * width).astype(np.intp) % width
        rows = np.minimum((maths.acos(np.clip(y, -1, 1)) / np.pi * height).astype(np.intp), height - 1)
        return np.asarray(light[rows, columns])

    return read
