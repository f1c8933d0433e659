"""Carries verdicts from tests to the one process that writes the report. Under xdist they ride on pytest's reports."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from simcli.harness.record.verdict import Verdict

REPORT = "pytest-report.html"

_ATTRIBUTE = "simcli_verdicts"


@dataclass
class CheckLog:
    """What one test's checks have found."""

    verdicts: "list[Verdict]" = field(default_factory=list)
    withdrawals: list[Callable[[], None]] = field(default_factory=list)
    """Each takes back a result that waits to be accepted."""
    regenerated: list[str] = field(default_factory=list)

    def hand_over(self, report: pytest.TestReport) -> None:
        """A failure that the test caught, or that is marked xfail, is neither reported nor left to be accepted."""
        from simcli.harness.record.typed_json import to_json

        setattr(report, _ATTRIBUTE, [to_json(each) for each in self.verdicts if report.failed or each.status == "pass"])
        for withdraw in () if report.failed else self.withdrawals:
            withdraw()
        self.verdicts, self.withdrawals = [], []


CHECK_LOG = pytest.StashKey[CheckLog]()
DATA_FOLDER = pytest.StashKey[Path]()
"""What the fixture `original_datadir` gave for a test, if there is one."""


def is_flag_set(config: pytest.Config, name: str) -> bool:
    """A project may have its own option of that name, with values such as "never"."""
    return config.getoption(name, False) is True


def folder_setting(config: pytest.Config, name: str) -> Path:
    return config.rootpath / config.getini(name)


def where_pytest_started(config: pytest.Config) -> "contextlib.chdir[Path]":
    """Paths and commands are shown from there, wherever a test has gone."""
    return contextlib.chdir(config.invocation_params.dir)


class SessionReport:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._verdicts: list[str] = []
        self._lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._verdicts += getattr(report, _ATTRIBUTE, ())

    def pytest_sessionfinish(self) -> None:
        if not self._verdicts:
            return
        from simcli.base.errors import SimcliError
        from simcli.harness.record.typed_json import from_plain, parse_json
        from simcli.harness.record.verdict import Verdict
        from simcli.harness.report.outputs import Outputs, remove_report

        by_name = {each.name: each for each in (from_plain(Verdict, parse_json(text)) for text in self._verdicts)}
        self._lines += [f"{n}: {note}" for n, each in by_name.items() if each.status == "pass" for note in each.details]
        passed = all(each.status == "pass" for each in by_name.values())
        results = folder_setting(self._config, "simcli_results")
        remove_report(results / REPORT, "simcli pytest")
        outputs = Outputs("pytest", results, self._lines.append, html=None if passed else results / REPORT)
        try:
            with where_pytest_started(self._config):
                outputs.write([by_name[name] for name in sorted(by_name)], passed)
        except (OSError, SimcliError) as error:
            self._lines.append(f"cannot write the report: {error}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("simcli")
        for line in self._lines:
            terminalreporter.write_line(line)
