"""The pytest plugin. Every pytest run loads this module, so it imports the rest only when a test needs it."""

import fnmatch
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from simcli.harness.pytest_plugin import naming
from simcli.harness.pytest_plugin.session import LEDGER, Ledger, Summary

if TYPE_CHECKING:
    from simcli.harness.pytest_plugin.fixture import GoldenFixture

_REGEN_FLAGS = {
    "--force-regen": "Rewrite the goldens that are missing or differ, and fail those tests.",
    "--regen-all": "Rewrite all goldens, and let the tests pass.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("simcli_scenes", "Patterns of scene files to collect as tests, such as scenes/*.toml.", type="args")
    parser.addini("simcli_golden", "The folder of scene files' goldens.", default="golden")
    parser.addini("simcli_results", "The folder of diffs, the report and results to accept.", default="simcli-results")
    parser.addini("simcli_backend", "The back end that draws scenes: software, numpy, numba or gl.", default="")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser) -> Generator[None, Any, Any]:
    """Adds the flags of pytest-regressions if, with all plugins loaded, that has not."""
    try:
        return (yield)
    finally:
        group = parser.getgroup("regressions")
        present = {name for option in group.options for name in option.names()}
        for flag, help in _REGEN_FLAGS.items():
            if flag not in present:
                group.addoption(flag, action="store_true", default=False, help=help)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(config), "simcli-summary")


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(collector: pytest.Collector) -> Generator[None, Any, Any]:
    made = yield
    naming.note_tests(collector, made if isinstance(made, list) else [made])
    return made


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if not _is_wanted_scene(file_path, parent):
        return None
    from simcli.harness.pytest_plugin.scenes import SceneFile

    return SceneFile.from_parent(parent, path=file_path)


def _is_wanted_scene(path: Path, parent: pytest.Collector) -> bool:
    """Other programs use TOML too, so a file is only taken for a scene if it was asked for."""
    if path.name == "pyproject.toml" or path.name.startswith("."):
        return False
    named = parent.session.isinitpath
    if path.suffix == ".toml" and (named(path) or (path.parent.name == "scenes" and named(path.parent))):
        return True
    root = parent.config.rootpath
    patterns = parent.config.getini("simcli_scenes") if path.is_relative_to(root) else ()
    return any(_matches(path.relative_to(root), Path(pattern)) for pattern in patterns)


def _matches(path: Path, pattern: Path) -> bool:
    return len(path.parts) == len(pattern.parts) and all(map(fnmatch.fnmatchcase, path.parts, pattern.parts))


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> "GoldenFixture":
    """Checks images, sequences, trajectories and scenes against goldens in the test module's data folder."""
    from simcli.harness.pytest_plugin.fixture import GoldenFixture

    return GoldenFixture(request.node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    """--force-regen fails a test only at its end, so that one run reaches all of its checks."""
    result = yield
    if regenerated := item.stash.get(LEDGER, Ledger()).regenerated:
        pytest.fail("\n".join(regenerated), pytrace=False)
    return result


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if LEDGER in item.stash:
        item.stash[LEDGER].hand_over(report)
    return report
