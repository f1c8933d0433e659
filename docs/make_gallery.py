"""Renders the README's picture from the bundled scenes."""

from pathlib import Path

import numpy as np
from PIL import Image

from simcli.pipeline.loading import load_scene
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation

ROWS = [[("stroll", 81), ("blocks", 0), ("space", 0)], [("tank", 10), ("galaxy", 30), ("figure-eight", 60)]]


def still(name, frame):
    scene = load_scene(name, overrides=["render.antialias=3"])
    with Renderer(scene, size=(512, 288)) as renderer:
        return renderer.draw(next(Simulation(scene).snapshots([frame]))).color[..., :3]


if __name__ == "__main__":
    gallery = np.vstack([np.hstack([still(*shot) for shot in row]) for row in ROWS])
    Image.fromarray(gallery).save(Path(__file__).parent / "images/gallery.png", optimize=True)
