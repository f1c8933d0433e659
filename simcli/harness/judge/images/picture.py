"""A picture of where two images differ."""

import numpy as np

from simcli.base.arrays import I64, U8, Bools
from simcli.formats.pixels import Pixels, to_8_bits
from simcli.harness.judge.images.difference import ImageDifference
from simcli.harness.judge.images.pair import as_words

OFFENDING, FORGIVEN, IGNORED, OUTLINE = (255, 40, 90), (190, 150, 30), (10, 40, 120), (255, 255, 255)
_MARGIN = 4


def diff_image(difference: ImageDifference) -> U8:
    """RGBA: the expected image in dim grey, with offending pixels red, forgiven ones amber and ignored ones blue."""
    expected, actual = (to_8_bits(image) for image in viewable(difference))
    height, width = np.maximum(expected.shape[:2], actual.shape[:2])
    shared = np.s_[: min(len(expected), len(actual)), : min(expected.shape[1], actual.shape[1])]
    grey = expected[shared][..., 0] // 10 + expected[shared][..., 1] // 5 + expected[shared][..., 2] // 20
    picture = np.empty((height, width, 4), np.uint8)
    words = picture.view("<u4")[..., 0]
    words[:] = _word(OFFENDING)
    words[shared] = grey * np.uint32(0x010101) + np.uint32(0xFF181818)
    if not difference.same_size:
        words[shared][as_words(expected)[shared] != as_words(actual)[shared]] = _word(FORGIVEN)
        return picture
    if difference.ignored is not None:
        words[difference.ignored] += _word(IGNORED) - np.uint32(0xFF000000)
    words[_beyond_rounding(difference)] = _word(FORGIVEN)
    if difference.box is not None:
        # A few pixels are easy to overlook in a large image.
        left, top, across, down = difference.box
        frame = words[max(top - _MARGIN, 0) : top + down + _MARGIN, max(left - _MARGIN, 0) : left + across + _MARGIN]
        if 4 * frame.size < words.size:
            frame[[0, -1], :] = frame[:, [0, -1]] = _word(OUTLINE)
    words[difference.offending] = _word(OFFENDING)
    return picture


def viewable(difference: ImageDifference) -> tuple[Pixels, Pixels]:
    """The expected and the actual image, with a colour of its own for each label."""
    if not difference.labels:
        return difference.expected, difference.actual
    first, second = (image[..., :3] @ np.array((1, 257, 65_793)) for image in (difference.expected, difference.actual))
    return label_colors(first), label_colors(second)


def label_colors(labels: I64) -> U8:
    """RGBA. 0 is black, and labels that are close in number are far apart in colour."""
    mixed = (labels.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
    words = np.where(labels == 0, 0, mixed | np.uint64(0x404040)).astype("<u4") | np.uint32(0xFF000000)
    return np.ascontiguousarray(words)[..., None].view(np.uint8)


def _beyond_rounding(difference: ImageDifference) -> Bools:
    distance = np.maximum(difference.expected, difference.actual) - np.minimum(difference.expected, difference.actual)
    return difference.differing & (as_words(distance > 1) != 0)


def _word(color: tuple[int, int, int]) -> np.uint32:
    return np.uint32(int.from_bytes(bytes((*color, 255)), "little"))
