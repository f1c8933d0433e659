"""The worked example of docs/reference/shaders.md."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from simcli.formats.images import read_rgba8
from tests.support import ROOT

EXAMPLE = ROOT / "docs/examples/shader"
PAGE = (ROOT / "docs/reference/shaders.md").read_text(encoding="utf-8")


@pytest.fixture
def example(simcli):
    shutil.copytree(EXAMPLE, Path.cwd(), dirs_exist_ok=True)
    return simcli


def edit(file, old, new):
    text = Path(file).read_text(encoding="utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), encoding="utf-8")


def test_the_page_shows_the_files_as_they_are():
    shown = dict(re.findall(r"^`([\w.]+)`\n\n```\w+\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))
    assert shown == {file.name: file.read_text(encoding="utf-8") for file in EXAMPLE.iterdir() if file.is_file()}


def test_the_commands_on_the_page_pass_and_then_catch_a_changed_shader(example):
    edit("ripple.toml", "frames = 60", "frames = 8")
    commands = re.findall(r"^simcli (.*)", re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1], re.MULTILINE)
    for command in commands:
        example(*shlex.split(command))
    first, last = (read_rgba8(f"frames/frame_{number:05d}.png").astype(int) for number in (0, 7))
    assert np.abs(first[0, 0, :3] - (0xC0, 0xD0, 0xE0)).max() <= 1, "the sky is all fog"
    redness = first[90, 140:180, 0] - first[90, 140:180, 2]
    assert redness.max() > 80, "an orange stripe"
    assert redness.min() < 5, "a white stripe"
    assert (first != last).any(), "the ball ripples"
    edit("stripes.frag", "vec3(1.0)", "vec3(0.5)")
    assert "ball" in example(*shlex.split(commands[-1]), status=1).output


def test_the_error_on_the_page(example):
    edit("stripes.frag", "sin(stripes", "sin(strips")
    message = example("render", "ripple.toml", status=2).stderr
    assert "stripes.frag: line 10: " in message
    assert message in PAGE
