"""Pages are followed from top to bottom, and print what they show."""

import shutil
import tomllib
from pathlib import Path

import pytest

from simcli.pipeline.loading import build_scene
from simcli.sim.simulation import Simulation
from tests.docs.following import BLOCK, follow, text_of
from tests.support import ROOT
from tests.support.projects import run_pytest, write

GUIDES = sorted(page.stem for page in (ROOT / "docs/guides").glob("*.md"))
WITH_COMMANDS = ["commands", "input", "trajectories"]
WITH_SCENES = ["scenes", "input", "controllers", "gravity", "goldens", "testing"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_of(page):
    return {title: text for language, title, text in BLOCK.findall(text_of(page)) if title and language != "diff"}


@pytest.mark.filterwarnings("error::simcli.SimcliWarning")
@pytest.mark.parametrize("page", WITH_SCENES)
def test_the_scenes_on_a_page_run(page):
    texts = [text for language, _, text in BLOCK.findall(text_of(f"reference/{page}")) if language == "toml"]
    assert texts
    for text in texts:
        simulation = Simulation(build_scene(tomllib.loads(text), folder=Path.cwd()))
        assert simulation.advance(simulation.start(), 20).tick == 20


@pytest.mark.parametrize("page", ["../README", *(f"reference/{page}" for page in WITH_COMMANDS)])
def test_a_page_works_as_shown(page):
    assert follow(page)


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_works_as_shown(guide):
    assert follow(f"guides/{guide}")


@pytest.mark.parametrize(("guide", "folder"), [("simulation", "controller"), ("shader", "shader")])
def test_a_guide_shows_the_examples_files(guide, folder):
    shown = files_of(f"guides/{guide}")
    files = [path for path in (ROOT / "docs/examples" / folder).iterdir() if path.is_file()]
    assert files and all(shown[path.name] == path.read_text(encoding="utf-8") for path in files)


def test_the_example_of_another_renderer_catches_a_late_bounce():
    shutil.copytree(ROOT / "docs/examples/other-renderer", Path.cwd(), dirs_exist_ok=True)
    assert run_pytest("--regen-all").counts == (1, 0)
    write("game.py", Path("game.py").read_text(encoding="utf-8").replace("<= 105", "<= 110"))
    assert "frames 11-23 of 24" in run_pytest().failed["test_bounce"]


def test_the_example_of_the_api_runs():
    ((_, _, code),) = BLOCK.findall(text_of("reference/api"))
    assert code.count("assert") > 5
    exec(code, {})
