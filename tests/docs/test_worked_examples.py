"""The pages on users' own code are followed from top to bottom, and print what they show."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.projects import run_pytest, write

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))


def apply_diff(path, diff):
    text = Path(path).read_text(encoding="utf-8")
    for old, new in re.findall(r"^-(.*\n)\+(.*\n)", diff, re.MULTILINE):
        assert text.count(old) == 1
        text = text.replace(old, new)
    write(path, text)


@pytest.mark.parametrize("page", ["pytest.md", "ci.md", pytest.param("extending.md", marks=pytest.mark.slow)])
def test_a_page_works_as_shown(page, simcli):
    """In what a command prints, `...` stands for anything."""
    commands = 0
    for language, title, text in blocks_of(page):
        if title:
            (apply_diff if language == "diff" else write)(title, text)
        for program, words, shown in re.findall(r"^\$ (\w+) (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            if program == "pytest":
                printed = run_pytest(*shlex.split(words)).output
            else:
                printed = simcli(*shlex.split(words), status=int("FAIL" in shown)).stdout
            assert re.fullmatch(".*".join(map(re.escape, shown.strip().split("..."))), printed.strip(), re.S), printed
            commands += 1
    assert commands > 1


@pytest.mark.parametrize(("page", "folder"), [("extending.md", "controller"), ("pytest.md", "other-renderer")])
def test_a_page_shows_the_examples_files(page, folder):
    shown = {title: text for language, title, text in blocks_of(page) if language != "diff"}
    files = [path for path in (ROOT / "docs/examples" / folder).iterdir() if path.is_file()]
    assert len(files) == 2 and all(shown[path.name] == path.read_text(encoding="utf-8") for path in files)


def test_the_example_of_the_api_runs():
    ((_, _, code),) = blocks_of("api.md")
    assert code.count("assert") > 5
    exec(code, {})
