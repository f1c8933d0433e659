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
from simcli.render.software.compiled import backend, bands, meshes
from tests.support.drawing import draw, grey_image, perspective, unlit, wall

def shorten(field):
    def draw_bands(screen, batches, clusters, solid, band, tickets):
        tables = [screen.copy(), batches.copy(), band.copy()]
        next(table for table in tables if field in table.dtype.names)[field]["size"] = 1
        bands.draw_bands(tables[0], tables[1], clusters, solid, tables[2], tickets)
    return draw_bands

for field in ("positions", "triangles", "uvs", "texels", "nearness", "red", "encoding", "frame_color", "frame_ids"):
    backend.draw_bands = shorten(field)
    with pytest.raises(IndexError):
        draw("numba", perspective(unlit(wall(1), texture=Texture(grey_image([[0, 1]])))))
with pytest.raises(IndexError):
    meshes._fill_boxes(np.zeros(9)[:3], np.int32([0, 1, 2, 0]), np.int32([]), np.zeros(6))
"""

IN_A_HELPER = """
import numba, numpy as np, pytest
from simcli.render.software.compiled import layout, raster
with pytest.raises(IndexError):
    numba.njit(lambda rows: raster.aim_at_patch(rows[0], 1000, 0, 0))(np.zeros(9, layout.TRIANGLES))
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def test_the_numpy_back_end_does_not_import_numba():
    python("-c", "import sys, simcli.render.software; assert 'numba' not in sys.modules")


@pytest.mark.slow
def test_kernels_stay_in_bounds():
    python("-c", SHORTENED + IN_A_HELPER, NUMBA_BOUNDSCHECK="1")
    properties = [str(Path(__file__).with_name(name)) for name in ("test_same_bytes.py", "test_watertight.py")]
    python("-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *properties, NUMBA_BOUNDSCHECK="1")
