import math
import struct

import numpy as np
import xxhash

from simcli.harness.record.digests import StateDigester, digest_numbers, digest_pixels
from simcli.harness.record.object_stats import BACKGROUND, object_stats, runs_of


def test_a_pixel_digest_is_xxh3_of_the_size_and_the_rows():
    pixels = np.arange(2 * 3 * 4, dtype=np.uint8).reshape(2, 3, 4)
    assert digest_pixels(pixels) == xxhash.xxh3_64_hexdigest(struct.pack("<II", 3, 2) + bytes(range(24)))
    assert digest_pixels(np.asfortranarray(pixels)) == digest_pixels(pixels) != digest_pixels(pixels.reshape(3, 2, 4))


def test_a_state_digest_covers_names_and_little_endian_values_in_sorted_order():
    data = b"a\0x\0y\0\0" + struct.pack("<2d", 1.5, 0.0) + b"b\0x\0\0" + struct.pack("<d", -2.0)
    assert StateDigester()({"b": {"x": -2.0}, "a": {"y": -0.0, "x": 1.5}}) == xxhash.xxh3_64_hexdigest(data)


def test_only_listed_fields_count_and_a_missing_one_shows():
    plain = StateDigester()({"a": {"x": 1.0}})
    listed = StateDigester({"a": frozenset({"x"})})
    assert listed({"a": {"x": 1.0, "spin": 3.0}}) == plain
    assert listed({"a": {"spin": 1.0}}) != plain
    assert listed({"a": {"x": math.nextafter(1.0, 2.0)}}) != plain


def test_the_sign_of_zero_and_of_nan_do_not_count():
    assert digest_numbers(np.array([-0.0, 1.0], ">f8")) == digest_numbers(np.array([0.0, 1.0]))
    assert StateDigester()({"a": {"x": -math.nan}}) == StateDigester()({"a": {"x": math.nan}})


def test_object_stats_agree_with_a_mask_for_each_object():
    random = np.random.default_rng(5)
    ids = random.integers(0, 300, (9, 14)).repeat(3, 0).repeat(2, 1).astype(np.int32)
    color = random.integers(0, 256, (*ids.shape, 4), np.uint8)
    names = ["camera", *(f"o{number}" for number in range(1, 300))]
    seen = object_stats(color, runs_of(ids, names))
    assert len(seen) == len(np.unique(ids))
    for number in np.unique(ids):
        rows, columns = np.nonzero(ids == number)
        entry = seen[names[number] if number else BACKGROUND]
        assert (entry["pixels"], entry["box"]) == (len(rows), [columns.min(), rows.min(), columns.max(), rows.max()])


def test_one_level_of_one_pixel_changes_only_its_objects_digest():
    ids = np.arange(48, dtype=np.int32).reshape(6, 8) // 12
    color, names = np.full((6, 8, 4), 200, np.uint8), ["camera", "a", "b", "c"]
    before = object_stats(color, runs_of(ids, names))
    for channel in range(3):
        changed = color.copy()
        changed[3, 2, channel] += 1
        assert [
            name for name, entry in object_stats(changed, runs_of(ids, names)).items() if entry != before[name]
        ] == ["b"]
