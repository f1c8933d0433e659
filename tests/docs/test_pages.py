"""The docs' links lead somewhere, and their reference pages match the source."""

import re
import runpy
import tomllib

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "docs/make_reference.py"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_a_reference_page_is_up_to_date(name):
    assert (ROOT / "docs/reference" / name).read_text(encoding="utf-8") == REFERENCE["page"](name), (
        "Run docs/make_reference.py."
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    assert page.name == "README.md" or f"({page.relative_to(ROOT).as_posix()})" in PAGES[0].read_text(encoding="utf-8")


def test_the_pages_that_the_source_cites_exist():
    files = [file for folder in ("simcli", "tests", "benchmarks") for file in (ROOT / folder).rglob("*.py")]
    cited = {path for file in files for path in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert cited and [path for path in cited if not (ROOT / path).exists()] == []


def test_the_architecture_page_has_the_layers_that_are_enforced():
    page = (ROOT / "docs/internals/architecture.md").read_text(encoding="utf-8")
    rows = "\n".join(re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)).replace("`", "").replace(",", " |")
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    layers = ["\n".join(each["layers"]) for each in contracts if each["type"] == "layers"]
    assert layers and [each for each in layers if each not in rows] == []


def test_every_environment_variable_is_named():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    source = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "simcli").rglob("*.py"))
    variables = set(re.findall(r'environ(?:\.get\(|\[)"(SIMCLI_\w+)"', source))
    assert variables and [name for name in variables if name not in manual] == []
