import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.support.models import arm, png

MEASURES = {"triangles": 4, "bounds": [[0, 0, 0], [2, 3, 0]], "area": 12, "textures": 1}


@pytest.fixture
def model(tmp_path):
    faces = "".join(f"usemtl {name}\nf 1/1 2/1 3/1 4/1\n" for name in "ab")
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nv 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\nvt 0 0\nl 1 2\n{faces}")
    (tmp_path / "a.mtl").write_text("newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\n")
    for name in ("a.png", "b.png"):
        (tmp_path / name).write_bytes(png())
    return "a.obj"


def test_json_on_standard_output_is_not_mixed_with_warnings(simcli, model):
    result = simcli("info", model, "--json", "-")
    assert json.loads(result.stdout).items() >= MEASURES.items()
    assert result.stderr == "warning: a.obj: not drawn: lines\n"


def test_text_and_a_json_file(simcli, model):
    lines = simcli("info", model, "--json", "out/a.json").stdout.splitlines()
    assert json.loads(Path("out/a.json").read_text()).items() >= MEASURES.items()
    assert "triangles  4" in lines and "y          0 to 3 (size 3)" in lines


def test_a_broken_model_exits_with_2_and_writes_nothing(simcli):
    Path("a.obj").write_text("v 0 0 0\nf 1 2 3\n")
    assert "a.obj: line 2: vertex index 2" in simcli("info", "a.obj", "--json", "a.json", status=2).stderr
    assert not Path("a.json").exists()


def test_files_from_real_exporters(simcli, outside_data):
    expectations = json.loads((outside_data / "models/expected.json").read_text())
    assert expectations
    for name, expected in expectations.items():
        actual = json.loads(simcli("info", outside_data / "models" / name, "--json", "-").stdout)
        assert actual["triangles"] == expected["triangles"], name
        assert_allclose(actual["bounds"], expected["bounds"], rtol=1e-6, atol=1e-6, err_msg=name)
        # A wall of the Cornell box is slightly bent, so its triangles have 1.3e-6 more area than its outline.
        if "area" in expected:
            assert actual["area"] == pytest.approx(expected["area"], rel=2e-6), name


def test_the_inventory_and_a_pose(simcli):
    Path("a.glb").write_bytes(arm().glb())
    result = simcli("info", "a.glb")
    assert {"    elbow  translation [1 0 0]", "  Slide  2 s, 1 curve"} <= set(result.stdout.splitlines())
    assert "roughness 0.58, double sided, normal map 1×1" in result.stdout and not result.stderr
    for clip, time, x in (("Slide", 0.5, 1), (1, 9, 4)):
        measures = json.loads(simcli("info", "a.glb", "--clip", clip, "--time", time, "--json", "-").stdout)
        assert (measures["bounds"], measures["area"]) == ([[x, 0, 0], [x + 1, 1, 0]], 1)
    assert "a.glb: --clip: the model has no clip 'Run'" in simcli("info", "a.glb", "--clip", "Run", status=2).stderr
    assert "--time needs --clip" in simcli("info", "a.glb", "--time", 1, status=2).stderr
