import json

import numpy as np
import pytest

from simcli.formats.images import read_rgba8

FRAMES = "0,25"


@pytest.mark.gl
@pytest.mark.slow
def test_files_from_real_exporters_look_alike_on_software_and_gl(simcli, outside_data):
    for name in json.loads((outside_data / "models/expected.json").read_text()):
        for backend in ("compiled", "gl"):
            options = ("--frames", FRAMES, "--size", "320x240", "--backend", backend, "-o", f"{backend}/{name}")
            simcli("render", outside_data / "models" / name, *options)
        pictures = [read_rgba8(f"compiled/{name}/frame_{int(frame):05}.png") for frame in FRAMES.split(",")]
        assert np.any([picture != picture[0, 0] for picture in pictures]), f"{name} is not seen"
    simcli("compare", "compiled", "gl")
