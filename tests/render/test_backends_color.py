"""The rules of docs/internals/rendering.md on colour and textures, on pictures that can be worked out by hand."""

import dataclasses

import numpy as np
import pytest

from simcli.model.drawlist import Batch, Light
from simcli.model.geometry import Instances, Material, Texture
from tests.support.drawing import (
    backend_named,
    draw,
    flat,
    grey_image,
    on_every_backend,
    perspective,
    placed,
    quad,
    rectangle,
    unlit,
    wall,
)
from tests.support.raycast import to_levels, to_linear

pytestmark = on_every_backend

CENTRES = np.arange(16) + 0.5
CRISP = {"magnify": "nearest", "minify": "nearest", "mipmap": None}
FRONT_LIGHT = (Light((0.5, 0.5, 0.5), towards=(0, 0, 1)),)
DARK = (0.0, 0.0, 0.0)

# Every level is flat but the first two, which are stripes: level 0 alone is 0 or 1, level 1 is 0 or ½, the rest ¼.
STRIPES = grey_image([[0, 0, 0, 255] * 4] * 16)


def assert_shows(frame, linear, *, grey=False):
    """To the nearest level, with a little room for what lies close to halfway."""
    expected = to_levels(np.asarray(linear, float))
    actual = frame.color[..., 0] if grey else frame.color[..., :3]
    np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), rtol=0, atol=0.75)
    assert (frame.color[..., 3] == 255).all()


@pytest.mark.parametrize("antialias", [1, 2])
def test_every_unlit_level_comes_out_as_it_went_in(backend, antialias):
    levels = np.arange(256).reshape(16, 16)
    textured = unlit(rectangle(), texture=Texture(grey_image(levels), **CRISP))
    pixels = np.array([placed(at=(level % 16, 15 - level // 16, 0)) for level in range(256)])
    colors = np.float32([(value, value, value, 1) for value in to_linear(levels).flat])
    colored = unlit(rectangle(0, 0, 1, 1), instances=Instances(pixels, colors))
    for batch in (textured, colored):
        assert (draw(backend, flat(batch, antialias=antialias)).color[..., :3] == levels[..., None]).all()


def test_the_four_colours_multiply(backend):
    batch = unlit(
        rectangle(colors=(0.9, 0.5, 1, 0.9)),
        (0.8, 1, 0.3, 0.8),
        texture=Texture(grey_image([[200]], alpha=153)),
        instances=Instances(np.array([placed()]), np.float32([(0.5, 0.7, 0.9, 0.7)])),
        alpha_mode="blend",
    )
    alpha = 0.9 * 0.8 * 0.6 * 0.7
    assert_shows(draw(backend, flat(batch)), np.array([0.36, 0.35, 0.27]) * to_linear(200) * alpha)


def test_attributes_are_perspective_correct(backend):
    colors = [(1, 1, 1, 1)] * 2 + [(0, 0, 0, 1)] * 2
    floor = quad([(-20, -1, -17), (20, -1, -17), (-20, -1, -1), (20, -1, -1)], colors=colors)
    distance = 8 / (CENTRES - 8)
    assert_shows(draw(backend, perspective(unlit(floor))), np.maximum(distance - 1, 0)[:, None] / 16, grey=True)


def test_lights_add_up_and_are_clamped_after_the_emissive_colour(backend):
    lights = (
        Light((0.5, 0.25, 2.0), towards=(0.6, 0, 0.8)),
        Light((0.1, 0.2, 0.3), towards=(0, 0, 1)),
        Light((9.0, 9.0, 9.0), towards=(0, 0.6, -0.8)),
    )
    batch = Batch(rectangle(), Material((0.5, 0.8, 1.0, 0.3), emissive=(0.1, 0.0, 0.1)))
    assert_shows(draw(backend, flat(batch, lights=lights, ambient=(0.1, 0.2, 0.3))), (0.5 * 0.6 + 0.1, 0.8 * 0.6, 1))


@pytest.mark.parametrize("reach", [9.0, np.inf])
def test_a_point_light_is_worked_out_at_each_sample(backend, reach):
    lamp = Light((1.0, 1.0, 1.0), position=(5.0, 10.0, 2.0), range=reach)
    squared = (CENTRES - 5) ** 2 + (CENTRES[:, None] - 6) ** 2 + 9
    expected = np.maximum(0, 1 - squared / reach**2) ** 2 * 3 / np.sqrt(squared)
    frame = draw(backend, flat(Batch(rectangle(), Material()), lights=(lamp,), ambient=DARK))
    assert_shows(frame, expected, grey=True)


def test_normals_are_normalised_at_each_sample(backend):
    batch = Batch(rectangle(normals=[(-0.8, 0, 0.6), (0.8, 0, 0.6)] * 2), Material())
    expected = 0.5 * 0.6 / np.hypot(0.6, (CENTRES - 8) / 10)
    assert_shows(draw(backend, flat(batch, lights=FRONT_LIGHT, ambient=DARK)), expected, grey=True)


@pytest.mark.parametrize("stretch", ["batch", "instance", "mirror"])
def test_normals_stay_square_to_a_stretched_surface(backend, stretch):
    mesh = rectangle(-16, 0, 16, 16, normals=(0.6, 0, 0.8))
    if stretch == "instance":
        batch = Batch(mesh, Material(), instances=Instances(np.array([placed((3, 1, 1))])))
    else:
        batch = Batch(mesh, Material(), placed((3 if stretch == "batch" else -3, 1, 1)))
    assert_shows(draw(backend, flat(batch, lights=FRONT_LIGHT, ambient=DARK)), 0.5 * 0.8 / np.hypot(0.2, 0.8))


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_back_face_is_lit_with_its_normal_reversed(backend, mirror):
    away = rectangle(16, 0, -16, 16, normals=(0, 0, -1))
    batch = Batch(away, Material(double_sided=True), placed((mirror, 1, 1)))
    assert_shows(draw(backend, flat(batch, lights=FRONT_LIGHT)), 0.75)


@pytest.mark.parametrize("space", ["view", "sky"])
def test_only_the_world_is_lit(backend, space):
    assert_shows(draw(backend, perspective(Batch(wall(1), Material((0.5, 0.5, 0.5, 1)), space=space))), 0.5)


def test_a_mask_cuts_holes_in_colour_depth_and_ids(backend):
    image = grey_image([[255] * 4], alpha=[[0, 76, 77, 255]])
    material = Material(texture=Texture(image, **CRISP), unlit=True, alpha_mode="mask", alpha_cutoff=0.3)
    behind = unlit(rectangle(distance=2), (0, 0, 0, 1), object_id=2)
    frame = draw(backend, flat(Batch(rectangle(), material, object_id=1), behind))
    assert_shows(frame, CENTRES > 8, grey=True)
    assert (frame.ids == np.where(CENTRES > 8, 1, 2)).all()
    assert frame.depth == pytest.approx(frame.ids, rel=1e-5)


def test_blending_is_in_linear_light_and_in_order(backend):
    layers = [
        ((1, 0, 0, 0.5), "blend"),
        ((0, 4, 0, 0.25), "blend"),
        ((0, 0.5, 1, 0.9), "add"),
        ((0, 0, 0, 0.5), "blend"),
    ]
    batches = [unlit(rectangle(), color, alpha_mode=mode) for color, mode in layers]
    assert_shows(draw(backend, flat(*batches, background=(0.0, 0.0, 0.8))), (0.375 / 2, 0.7 / 2, 1 / 2))


@pytest.mark.parametrize("mode", ["blend", "add"])
@pytest.mark.parametrize(("alpha", "seen"), [(1 / 520, 0), (1 / 500, 1)])
def test_the_faintest_samples_are_discarded(backend, mode, alpha, seen):
    frame = draw(backend, flat(unlit(rectangle(), (1, 1, 1, alpha), alpha_mode=mode, object_id=1)))
    assert (frame.ids == seen).all()
    assert_shows(frame, alpha * seen)


def test_a_disc_fades_over_its_rim(backend):
    disc = Batch(rectangle(), Material(unlit=True, alpha_mode="blend", disc_rim=0.4), object_id=1)
    t = np.clip((1 - np.hypot(CENTRES - 8, CENTRES[:, None] - 8) / 8) / 0.4, 0, 1)
    alpha = 3 * t**2 - 2 * t**3
    frame = draw(backend, flat(disc))
    assert_shows(frame, alpha * (alpha >= 1 / 512), grey=True)
    assert (frame.ids == (alpha >= 1 / 512)).all()


@pytest.mark.parametrize(("side", "covered"), [(1, 0), (2, 1 / 2), (3, 1 / 3), (4, 2 / 4)])
def test_samples_are_averaged_in_linear_light(backend, side, covered):
    frame = draw(backend, flat(unlit(rectangle(0, 0, 4.4, 16), (3, 3, 3, 1)), antialias=side))
    assert_shows(frame, [1] * 4 + [covered] + [0] * 11, grey=True)


@pytest.mark.parametrize("axis", ["u", "v"])
@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize(("wrap", "padding"), [("repeat", "wrap"), ("clamp", "edge"), ("mirror", "symmetric")])
def test_wrapping_and_filtering_in_linear_light(backend, axis, filter, wrap, padding):
    levels = np.array([[30, 255, 120]])
    image = grey_image(levels if axis == "u" else levels.T)
    texture = Texture(image, filter, filter, None, **{f"wrap_{axis}": wrap})
    frame = draw(backend, flat(unlit(rectangle(uv=(-1.9, -1.9, 2.3, 2.3)), texture=texture)))
    row = np.pad(to_linear(levels[0]), 9, padding)
    at = 9 + 3 * (-1.9 + 4.2 * CENTRES / 16)
    expected = row[at.astype(int)] if filter == "nearest" else np.interp(at, np.arange(21) + 0.5, row)
    assert_shows(frame, expected if axis == "u" else expected[:, None], grey=True)


def stripes_at(level):
    """What the mip level of STRIPES holds in its last texel, stored as 8-bit sRGB."""
    return to_linear(np.rint(to_levels([1, 0.5, 0.25, 0.25, 0.25][level])))


@pytest.mark.parametrize("antialias", [1, 2])
@pytest.mark.parametrize(
    ("mipmap", "detail", "expected"),
    [
        (None, 3, stripes_at(0)),
        ("linear", -2, stripes_at(0)),
        ("linear", 0.25, 0.75 * stripes_at(0) + 0.25 * stripes_at(1)),
        ("linear", 1.6, 0.4 * stripes_at(1) + 0.6 * stripes_at(2)),
        ("linear", 9, stripes_at(4)),
        ("nearest", 0.4, stripes_at(0)),
        ("nearest", 0.6, stripes_at(1)),
    ],
)
def test_the_level_of_detail_follows_the_longer_derivative_per_sample(backend, antialias, mipmap, detail, expected):
    strip = rectangle(uv=(0.96, 0, 0.99, 2**detail * antialias))
    batch = unlit(strip, texture=Texture(STRIPES, "nearest", "nearest", mipmap))
    assert_shows(draw(backend, flat(batch, antialias=antialias)), expected)


def test_the_level_of_detail_changes_from_sample_to_sample(backend):
    floor = quad([(-40, -1, -33), (40, -1, -33), (-40, -1, -1), (40, -1, -1)], uv=(0.97, 0, 0.97, 8))
    frame = draw(backend, perspective(unlit(floor, texture=Texture(STRIPES, "nearest", "nearest"))))
    detail = np.log2(4 * 8 / (CENTRES - 8) ** 2)
    expected = np.interp(detail, range(5), [stripes_at(level) for level in range(5)]) * (CENTRES > 8)
    np.testing.assert_allclose(frame.color[:, 7, 0], to_levels(expected), atol=1.5)


@pytest.mark.parametrize("shape", [(3, 12), (12, 3), (1, 7), (5, 5)])
def test_the_last_level_of_any_shape_is_the_mean(backend, shape):
    levels = np.random.default_rng(1).integers(0, 256, shape)
    batch = unlit(rectangle(uv=(0, 0, 99, 99)), texture=Texture(grey_image(levels)))
    assert_shows(draw(backend, flat(batch)), to_linear(levels).mean())


@pytest.mark.parametrize(("repeats", "magnified"), [(4, True), (16, False)])
@pytest.mark.parametrize(("magnify", "minify"), [("nearest", "linear"), ("linear", "nearest")])
def test_magnified_and_minified_samples_have_their_own_filters(backend, repeats, magnified, magnify, minify):
    texture = Texture(grey_image([[0, 255]] * 2), magnify, minify, None)
    frame = draw(backend, flat(unlit(rectangle(uv=(0.6, 0, 0.6, repeats)), texture=texture)))
    assert_shows(frame, 1 if (magnify if magnified else minify) == "nearest" else 0.7)


def test_a_mesh_without_uvs_reads_the_top_left_corner(backend):
    batch = unlit(dataclasses.replace(rectangle(), uvs=None), texture=Texture(grey_image([[90, 0], [0, 0]]), **CRISP))
    assert_shows(draw(backend, flat(batch)), to_linear(90))


def test_frames_belong_to_the_caller_and_hold_only_what_was_asked_for(backend):
    first = backend_named(backend).draw(flat(unlit(rectangle())))
    backend_named(backend).draw(flat())
    assert (first.color == 255).all()
    assert first.color.flags.writeable
    assert (first.depth, first.ids) == (None, None)
