"""The docs' scenes load, their commands print what they show, and their links and references are true."""

import re
import runpy
import shlex
import tomllib

import pytest

from simcli.pipeline.loading import build_scene
from simcli.sim.simulation import Simulation
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SELF_CONTAINED = ["README", "tutorial", "scenes", "input", "controllers", "commands", "trajectories"]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
REFERENCE = runpy.run_path(str(ROOT / "docs/make_reference.py"))


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem in SELF_CONTAINED], ids=lambda page: page.name)
def test_a_page_works_as_shown(page, simcli, tmp_path):
    """In what a command prints, `...` stands for anything."""
    blocks = [block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if block[0] in ("toml", "console")]
    assert blocks
    for language, title, text in blocks:
        if title:
            (tmp_path / title).parent.mkdir(exist_ok=True)
            (tmp_path / title).write_text(text, encoding="utf-8")
        elif language == "toml":
            simulation = Simulation(build_scene(tomllib.loads(text)))
            assert simulation.advance(simulation.start(), 20).tick == 20
        for command, shown in re.findall(r"^\$ simcli (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            printed = simcli(*shlex.split(command), status=int("FAIL" in shown)).stdout
            pattern = ".*".join(map(re.escape, (shown or "...").strip().split("...")))
            assert re.fullmatch(pattern, printed.strip(), re.DOTALL), printed


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_a_reference_page_is_up_to_date(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == REFERENCE["page"](name), "Run docs/make_reference.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")
