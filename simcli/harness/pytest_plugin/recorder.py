"""One test's goldens and results: where they are, and what becomes of a check that fails."""

import contextlib
import dataclasses
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from simcli.base.errors import InputError
from simcli.formats.text import FilePath, read_text
from simcli.harness.commands.settings import Settings
from simcli.harness.pytest_plugin.naming import names_of
from simcli.harness.pytest_plugin.session import (
    CHECK_LOG,
    DATA_FOLDER,
    CheckLog,
    folder_setting,
    is_flag_set,
    where_pytest_started,
)
from simcli.harness.record import results
from simcli.harness.record.pending import SUFFIXES, Kind, data_folder, is_data_folder, write_pending
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.advice import with_commands
from simcli.harness.report.text import describe
from simcli.harness.wording import shown_path


@dataclass(frozen=True)
class Check:
    kind: Kind
    name: str
    """Of its verdict and its results folder."""
    folder: Path
    stored: Path
    """The golden to read. Until a test has one under a name of its own, that is the one under the usual name."""
    target: Path
    """The golden to write."""


class Recorder:
    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.regen_all = is_flag_set(item.config, "regen_all")
        self._data = item.stash.get(DATA_FOLDER, data_folder(item.path))
        self._results = folder_setting(item.config, "simcli_results")
        self._names = names_of(item)
        self._checks = 0
        self._unnamed: Counter[str] = Counter()
        item.stash[CHECK_LOG] = self._log = CheckLog()

    def settings(self, backend: str | None, allow_blank: bool) -> Settings:
        config = self.item.config
        return Settings(
            golden=folder_setting(config, "simcli_golden"),
            results=self._results,
            backend=backend or config.getini("simcli_backend") or None,
            allow_blank=allow_blank,
        )

    def forget_earlier_runs(self) -> None:
        """A result must not stay to be accepted when this run no longer reaches its check."""
        for count in itertools.count(1):
            folder = results.scene_folder(self._results, _counted(self._names.result, count))
            if not folder.is_dir() or folder.is_symlink():
                return
            _withdraw(folder)

    @contextlib.contextmanager
    def check(self, kind: Kind, basename: str | None, fullpath: FilePath | None = None) -> Iterator[Check]:
        stored, target = self._goldens(SUFFIXES[kind], basename, fullpath)
        self._checks += 1
        name = _counted(self._names.result, self._checks)
        with results.empty_scene_folder(self._results, name) as folder:
            yield Check(kind, name, folder, stored, target)

    def run(self, compare: Callable[[], Verdict], update: Callable[[], Verdict], golden: Path) -> Verdict:
        """Compares, updates, or both, as --force-regen and --regen-all say."""
        if self.regen_all:
            return update()
        verdict = compare()
        if verdict.exit_status != 1 or not is_flag_set(self.item.config, "force_regen"):
            return verdict
        if (updated := update()).status == "pass":
            with where_pytest_started(self.item.config):
                self._log.regenerated.append(f"--force-regen wrote {shown_path(golden)}: {verdict.summary}")
        return updated

    def conclude(self, check: Check, verdict: Verdict) -> Verdict:
        """Drops the result in the check's folder, or leaves it to be accepted."""
        if verdict.status == "pass":
            results.clear(check.folder)
            return verdict
        with where_pytest_started(self.item.config):
            details = (*verdict.details, f"golden:    {shown_path(check.stored)} (--force-regen writes it)")
            acceptable = self._leave_pending(check, verdict)
            verdict = with_commands(dataclasses.replace(verdict, details=details), self._results, acceptable)
        results.write_verdict(check.folder, verdict)
        self._log.withdrawals.append(lambda: _withdraw(check.folder))
        return verdict

    def record(self, verdict: Verdict) -> str:
        """Keeps the verdict for the report. Returns the message of a failure."""
        self._log.verdicts.append(verdict)
        if verdict.status == "pass":
            return ""
        with where_pytest_started(self.item.config):
            lines = describe(verdict, self._results)
        return "\n".join([*lines, *verdict.summary.split("\n")[1:]])

    def _goldens(self, suffix: str, basename: str | None, fullpath: FilePath | None) -> tuple[Path, Path]:
        folder = self._data
        if basename and fullpath:
            raise InputError("basename and fullpath were both given", remedy="Pass one of them.")
        if basename or fullpath:
            chosen = Path(fullpath).absolute() if fullpath else folder / f"{basename}{suffix}"
            return chosen, chosen
        self._unnamed[suffix] += 1
        usual, own = (_counted(name, self._unnamed[suffix]) + suffix for name in (self._names.usual, self._names.own))
        # A listing tells `a.png` from `A.png` on every file system.
        present = os.listdir(folder) if own != usual and folder.is_dir() else []  # noqa: PTH208
        return folder / (usual if usual in present and own not in present else own), folder / own

    def _leave_pending(self, check: Check, verdict: Verdict) -> bool:
        """Whether the result can be accepted."""
        actual, data, test = check.folder / results.ACTUAL, self._data, self.item.path
        is_kept = check.folder == results.scene_folder(self._results, check.name) and actual.is_dir()
        if not is_kept:
            return False
        golden = Path(os.path.relpath(check.target, data)) if check.target.drive == data.drive else check.target
        folder = "" if data == data_folder(test) else shown_path(data)
        write_pending(actual, check.kind, shown_path(test), read_text(test), golden.as_posix(), folder)
        is_inside = test.is_relative_to(Path.cwd()) and is_data_folder(folder, Path(shown_path(test)))
        return is_inside and not (verdict.failed_expectations or ".." in golden.parts)


def _counted(name: str, count: int) -> str:
    """The usual names hold no dots, so this is never another test's."""
    return name if count == 1 else f"{name}.{count}"


def _withdraw(folder: Path) -> None:
    with contextlib.suppress(OSError):
        results.clear(folder)
