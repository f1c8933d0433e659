import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.assets.models import load_model
from simcli.base.errors import InputError
from simcli.formats.images import read_rgba8
from simcli.formats.text import read_text
from simcli.model.spec.imports import ImportOptions
from tests.support import ROOT
from tests.support.models import check_invariants, corners, fronts, load

# It faces away from the origin, and no two of its extents are alike.
SLANT = "v 1 0 0\nv 0 2 0\nv 0 0 4\nf 1 2 3\n"
TANK = ROOT / "scenes/assets/tank"
TANK_OPTIONS = ImportOptions(up="z", flip_axis="y", flip_winding=True, heading=-90, scale=0.00005)


@pytest.mark.parametrize(
    ("options", "points"),
    [
        ({"up": "z"}, [(1, 0, 0), (0, 0, -2), (0, 4, 0)]),
        ({"up": "-z"}, [(1, 0, 0), (0, 0, 2), (0, -4, 0)]),
        ({"up": "x"}, [(0, 1, 0), (-2, 0, 0), (0, 0, 4)]),
        ({"up": "-x"}, [(0, -1, 0), (2, 0, 0), (0, 0, 4)]),
        ({"up": "-y"}, [(-1, 0, 0), (0, -2, 0), (0, 0, 4)]),
        ({"flip_axis": "x"}, [(-1, 0, 0), (0, 0, 4), (0, 2, 0)]),
        ({"heading": 90}, [(0, 0, -1), (0, 2, 0), (4, 0, 0)]),
        ({"pitch": 90}, [(1, 0, 0), (0, 0, -2), (0, 4, 0)]),
        ({"roll": 90}, [(0, 1, 0), (-2, 0, 0), (0, 0, 4)]),
        ({"flip_axis": "y", "up": "z", "heading": 90}, [(0, 0, -1), (0, 4, 0), (2, 0, 0)]),
    ],
)
def test_turns_and_flips_keep_the_outside_in_front(tmp_path, options, points):
    model = load(tmp_path, {"a.obj": SLANT}, **options)
    assert (corners(model)[0] == points).all()
    assert fronts(model)[0] @ points[0] > 0
    assert_allclose(corners(model, "normals")[0, 0], fronts(model)[0] / np.linalg.norm(fronts(model)), rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "bounds"),
    [
        ({"scale": 3}, [[0, 0, 0], [3, 6, 12]]),
        ({"fit": 1}, [[0, 0, 0], [0.25, 0.5, 1]]),
        ({"fit": 1, "scale": 4, "origin": "center"}, [[-0.5, -1, -2], [0.5, 1, 2]]),
        ({"up": "-z", "origin": "base"}, [[-0.5, 0, -1], [0.5, 4, 1]]),
    ],
)
def test_size_and_origin(tmp_path, options, bounds):
    assert load(tmp_path, {"a.obj": SLANT}, **options).parts[0].mesh.bounds.tolist() == bounds


@pytest.mark.parametrize("face", ["f 1 2 3", "f 1//1 2//1 3//1", "f 1//2 2//2 3//2"])
def test_flip_winding_points_normals_to_the_new_front_whichever_way_they_were(tmp_path, face):
    model = load(tmp_path, {"a.obj": f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nvn 0 0 -1\n{face}"}, flip_winding=True)
    assert fronts(model).tolist() == [[0, 0, -0.5]]
    assert (corners(model, "normals") == (0, 0, -1)).all()


def test_a_scale_that_overflows_is_refused(tmp_path):
    with pytest.raises(InputError, match="import: the model grows past"):
        load(tmp_path, {"a.obj": SLANT}, scale=1e308)


def test_the_tank_needs_its_options_and_is_mended_by_them():
    def facing(model):
        return np.sign((fronts(model) * corners(model, "normals")[:, 0]).sum(axis=1))

    raw, mended = load_model(TANK / "tank.obj"), load_model(TANK / "tank.obj", TANK_OPTIONS)
    check_invariants(mended)
    assert raw.parts[0].mesh.bounds.tolist() == [[-800, -525, 0], [1200, 525, 980]]
    assert_allclose(mended.parts[0].mesh.bounds, [(-0.02625, 0, -0.04), (0.02625, 0.049, 0.06)])
    assert (facing(raw) < 0).all() and (facing(mended) > 0).all()
    assert (fronts(mended) * corners(mended)[:, 0]).sum() > 0  # The volume, by the divergence theorem.


def test_the_tank_is_what_its_script_writes(tmp_path):
    subprocess.run([sys.executable, TANK / "make_tank.py", tmp_path], check=True)
    for name in ("tank.obj", "tank.mtl"):
        assert read_text(tmp_path / name) == read_text(TANK / name)
    assert np.array_equal(read_rgba8(tmp_path / "tank.png"), read_rgba8(TANK / "tank.png"))
