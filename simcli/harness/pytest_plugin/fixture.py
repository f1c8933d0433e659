"""The `golden` fixture."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from simcli.base.arrays import Bools
from simcli.base.errors import InputError
from simcli.formats.text import FilePath
from simcli.harness.commands.check import check_in
from simcli.harness.commands.golden import Capture, GoldenCheck, find_intact
from simcli.harness.commands.settings import Settings
from simcli.harness.judge.images import Box, ImageRule
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.tables import TableRule
from simcli.harness.pytest_plugin import arguments
from simcli.harness.pytest_plugin.judging import LooseFrames, judge_table
from simcli.harness.pytest_plugin.loop import GoldenRun, describe_loop
from simcli.harness.pytest_plugin.recorder import Check, Recorder
from simcli.harness.pytest_plugin.scenes import check_scene_file
from simcli.harness.record import results
from simcli.harness.record.loose import frames_in_folder
from simcli.harness.record.pending import promote
from simcli.harness.record.verdict import Verdict
from simcli.model.scene import Scene
from simcli.model.spec.checks import GoldenSpec
from simcli.pipeline.loading import LOCAL_SCENES, find_scene, load_scene
from simcli.pipeline.trajectory import trajectory_arrays
from simcli.scene.places import Place, SceneText
from simcli.scene.validation import read_table


class GoldenFixture:
    """Each check raises AssertionError if its golden is missing or differs."""

    def __init__(self, item: pytest.Item) -> None:
        self._recorder = Recorder(item)
        self._recorder.forget_earlier_runs()

    def check(
        self,
        images: Any,
        *,
        basename: str | None = None,
        fullpath: FilePath | None = None,
        exact: bool = False,
        tolerance_levels: int = ImageRule.tolerance_levels,
        allow_pixels: int = 0,
        ignore_regions: Sequence[Box] = (),
        ignore_mask: Bools | None = None,
        ignore_invisible: bool = False,
        labels: bool | None = None,
    ) -> None:
        """Checks an array, a Pillow image, a `Frame`, an image file's path or bytes, or a sequence of them."""
        __tracebackhide__ = True
        if arguments.is_table_file(images):
            raise InputError("this is a table, not an image", file=images, remedy="Use golden.check_trajectory.")
        rule = ImageRule(
            exact=exact,
            tolerance_levels=tolerance_levels,
            allow_pixels=allow_pixels,
            ignore_regions=ignore_regions,
            ignore_mask=ignore_mask,
            ignore_invisible=ignore_invisible,
            labels=labels,
        )
        is_sequence, frames = arguments.frames_of(images)
        with self._recorder.check("sequence" if is_sequence else "image", basename, fullpath) as check:
            single = {0: check.stored} if check.stored.exists() else {}
            stored = frames_in_folder(check.stored) if is_sequence else single
            loose = LooseFrames(check.name, stored, is_sequence, rule, check.folder)
            verdict = loose.judge(frames)
            if verdict.status == "pass" and self._recorder.regen_all:
                loose.complete()
            verdict = self._settle_files(check, verdict)
        self._assert(verdict)

    def check_trajectory(self, trajectory: Any, *, basename: str | None = None, **rule: Any) -> None:
        """Checks a scene's trajectory, a CSV file, or a table in memory. `rule` takes the keywords of `TableRule`."""
        __tracebackhide__ = True
        table_rule = TableRule(**rule)
        if isinstance(trajectory, str | os.PathLike) and not arguments.is_table_file(trajectory):
            trajectory = load_scene(self._find(trajectory))
        csv = arguments.csv_of(trajectory_arrays(trajectory) if isinstance(trajectory, Scene) else trajectory)
        with self._recorder.check("table", basename) as check:
            verdict = self._settle_files(check, judge_table(check.name, csv, check.stored, table_rule, check.folder))
        self._assert(verdict)

    def check_scene(
        self,
        scene: Scene | FilePath,
        *,
        basename: str | None = None,
        backend: str | None = None,
        allow_blank: bool = False,
    ) -> None:
        """Checks every tick and frame. A file, unless given a `basename`, shares the golden of `simcli test`."""
        __tracebackhide__ = True
        if not isinstance(scene, Scene) and basename is None:
            verdict = check_scene_file(self._recorder, self._find(scene), backend, allow_blank)
        else:
            scene = scene if isinstance(scene, Scene) else load_scene(self._find(scene))
            with self._recorder.check("scene", basename) as check:
                verdict = self._check_own_scene(check, scene, self._recorder.settings(backend, allow_blank))
        self._assert(verdict)

    @contextlib.contextmanager
    def record(self, *, basename: str | None = None, allow_blank: bool = False, **keys: Any) -> Iterator[GoldenRun]:
        """Checks the ticks and frames of your own loop, as the block ends. `keys` are those of `[golden]`."""
        __tracebackhide__ = True
        spec, recorder = read_table(GoldenSpec, keys, Place(SceneText("golden.record", Path()))), self._recorder
        if not spec.enabled or (spec.has_pixel_tolerances and not spec.tolerant):
            problem = (
                "the tolerances for pixels would not be used" if spec.enabled else "there would be nothing to check"
            )
            raise InputError(problem, place="golden.record", remedy="Leave out `pixels` and `enabled`.")
        with recorder.check("scene", basename) as check:
            golden, golden_problem = find_intact(check.stored)
            passed = Verdict(name=check.name, status="pass", ticks_per_frame=0)
            golden_check = GoldenCheck(check.target, check.folder, Policy.of(spec), passed, allow_blank=allow_blank)
            with Capture(check.folder, describe_loop(spec), golden_check.policy, golden) as capture:
                run = GoldenRun(capture)
                try:
                    yield run
                finally:
                    unmet = run._end()
                compare, update = (
                    functools.partial(
                        dataclasses.replace(golden_check, update=update).conclude, capture, golden_problem, unmet
                    )
                    for update in (False, True)
                )
                verdict = recorder.conclude(check, _for_pytest(recorder.run(compare, update, check.target), check))
        self._assert(verdict)

    def _check_own_scene(self, check: Check, scene: Scene, settings: Settings) -> Verdict:
        def run(golden: Path, update: bool) -> Verdict:
            results.clear(check.folder)
            return _for_pytest(
                check_in(check.folder, scene, golden, dataclasses.replace(settings, update=update)), check
            )

        verdict = self._recorder.run(lambda: run(check.stored, False), lambda: run(check.target, True), check.target)
        return self._recorder.conclude(check, verdict)

    def _settle_files(self, check: Check, verdict: Verdict) -> Verdict:
        def update() -> Verdict:
            changed = promote(check.folder / results.ACTUAL, check.kind, check.target)
            return Verdict(name=check.name, status="pass", golden="updated" if changed else "unchanged")

        return self._recorder.conclude(check, self._recorder.run(lambda: verdict, update, check.target))

    def _find(self, word: FilePath) -> Path:
        """As the command line does, but a test may run in any folder, so the project's root is searched too."""
        root = self._recorder.item.config.rootpath
        near = (Path(word), root / word, root / LOCAL_SCENES / word, root / LOCAL_SCENES / f"{os.fspath(word)}.toml")
        return (next(filter(Path.is_file, near), None) or find_scene(word)).absolute()

    def _assert(self, verdict: Verdict) -> None:
        __tracebackhide__ = True
        if message := self._recorder.record(verdict):
            raise AssertionError(message)


def _for_pytest(verdict: Verdict, check: Check) -> Verdict:
    details = tuple(line for line in verdict.details if not line.startswith("--update"))
    return dataclasses.replace(verdict, name=check.name, scene="", details=details)
