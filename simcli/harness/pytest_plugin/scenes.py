"""Scene files as tests, with the goldens and results of `simcli test`."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import pytest

from simcli.harness.commands.check import check_file
from simcli.harness.pytest_plugin.recorder import Recorder
from simcli.harness.pytest_plugin.session import where_pytest_started
from simcli.harness.record.verdict import Verdict


def check_scene_file(recorder: Recorder, path: Path, backend: str | None, allow_blank: bool) -> Verdict:
    settings = recorder.settings(backend, allow_blank)
    update = dataclasses.replace(settings, update=True)
    with where_pytest_started(recorder.item.config):
        golden = settings.golden / path.stem
        return recorder.run(lambda: check_file(path, settings), lambda: check_file(path, update), golden)


class SceneFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield SceneTest.from_parent(self, name=self.path.stem)


class SceneTest(pytest.Item):
    def runtest(self) -> None:
        recorder = Recorder(self)
        if message := recorder.record(check_scene_file(recorder, self.path, None, False)):
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scene {self.name}"
