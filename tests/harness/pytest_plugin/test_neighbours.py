"""Installing simcli breaks no project's tests."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import files_in, run_pytest, write, write_tests

CHECK = "def test_a(golden): golden.check(picture(SHIFT))"
OWN_FLAG = "def pytest_addoption(parser): parser.addoption({!r}, {})"


@pytest.mark.parametrize("flag", ["--regen-all", "--force-regen", "--with-test-class-names"])
@pytest.mark.parametrize("folder", [".", "deep/down"])
def test_a_project_s_own_flag_is_left_alone(flag, folder):
    write(f"{folder}/conftest.py", OWN_FLAG.format(flag, "default='never'"))
    write_tests(
        f"def test_own(request): assert request.config.getoption({flag!r}) == 'never'\n{CHECK}", f"{folder}/test_it.py"
    )
    outcome = run_pytest()
    assert outcome.passed == ["test_own"] and "there is no golden" in outcome.failed["test_a"]
    assert not Path(folder, "test_it").exists()


def test_a_project_s_own_switch_rewrites_goldens_too():
    write("conftest.py", OWN_FLAG.format("--regen-all", "action='store_true'"))
    write_tests(CHECK)
    assert run_pytest("--regen-all").counts == run_pytest().counts == (1, 0)
    assert run_pytest("--help").output.count("--force-regen ") == 1


def test_tests_can_ask_for_a_flag_that_was_not_given():
    write_tests("def test_a(request): assert request.config.getoption('force_regen') is False")
    assert run_pytest().counts == (1, 0)


@pytest.mark.parametrize("plugins", [("simcli", "rival"), ("rival", "simcli")])
def test_another_plugin_s_golden_fixture_wins_in_either_order(plugins, monkeypatch):
    write("rival.py", "import pytest\n@pytest.fixture(scope='session')\ndef golden(): return 'theirs'")
    monkeypatch.syspath_prepend(Path.cwd())
    write_tests("def test_a(golden, simcli_golden): assert golden == 'theirs'; simcli_golden.check(picture())")
    assert run_pytest("--regen-all", plugins=plugins).counts == (1, 0)
    assert list(files_in("test_it")) == ["test_a.png"]


def test_class_names_go_into_file_names_on_request():
    write_tests("class TestCar:\n    def test_a(self, golden): golden.check(picture())")
    run_pytest("--regen-all", "--with-test-class-names")
    assert list(files_in("test_it")) == ["TestCar_test_a.png"]


def datadir_at(expression):
    write("conftest.py", f"import pytest\n@pytest.fixture\ndef original_datadir(request): return {expression}")
    write_tests(CHECK)


def test_goldens_are_read_written_and_accepted_in_the_original_datadir(simcli):
    datadir_at("request.path.parent / 'data/references' / request.path.stem")
    run_pytest("--regen-all")
    assert list(files_in("data")) == ["references/test_it/test_a.png"]
    assert "simcli accept" in run_pytest(shift=4).failed["test_a"]
    assert "accepted" in simcli("accept").output
    assert run_pytest(shift=4).counts == (1, 0) and not Path("test_it").exists()


@pytest.mark.parametrize("folder", ["assets", "../elsewhere"])
def test_a_result_cannot_name_a_folder_that_the_project_does_not(simcli, folder):
    datadir_at("request.path.parent / 'references'")
    run_pytest()
    (pending,) = Path().rglob("pending.json")
    pending.write_text(json.dumps(json.loads(pending.read_text()) | {"folder": folder}))
    assert "names a data folder" in simcli("accept", status=2).output and not Path(folder).exists()


@pytest.mark.slow
@pytest.mark.parametrize(("version", "passed"), [("7.2.2", "2 passed"), ("6.2.5", "1 passed, 1 error")])
def test_older_pytests_with_pluggy_1_0(version, passed, monkeypatch):
    install = ("pip", "install", "-q", "--python", sys.executable, "--target", ".old")
    if subprocess.run([sys.executable, "-m", "uv", *install, f"pytest=={version}", "pluggy==1.0.0"]).returncode:
        pytest.skip("the older pytest cannot be installed")
    write_tests(f"def test_plain(): pass\n{CHECK}")
    monkeypatch.setenv("PYTHONPATH", str(Path(".old").absolute()))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    flags = ["--regen-all"] * (version >= "7")
    command = [sys.executable, "-m", "pytest", "-p", "simcli", "--assert=plain", *flags]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert f"pytest-{version}" in output and passed in output
