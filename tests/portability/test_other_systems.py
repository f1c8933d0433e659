"""What can be learnt about Windows, macOS and odd locales without running there."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.portability import inside
from tests.portability.setups import ascii_locale
from tests.support import ROOT

SCENE = """# Größe: 小
description = "Würfel → 立方体"
time.frames = 3
render.size = [48, 32]

[[object]]
name = "Würfel 立方体"
shape = "cube"
velocity = [1, 0, 0]
"""
CHANGE = ["--set", "object.0.velocity=[9, 0, 0]"]
COMMANDS = [
    (0, ["list"]),
    (0, ["schema"]),
    (0, ["render", "s", "-o", "frames", "--depth", "--ids"]),
    (0, ["render", "s", "-o", "frames"]),
    (0, ["render", "s", "-o", "changed", *CHANGE]),
    (0, ["render", "s", "-o", "s.gif"]),
    (0, ["dump", "s", "-o", "s.csv"]),
    (0, ["dump", "s"]),
    (0, ["compare", "s.csv", "s.csv", "--json", "-"]),
    (1, ["compare", "frames", "changed", "--html", "c.html", "--junit", "c.xml"]),
    (0, ["test", "--update"]),
    (0, ["test", "--json", "-"]),
    (1, ["test", *CHANGE, "--html", "t.html", "--junit", "t.xml", "--json", "t.json"]),
    (0, ["accept", *CHANGE]),
    (0, ["test", *CHANGE]),
    (0, ["test", "--update"]),
    (0, ["init", "project"]),
]
NOT_ON_WINDOWS = re.compile(r'.*[<>:"|?*\\].*|.*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?', re.IGNORECASE)


@pytest.mark.skipif(sys.platform != "linux", reason="it looks at open files through /proc")
def test_the_commands_work_in_an_ascii_locale_under_the_file_rules_of_windows(tmp_path):
    (tmp_path / "scenes").mkdir()
    (tmp_path / "scenes/s.toml").write_text(SCENE, encoding="utf-8", newline="\r\n")
    setup = ascii_locale()
    words = [*setup.python, "-X", "warn_default_encoding", Path(__file__).with_name("foreign.py"), json.dumps(COMMANDS)]
    done = subprocess.run(words, cwd=tmp_path, env=os.environ | setup.variables, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    trajectory = (tmp_path / "s.csv").read_bytes()
    assert "Würfel 立方体".encode() in trajectory and b"\r" not in trajectory
    assert trajectory in done.stdout
    assert json.loads((tmp_path / "t.json").read_bytes())["scenes"][0]["objects"] == ["Würfel 立方体"]
    assert "Würfel 立方体" in (tmp_path / "t.xml").read_text(encoding="utf-8")


def test_every_file_of_the_project_can_be_checked_out_anywhere():
    folders = ("benchmarks", "docs", "golden", "scenes", "simcli", "tests")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*") if "__pycache__" not in path.parts]
    names = [path.relative_to(ROOT).as_posix() for path in paths]
    assert [path for path in paths if NOT_ON_WINDOWS.fullmatch(path.name) or path.is_symlink()] == []
    assert [name for name in names if len(name) > 180] == []  # of the 260 that Windows allows a path
    assert len({name.casefold() for name in names}) == len(names)


@pytest.mark.slow
def test_the_further_scenes_of_the_matrix_pass_here(simcli):
    folder = Path(__file__).parent
    simcli("test", folder / "scenes", "--golden", folder / "golden", "--backend", "numpy")


def test_the_checks_of_the_emulated_rows_work_here():
    assert inside.check_key_frames(ROOT / "golden/cubes", "compiled")["status"] == "pass"
    assert inside.changed_assets({"name": "walk", "scene": "walk"}, ROOT / "golden") == []
