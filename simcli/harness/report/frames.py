"""Which frames of a scene the page shows, and what it says of each."""

import contextlib
import functools
import itertools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from simcli.base.errors import SimcliError
from simcli.harness.record.digests import ValuesByName
from simcli.harness.record.manifest import FRAMES
from simcli.harness.record.recording import open_recording
from simcli.harness.record.results import ACTUAL, EXPECTED, image_file
from simcli.harness.record.spans import Span, frames_in
from simcli.harness.record.verdict import FrameImages, Verdict
from simcli.harness.report.entry import FrameView
from simcli.harness.report.gallery import coarse_to_fine
from simcli.harness.wording import count_of

_MOST_SPANS, _MOST_BOXES = 400, 12
_STATES = {"color": "differs", "depth": "differs in depth", "ids": "differs in ids"}


def timeline(frames: int, differing: Sequence[Span], ends: tuple[str, str]) -> dict[str, Any]:
    """What the scrubber shows. Gaps too narrow to see are closed."""
    gap = frames // _MOST_SPANS if len(differing) > _MOST_SPANS else 0
    spans: list[list[int]] = []
    for first, last in differing:
        if spans and first - spans[-1][1] <= gap + 1:
            spans[-1][1] = last
        else:
            spans.append([first, last])
    return {"frames": frames, "spans": spans, "tally": f"{frames_in(differing):,} of {frames:,} differ", "ends": ends}


class Frames:
    """The frames of a failed scene that has pictures."""

    def __init__(self, verdict: Verdict, folder: Path) -> None:
        self._verdict, self._folder = verdict, folder
        self._golden = verdict.golden_frames or verdict.frames * (verdict.cause != "missing")
        if verdict.golden_frames is None:  # the first release did not say
            with contextlib.suppress(SimcliError):
                self._golden = open_recording(folder / EXPECTED).manifest.frames
        deleted = verdict.cause == "missing" and not any(picture.actual for picture in verdict.pictures)
        self._actual = 0 if deleted else verdict.frames
        self._shared = min(self._golden, self._actual)

    def timeline(self) -> dict[str, Any] | None:
        verdict, shared = self._verdict, self._shared
        frames = max(verdict.frames, self._golden, *(picture.frame + 1 for picture in verdict.pictures))
        if frames == 1:
            return None
        shown = timeline(shared, verdict.differing_frames, ("0", str(frames - 1)))
        if frames > shared:
            whose = "not compared" if not shared else f"{'only' if self._golden > shared else 'not'} in the golden"
            shown["alone"] = {"from": shared, "tally": f"{count_of(frames - shared, 'frame')} {whose}"}
        if verdict.first_frame is not None and all(each.frame != verdict.first_frame for each in verdict.pictures):
            shown["unseen"] = f"frame {verdict.first_frame}"
        tally = shown["tally"] if shared else None
        return shown | {"frames": frames, "tally": tally}

    def shots(self) -> list[FrameView]:
        def rank(picture: FrameImages) -> tuple[bool, bool]:
            return not picture.differs, not _paired(picture)

        groups = itertools.groupby(sorted(self._verdict.pictures, key=rank), rank)
        ranked = (*self._opening(), *(picture for _, group in groups for picture in coarse_to_fine(list(group))))
        pictures = [*dict.fromkeys(ranked)]
        frames = {picture.frame for picture in pictures}
        seen = [_object_stats(self._folder / side, frames) for side in (EXPECTED, ACTUAL)]
        return [self._shot(picture, *(side.get(picture.frame, {}) for side in seen)) for picture in pictures]

    @functools.cached_property
    def _ticks(self) -> dict[int, int]:
        """Of the frames with pictures. A loop in pytest may draw after any tick, so its log says which."""
        frames, step = {picture.frame for picture in self._verdict.pictures}, self._verdict.ticks_per_frame
        ticks = {frame: frame * step for frame in frames if step}
        for side in () if step else (EXPECTED, ACTUAL):
            with contextlib.suppress(SimcliError):
                heads = enumerate(open_recording(self._folder / side).heads(FRAMES))
                ticks |= {frame: head["tick"] for frame, head in heads if frame in frames and "tick" in head}
        return ticks

    def _opening(self) -> list[FrameImages]:
        """The first frame that differs and, ahead of it, the nearest with both pictures, if it lacks one."""
        verdict = self._verdict
        first = verdict.first_frame
        if first is None and verdict.first_tick is None:  # the lengths are all that differs
            return [picture for picture in verdict.pictures if picture.frame >= self._shared][:1]

        def distance(picture: FrameImages) -> int:
            if first is None:
                return abs(self._ticks.get(picture.frame, 0) - (verdict.first_tick or 0))
            return abs(picture.frame - first)

        nearest = sorted(verdict.pictures, key=lambda picture: (not picture.differs, distance(picture)))
        return [*filter(_paired, nearest)][:1] + nearest[:1]

    def _shot(self, picture: FrameImages, expected: ValuesByName, actual: ValuesByName) -> FrameView:
        verdict, frame = self._verdict, picture.frame
        why = picture.absent[:1].upper() + picture.absent[1:].removesuffix(".")
        absent = {
            "expected": why or "The golden stores pictures of some frames only",
            "actual": "No picture of this frame is stored",
        }
        state, tick = _STATES[picture.shows] if picture.differs else "passes", self._ticks.get(frame)
        if not self._golden:
            state, absent["expected"] = "not compared", "There is no golden to compare with"
        elif frame >= self._golden:
            state, absent["expected"] = "not in the golden", f"The golden ends at frame {self._golden - 1}"
        elif not self._actual:
            state, absent["actual"] = "not compared", "There is nothing to compare it with"
        elif frame >= verdict.frames:
            state, absent["actual"] = "only in the golden", f"The scene ends at frame {verdict.frames - 1}"
        facts = {
            "frame": frame,
            "label": f"frame {frame}",
            "tick": tick,
            "note": state if tick is None else f"tick {tick} · {state}",
            "preview": None if picture.shows == "color" else picture.shows,
            "differs": picture.differs,
            "boxes": _boxes(verdict, frame, expected, actual) if picture.differs else [],
            "absent": absent,
        }
        roles = ("expected", "actual", "diff")
        return FrameView(
            {role: self._folder / image_file(frame, role) for role in roles if getattr(picture, role)}, facts
        )


def _paired(picture: FrameImages) -> bool:
    return bool(picture.expected and picture.actual)


def _object_stats(folder: Path, frames: Collection[int]) -> dict[int, ValuesByName]:
    found = {}
    with contextlib.suppress(SimcliError):
        for frame, (_, seen) in enumerate(itertools.islice(open_recording(folder).frames(), max(frames) + 1)):
            if frame in frames:
                found[frame] = seen
    return found


def _boxes(verdict: Verdict, frame: int, expected: ValuesByName, actual: ValuesByName) -> list[dict[str, Any]]:
    changes = [each for each in verdict.object_changes if any(first <= frame <= last for first, last in each.frames)]
    labels = {each.name: f"{each.name}: {each.kind}" for each in changes} or {name: name for name in verdict.objects}
    boxes = [
        {"label": label, "expected": _box(expected.get(name)), "actual": _box(actual.get(name))}
        for name, label in labels.items()
        if name and expected.get(name) != actual.get(name)
    ]
    return boxes[:_MOST_BOXES]


def _box(stats: dict[str, Any] | None) -> list[int] | None:
    if stats is None:
        return None
    left, top, right, bottom = stats["box"]
    return [left, top, right - left + 1, bottom - top + 1]
