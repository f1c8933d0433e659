"""Explains a change of goldens between two git revisions or folders. It runs nothing."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import InputError, SimcliError
from simcli.harness.judge.failure_images import FailureImages
from simcli.harness.judge.finding import explain
from simcli.harness.judge.frames import mismatches
from simcli.harness.judge.policy import Policy
from simcli.harness.record import results, store
from simcli.harness.record.git import Repository
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.verdict import ScriptLine, Verdict
from simcli.harness.report.prose import failed, verdict_of
from simcli.harness.wording import count_of

_ABSENT = "Goldens store only their key frames, and `diff` draws nothing"


def diff(old: str, new: str | None, golden: Path, target: Path) -> Iterator[Verdict]:
    """`golden` is the folder of goldens in a revision and in the working tree. Pictures are left in `target`."""
    with _side(old, golden) as before, _side(new, golden) as after:
        sides = [_goldens(folder) for folder in (before, after)]
        if all((folder / MANIFEST).is_file() for folder in (before, after)):  # two goldens, whatever their names
            sides[0] = dict.fromkeys(sides[1], before)
        for name in sorted(sides[0] | sides[1]):
            with results.empty_scene_folder(target, name) as folder:
                try:
                    verdict = _compare(name, sides[0].get(name), sides[1].get(name), folder)
                except UnusableGolden as error:
                    verdict = failed(Verdict(name=name, status="pass"), "missing", str(error))
                except SimcliError as error:
                    verdict = Verdict(name=name, status="fail", summary=str(error), exit_status=error.exit_status)
                for copy, word in ((before, old), (after, new)):
                    if word and copy != Path(word):
                        verdict = replace(verdict, summary=verdict.summary.replace(copy.as_posix(), f"{word}:{golden}"))
                results.write_verdict(folder, verdict)
            yield verdict


@contextlib.contextmanager
def _side(word: str | None, golden: Path) -> Iterator[Path]:
    """A folder with no goldens does not hide the branch of the same name."""
    if word is None or (os.path.isdir(word) and _goldens(Path(word))):  # noqa: PTH112
        yield golden if word is None else Path(word)
        return
    try:
        repository = Repository.around(golden)
        if (commit := repository.commit(word)) is None:
            remedy = "Check the name, or fetch it: a CI checkout has one commit unless fetch-depth says more."
            raise InputError("there is no such git revision or folder", place=word, remedy=remedy)
    except InputError as error:
        if os.path.isdir(word):  # noqa: PTH112
            yield Path(word)
            return
        remedy = "Run this in a git repository, with git installed, or name two folders of goldens."
        raise (
            error if error.remedy else InputError(f"this is no folder, and {error.problem}", place=word, remedy=remedy)
        ) from None
    with tempfile.TemporaryDirectory(prefix="simcli-") as scratch:
        repository.check_out(commit, [golden], Path(scratch))
        yield Path(scratch, repository.inside(golden))


def _goldens(root: Path) -> dict[str, Path]:
    """Those with a damaged manifest too."""
    if (root / MANIFEST).is_file():
        return {root.resolve().name: root}
    damaged = [log.parent.name for log in root.glob("*/trajectory.jsonl*") if not store.name_problem(log.parent.name)]
    return {name: root / name for name in (*store.golden_names(root), *damaged)}


def _compare(name: str, old: Path | None, new: Path | None, folder: Path) -> Verdict:
    expected, actual = (_verified(path) if path else None for path in (old, new))
    shown = actual or expected
    assert shown
    run, policy = shown.manifest, Policy()
    passed = Verdict(name=name, status="pass", frames=run.frames, ticks=run.ticks, ticks_per_frame=run.ticks_per_frame)
    key_frames = {frame for side in (expected, actual) if side for frame in side.manifest.key_frames}
    images = FailureImages(folder, run.frames, key_frames)
    if expected and actual:
        frames = images.see_all(mismatches(expected.stills(), actual.stills(), policy.image))
        finding = explain(expected, actual, frames, policy)
        verdict = replace(verdict_of(finding, passed), input_changes=finding.input_changes)
        if verdict.status == "pass":
            return verdict
        verdict = replace(verdict, script=finding.script or _script(actual))
    else:
        length = f"{count_of(run.frames, 'frame')}, {count_of(run.ticks, 'tick')}"
        verdict = failed(passed, "missing", f"this golden is {'new' if actual else 'deleted'}: {length}")
    for side, recording in ((results.EXPECTED, expected), (results.ACTUAL, actual)):
        if recording:
            results.keep_logs(folder / side, recording)
    images.keep_stored(expected, actual, policy.image)
    return replace(verdict, pictures=images.pictures(absent=_ABSENT if expected and actual else ""))


def _verified(folder: Path) -> Recording:
    golden = store.find_golden(folder)
    golden.verify()
    return golden


def _script(golden: Recording) -> tuple[ScriptLine, ...]:
    inputs = golden.inputs()
    ticks = [int(tick) for tick in inputs.script if tick.isdecimal()]
    return tuple(ScriptLine(tick, inputs.line_of(tick, event)) for tick in ticks for event in inputs.events_at(tick))
