"""The plugin's hooks and fixtures."""

import fnmatch
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from simcli.harness.pytest_plugin import naming
from simcli.harness.pytest_plugin.session import CHECK_LOG, DATA_FOLDER, CheckLog, SessionReport

if TYPE_CHECKING:
    from simcli.harness.pytest_plugin.fixture import GoldenFixture

_FLAGS = {
    "--force-regen": "Rewrite the goldens that are missing or differ, and fail those tests.",
    "--regen-all": "Rewrite all goldens, and let the tests pass.",
    "--with-test-class-names": "Begin the name of a golden with that of its test's class.",
}


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> Generator[None, Any, None]:
    """Adds the flags of pytest-regressions where nobody has. Only on demand, as a conftest.py further down may yet."""
    yield
    group = parser.getgroup("regressions")
    for flag, help in _FLAGS.items():
        if {flag, "-h", "--help"}.intersection(args) and _is_free(parser, flag):
            group.addoption(flag, action="store_true", default=False, help=help)


def _is_free(parser: pytest.Parser, flag: str) -> bool:
    try:
        return flag in parser.parse_known_and_unknown_args([flag])[1]
    except pytest.UsageError:  # it is somebody's, and takes a value
        return False


def pytest_collection_finish(session: pytest.Session) -> None:
    """Tests may ask for a flag that was not given."""
    for flag in _FLAGS:
        vars(session.config.option).setdefault(flag.removeprefix("--").replace("-", "_"), False)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(SessionReport(config), "simcli-summary")


@pytest.hookimpl(hookwrapper=True)
def pytest_pycollect_makeitem(collector: pytest.Collector) -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo is None:
        made = outcome.get_result()
        naming.note_tests(collector, made if isinstance(made, list) else [made])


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
def simcli_golden(request: pytest.FixtureRequest) -> "GoldenFixture":
    """Checks images, sequences, trajectories and scenes against goldens in the test module's data folder."""
    from simcli.harness.pytest_plugin.fixture import GoldenFixture

    try:
        request.node.stash[DATA_FOLDER] = Path(request.getfixturevalue("original_datadir")).absolute()
    except pytest.FixtureLookupError as error:
        if error.argname != "original_datadir":
            raise
    return GoldenFixture(request.node)


class ShortName:
    @pytest.fixture
    def golden(self, simcli_golden: "GoldenFixture") -> "GoldenFixture":
        """The same as `simcli_golden`, unless another plugin has a fixture of this name."""
        return simcli_golden


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """--force-regen fails a test only at its end, so that one run reaches all of its checks."""
    if regenerated := item.stash.get(CHECK_LOG, CheckLog()).regenerated:
        pytest.fail("\n".join(regenerated), pytrace=False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    if CHECK_LOG in item.stash and outcome.excinfo is None:
        item.stash[CHECK_LOG].hand_over(outcome.get_result())
