import warnings

import numpy as np
import pytest
from PIL import Image, ImageSequence

from simcli.base.errors import InputError, SimcliWarning
from simcli.formats.animation import check_animation, contact_sheet, write_animation


def frames(count):
    """A square that crosses a gradient. One buffer is reused, as a back end may do."""
    frame = np.empty((24, 32, 4), np.uint8)
    for index in range(count):
        frame[:] = 0, 90, 200, 255
        frame[..., 0] = np.arange(32) * 8
        frame[8:12, 2 * index : 2 * index + 4, :3] = 255, 255, 0
        yield frame


def played(path):
    with Image.open(path) as image:
        shown = [(np.array(each.convert("RGBA")), each.info["duration"]) for each in ImageSequence.Iterator(image)]
        assert image.info["loop"] == 0
    return tuple(zip(*shown, strict=True))


@pytest.mark.parametrize("name", ["a.gif", "a.apng", "a.PNG", "a.webp"])
def test_frames_and_timing_survive(tmp_path, name):
    write_animation(tmp_path / name, frames(9), fps=30)
    pictures, durations = played(tmp_path / name)
    assert np.array_equal(pictures, [frame.copy() for frame in frames(9)])
    assert sum(durations) == pytest.approx(300)


def test_a_gif_keeps_small_bright_things_among_many_colours_and_repeated_frames(tmp_path):
    frame = np.full((96, 96, 4), 255, np.uint8)
    frame[..., :3] = np.stack(np.broadcast_arrays(*np.ogrid[:96, :96], 60), axis=2)
    frame[5, 5, :3] = 255, 0, 255
    write_animation(tmp_path / "a.gif", [frame, frame], fps=0.5)
    pictures, durations = played(tmp_path / "a.gif")
    assert sum(durations) == 4000
    errors = np.array(pictures, int) - frame
    assert not errors[:, 5, 5].any()
    # The best palette is a grid of 16 x 16 cells, each 6 levels wide.
    assert errors[..., :2].std() < 1.1 * 6 / np.sqrt(12)


def test_an_apng_keeps_equal_frames_and_their_exact_length(tmp_path):
    write_animation(tmp_path / "a.apng", [next(frames(1))] * 3, fps=30)
    assert played(tmp_path / "a.apng")[1] == pytest.approx([1000 / 30] * 3)


def test_a_pause_too_long_for_a_gif_is_refused(tmp_path):
    with pytest.raises(InputError, match="655 seconds"):
        write_animation(tmp_path / "a.gif", [next(frames(1))] * 2, fps=1 / 400)
    assert not list(tmp_path.iterdir())


def test_a_gif_too_fast_for_browsers_keeps_every_frame(tmp_path):
    with pytest.warns(SimcliWarning, match="at most 50 frames a second"):
        write_animation(tmp_path / "a.gif", frames(6), fps=120)
    assert played(tmp_path / "a.gif")[1] == (20,) * 6


@pytest.mark.parametrize("name", ["a.apng", "a.webp"])
def test_frames_that_browsers_would_slow_are_warned_of(tmp_path, name):
    with pytest.warns(SimcliWarning, match="10 ms or less"):
        write_animation(tmp_path / name, frames(3), fps=100)
    with warnings.catch_warnings(action="error"):
        write_animation(tmp_path / name, frames(12), fps=90)
    assert min(played(tmp_path / name)[1]) > 10


def test_refusals_leave_no_file(tmp_path):
    for name, count, fps, message in [
        ("a.mp4", 1, 1, r"\.gif"),
        ("a.gif", 0, 1, "one frame"),
        ("a.png", 1, 0, "above"),
    ]:
        with pytest.raises(InputError, match=message):
            write_animation(tmp_path / name, frames(count), fps=fps)
    with pytest.raises(InputError, match="over the limit"):
        check_animation(tmp_path / "a.webp", (3840, 2160), 1000)
    assert not list(tmp_path.iterdir())


def test_contact_sheet_is_in_reading_order_with_labels():
    shades = [60, 90, 120, 150, 180]
    pictures = [np.full((360, 640, 4), (shade, 0, 0, 255), np.uint8) for shade in shades]
    sheet = contact_sheet(iter(pictures), list("abcde"))
    places = [np.argwhere((sheet == picture[0, 0]).all(axis=2)) for picture in pictures]
    assert [len(each) for each in places] == [320 * 180] * 5
    assert sorted(corners := [tuple(each[0]) for each in places]) == corners
    assert (sheet != contact_sheet(pictures, list("abcdX"))).any()
