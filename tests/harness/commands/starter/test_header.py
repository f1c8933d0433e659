"""simcli.h against Python's JSON and Pillow's readers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.support import ROOT, missing

FOLDER = ROOT / "simcli/harness/commands/starter/files/c"
ECHO = Path(__file__).with_name("echo.c")
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Werror", f"-I{FOLDER}"]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
CHARACTERS = (st.integers(1, 0x7F) | st.integers(0x80, 0xD7FF) | st.integers(0xE000, 0x10FFFF)).map(chr)
NAMES = st.lists(CHARACTERS | st.sampled_from('"\\\t\n,:{}[]'), max_size=6).map("".join)


def build(compiler, *arguments):
    if not shutil.which(compiler):
        missing(f"there is no {compiler}")
    subprocess.run([compiler, *STRICT, *arguments], check=True)


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo")
    build("cc", "-std=c99", ECHO, "-o", folder / "echo")

    def ask(request, *words, scratch=folder, status=0, **spelling):
        text = request if isinstance(request, str) else json.dumps(request, **spelling) + "\n"
        environment = {**os.environ, "SIMCLI_SCRATCH": str(scratch)}
        done = subprocess.run([folder / "echo", *words], input=text.encode(), capture_output=True, env=environment)
        assert done.returncode == status
        return done.stderr.decode() if status else json.loads(done.stdout.removeprefix(b"@simcli "))

    return ask


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "source"),
    [("cc -std=c99", FOLDER / "starter.c"), ("c++ -xc++ -std=c++11", ECHO), ("c++ -xc++ -std=c++20", ECHO)],
)
def test_it_compiles_without_a_warning(compiler, source):
    build(*compiler.split(), "-O2", "-S", "-o", os.devnull, source)


@settings(max_examples=25)
@given(st.dictionaries(NAMES, NUMBERS, min_size=1), st.lists(NUMBERS, min_size=6, max_size=6), st.booleans())
def test_numbers_and_text_come_back_exactly(ask, values, numbers, terse):
    asked = {"tick": 2**53 + 1, "dt": numbers[0], "mouse": numbers[1:3], "cursor": numbers[3:5], "wheel": numbers[5]}
    asked["double_click"] = terse
    spelling = {"separators": (",", ":"), "ensure_ascii": False} if terse else {}
    state = ask({"values": values, "later": [{"tick": "]"}], **asked}, *values, **spelling)["state"]
    assert repr(state["values"]) == repr(values) and repr(state["asked"]) == repr(asked)
    assert state["text"] == {name: name for name in values} and repr(state["own"]["odd"]) == "[nan, inf, -inf]"


def test_keys_are_told_apart(ask):
    state = ask({"tick": 1, "keys": ["D", "Space", "É"], "pressed": ["Space"]}, "D", "Down", "S", "space", "É")["state"]
    assert [key for key, held in state["held"].items() if held] == ["D", "space", "É"]
    assert [key for key, pressed in state["pressed"].items() if pressed] == ["space"]
    assert state["own"]["axis"] == 1 and set(state["values"].values()) == {0}


@pytest.mark.parametrize(
    ("options", "level"), [({"a": {"level": 3}, "level": 2.5}, 2.5), ({"level": True}, 1), ({}, -1)]
)
def test_an_option_has_a_default(ask, options, level):
    assert ask({"tick": 0, "options": options})["state"]["own"]["level"] == level


def test_pictures_read_back(ask, tmp_path):
    def pictures(*keys):
        reply = ask({"tick": 0, "draw": True, "keys": keys}, scratch=tmp_path)
        assert reply["names"] == {"10": 'a "b"', "258": "c"}
        return [np.array(Image.open(tmp_path / reply[key])).tolist() for key in ("color", "depth", "ids")]

    depth = [[np.float32(0.1), 2], [3, np.inf]]
    assert pictures() == [[[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]], depth, [[0, 258], [65535, 10]]]
    assert pictures("Up") == [[[[6, 0, 7], [8, 9, 0]], [[1, 2, 3], [0, 4, 5]]], depth[::-1], [[200, 3], [0, 10]]]


@pytest.mark.parametrize("line", ["hello\n", "\n", '{"a": [[{"\\', '{"\\u12'])
def test_a_line_that_is_no_request_is_refused(ask, line):
    assert "not a request" in ask(line, status=2)


def test_a_picture_that_cannot_be_written_is_named(ask, tmp_path):
    assert "gone/color.ppm" in ask({"tick": 0, "draw": True}, scratch=tmp_path / "gone", status=2)
