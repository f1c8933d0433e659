"""The default image rule, on frames from real renderers."""

import functools
import json
import os

import numpy as np
import pytest

from simcli.formats.images import read_rgba8
from simcli.harness.commands.compare import compare_paths
from simcli.harness.judge.images import compare_images
from tests.support.yard import Yard, draw, draw_elsewhere

YARDS = {
    "checker": Yard(),
    "checker with MSAA and lines": Yard(samples=4, grid=True, size=(640, 360), heading=-10, pitch=-12),
    "grain": Yard(floor="grain", heading=32),
    "unlit grain with MSAA": Yard(floor="grain", samples=4, lit=False, heading=-25, pitch=-12, size=(400, 300)),
    "fine texture with MSAA": Yard(floor="fine", samples=4, heading=39),
    "aliased texture with lines": Yard(floor="aliased", grid=True, size=(640, 360), heading=-19, pitch=-12),
    "gradients with lines": Yard(floor="plain", grid=True, size=(640, 360), heading=-22, pitch=-12),
    "flat and small with MSAA": Yard(floor="plain", lit=False, size=(160, 120), samples=4),
}
CHANGES = {
    "coin vanishes": {"coin": None},
    "coin turns orange": {"coin": (0.95, 0.5, 0.1, 1)},
    "coin moves 3 pixels": {"coin_shift": 3},
    "line vanishes": {"wire": None},
    "line turns green": {"wire": (0.1, 0.9, 0.6, 1)},
    "line moves a pixel": {"wire_shift": 1},
    "box moves a pixel": {"box_shift": 1},
    "box is 6% less red": {"box": (0.752, 0.2, 0.2, 1)},
    "textured ball is 6% less red": {"ball": (0.846, 0.8, 0.7, 1)},
    "box is less opaque": {"box": (0.8, 0.2, 0.2, 0.95)},
    "all is 4% brighter": {"gain": 1.04},
}
drawn = functools.cache(draw)


@pytest.fixture(scope="module")
def on_an_old_processor():
    """llvmpipe without SSE4 filters textures and builds mipmaps as it does on ARM."""
    frames = draw_elsewhere(YARDS.values(), {**os.environ, "GALLIUM_OVERRIDE_CPU_CAPS": "sse2"})
    return dict(zip(YARDS, frames, strict=True))


def with_flips(frame, count):
    rows, columns = np.nonzero(np.abs(np.diff(frame.astype(int), axis=1)).max(axis=2) > 40)
    chosen = np.random.default_rng(0).choice(len(rows), count, replace=False)
    flipped = frame.copy()
    flipped[rows[chosen], columns[chosen]] = frame[rows[chosen], columns[chosen] + 1]
    return flipped


def with_rounding(frame):
    return (frame + np.random.default_rng(0).integers(-1, 2, frame.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.gl
@pytest.mark.parametrize("name", YARDS)
def test_driver_noise_passes(name, on_an_old_processor):
    yard = YARDS[name]
    expected = drawn(yard)
    noisy = {
        "rounding": with_rounding(expected),
        "edge flips": with_flips(expected, yard.size[1] // 5),
        "heading off": drawn(yard.but(heading=yard.heading + 0.002)),
        "pitch off": drawn(yard.but(pitch=yard.pitch + 0.002)),
    }
    for reference in (expected, on_an_old_processor[name]):
        verdicts = {kind: compare_images(reference, actual) for kind, actual in noisy.items()}
        assert {kind: each.summary for kind, each in verdicts.items() if not each.passed} == {}


@pytest.mark.gl
@pytest.mark.parametrize("name", YARDS)
@pytest.mark.slow
def test_real_changes_fail_also_under_another_driver(name, on_an_old_processor):
    yard = YARDS[name]
    changed = {kind: drawn(yard.but(**change)) for kind, change in CHANGES.items()}
    changed["camera drifts a third of a pixel"] = drawn(yard.but(heading=yard.heading + 50 / yard.size[1] / 3))
    changed["all shifts a pixel"] = np.pad(drawn(yard), ((0, 0), (1, 0), (0, 0)), "edge")[:, :-1]
    changed["antialiasing comes or goes"] = drawn(yard.but(samples=4 - yard.samples))
    for reference in (drawn(yard), on_an_old_processor[name]):
        assert [kind for kind, actual in changed.items() if compare_images(reference, actual).passed] == []


@pytest.mark.gl
@pytest.mark.parametrize("samples", [0, 4])
def test_a_grid_seen_head_on_passes_although_whole_lines_slip(samples):
    for pitch in (-25, -22, -20, -18, -16, -15):
        yard = Yard(floor="plain", grid=True, samples=samples, heading=0, pitch=pitch)
        difference = compare_images(draw(yard), draw(yard.but(heading=0.002, pitch=pitch + 0.002)))
        assert difference.passed, (pitch, difference.summary)


def test_frames_from_other_renderers(outside_data):
    root = outside_data / "verdicts"
    for case, verdict in json.loads((root / "expected.json").read_text()).items():
        folders = (root / case).with_name("expected"), root / case
        for pair in (folders, folders[::-1]):
            assert {file.passed for file in compare_paths(*pair).files} == {verdict == "pass"}, case


@pytest.mark.slow
def test_baselines_of_public_projects(outside_data):
    root = outside_data / "pairs"
    wanted = {name: pair["want"] for name, pair in json.loads((root / "expected.json").read_text()).items()}
    wrong = [
        name
        for name, verdict in wanted.items()
        if compare_images(*(read_rgba8(root / side / name) for side in ("expected", "actual"))).passed
        != (verdict == "pass")
    ]
    assert [name for name in wrong if wanted[name] == "fail"] == []
    assert len(wrong) <= 2, wrong
