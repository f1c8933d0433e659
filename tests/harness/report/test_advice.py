import json
import shlex
import shutil
from pathlib import Path

import pytest

from simcli.harness.record.verdict import Verdict
from simcli.harness.report.advice import with_commands
from tests.support.goldens import write_scene


def test_commands_work_where_the_project_lies_elsewhere(simcli, tmp_path, monkeypatch):
    Path("ci/build").mkdir(parents=True)
    monkeypatch.chdir("ci")
    write_scene()
    monkeypatch.chdir("build")
    places = [tmp_path / "ci" / name for name in ("scenes/yard.toml", "golden", "out")]
    flags = ("--golden", places[1], "--results", places[2], "--set", "time.frames=2", "--backend", "numpy")
    verdicts = json.loads(simcli("test", places[0], "cubes", *flags, "--json", "-", status=1).stdout)["scenes"]
    options = "--set time.frames=2 --golden ../golden --results ../out"
    commands = [verdict["accept"] for verdict in verdicts]
    assert commands == [f"simcli accept ../scenes/yard.toml {options}", f"simcli accept cubes {options}"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path(shutil.move("ci", "laptop"), "build"))
    for command in commands:
        assert "accepted" in simcli(*shlex.split(command)[1:]).stdout


@pytest.mark.parametrize("package", ["/opt/python/site-packages", ".venv/lib/site-packages"])
def test_a_bundled_scene_goes_by_its_name_wherever_it_was_installed(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verdict = Verdict(name="walk", status="fail", scene=f"{package}/simcli/bundled/walk.toml", first_frame=3)
    verdict = with_commands(verdict, Path("simcli-results"), True)
    assert (verdict.reproduce, verdict.accept) == ("simcli render walk --frames 3,", "simcli accept walk")
