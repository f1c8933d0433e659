import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from simcli.base.errors import InputError
from simcli.harness.judge.images import ImageRule, compare_images, diff_image
from simcli.harness.judge.images.difference import FORGIVEN, OFFENDING
from simcli.harness.judge.images.pair import components, neighbours

EXACT = ImageRule(exact=True)


def flat(value=100, dtype=np.uint8):
    return np.full((120, 160, 3), value, dtype)


def painted(image, where, value):
    image = image.copy()
    image[where] = value
    return image


def busy():
    """Edges all over the left half, so that the share of flips decides nothing."""
    return painted(flat(), np.s_[::2, :80], 200)


def test_a_failure_says_where_and_how_much():
    difference = compare_images(flat(), painted(flat(), np.s_[10:14, 20:25, 0], 130))
    assert (difference.passed, difference.box, difference.offending_pixels) == (False, (20, 10, 5, 4), 20)
    assert difference.passing_tolerance == 30
    assert difference.summary == "20 pixels changed (new colours), by up to 30 of 255 levels, in 5x4 at (20, 10)"


@pytest.mark.parametrize(("value", "passes"), [(104, True), (96, True), (105, False), (95, False)])
def test_a_flat_colour_may_be_off_by_the_tolerance(value, passes):
    assert compare_images(flat(), flat(value)).passed == passes


@pytest.mark.parametrize(
    ("where", "passes"),
    [(np.s_[9, 100], True), (np.s_[9, 100:103], False), (np.s_[::10, 100::10], False), (np.s_[9:29, 100], False)],
    ids=["one speck", "3x1", "stars", "upright line"],
)
def test_small_things_that_vanish_fail_but_for_one_speck_among_flips(where, passes):
    assert not compare_images(painted(busy(), where, 255), busy()).passed
    flipped = painted(busy(), np.s_[41::8, 5:80:30], 200)
    assert compare_images(painted(busy(), where, 255), flipped).passed == passes


def test_one_upright_edge_may_flip_where_there_is_noise_but_a_box_may_not_move():
    box, flipped = painted(busy(), np.s_[20:60, 100:140], 0), painted(busy(), np.s_[41::8, 5:80:30], 200)
    assert not compare_images(box, painted(busy(), np.s_[20:60, 100:141], 0)).passed
    assert compare_images(box, painted(flipped, np.s_[20:60, 100:141], 0)).passed
    assert not compare_images(box, painted(flipped, np.s_[20:60, 101:141], 0)).passed


@pytest.mark.parametrize("slope", [0.0213, 0.3137, 1.0471, 7.3131])
def test_a_step_may_slide_along_an_edge_in_an_image_that_is_otherwise_equal(slope):
    rows, columns = np.ogrid[:120, :160]
    before, after = (painted(flat(), rows - 60 - slope * (columns - 80) < level, 200) for level in (1e-6, -1e-6))
    assert (before != after).any(axis=2).sum() == 1
    assert compare_images(before, after).passed


@pytest.mark.parametrize("flipped", [(2, 3), (0, 3, 5, 6, 8), (1, 2, 6, 7)])
@pytest.mark.parametrize(("coverage", "passes"), [(1, True), (0, False)], ids=["a sample comes", "a notch"])
def test_some_samples_that_lie_right_on_a_short_diagonal_edge_may_flip(flipped, coverage, passes):
    rows, columns = np.ogrid[:120, :160]
    cut = np.select([rows + columns > 130, rows + columns == 130], [1, 0.75]) * (rows >= 30) * (columns >= 89)
    other = cut.copy()
    other[31 + np.array(flipped), 99 - np.array(flipped)] = coverage
    before, after = (painted(flat(), ..., 20 + 180 * each[..., None]) for each in (cut, other))
    after[100, ::20] += 1
    assert compare_images(before, after).passed == passes


@pytest.mark.parametrize("shift", [(0, 1), (1, 0)])
@pytest.mark.parametrize("thickness", [1, 2])
def test_the_ends_of_a_dashed_line_do_not_vouch_for_each_other(shift, thickness):
    dashed = flat()
    dashed[50 : 50 + thickness, 10:150][:, np.arange(140) % 12 < 8] = 255
    rounded = (dashed - np.random.default_rng(0).integers(0, 2, dashed.shape)).astype(np.uint8)
    for actual in (dashed, rounded):
        assert not compare_images(dashed, np.roll(actual, shift, axis=(0, 1))).passed


def test_edges_may_not_all_grow_a_little():
    rows, columns = np.ogrid[:120, :160]
    steps = painted(flat(), (rows + 3 * columns) % 40 < 20, 200)
    some = (rows % 4 == 0) & ((rows + 3 * columns) % 40 == 20)
    assert compare_images(steps, painted(steps, some & (rows < 32), 200)).passed
    assert "thicker or thinner edges" in compare_images(steps, painted(steps, some, 200)).summary


def ruled(*coverages, row=60):
    """A white line from side to side, which covers so much of each row from `row` down."""
    rows = 100 + 140 * np.array(coverages)[:, None, None]
    return painted(flat(), np.s_[row : row + len(coverages)], rows)


def with_lone_flips(image, flipped):
    return painted(painted(image, np.s_[10:30, :], 0), np.s_[30, :: 13 if flipped else 999], 0)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "flips", "passes"),
    [
        ((0.5, 0.5), (0.25, 0.75), False, True),
        ((1,), (0.75, 0.25), False, True),
        ((0.5, 0.5), (0, 0.5, 0.5), True, False),
        ((0.75, 0.25), (0, 0.75, 0.25), True, False),
        ((1,), (0.75,), True, False),
        ((1,), (0,), True, False),
        ((1,), (0, 1), False, False),
        ((1,), (0, 1), True, True),
        ((1,), (0, 0, 1), True, False),
    ],
)
def test_a_level_line_may_slip_by_a_sample_but_not_move_fade_or_vanish(before, after, flips, passes, turned):
    images = with_lone_flips(ruled(*before), False), with_lone_flips(ruled(*after), flips)
    assert compare_images(*(image.swapaxes(0, int(turned)) for image in images)).passed == passes


def test_lines_may_not_all_slip_at_once():
    before, after = (np.tile(ruled(*coverages)[55:65], (4, 1, 1)) for coverages in ((0.5, 0.5), (0.25, 0.75)))
    assert not compare_images(before, after).passed


@pytest.mark.parametrize("radius", [3.2, 4.4, 5.7])
def test_a_small_flat_disc_may_not_move_a_pixel_in_a_quiet_image(radius):
    rows, columns = np.ogrid[:120, :160]
    before, after = (painted(busy(), np.hypot(rows - 50.3, columns - x) < radius, 255) for x in (120.2, 121.2))
    assert not compare_images(before, after).passed


def test_the_dotted_outline_of_a_moved_object_is_not_taken_for_scattered_flips():
    rows, columns = np.ogrid[:120, :160]
    before, after = (
        painted(busy(), (abs(columns - x) < 30) & (abs(rows - 60) < 40 - abs(columns - x) / 2.3), 0) for x in (120, 121)
    )
    assert not compare_images(before, after).passed


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (3, 3), (8, 8)])
def test_tiny_images_have_no_free_pixels(shape):
    assert not compare_images(np.zeros(shape, np.uint8), painted(np.zeros(shape, np.uint8), (0, 0), 255)).passed


def test_alpha_and_the_colour_under_it_count():
    clear = np.zeros((8, 8, 4), np.uint8)
    assert "alpha only" in compare_images(clear, painted(clear, np.s_[..., 3], 50)).summary
    unseen = compare_images(clear, painted(clear, np.s_[..., 0], 50))
    assert not unseen.passed
    assert not unseen.only_invisible  # to ignore that would leave nothing to compare


def test_colour_can_be_weighted_by_alpha():
    faint = painted(np.full((40, 40, 4), 200, np.uint8), np.s_[:20, :, 3], 5)
    hidden, shown = (painted(faint, where, 0) for where in (np.s_[:20, :, 0], np.s_[15:25, :, 0]))
    assert "only invisible colour differs" in compare_images(faint, hidden).summary
    assert compare_images(faint, hidden, ImageRule(ignore_invisible=True)).passed
    assert "invisible" not in compare_images(faint, shown).summary
    assert compare_images(faint, shown, ImageRule(ignore_invisible=True)).box == (0, 20, 40, 5)


@pytest.mark.parametrize(("dtype", "label"), [(np.uint8, 1), (np.uint8, 20), (np.uint16, 1), (np.uint16, 9000)])
def test_labels_are_within_no_tolerance(dtype, label):
    ids = painted(np.zeros((40, 60), dtype), np.s_[10:30, 10:30], label)
    for other in (np.where(ids, ids + 1, ids), np.where(ids, ids - 1, ids), painted(ids, (9, 20), label)):
        difference = compare_images(ids, other, ImageRule(tolerance_levels=100))
        assert (difference.passed, difference.passing_tolerance) == (False, None)
        assert (difference.offending == (ids != other)).all()
    assert compare_images(ids, np.where(ids, ids + 1, ids), ImageRule(labels=False)).passed


def test_ids_in_the_red_channel_are_labels():
    ids = painted(flat(0), np.s_[10:30, 10:30, 0], 3)
    assert "changed label (the first is 0, expected (3, 0, 0))" in compare_images(ids, flat(0)).summary


def test_dark_pictures_are_not_taken_for_labels():
    ramp = np.tile(np.arange(160, dtype=np.uint8) // 4, (120, 1))
    noise = np.random.default_rng(0).integers(0, 2, ramp.shape, np.uint8)
    assert compare_images(ramp, ramp + 1).passed
    assert compare_images(ramp * 0 + 20, noise + 20).passed


def test_16_bit_images_are_judged_in_their_own_levels():
    depth = np.add.outer(np.arange(120) * 100, np.arange(160) * 7).astype(np.uint16)
    dented = painted(depth, np.s_[40:60, 40:60], depth[40:60, 40:60] + 40)
    assert compare_images(depth, depth + 1).passed
    assert not compare_images(depth, dented).passed
    assert not compare_images(depth / 65535, dented / 65535).passed
    assert not compare_images(flat(257 * 100, np.uint16), flat(257 * 100 + 40, np.uint16)).passed


def test_an_8_bit_image_is_only_good_to_8_bits():
    assert compare_images(flat(100 * 257, np.uint16), flat(101 * 257, np.uint16)).passed
    assert compare_images(flat(), flat(100.4 / 255, float)).passed
    assert not compare_images(flat(), flat(100 * 257 + 1, np.uint16), EXACT).passed


def test_every_kind_of_array_means_the_same_pixels():
    grey = (np.arange(48).reshape(6, 8) * 5).astype(np.uint8)
    rgba = np.dstack((grey, grey, grey, np.full_like(grey, 255)))
    wide = (grey * np.uint16(257)).astype(">u2")
    others = rgba, rgba[..., :3], rgba[..., 2:], np.asfortranarray(rgba), wide, np.float32(grey / 255)
    for other in (*others, Image.fromarray(rgba[..., :3].copy()).quantize()):
        assert compare_images(grey, other, EXACT).summary == "equal"


@pytest.mark.parametrize("image", [np.zeros(5), np.zeros((0, 3)), flat(2, float), flat(np.nan, float), flat(1, int)])
def test_arrays_of_unknown_meaning_are_refused(image):
    with pytest.raises(InputError, match="actual: "):
        compare_images(flat(), image)


def test_another_size_fails_whatever_is_allowed():
    difference = compare_images(flat(), flat()[:-1], ImageRule(allow_pixels=10**6))
    assert (difference.passed, difference.passing_tolerance) == (False, None)
    assert difference.summary == "the size is 160x119, expected 160x120"
    assert (diff_image(difference)[-1, :, :3] == OFFENDING).all()


@pytest.mark.parametrize("exact", [False, True])
def test_regions_and_masks(exact):
    actual = painted(flat(), np.s_[10:20, 150:], 0)
    assert compare_images(flat(), actual, ImageRule(exact=exact, ignore_regions=[(150, 10, 99, 10)])).passed
    assert compare_images(flat(), actual, ImageRule(exact=exact, ignore_mask=actual[..., 0] == 0)).passed
    left_out = compare_images(flat(), actual, ImageRule(exact=exact, ignore_regions=[(152, 10, 8, 10)]))
    assert left_out.box == (150, 10, 2, 10)


@pytest.mark.parametrize(
    "options",
    [
        {"ignore_mask": np.ones((2, 2))},
        {"ignore_regions": [(0, 0, 999, 999)]},
        {"ignore_regions": [(-1, 0, 5, 5)]},
        {"tolerance_levels": 0.5},
    ],
)
def test_rules_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError):
        compare_images(flat(), flat(), ImageRule(**options))


@given(st.data(), st.sampled_from([np.uint8, np.uint16]), st.booleans())
def test_the_allowances_that_a_failure_names_pass_and_one_less_does_not(data, dtype, exact):
    shape = data.draw(st.tuples(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4)))
    expected, actual = data.draw(arrays(dtype, shape)), data.draw(arrays(dtype, shape))
    rule = functools.partial(ImageRule, labels=False)
    difference = compare_images(expected, actual, rule(exact=exact))
    if not difference.passed:
        levels = difference.passing_tolerance
        assert compare_images(expected, actual, rule(tolerance_levels=levels)).passed
        assert not levels or not compare_images(expected, actual, rule(tolerance_levels=levels - 1)).passed
        assert compare_images(expected, actual, rule(allow_pixels=difference.offending_pixels)).passed


def test_the_diff_image_tells_offending_from_forgiven():
    actual = painted(painted(flat(), np.s_[10:14, 20:25], 0), np.s_[100, 100], 103)
    picture = diff_image(compare_images(flat(), actual))[..., :3]
    assert ((picture == OFFENDING).all(axis=2) == (actual[..., 0] == 0)).all()
    assert np.argwhere((picture == FORGIVEN).all(axis=2)).tolist() == [[100, 100]]


def test_clusters_agree_with_a_flood_fill():
    grid = np.pad(np.random.default_rng(0).random((30, 30)) < 0.4, 1)
    places = np.flatnonzero(grid)
    flooded = np.full(grid.shape, grid.size)
    flooded[grid] = np.arange(len(places))
    for _ in range(300):
        least = np.lib.stride_tricks.sliding_window_view(flooded, (3, 3)).min(axis=(2, 3))
        flooded[grid] = least[grid[1:-1, 1:-1]]
    assert components(len(places), neighbours(places, (1, 31, 32, 33))).tolist() == flooded[grid].tolist()
