import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from simcli.cli import cli
from tests.support import missing
from tests.support.engines import run_class_here

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# A job in a shell's background ignores SIGINT, and so would each process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gl"):
        from simcli.render.gl import gl_problem

        if problem := gl_problem():
            missing(problem)


@pytest.fixture(autouse=True)
def _outside_github_actions(monkeypatch):
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of test data that the project does not own."""
    if not (folder := os.environ.get("SIMCLI_TEST_DATA")):
        pytest.skip("SIMCLI_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def engine_in_process(monkeypatch):
    """For tests of what is made of an engine's steps, and not of how its process runs."""
    monkeypatch.setattr("simcli.pipeline.engine_run.run_class", run_class_here)


@pytest.fixture
def simcli(tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, [str(a) for a in arguments], catch_exceptions=False, prog_name="simcli")
        assert status is None or result.exit_code == status, result.output
        return result

    return run
