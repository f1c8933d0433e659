"""Pages are followed from top to bottom, and print what they show."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from simcli.pipeline.loading import build_scene
from simcli.sim.simulation import Simulation
from tests.support import ROOT
from tests.support.projects import run_pytest, write

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall((ROOT / "docs/reference" / page).read_text(encoding="utf-8"))


def apply_diff(path, diff):
    text = Path(path).read_text(encoding="utf-8")
    for old, new in re.findall(r"^-(.*\n)\+(.*\n)", diff, re.MULTILINE):
        assert text.count(old) == 1
        text = text.replace(old, new)
    write(path, text)


def status_of(shown):
    return 2 if shown.startswith("error: ") else int("FAIL" in shown or "missed: " in shown)


WITH_COMMANDS = [
    "../../README", "../guides/simulation", "commands", "input", "trajectories", "scaling", "pytest", "ci",
    "compare", "testing", "reports", "limits", "engines",
]  # fmt: skip
WITH_SCENES = ["scenes", "input", "controllers", "gravity", "models", "goldens", "testing"]


@pytest.mark.parametrize("page", WITH_SCENES)
def test_the_scenes_on_a_page_run(page):
    texts = [text for language, _, text in blocks_of(f"{page}.md") if language == "toml"]
    assert texts
    for text in texts:
        simulation = Simulation(build_scene(tomllib.loads(text), folder=ROOT / "scenes"))
        assert simulation.advance(simulation.start(), 20).tick == 20


@pytest.mark.parametrize("page", [*WITH_COMMANDS, pytest.param("extending", marks=pytest.mark.slow)])
def test_a_page_works_as_shown(page, simcli):
    """In what a command prints, `...` stands for anything."""
    commands = 0
    for language, title, text in blocks_of(f"{page}.md"):
        if title:
            (apply_diff if language == "diff" else write)(title, text)
        for program, words, shown in re.findall(r"^\$ (\w+) (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            if program == "pytest":
                printed = run_pytest(*shlex.split(words)).output
            else:
                result = simcli(*shlex.split(words), status=status_of(shown))
                printed = result.stderr if result.exit_code == 2 else result.stdout
            pattern = ".*".join(map(re.escape, (shown or "...").strip().split("...")))
            assert re.fullmatch(pattern, printed.strip(), re.DOTALL), printed
            commands += 1
    assert commands


@pytest.mark.parametrize(("page", "folder"), [("extending.md", "controller"), ("pytest.md", "other-renderer")])
def test_a_page_shows_the_examples_files(page, folder):
    shown = {title: text for language, title, text in blocks_of(page) if language != "diff"}
    files = [path for path in (ROOT / "docs/examples" / folder).iterdir() if path.is_file()]
    assert len(files) == 2 and all(shown[path.name] == path.read_text(encoding="utf-8") for path in files)


def test_the_example_of_the_api_runs():
    ((_, _, code),) = blocks_of("api.md")
    assert code.count("assert") > 5
    exec(code, {})
