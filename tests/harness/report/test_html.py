import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.harness.report import gallery
from tests.support.goldens import YARD, edit, write_scene
from tests.support.reports import flat, page_data, write_pair

REPORT = Path("simcli-results/report.html")


def picture(data, shot, role):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data["images"][shot["images"][role]].split(",")[1]))))


def noise(seed, size):
    return np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)


def test_a_failure_leaves_a_report_and_the_next_pass_removes_it(simcli):
    write_scene()
    assert "report: simcli-results/report.html" in simcli("test", "--backend", "numpy", status=1).stdout
    assert page_data()["entries"][0]["cause"] == "missing"
    write_pair("a.png", flat([9]), flat([9]))
    simcli("compare", "expected", "actual")
    assert REPORT.exists(), "the scene still fails"
    simcli("accept")
    simcli("test", "--backend", "numpy", "--html", "out/pass.html")
    assert not REPORT.exists()
    assert page_data("out/pass.html")["tally"] == "1 passed"


def test_compare_reports_beside_its_results_and_spares_other_files(simcli):
    write_pair("a.png", flat([9]), flat([99]))
    write_pair("b.png", flat([9]), flat([9]))
    simcli("compare", "expected", "actual", status=1)
    assert page_data()["tally"] == "1 failed, 1 passed"
    assert page_data()["entries"][0]["commands"] == [["Would pass with", "--tolerance-levels 90"]]
    simcli("compare", "expected", "expected")
    assert not REPORT.exists()

    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    assert "--html" in simcli("compare", "expected", "actual", "--results", "mine", status=1).stderr
    simcli("compare", "expected", "expected", "--results", "mine")
    assert Path("mine/report.html").read_text() == "mine"


def test_a_long_sequence_is_one_entry_of_bounded_size(simcli, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 60_000)
    for frame in range(60):
        write_pair(f"f{frame}.png", noise(frame, (40, 30)), noise(frame + 100 * (frame >= 10), (40, 30)))
    write_pair("z.png", flat([0]), flat([99]))
    simcli("compare", "expected", "actual", "--exact", status=1)
    data = page_data()
    sequence, single = data["entries"]
    assert (sequence["name"], sequence["timeline"]["spans"]) == ("f*.png", [[10, 59]])
    assert [shot["frame"] for shot in sequence["shots"]][:3] == [10, 59, 34]
    assert len(single["shots"]) == 1, "every entry gets a picture before any gets a second"
    assert sum(map(len, data["images"])) < 60_000 * 1.35
    assert (picture(data, sequence["shots"][1], "actual") == noise(159, (40, 30))).all()


def test_a_picture_too_large_is_cropped_around_its_change(simcli, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 2_600_000)
    expected = noise(1, (1000, 600)) // 2
    actual = expected.copy()
    actual[580, 700] = 255
    write_pair("a.png", expected, actual)
    simcli("compare", "expected", "actual", "--exact", status=1)
    data = page_data()
    (shot,) = data["entries"][0]["shots"]
    left, top = shot["origin"]
    assert picture(data, shot, "actual")[580 - top, 700 - left].tolist() == [255] * 3


def test_a_long_trajectory_is_thinned_but_keeps_its_divergence(simcli):
    write_scene(YARD.replace("frames = 12", "frames = 3\nticks_per_frame = 700").replace("9 rel", "1003 rel"))
    simcli("test", "--update", "--backend", "numpy")
    edit("scenes/yard.toml", "1003 release", "1001 release")
    simcli("test", "--backend", "numpy", status=1)
    plot = page_data()["entries"][0]["plot"]
    camera = plot["entities"][0]
    assert plot["mark"]["x"] == 1002 and len(camera["x"]) < 460 and camera["x"][-1] == 1400
    z = next(field for field in camera["fields"] if field["name"] == "z")
    behind = dict(zip(camera["x"], np.subtract(z["expected"], z["actual"]), strict=True))
    assert [behind[tick] for tick in (1001, 1002, 1003, 1400)] == pytest.approx([0, 0.05, 0.1, 0.1], abs=1e-3)


def test_a_table_is_plotted_by_key_whatever_the_order_of_its_rows(simcli):
    Path("e.csv").write_text("tick,name,x,note\n0,a,1,u\n0,b,5,u\n1,a,2,u\n1,b,6,u\n2,b,7,u\n")
    Path("a.csv").write_text("name,tick,note,x\nb,1,u,6.5\nb,0,u,5\na,1,u,2\na,0,u,1\n")
    simcli("compare", "e.csv", "a.csv", status=1)
    plot = page_data()["entries"][0]["plot"]
    assert plot["mark"] == {"x": 1, "entity": "b", "field": "x"}
    fields = [{"name": "x", "expected": [5, 6, 7], "actual": [5, 6.5, None]}]
    assert plot["entities"][0] == {"name": "b", "x": [0, 1, 2], "fields": fields}
