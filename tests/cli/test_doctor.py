import json
import os
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path

import numpy as np
import pytest

from simcli.harness.commands import doctor
from simcli.model.drawlist import Frame
from tests.support.drawing import backend_named
from tests.support.processes import run_simcli


def by_name(findings):
    return {finding["name"]: finding for finding in findings}


@pytest.mark.gl
def test_a_healthy_machine(simcli):
    text = simcli("doctor", "--json", "doctor.json").stdout
    report = json.loads(Path("doctor.json").read_text(encoding="utf-8"))
    driver = backend_named("gl").driver
    assert {name: found["ok"] for name, found in by_name(report["backends"]).items()} == dict.fromkeys(
        ["software", "numpy", "compiled", "numba", "gl"], True
    )
    assert by_name(report["backends"])["gl"]["detail"] == driver
    assert report["versions"]["numpy"] == np.__version__
    assert all(fact in text for fact in (driver, np.__version__, report["cache_folder"]))
    if sys.platform == "linux":
        assert driver in [device["driver"] for device in report["egl_devices"]]


@pytest.mark.gl
@pytest.mark.skipif(sys.platform != "linux", reason="EGL is used on Linux only")
def test_a_machine_without_a_driver_llvmlite_or_a_warm_cache(tmp_path):
    code = "import sys; sys.modules['llvmlite'] = None; from simcli.cli import main; main()"
    lacking = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "SIMCLI_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", code, "doctor", "--json", "-"]
    report = json.loads(subprocess.run(command, env=os.environ | lacking, capture_output=True, check=True).stdout)
    backends, cache = by_name(report["backends"]), by_name(report["cache"])
    assert [name for name, found in backends.items() if found["ok"]] == ["software", "numpy"]
    assert "libegl1" in backends["gl"]["remedy"]
    assert "Reinstall llvmlite" in backends["compiled"]["remedy"]
    assert report["egl_devices"] == []
    assert report["cache_folder"] == str(tmp_path)
    assert "simcli warm" in cache["render"]["remedy"]


def test_a_missing_extra_and_a_driver_that_draws_wrongly(simcli, monkeypatch):
    class Blank:
        driver = "Blank 1.0"

        def draw(self, draw_list):
            return Frame(np.zeros((1, 2, 4), np.uint8))

        def close(self):
            pass

    monkeypatch.setattr(doctor, "GlBackend", Blank)
    monkeypatch.setitem(doctor._EXTRAS, "plot", "not-a-plotting-package")
    text = simcli("doctor").stdout
    assert "no  Blank 1.0 draws a test picture wrongly" in text
    assert "pip install not-a-plotting-package" in text


def test_every_extra_is_listed_and_pygame_serves_for_pygame_ce(simcli, monkeypatch):
    monkeypatch.setattr(doctor, "_version", {"pygame": "2.6.1"}.get)
    extras = {each["name"]: each["ok"] for each in json.loads(simcli("doctor", "--json", "-").stdout)["extras"]}
    assert set(extras) == set(metadata("simcli").get_all("Provides-Extra")) - {"test", "dev"}
    assert {name for name, ok in extras.items() if ok} == {"pygame", "play"}


def test_a_wrong_processor_is_a_finding_like_any_other():
    done = run_simcli("doctor", "--json", "-", env={"SIMCLI_CPU": "z80"})
    compiled = by_name(json.loads(done.stdout)["backends"])["compiled"]
    assert (done.returncode, compiled["ok"]) == (0, False)
    assert "generic" in compiled["remedy"]
