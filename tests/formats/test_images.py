import contextlib
import hashlib
import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from simcli.base.errors import InputError
from simcli.base.limits import Limit
from simcli.formats import png, png_filters
from simcli.formats.images import decode_frames, decode_image, decode_rgba8, decode_rgba16, read_rgba16
from simcli.formats.png import encode_png
from simcli.formats.png_reader import open_png
from tests.support.fuzz import mutations


def noise(channels, dtype=np.uint8, shape=(9, 7)):
    return np.random.default_rng(channels).integers(0, np.iinfo(dtype).max, (*shape, channels), dtype, endpoint=True)


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file, kind, **options)
    return file.getvalue()


def png_of(width, height, depth, color_type, lines, between=b""):
    body = png.chunk(b"IDAT", zlib.compress(lines)) + png.chunk(b"IEND", b"")
    return png.header(width, height, depth, color_type) + between + body


def test_png_suite(outside_data):
    cases = json.loads((outside_data / "png" / "expected.json").read_text())
    assert len(cases) == 161
    for name, case in cases.items():
        pixels = read_rgba16(outside_data / "png" / name)
        assert hashlib.sha256(pixels.astype(">u2").tobytes()).hexdigest() == case["rgba16be_sha256"], name


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_written_files_read_back_here_and_in_pillow(channels, small):
    for dtype in (np.uint8, np.uint16):
        pixels = noise(channels, dtype)[::-1, ::2]
        data = encode_png(pixels, small=small)
        assert (decode_rgba16(data, "f") == decode_rgba16(encode_png(pixels), "f")).all()
        assert small or (decode_image(data, "f") == pixels).all()
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1]
    seen = np.asarray(Image.open(io.BytesIO(encode_png(noise(channels), small=small))).convert(mode))
    assert (seen.reshape(9, 7, -1) == noise(channels)).all()


def test_opaque_alpha_is_left_out():
    pixels = noise(4)
    pixels[..., 3] = 255
    assert (decode_image(encode_png(pixels), "f") == pixels[..., :3]).all()
    assert (decode_rgba8(encode_png(pixels), "f") == pixels).all()
    pixels[-1, -1, 3] = 254
    assert (decode_image(encode_png(pixels), "f") == pixels).all()


def test_small_files_use_a_palette_and_beat_pillow():
    pixels = noise(4, shape=(1, 40))[0][np.random.default_rng(0).integers(0, 40, (60, 60))]
    data = encode_png(pixels, small=True)
    assert Image.open(io.BytesIO(data)).mode == "P"
    assert (decode_rgba8(data, "f") == pixels).all()
    assert len(data) < len(by_pillow(pixels, "PNG", optimize=True))


def test_paeth_equals_its_definition_for_every_corner():
    left, above, corner = (axis.ravel() for axis in np.meshgrid(np.r_[0:256:5], np.r_[0:256:3], np.r_[0:256]))
    candidates = np.stack((left, above, corner))
    nearest = np.choose(np.abs(left + above - corner - candidates).argmin(axis=0), candidates)
    assert (png_filters._paeth(*candidates.astype(np.uint8)) == nearest).all()


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (1, np.uint16), (3, np.uint16), (4, np.uint16)])
def test_every_filter_at_every_depth(channels, dtype):
    pixels = noise(channels, dtype)
    for lines in png_filters.filterings(png.as_rows(pixels), channels * pixels.itemsize):
        file = open_png(png_of(7, 9, 8 * pixels.itemsize, png.COLOR_TYPES[channels], lines.tobytes()), "f")
        assert (file.pixels == pixels).all()
        assert file.surely_holds(pixels)
        for place in ((0, 0, 0), (4, 3, 0), (-1, -1, -1)):
            other = pixels.copy()
            other[place] ^= 1
            assert not file.surely_holds(other)


def test_interlaced_pixels_go_to_their_places():
    pattern = ["16462646", "77777777", "56565656", "77777777", "36463646", "77777777", "56565656", "77777777"]
    passes = np.array([list(map(int, row)) for row in pattern * 2])[:9, :7]
    pixels = noise(3, np.uint16)
    rows = [row[chosen] for number in range(1, 8) for row, chosen in zip(pixels, passes == number, strict=True)]
    data = png_of(7, 9, 16, 2, b"".join(b"\0" + row.astype(">u2").tobytes() for row in rows if len(row)))
    assert (decode_image(with_checksums(data[:28] + b"\1" + data[29:]), "f") == pixels).all()


def test_low_depths_scale_up_and_keep_their_transparent_colour():
    data = png_of(4, 1, 2, 0, bytes([0, 0b00_01_10_11]), png.chunk(b"tRNS", b"\0\2"))
    assert decode_rgba16(data, "f")[0, :, 2:].tolist() == [[0, 65535], [21845, 65535], [43690, 0], [65535, 65535]]


def test_16_bits_round_to_8():
    grey = np.array([[128, 129, 1000, 60000]], np.uint16)
    assert decode_rgba8(encode_png(grey), "f")[0, :, 0].tolist() == [0, 1, 4, 233]


OTHER_FORMATS = {"BMP": {}, "TGA": {}, "GIF": {}, "TIFF": {}, "PPM": {}, "WEBP": {"lossless": True}}


@pytest.mark.parametrize("kind", [*OTHER_FORMATS, "JPEG", "PNG"])
def test_other_formats_read_whole_or_not_at_all(kind):
    pixels = noise(3, shape=(16, 15))
    data = by_pillow(pixels, kind, **OTHER_FORMATS.get(kind, {"quality": 100, "subsampling": 0}))
    assert np.abs(decode_rgba8(data, "f")[..., :3].astype(int) - pixels).max() <= (4 if kind == "JPEG" else 0)
    with pytest.raises(InputError):
        decode_rgba8(data[: len(data) * 3 // 4], "f")


def test_deep_samples_are_kept_or_refused_but_never_cut():
    grey = np.array([[1000, 60000]], np.uint16)
    for data in (by_pillow(grey, "TIFF"), by_pillow(grey, "PPM"), by_pillow(np.float32(grey / 65535), "TIFF")):
        assert decode_rgba16(data, "f")[..., 0].tolist() == grey.tolist()
    with pytest.raises(InputError, match="outside 0 to 1"):
        decode_rgba16(by_pillow(np.float32(grey), "TIFF"), "f")
    color = b"P6 1 1 65535\n" + struct.pack(">3H", 1000, 2000, 60000)
    tags = {256: 1, 257: 1, 258: 16, 262: 2, 273: 8, 277: 3, 279: 6}
    tiff = b"II*\0" + struct.pack("<I4H", 14, 1000, 2000, 60000, len(tags))
    tiff += b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items()) + bytes(4)
    for data in (color, b"P3\n# 8 bits 255\n1 1\n1023\n1 2 3\n", tiff):
        with pytest.raises(InputError, match="16-bit colour"):
            decode_rgba16(data, "f")
    assert decode_rgba16(b"P6 300 1 255\n" + bytes(900), "f").shape == (1, 300, 4)
    assert decode_rgba8(color, "f").tolist() == [[[4, 8, 233, 255]]]


GOOD = encode_png(noise(3))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"<html>not found</html>", "not an image"),
        (GOOD[:-12], "cut short"),
        (GOOD.replace(b"\r\n", b"\n"), "line ends were converted"),
        (GOOD[:60] + bytes([GOOD[60] ^ 1]) + GOOD[61:], "wrong checksum"),
        (png_of(2, 2, 8, 0, bytes(3)), "pixels are missing"),
        (png_of(1, 1, 8, 0, b"\5\0"), "unknown filter"),
        (png_of(1, 1, 8, 3, b"\0\1", png.chunk(b"PLTE", bytes(3))), "outside its palette"),
        (png_of(100_000, 1, 8, 0, b""), "100,000 pixels a side is over the limit"),
        (png_of(16_000, 16_000, 16, 6, b""), "256,000,000 pixels is over the limit"),
        (b"P5 60000 60000 255\n", "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, message):
    with pytest.raises(InputError, match=f"f.png: .*{message}"):
        decode_rgba8(data, "f.png")


@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_a_caller_can_set_a_lower_limit(kind):
    with pytest.raises(InputError, match="63 texels is over the limit of 62"):
        decode_rgba8(by_pillow(noise(3), kind), "f", limit=Limit("texels", 62, ""))


def with_checksums(data):
    """Mends the checksums, so that damage reaches the code behind them."""
    mended, start = bytearray(data), 8
    while (end := start + 8 + int.from_bytes(data[start : start + 4])) + 4 <= len(data):
        mended[end : end + 4] = zlib.crc32(data[start + 4 : end]).to_bytes(4)
        start = end + 4
    return bytes(mended)


@pytest.mark.slow
def test_damaged_files_give_a_result_or_an_input_error():
    frames = [Image.fromarray(noise(3)), Image.fromarray(noise(3)[::-1])]
    seeds = [GOOD, by_pillow(noise(4), "PNG"), encode_png(noise(3, np.uint16), small=True)]
    seeds += [by_pillow(frames[0].quantize(4), "PNG", transparency=1), by_pillow(noise(1)[..., 0] > 99, "PNG")]
    seeds += [by_pillow(frames[0], "PNG", save_all=True, append_images=frames[1:]), GOOD[:28] + b"\1" + GOOD[29:]]
    others = [by_pillow(noise(3), kind) for kind in (*OTHER_FORMATS, "JPEG")]
    read = 0
    for data in (*map(with_checksums, mutations(seeds, 10_000)), *mutations(others, 1000)):
        with contextlib.suppress(InputError):
            assert decode_rgba16(data, "f", limit=Limit("pixels", 100_000, "")).shape[2] == 4
            assert all(frame.ndim == 3 for frame in decode_frames(data, "f"))
            read += 1
    assert read > 300
