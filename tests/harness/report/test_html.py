import base64
import functools
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.harness.report import gallery
from tests.support.goldens import YARD, edit, write_scene
from tests.support.reports import flat, page_data, write_pair

REPORT = Path("simcli-results/report.html")
LOOP = """
import os
import numpy as np

def test_loop(golden):
    with golden.record() as run:
        for tick in range(10):
            x = tick * int(os.environ["SPEED"])
            run.tick({"x": x}, input=["left", "right"][tick // 3 % 2] if tick else None)
            if tick in (1, 4, 9):
                run.frame(np.eye(20, k=x, dtype=np.uint8) * 255)
"""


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


def test_the_report_lists_what_changed_since_the_golden(simcli):
    write_scene()
    simcli("test", "--update", "--backend", "numpy")
    simcli("test", "--set", "camera.fov=50", "--backend", "numpy", status=1)
    table = page_data()["entries"][0]["tables"][0]
    assert table["title"] == "Changed since the golden" and "camera.fov" in table["rows"][0][0]


def test_compare_reports_beside_its_results_and_spares_other_files(simcli):
    write_pair("a.png", flat([99]), flat([110]))
    write_pair("b.png", flat([9]), flat([9]))
    simcli("compare", "expected", "actual", status=1)
    assert page_data()["tally"] == "1 failed, 1 passed"
    assert page_data()["entries"][0]["commands"] == [
        ["Accept", "simcli accept --expected expected a.png"],
        ["Would pass with", "--tolerance-levels 11"],
    ]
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
    z = next(field for field in plot["entities"][0]["fields"] if field["name"] == "z")
    assert plot["mark"]["x"] == 1002 and len(z["x"]) < 460 and z["x"][-1] == 1400
    behind = dict(zip(z["x"], np.subtract(z["expected"], z["actual"]), strict=True))
    assert [behind[tick] for tick in (1001, 1002, 1003, 1400)] == pytest.approx([0, 0.05, 0.1, 0.1], abs=1e-3)


def test_a_table_is_plotted_by_key_whatever_the_order_of_its_rows(simcli):
    Path("e.csv").write_text("tick,name,x,note\n0,a,1,u\n0,b,5,u\n1,a,2,u\n1,b,6,u\n2,b,7,u\n")
    Path("a.csv").write_text("name,tick,note,x\nb,1,u,6.5\nb,0,u,5\na,1,u,2\na,0,u,1\n")
    simcli("compare", "e.csv", "a.csv", status=1)
    plot = page_data()["entries"][0]["plot"]
    assert plot["mark"] == {"x": 1, "entity": "b", "field": "x"}
    fields = [{"name": "x", "x": [0, 1, 2], "expected": [5, 6, 7], "actual": [5, 6.5, None]}]
    assert plot["entities"][0] == {"name": "b", "fields": fields, "more": 0}


def test_a_crop_is_around_what_fails_and_not_what_is_ignored(simcli, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 2_600_000)
    expected = noise(1, (1200, 600)) // 4
    actual = expected.copy()
    actual[5, 5], actual[580, 1100] = 255, 120
    write_pair("a.png", expected, actual)
    simcli("compare", "expected", "actual", "--exact", "--ignore-region", "0,0,9,9", status=1)
    assert page_data()["entries"][0]["shots"][0]["origin"] == [1200 - 512, 600 - 512]


def test_the_report_of_compare_steps_aside_for_that_of_test(simcli):
    write_pair("a.png", flat([9]), flat([99]))
    write_scene()
    aside = Path("simcli-results/compare-report.html")
    simcli("compare", "expected", "actual", status=1)
    assert aside.as_posix() in simcli("test", "--backend", "numpy", status=1).stdout
    assert (page_data()["title"], page_data(aside)["title"]) == ("simcli test", "simcli compare")
    simcli("compare", "expected", "expected")
    assert REPORT.exists() and not aside.exists()


def test_an_earlier_failure_leaves_the_report_with_its_scene(simcli):
    for name in "abc":
        write_scene(name=name)
    simcli("test", "--backend", "numpy", status=1)
    simcli("test", "scenes/a.toml", "--backend", "numpy", "--html", "a.html", "--junit", "junit.xml", status=1)
    assert [entry["name"] for entry in page_data()["entries"]] == ["b", "c"]
    assert page_data("a.html")["tally"] == "1 failed" and 'tests="1"' in Path("junit.xml").read_text()
    Path("scenes/c.toml").unlink()
    simcli("test", "--update", "--backend", "numpy")
    assert not REPORT.exists()


def test_a_plot_of_much_noise_is_bounded_and_keeps_each_extreme(simcli):
    expected, actual = np.random.default_rng(1).normal(size=(2, 3000, 40)).round(3)
    for name, rows in (("e.csv", expected), ("a.csv", actual)):
        np.savetxt(name, rows, "%g", ",", header=",".join(f"c{column}" for column in range(40)), comments="")
    simcli("compare", "e.csv", "a.csv", status=1)
    fields = page_data()["entries"][0]["plot"]["entities"][0]["fields"]
    assert len(fields) == 40 and sum(len(field["x"]) for field in fields) <= 40_000
    for field in fields:
        column = int(field["name"][1:])
        shown = np.array([field["expected"], field["actual"], np.subtract(field["actual"], field["expected"])])
        whole = np.array([expected[:, column], actual[:, column], (actual - expected)[:, column]])
        assert (shown.min(axis=1) == whole.min(axis=1)).all() and (shown.max(axis=1) == whole.max(axis=1)).all()


@pytest.mark.slow
def test_a_loop_in_pytest_has_its_frames_at_their_own_ticks(simcli):
    Path("test_it.py").write_text(LOOP)
    run = functools.partial(subprocess.run, capture_output=True)
    run([sys.executable, "-m", "pytest", "--regen-all"], check=True, env=os.environ | {"SPEED": "1"})
    run([sys.executable, "-m", "pytest"], env=os.environ | {"SPEED": "2"})
    (entry,) = page_data("simcli-results/pytest-report.html")["entries"]
    assert {shot["frame"]: shot["tick"] for shot in entry["shots"]} == {0: 1, 1: 4, 2: 9}
    events = [(event["text"], event["x"], event["until"]) for event in entry["plot"]["events"]]
    assert events == [("left", 0, 1), ("right", 2, 4), ("left", 5, 7), ("right", 8, 8)]
