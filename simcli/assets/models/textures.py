"""Textures that are made from others."""

from dataclasses import replace

import numpy as np

from simcli.assets.models.files import ModelFiles
from simcli.base.arrays import U8, Vec3
from simcli.model.geometry import Image, Material, Texture

_OPAQUE = np.full((1, 1), 255, np.uint8)


def with_alpha(source: ModelFiles, image: Image | None, alpha: U8) -> Image:
    """The image, or white, with this alpha. The smaller of the two is stretched to the larger."""
    colors = image.pixels if image else np.full((1, 1, 4), 255, np.uint8)
    height, width = max(colors.shape[:2], alpha.shape[:2], key=lambda shape: shape[0] * shape[1])
    pixels = _stretched(colors, height, width)
    pixels[..., 3] = _stretched(alpha, height, width)
    return source.share(pixels)


def glow_material(source: ModelFiles, texture: Texture, tint: Vec3, under: Material, *, aligned: bool) -> Material:
    """Emission has no alpha of its own. It takes that of the surface, and of its texture too if the two are aligned."""
    alpha, opacity = _OPAQUE, under.color[3] if under.alpha_mode == "blend" else 1.0
    if aligned and under.texture and under.alpha_mode != "opaque":
        alpha = under.texture.image.pixels[..., 3]
        if under.alpha_mode == "mask":
            alpha = np.where(np.arange(256) / 255 * under.color[3] < under.alpha_cutoff, 0, 255).astype(np.uint8)[alpha]
    if min(alpha.min(), texture.image.pixels[..., 3].min()) < 255:
        texture = replace(texture, image=with_alpha(source, texture.image, alpha))
    return Material((*tint, opacity), texture, unlit=True, double_sided=under.double_sided, alpha_mode="add")


def _stretched(pixels: U8, height: int, width: int) -> U8:
    rows, columns = np.arange(height) * pixels.shape[0] // height, np.arange(width) * pixels.shape[1] // width
    return pixels.take(rows, axis=0).take(columns, axis=1)
