import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

# Each of these makes one array seem shorter than it is, so that a check must fire though no read is really astray.
SHORTENED = """
import numpy as np, pytest
from simcli.model.geometry import Texture
from simcli.render.software.compiled import backend, clusters
from tests.support.drawing import draw, grey_image, perspective, unlit, wall

draw_on = backend._Job.draw_on

def shorten(field):
    def shortened(job, band):
        table = next(table for table in (job._screen, job._batches, band.table) if field in table.dtype.names)
        size, table[field]["size"] = table[field]["size"].copy(), 1
        try:
            draw_on(job, band)
        finally:
            table[field]["size"] = size
    return shortened

for field in ("positions", "triangles", "uvs", "texels", "reversed_z", "red", "encoding", "frame_color", "frame_ids"):
    backend._Job.draw_on = shorten(field)
    with pytest.raises(IndexError):
        draw("compiled", perspective(unlit(wall(1), texture=Texture(grey_image([[0, 1]])))))
with pytest.raises(IndexError):
    clusters.fill_boxes.build("compiled")(np.zeros(9)[:3], np.int32([0, 1, 2, 0]), np.int32([]), np.zeros(6))
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def test_the_numpy_back_end_does_not_import_llvmlite():
    python("-c", "import sys, simcli.render.software; assert 'llvmlite' not in sys.modules")


@pytest.mark.slow
def test_kernels_stay_in_bounds():
    python("-c", SHORTENED, SIMCLI_BOUNDSCHECK="1")
    properties = [str(Path(__file__).with_name(name)) for name in ("test_same_bytes.py", "test_watertight.py")]
    python("-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *properties, SIMCLI_BOUNDSCHECK="1")
