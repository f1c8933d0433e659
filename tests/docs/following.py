"""Follows a page from top to bottom in the working folder, as its reader would."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from simcli.cli import cli
from tests.support import ROOT
from tests.support.projects import run_pytest, write

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PICTURE = re.compile(r"^!\[.*\]\(.*?([\w-]+)\.png\)$", re.MULTILINE)
COPY = re.compile(r"^Copy \[.*?\]\((.*?)\) to `(.*?)`", re.MULTILINE)
GIT = ["git", "-c", "user.name=simcli", "-c", "user.email=simcli@example.com", "-c", "commit.gpgsign=false"]


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


def follow(page, at_picture=lambda name: None):
    """A block with a title is a file, or an edit of one. Returns how many commands ran."""
    commands = 0
    for part in re.split(r"(?m)^(?=!\[|Copy \[)", text_of(page)):
        if picture := PICTURE.match(part):
            at_picture(picture[1])
        if copy := COPY.match(part):
            shutil.copy((ROOT / "docs" / page).parent / copy[1], copy[2])
        for language, title, text in BLOCK.findall(part):
            if title:
                (apply_diff if language == "diff" else write)(title, text)
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
                printed = run(*shlex.split(command), status=status_of(shown))
                pattern = ".*".join(map(re.escape, (shown or "...").strip().split("...")))  # `...` is anything
                assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"$ {command}\n{printed}"
                commands += 1
    return commands


def apply_diff(path, diff):
    text = Path(path).read_text(encoding="utf-8")
    for old, new in re.findall(r"^-(.*\n)((?:\+.*\n)+)", diff, re.MULTILINE):
        assert text.count(old) == 1
        text = text.replace(old, re.sub(r"(?m)^\+", "", new))
    write(path, text)


def status_of(shown):
    return 2 if re.search("(?m)^error: ", shown) else int("FAIL" in shown or "missed: " in shown)


def run(program, *words, status):
    if program == "pytest":
        return run_pytest(*words).output
    if program == "simcli":
        result = CliRunner().invoke(cli, words, catch_exceptions=False, prog_name="simcli")
        assert result.exit_code == status, result.output
        return result.output if status == 2 else result.stdout
    start = {"git": GIT, "python": [sys.executable, "-B"]}[program]
    return subprocess.run([*start, *words], stdout=subprocess.PIPE, text=True, check=True).stdout
