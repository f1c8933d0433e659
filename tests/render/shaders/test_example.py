"""The worked example of docs/guides/shader.md."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from simcli.formats.images import read_rgba8
from tests.support import ROOT

EXAMPLE = ROOT / "docs/examples/shader"


@pytest.fixture
def example(simcli):
    shutil.copytree(EXAMPLE, Path.cwd(), dirs_exist_ok=True)
    return simcli


def edit(file, old, new):
    text = Path(file).read_text(encoding="utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), encoding="utf-8")


def test_it_looks_as_described_and_its_golden_catches_a_changed_shader(example):
    edit("ripple.toml", "frames = 60", "frames = 8")
    example("render", "ripple.toml", "-o", "frames")
    example("test", "ripple.toml", "--update")
    first, last = (read_rgba8(f"frames/frame_{number:05d}.png").astype(int) for number in (0, 7))
    assert np.abs(first[0, 0, :3] - (0xC0, 0xD0, 0xE0)).max() <= 1, "the sky is all fog"
    redness = first[90, 140:180, 0] - first[90, 140:180, 2]
    assert redness.max() > 80, "an orange stripe"
    assert redness.min() < 5, "a white stripe"
    assert (first != last).any(), "the ball ripples"
    edit("stripes.frag", "vec3(1.0)", "vec3(0.5)")
    assert "ball" in example("test", "ripple.toml", status=1).output
