"""Scene files as tests, with the goldens and results of `simcli test`."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path

import pytest

from simcli.base.paths import folded
from simcli.harness.commands.check import check_file
from simcli.harness.commands.suite import GoldenNamer
from simcli.harness.pytest_plugin.recorder import Recorder
from simcli.harness.pytest_plugin.session import where_pytest_started
from simcli.harness.record.verdict import Verdict

_MET = pytest.StashKey[dict[str, dict[Path, Path]]]()
_NAMER = pytest.StashKey[GoldenNamer]()


def check_scene_file(recorder: Recorder, path: Path, backend: str | None, allow_blank: bool) -> Verdict:
    settings = recorder.settings(backend, allow_blank)
    update = dataclasses.replace(settings, update=True)
    with where_pytest_started(recorder.item.config):
        name = _golden_name(recorder.item.config, path, settings.golden)
        compare, write = (functools.partial(check_file, path, each, name) for each in (settings, update))
        return recorder.run(compare, write, settings.golden / name)


def note_scene(config: pytest.Config, path: Path) -> list[Path]:
    """The files with its stem that this session has met, whether or not their tests are selected."""
    namesakes = config.stash.setdefault(_MET, {}).setdefault(folded(path.stem), {})
    namesakes[path.resolve()] = path
    return [file for file in namesakes.values() if file == path or file.exists()]


def _golden_name(config: pytest.Config, path: Path, root: Path) -> str:
    return config.stash.setdefault(_NAMER, GoldenNamer(root)).names(note_scene(config, path))[path]


class SceneFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        note_scene(self.config, self.path)
        yield SceneTest.from_parent(self, name=self.path.stem)


class SceneTest(pytest.Item):
    def runtest(self) -> None:
        recorder = Recorder(self)
        if message := recorder.record(check_scene_file(recorder, self.path, None, False)):
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scene {self.name}"
