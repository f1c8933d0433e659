"""The files in model-2/ are never regenerated once released. They came from `simcli test models --update`."""

import shutil
from pathlib import Path

import pytest

from tests.support.goldens import contents


@pytest.fixture(autouse=True)
def _frozen(tmp_path):
    shutil.copytree(Path(__file__).with_name("model-2"), tmp_path, dirs_exist_ok=True)


def test_full_model_goldens_pass_and_are_not_rewritten(simcli):
    before = contents("golden", times=True)
    assert simcli("test", "models").stdout.count("inventory") == 2
    simcli("test", "models", "--update", "--upgrade")
    assert contents("golden", times=True) == before


def test_a_stored_inventory_still_explains_a_failure(simcli):
    Path("models/tile.mtl").write_text(Path("models/tile.mtl").read_text().replace("Ni 1.5", "Ni 2"))
    assert 'Ni 1.5 -> 2 in material "clay"' in simcli("test", "models/tile.obj", status=1).stdout
