"""The files in frames-1/ are never regenerated. They are goldens of frames with depth and ids."""

import shutil
from pathlib import Path

from tests.support.projects import run_pytest


def test_stored_depth_and_ids_are_still_read(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("frames-1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    outcome = run_pytest("check_planes.py")
    assert outcome.counts == (2, 0) and "to compare" not in outcome.output
    assert run_pytest("check_planes.py", shift=1).counts == (0, 2)
