"""A low flight over lit hills with a repeating trilinear texture, as files that simcli and its peers both read."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.workloads import mottled, tiling_noise

_SCENE = """
[render]
size = [1280, 720]
background = "#89aada"
ambient = 0.25

[time]
tick_rate = 60
frames = FRAMES

[[light]]
direction = [-0.3, -0.8, -0.5]
intensity = 0.75

[camera]
position = [5, 42, 85]
heading = 184
pitch = -24
fov = 60
near = 0.1
far = 1000
controller = { type = "fly", speed = SPEED }

[[object]]
shape = "terrain"
heightmap = "hills.png"
size = [200, 30, 200]
texture = { file = "grass.png", repeat = 12 }

[input]
script = "0 press W"
"""


def write_flight(folder: Path, *, triangles: int = 200_000, speed: float = 15, frames: int = 120) -> Path:
    folder.mkdir(exist_ok=True)
    side = round(math.sqrt(triangles / 2)) + 1
    Image.fromarray(np.rint(tiling_noise(side, seed=2) * 65535).astype(np.uint16)).save(folder / "hills.png")
    Image.fromarray(mottled(512).pixels[..., :3]).save(folder / "grass.png")
    scene = _SCENE.replace("SPEED", str(speed)).replace("FRAMES", str(frames))
    (folder / "flight.toml").write_text(scene, encoding="utf-8")
    return folder / "flight.toml"
