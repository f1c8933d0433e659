"""Scenes for the tests of `render`, and ways to look at its output."""

from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.goldens import YARD, write_scene

_SLIDER = """
from dataclasses import dataclass
from pathlib import Path

from simcli.sim.plugins import Controller


class Slide(Controller):
    @dataclass
    class State:
        steps: int = 0

    def step(self, me, input, world):
        self.state.steps += 1
        if world.tick >= 6:
            me.position[0] += float(Path(__file__).with_name("pace.txt").read_text())
"""
_SIGN = """
[[object]]
name = "sign"
shape = "cube"
position = [0, 1, 0]
texture = "sign.png"
"""


def write_textured_scene(folder="scenes", extra=""):
    """The yard, with a texture from a file."""
    path = write_scene(YARD.replace("[input]", f"{_SIGN}{extra}\n[input]"), folder=folder)
    paint_sign(folder, seed=1)
    return path


def write_coded_scene(folder="scenes"):
    """From tick 6 on, the user's code slides the sign by what it reads from a file that the scene does not name."""
    path = write_textured_scene(folder, 'controller = { type = "slider.py:Slide" }')
    Path(folder, "slider.py").write_text(_SLIDER)
    Path(folder, "pace.txt").write_text("0.1")
    return path


def paint_sign(folder, seed, **options):
    texels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(texels).save(Path(folder, "sign.png"), **options)


def pixels(path, mode="RGB"):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode) if mode else image)


def frame_numbers(folder):
    return [int(path.stem.removeprefix("frame_")) for path in sorted(Path(folder).glob("frame_*.png"))]
