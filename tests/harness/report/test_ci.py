import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from simcli.base.terminal import printable
from simcli.harness.report import ci
from simcli.harness.report.ci import junit_xml
from simcli.harness.report.entry import Entry
from tests.support.goldens import YARD, write_scene
from tests.support.reports import ODD_NAMES, broken_suite, flat, write_pair


def odd_case(name):
    return Entry(name, "fail", "pixels", name, (name,), name.replace("\x00", ""))


def commands_in(log):
    """The lines that GitHub's runner would obey."""
    return [line for line in re.split("[\r\n]", log) if line.lstrip().startswith("::") or "##[" in line]


@pytest.fixture
def on_github(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def test_a_change_that_diff_finds_is_a_notice(simcli, on_github):
    for golden, color in (("old", "red"), ("new", "blue")):
        write_scene(
            f'[time]\nframes = 1\n[render]\nsize = [32, 32]\n[[object]]\nshape = "cube"\ncolor = "{color}"', "box"
        )
        simcli("test", "box", "--update", "--golden", golden, "--backend", "numpy")
    (command,) = commands_in(simcli("diff", "old", "new", status=1).stdout)
    assert command.startswith("::notice ") and "❌" not in on_github.read_text(encoding="utf-8")


def test_a_suite_reaches_junit_annotations_and_the_summary(simcli, on_github):
    broken_suite(simcli)
    write_scene("[camera]\nfvo = 3", "bad")
    on_github.write_text("earlier\n")
    result = simcli("test", "--backend", "numpy", "--json", "-", "--junit", "out/junit.xml", status=2)

    assert json.loads(result.stdout)["status"] == "fail"
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    kinds = {case.get("name"): [(child.tag, child.get("type")) for child in case] for case in suite}
    assert kinds == {
        "bad": [("error", "error")],
        "good": [],
        "turned": [("failure", "simulation")],
        "yard": [("failure", "rendering")],
    }
    assert "simcli accept scenes/yard.toml" in suite[3][0].text

    commands = commands_in(result.stderr)
    assert len(commands) == 3
    assert commands[2].startswith("::error file=scenes/yard.toml,title=simcli%3A yard::rendering: same state; coin")
    summary = on_github.read_text(encoding="utf-8")
    assert summary.startswith("earlier\n\n### ❌ simcli test: 2 failed, 1 could not run, 1 passed\n")
    assert "simcli accept scenes/turned.toml" in summary and "Passed: `good`" in summary


def test_what_a_scenes_code_prints_stays_out_of_the_json(simcli):
    write_scene(YARD.replace('type = "fly", speed = 3', 'type = "chatty.py:Chatty"'))
    code = "import simcli\nclass Chatty(simcli.Controller):\n    def step(self, me, input, world): print('hello')\n"
    Path("scenes/chatty.py").write_text(code)
    result = simcli("test", "--backend", "numpy", "--json", "-", status=1)
    assert json.loads(result.stdout)["scenes"][0]["cause"] == "missing" and "hello" in result.stderr


@pytest.mark.parametrize("arguments", [["test"], ["compare", "expected", "actual"]])
def test_checking_nothing_is_a_failure_in_junit_too(simcli, arguments):
    write_pair("none.png", None, None)
    simcli(*arguments, "--junit", "junit.xml", status=1)
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "1"


def test_junit_is_valid_whatever_the_names():
    cases = ElementTree.fromstring(junit_xml("test", [odd_case(name) for name in ODD_NAMES])).findall(".//testcase")
    names = [case.get("name") for case in cases]
    assert names[:5] == ODD_NAMES[:5]
    assert names[8] == r"bell\x07\x00\x1b[2J\u202e\ufffe\udc80"


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_name_cannot_add_to_an_annotation(name):
    (line,) = ci.annotations([odd_case(name)])
    properties, message = re.fullmatch("::error ([^:\r\n]*)::([^\r\n]*)", line).groups()
    assert [each.split("=")[0] for each in properties.split(",")] in (["file", "title"], ["title"])
    assert message.replace("%0A", "\n").replace("%25", "%").endswith(f"\n{printable(name)}")
    assert "##[" not in line and not commands_in(printable(name)) and not commands_in(printable(f"  {name}"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")
@pytest.mark.parametrize("flags", [(), ("--json", "-")])
def test_plain_output_holds_no_workflow_command(simcli, flags):
    names = ["::error::a", "b ##[error]c", "d\n::error::e"]
    for name in names:
        write_pair(f"{name}.png", flat([0]), flat([200]))
        write_scene("[camera]\nfvo = 3", name)
    compared, tested = simcli("compare", "expected", "actual", *flags, status=1), simcli("test", *flags, status=2)
    assert not commands_in(compared.output + tested.output)
    if flags:
        assert [file["name"] for file in json.loads(compared.stdout)["files"]] == [f"{name}.png" for name in names]
    Path("actual", f"{names[2]}.png").write_text("damaged")
    assert not commands_in(simcli("compare", "expected", "actual", *flags, status=2).output)


def test_names_in_the_summary_are_code_and_nothing_else():
    cases = [case for name in ODD_NAMES for case in (odd_case(name), Entry(name, "pass", None, ""))]
    cases.append(Entry("fence", "fail", None, "x\n```\n<b>"))
    blocks = MarkdownIt().parse(ci.summary("simcli test", cases, None))
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert {span.content for span in spans if span.type == "code_inline"} == {*map(printable, ODD_NAMES), "fence"}
    assert [block.type for block in blocks].count("fence") == len(ODD_NAMES) + 1


def test_many_failures_stay_within_githubs_limits(tmp_path):
    cases = [Entry(f"{number}.png", "fail", "pixels", "水" * 5000, ("水" * 5000,)) for number in range(3000)]
    lines = list(ci.annotations(cases))
    assert len(lines) == 10 and "2%2C991 more failures" in lines[-1]
    for _ in range(25):
        ci.append_summary(tmp_path / "summary.md", "simcli compare", cases, None)
    assert 900_000 < (tmp_path / "summary.md").stat().st_size <= 1024 * 1024


def test_each_kind_of_failure_comes_ahead_of_repeats():
    entries = [Entry(f"{number}.png", "fail", "pixels", "") for number in range(200)]
    entries += [Entry("gone.png", "fail", "missing", ""), Entry("state.csv", "fail", "values", "")]
    for text in ("\n".join(ci.annotations(entries)), ci.summary("simcli compare", entries, None)):
        assert re.findall(r"\w+\.(?:png|csv)", text)[:4] == ["0.png", "gone.png", "state.csv", "1.png"]


def test_a_long_traceback_keeps_its_end():
    entries = [Entry("game", "error", None, "the engine raised\n" + "  File 'game.py', in step\n" * 500 + "KeyError")]
    for text in (next(ci.annotations(entries)), ci.summary("simcli test", entries, None)):
        assert "the engine raised" in text and "KeyError" in text and len(text) < 5000
