import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import files_in, run_pytest, write_tests

RIVALS = """
    @pytest.mark.parametrize("x", [1, -1], ids=["+1", "-1"])
    def test_sign(golden, x): golden.check(picture(4 * x + SHIFT))

    @pytest.mark.parametrize("key", ["w", "W"])
    def test_case(golden, key): golden.check(picture(4 * key.isupper() + SHIFT))

    @pytest.mark.parametrize("last", "12")
    @pytest.mark.parametrize("long", ["é" * 300], ids=str)
    def test_long(golden, long, last): golden.check(picture(4 * int(last) + SHIFT))

    class TestA:
        def test_same(self, golden): golden.check(picture(SHIFT))

    class TestB:
        def test_same(self, golden): golden.check(picture(4 + SHIFT))

    class Base:
        def test_inherited(self, golden): golden.check(picture(self.x + SHIFT))

    class TestC(Base):
        x = 0

    class TestD(Base):
        x = 4
"""


def test_names_that_pytest_regressions_confuses_get_separate_files_whatever_is_selected():
    write_tests(RIVALS)
    assert run_pytest("--regen-all").counts == (10, 0)
    assert len({name.casefold() for name in files_in("test_it")}) == 10
    assert run_pytest().counts == (10, 0)
    for one in ("test_sign[-1]", "test_case[W]", "TestB::test_same", "TestD"):
        assert run_pytest(f"test_it.py::{one}").counts == (1, 0)


def test_a_golden_still_serves_when_its_test_gains_a_rival():
    test = "@pytest.mark.parametrize('x', {})\ndef test_a(golden, x): golden.check(picture(4 * int(x)))"
    write_tests(test.format(["+1"]))
    run_pytest("--regen-all")
    assert list(files_in("test_it")) == ["test_a__1_.png"]
    write_tests(test.format(["+1", "-1"]))
    assert run_pytest("--force-regen").passed == ["test_a[+1]"]
    assert run_pytest().counts == (2, 0)


def test_modules_of_one_name_keep_their_results_apart(simcli):
    for x, folder in enumerate(("a", "b")):
        write_tests(f"def test_a(golden): golden.check(picture({4 * x}))", f"{folder}/test_it.py")
    run_pytest("--import-mode=importlib")
    simcli("accept")
    assert files_in("a/test_it").keys() == {"test_a.png"} and files_in("a/test_it") != files_in("b/test_it")


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, pytest; old = {*sys.modules}; import simcli.harness.pytest_plugin; print(*{*sys.modules} - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"simcli"}


@pytest.mark.slow
def test_xdist_gives_one_report_of_every_failure(simcli):
    write_tests(RIVALS)
    assert run_pytest("-n2", "--regen-all", plugins=("simcli", "xdist")).counts == (10, 0)
    outcome = run_pytest("-n2", shift=8, plugins=("simcli", "xdist"))
    assert outcome.counts == (0, 10) and outcome.output.count("report: ") == 1
    names = set(re.findall(r"simcli accept (\S+)", outcome.output))
    report = Path("simcli-results/pytest-report.html").read_text(encoding="utf-8")
    assert len(names) == 10 and all(name[-8:] in report for name in names)
    assert simcli("accept").output.count("accepted") == 10
    assert run_pytest(shift=8).counts == (10, 0)
