"""The files in engines-2/ are never regenerated. They are goldens of an engine, exact and tolerant, and of a loop."""

import shutil
from pathlib import Path

import pytest

from tests.support.goldens import contents
from tests.support.projects import run_pytest


@pytest.fixture(autouse=True)
def _frozen(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("engines-2"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_they_pass_and_are_not_rewritten(simcli):
    before = contents("golden", times=True)
    assert "2 passed" in simcli("test", "--update").stdout
    assert contents("golden", times=True) == before


def test_they_still_explain_a_failure(simcli, engine_in_process):
    output = simcli("test", "--set", "engine.options.speed=80", status=1).stdout
    assert output.count("hero.x differs from tick 4") == 2


def test_a_recorded_loop_is_still_read():
    assert run_pytest("check_loop.py").counts == (1, 0)
    assert "hero.x differs from tick" in run_pytest("check_loop.py", shift=1).output
