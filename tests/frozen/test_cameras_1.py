"""The files in cameras-1/ are never regenerated. Programs that read a `cameras.json` rely on its form."""

import json
from pathlib import Path

FROZEN = Path(__file__).with_name("cameras-1")


def test_cameras_are_written_as_they_were(simcli):
    simcli("render", FROZEN / "rig.toml", "--depth", "--backend", "numpy", "-o", "now")
    assert json.loads(Path("now/cameras.json").read_bytes()) == json.loads((FROZEN / "cameras.json").read_bytes())
