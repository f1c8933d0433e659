"""What the page shows of a scene's verdict."""

import contextlib
import functools
import itertools
from collections.abc import Collection
from pathlib import Path
from typing import Any

from simcli.base.errors import SimcliError
from simcli.harness.record.digests import Table
from simcli.harness.record.recording import open_golden
from simcli.harness.record.results import ACTUAL, EXPECTED, SCENES, image_file
from simcli.harness.record.verdict import Picture, Verdict
from simcli.harness.report.cases import scene_case
from simcli.harness.report.entry import Entry, table, timeline
from simcli.harness.report.gallery import MOST_SHOTS, Shot, spread
from simcli.harness.report.plots import scene_plot
from simcli.harness.report.text import describe_change
from simcli.harness.wording import frames_phrase

_MOST_BOXES = 12


def scene_entry(verdict: Verdict, results: Path) -> Entry:
    facts = {"scene": verdict.scene, "back end": verdict.backend, "driver": verdict.driver, "golden": verdict.golden}
    entry = Entry(scene_case(verdict), {label: text for label, text in facts.items() if text})
    if verdict.status == "pass":
        return entry
    folder = results / SCENES / verdict.name
    unmet = [f"expectation: {text}" for text in verdict.failed_expectations if text != verdict.summary]
    entry.notes = [*verdict.details, *unmet]
    entry.commands = {"Reproduce": verdict.reproduce, "Accept": verdict.accept}
    inputs = [[describe_change(change)] for change in verdict.input_changes]
    if not inputs and verdict.accept and verdict.scene and verdict.cause != "missing":
        inputs = [["none of the scene's inputs"]]
    objects = [
        [each.name, each.kind, frames_phrase(each.frames), f"{each.expected_pixels:,}", f"{each.actual_pixels:,}"]
        for each in verdict.object_changes
    ]
    entry.tables = [
        *table("Changed since the golden", (), inputs),
        *table("Objects", ("Name", "Change", "Where", "Expected pixels", "Actual pixels"), objects),
    ]
    if verdict.pictures:
        frames = max(verdict.frames, *(picture.frame + 1 for picture in verdict.pictures))
        entry.timeline = timeline(frames, verdict.differing_frames, ("0", str(frames - 1)), verdict.ticks_per_frame)
        entry.shots = _shots(verdict, folder)
    if verdict.divergence:
        entry.plot = functools.partial(scene_plot, verdict, verdict.divergence, folder)
    return entry


def _shots(verdict: Verdict, folder: Path) -> list[Shot]:
    def rank(picture: Picture) -> tuple[bool, bool]:
        return not picture.differs, not (picture.expected and picture.actual)

    groups = itertools.groupby(sorted(verdict.pictures, key=rank), rank)
    pictures = [picture for _, group in groups for picture in spread(list(group))][:MOST_SHOTS]
    frames = {picture.frame for picture in pictures}
    seen = [_sightings(folder / side, frames) for side in (EXPECTED, ACTUAL)]
    shots = []
    for picture in pictures:
        frame = picture.frame
        roles = ("expected", "actual", "diff")
        files = {role: folder / image_file(frame, role) for role in roles if getattr(picture, role)}  # type: ignore[arg-type]
        facts = {
            "frame": frame,
            "label": f"frame {frame}",
            "differs": picture.differs,
            "boxes": _boxes(verdict, frame, *(side.get(frame, {}) for side in seen)) if picture.differs else [],
            "absent": {
                "expected": "There is no golden yet"
                if verdict.cause == "missing"
                else "The golden has no picture here",
                "actual": "The scene ends before this frame",
            },
        }
        shots.append(Shot(files, facts))
    return shots


def _sightings(folder: Path, frames: Collection[int]) -> dict[int, Table]:
    found = {}
    with contextlib.suppress(SimcliError):
        for frame, (_, seen) in enumerate(itertools.islice(open_golden(folder).frames(), max(frames) + 1)):
            if frame in frames:
                found[frame] = seen
    return found


def _boxes(verdict: Verdict, frame: int, expected: Table, actual: Table) -> list[dict[str, Any]]:
    changes = [each for each in verdict.object_changes if any(first <= frame <= last for first, last in each.frames)]
    labels = {each.name: f"{each.name}: {each.kind}" for each in changes} or {name: name for name in verdict.objects}
    boxes = [
        {"label": label, "expected": _box(expected.get(name)), "actual": _box(actual.get(name))}
        for name, label in labels.items()
        if name and expected.get(name) != actual.get(name)
    ]
    return boxes[:_MOST_BOXES]


def _box(sighting: dict[str, Any] | None) -> list[int] | None:
    if sighting is None:
        return None
    left, top, right, bottom = sighting["box"]
    return [left, top, right - left + 1, bottom - top + 1]
