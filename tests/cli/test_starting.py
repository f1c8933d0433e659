import subprocess
import sys

import pytest

from simcli.cli import cli, main, process
from tests.support.processes import SIMCLI
from tests.support.projects import write


def test_python_m_does_not_import_from_the_working_folder(tmp_path):
    scene = 'time.frames = 2\ncamera.position = [0, 0, -5]\n[[object]]\nname = "p"\ncontroller = "push.py:Push"\n'
    code = """
        import simcli, tuning
        class Push(simcli.Controller):
            def step(self, me, input, world): me.position[0] += tuning.SPEED
    """
    files = {"scenes/s.toml": scene, "scenes/push.py": code, "scenes/tuning.py": "SPEED = 2", "tuning.py": "SPEED = 7"}
    for name, text in (files | {"click.py": "raise SystemExit('not the library')"}).items():
        write(tmp_path / name, text)
    rows = subprocess.check_output([*SIMCLI, "dump", "s", "--columns", "x"], cwd=tmp_path, text=True).split()
    assert rows[-1].endswith(",p,2.0")


@pytest.mark.parametrize(
    ("words", "expanded"),
    [
        ("dump moon.t* --entities moon* --conserved", "moon.toml --entities moon* --conserved"),
        ("dump --set description=$HOME -o ~/a*.csv none*", "--set description=$HOME -o /home/a*.csv none*"),
        ("test --update *.toml", "--update moon.toml sun.toml"),
        ("compare --abs-tolerance * -- a b", "--abs-tolerance * -- a b"),
    ],
)
def test_on_windows_only_paths_are_expanded(tmp_path, monkeypatch, words, expanded):
    monkeypatch.chdir(tmp_path)
    for name in ("moon.toml", "sun.toml"):
        write(name, "")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, "/home")
    context = cli.make_context("simcli", words.split())
    cli.get_command(context, words.split()[0])  # imported as on this system
    monkeypatch.setattr(sys, "platform", "win32")
    assert cli.resolve_command(context, words.split())[2] == expanded.split()


def test_click_is_told_not_to_expand(monkeypatch):
    calls = []
    monkeypatch.setattr(process, "run", lambda command: command())
    monkeypatch.setattr(cli, "main", lambda **keywords: calls.append(keywords))
    main()
    assert calls[0]["windows_expand_args"] is False
