import json
import shutil
import sys
from pathlib import Path

import pytest

from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically
from simcli.harness.commands.compare import compare_paths
from simcli.harness.commands.compare.accept import accept_compared
from tests.support import ROOT

RESULTS = Path("simcli-results")


def table(x):
    return f"tick,x\n0,{x}\n"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in Path(folder).rglob("*.csv")}


def accept(*names, expected="e", results=RESULTS):
    return {each.name: each.exit_status for each in accept_compared(names, expected and Path(expected), Path(results))}


@pytest.fixture(autouse=True)
def compared(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for side, names in {"e": ("f1", "f2", "gone"), "a": ("f1", "f2", "sub/new")}.items():
        for name in names:
            write_atomically(f"{side}/{name}.csv", table(int(side == "a")))
    return compare_paths("e", "a", results=RESULTS / "compare")


def test_all_is_accepted_but_only_a_named_file_is_deleted(compared):
    assert compared.accept_command() == ["simcli", "accept", "--expected", "e"]
    before = contents("e")
    assert accept(expected=None) == {"f1.csv": 0, "f2.csv": 0, "gone.csv": 1, "sub/new.csv": 0}
    assert contents("e") == contents("a") | {"gone.csv": table(0)}
    assert accept("gone.csv", "f1.csv") == {"gone.csv": 0, "f1.csv": 0}
    assert compare_paths("e", "a", results=RESULTS / "compare").passed
    assert contents(RESULTS / "compare/replaced") == before
    with pytest.raises(InputError, match="no failed comparison"):
        accept()


def test_names_and_series_choose_files():
    assert accept("f*.csv", "f3.csv") == {"f1.csv": 0, "f2.csv": 0, "f3.csv": 1}
    assert contents("e") == {"f1.csv": table(1), "f2.csv": table(1), "gone.csv": table(0)}


@pytest.mark.parametrize("side", "ea")
@pytest.mark.parametrize("name", ["f1.csv", "gone.csv", "sub/new.csv"])
def test_a_file_that_has_changed_since_is_refused(side, name):
    write_atomically(f"{side}/{name}", table(7))
    before = contents("e")
    assert accept(name) == {name: 2}
    assert contents("e") == before


def test_another_folder_than_the_compared_one_is_refused():
    shutil.copytree("e", "other")
    with pytest.raises(InputError, match="was not with other"):
        accept(expected="other")


def test_results_are_enough_on_another_machine():
    shutil.make_archive("artifact", "zip", RESULTS)
    shutil.rmtree("a")
    with pytest.raises(InputError, match="--expected"):
        accept(expected=None, results="artifact.zip")
    assert accept("f1.csv", results="artifact.zip") | accept("f2.csv") == {"f1.csv": 0, "f2.csv": 0}
    assert contents("e") == {"f1.csv": table(1), "f2.csv": table(1), "gone.csv": table(0)}


def test_two_files():
    compare_paths("e/f1.csv", "a/sub/new.csv", results="out")
    assert accept(expected="e/f1.csv", results="out") == {"new.csv": 0}
    assert contents("e") == {"f1.csv": table(1), "f2.csv": table(0), "gone.csv": table(0)}
    write_atomically("a.tsv", "tick\tx\n0\t5\n")
    compare_paths("e/f1.csv", "a.tsv", results="out")
    assert accept(expected="e/f1.csv", results="out") == {"a.tsv": 2}


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_nothing_is_written_outside_the_expected_folder(tmp_path):
    (tmp_path / "outside").mkdir()
    Path("e/sub").symlink_to(tmp_path / "outside")
    assert accept("sub/new.csv") == {"sub/new.csv": 2}
    shutil.rmtree("a")
    manifest = RESULTS / "compare/simcli-compare.json"
    listing = json.loads(manifest.read_text())
    for place in ("../../outside/x.csv", str(tmp_path / "outside/x.csv")):
        listing["failures"]["sub/new.csv"]["actual"] = place
        manifest.write_text(json.dumps(listing))
        assert accept("sub/new.csv") == {"sub/new.csv": 2}
    manifest.write_text(json.dumps(listing | {"expected": "../../../outside"}))
    with pytest.raises(InputError, match="outside the working folder"):
        accept(expected=None)
    assert not any((tmp_path / "outside").iterdir())


def test_frozen_results_are_accepted():
    assert accept("f1.csv", "sub/new.csv", results=ROOT / "tests/frozen/compared-1.zip") == {
        "f1.csv": 0,
        "sub/new.csv": 0,
    }
    assert contents("e")["f1.csv"] == contents("e")["sub/new.csv"] == table(1)
