"""The two cubes of a starry sky."""

import dataclasses

import numpy as np

from simcli import maths
from simcli.assets.patterns import linear_ramp, stretch
from simcli.assets.primitives import CUBE_FACES, cube, grid_uvs
from simcli.base.arrays import F32, F64
from simcli.model.geometry import Image, Material, Mesh, Model, Part, Texture
from simcli.model.spec.looks import SkySpec

_FACE = 512
_GLOW_CELLS = 32
_STAR_TINTS = np.array([(170, 195, 255), (225, 232, 255), (255, 255, 255), (255, 240, 205), (255, 205, 160)])
_BRIGHT_SHARE = 250
_TWINKLE = np.array(
    [[0, 0, 0.3, 0, 0], [0, 0.4, 0.8, 0.4, 0], [0.3, 0.8, 1, 0.8, 0.3], [0, 0.4, 0.8, 0.4, 0], [0, 0, 0.3, 0, 0]]
)


def sky_model(spec: SkySpec, outer: Texture | None, inner: Texture | None) -> Model:
    """The inner cube comes first, since of two sky surfaces the earlier one shows."""
    random = maths.Random(spec.seed)
    box = _inside_of_cube()
    field = Material(texture=outer or _star_field(spec, random), unlit=True)
    layer = Material(texture=inner or _bright_stars(spec, random), unlit=True, alpha_mode="mask")
    far = dataclasses.replace(box, positions=box.positions * 2.0, uvs=box.uvs if outer else _atlas_uvs())
    return Model((Part(box, layer), Part(far, field)))


def _inside_of_cube() -> Mesh:
    """Turning the cube inside out through a mirror leaves its textures readable from within."""
    outside = cube()
    return Mesh(outside.positions * (-1.0, 1.0, 1.0), outside.triangles, uvs=outside.uvs)


def _atlas_uvs() -> F32:
    """The faces lie one under another. Their corners fall on texel centres, so none bleeds into the next."""
    texels = grid_uvs(1, 1) * (_FACE - 1) + 0.5 + np.arange(6)[:, None, None] * (0.0, _FACE)
    return (texels / (_FACE, 6 * _FACE)).reshape(-1, 2).astype(np.float32)


def _star_field(spec: SkySpec, random: maths.Random) -> Texture:
    pixels = np.full((6, _FACE, _FACE, 4), 255, np.uint8)
    for face, glow in zip(pixels, _glow(spec), strict=True):
        for channel in range(3):
            face[..., channel] = _enlarge(_enlarge(glow[..., channel].T).T) + np.float32(0.5)
    # Stars are spread over the sphere and then projected, or they would crowd at the cube's corners.
    directions = random.directions(spec.stars)
    faces = np.argmax(maths.dot(directions[:, None], CUBE_FACES[:, 0]), axis=1)
    outward, across, down = maths.dot(directions[:, None], CUBE_FACES[faces]).T
    columns, rows = (np.rint((side / outward + 1.0) * ((_FACE - 1) / 2)).astype(np.intp) for side in (across, down))
    strength = random.uniform(spec.stars)
    light = _tints(random, spec.stars) * (0.14 + 0.8 * strength * strength * strength)[:, None]
    lit = np.minimum(pixels[faces, rows, columns, :3] + light, 255.0).astype(np.uint8)
    np.maximum.at(pixels[..., :3], (faces, rows, columns), lit)
    return Texture(Image(pixels.reshape(-1, _FACE, 4)), mipmap=None, wrap_u="clamp", wrap_v="clamp")


def _glow(spec: SkySpec) -> F32:
    """The sky without its stars, as sRGB levels on a coarse grid over each face."""
    u, v = (grid_uvs(_GLOW_CELLS, _GLOW_CELLS) * 2.0 - 1.0).T[:, :, None]
    directions = maths.normalize(CUBE_FACES[:, None, 0] + CUBE_FACES[:, None, 1] * u + CUBE_FACES[:, None, 2] * v)
    light = np.broadcast_to(spec.color.light(), directions.shape)
    if spec.nebula:
        density = np.maximum(stretch(maths.fractal_noise(directions * 1.7 + 0.37, spec.seed + 1)) * 1.5 - 0.5, 0.0)
        hue = linear_ramp(spec.nebula, stretch(maths.noise(directions * 1.3 + 0.37, spec.seed + 2)))
        light = light + hue[..., :3] * (density * density)[..., None]
    if spec.horizon:
        light = light + maths.exp(-11.0 * np.maximum(directions[..., 1:2], 0.0)) * spec.horizon.light()
    levels = maths.linear_to_srgb(np.minimum(light, 1.0)) * 255.0
    return levels.reshape(6, _GLOW_CELLS + 1, _GLOW_CELLS + 1, 3).astype(np.float32)


def _enlarge(values: F32) -> F32:
    """Linearly, along the first axis."""
    along = np.arange(_FACE) * _GLOW_CELLS / (_FACE - 1)
    lower = np.minimum(along.astype(np.intp), _GLOW_CELLS - 1)
    return values[lower] + (values[1:] - values[:-1])[lower] * (along - lower).astype(np.float32)[:, None]


def _bright_stars(spec: SkySpec, random: maths.Random) -> Texture:
    count, reach = spec.stars // _BRIGHT_SHARE, len(_TWINKLE)
    pixels = np.zeros((_FACE, _FACE, 4), np.uint8)
    corners = (1 + random.uniform(2 * count) * (_FACE - reach - 2)).astype(np.intp).reshape(-1, 2)
    for (top, left), tint, strength in zip(corners, _tints(random, count), random.uniform(count), strict=True):
        shape = _TWINKLE * (0.55 + 0.45 * strength)
        star = np.concatenate([tint * shape[..., None], np.where(shape > 0.35, 255.0, 0.0)[..., None]], axis=-1)
        pixels[top : top + reach, left : left + reach] = star.astype(np.uint8)
    return Texture(Image(pixels), mipmap=None, wrap_u="clamp", wrap_v="clamp")


def _tints(random: maths.Random, count: int) -> F64:
    return _STAR_TINTS[(random.uniform(count) * len(_STAR_TINTS)).astype(np.intp)].astype(np.float64)
