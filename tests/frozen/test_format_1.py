"""The files in format-1/ are never regenerated. If these tests fail, users' goldens would fail too."""

import shutil
from pathlib import Path

import pytest

from tests.support.goldens import contents, sets, verdict_of


@pytest.fixture(autouse=True)
def _frozen(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)


def test_a_golden_of_format_1_passes_and_is_not_rewritten(simcli):
    before = contents("golden", times=True)
    simcli("test")
    simcli("test", "--update")
    assert contents("golden", times=True) == before


@pytest.mark.parametrize(
    ("override", "cause", "objects"),
    [
        ("gravity.substeps=3", "simulation", ["planet", "pair", "ring"]),
        ("object.crate.color=#00ff00", "rendering", ["crate"]),
    ],
)
def test_a_golden_of_format_1_still_explains_a_failure(simcli, override, cause, objects):
    verdict = verdict_of(simcli, *sets(override))
    assert (verdict["cause"], verdict["objects"]) == (cause, objects)
    assert [change["key"] for change in verdict["input_changes"] if change["kind"] != "simcli"] == [
        override.partition("=")[0].removeprefix("object.")
    ]
