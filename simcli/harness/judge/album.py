"""The expected, actual and diff images that a failure leaves in its results folder."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from simcli.formats.png import write_png
from simcli.harness.judge.frames import FrameFinding, Mismatch
from simcli.harness.judge.images import diff_image
from simcli.harness.record.results import image_file
from simcli.harness.record.verdict import Picture, Span
from simcli.harness.wording import is_among

MOST_SAMPLES = 8
"""Of the frames that differ, besides the key frames."""


class Album:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: dict[int, Picture] = {}

    def sample(self, mismatches: Iterable[Mismatch], frames: int, key_frames: Container[int] = ()) -> FrameFinding:
        """Sums them up, and keeps the first that fails and a few spread over the rest."""
        finding, due = FrameFinding(), 0
        for mismatch in filter(finding.add, mismatches):
            if mismatch.frame >= due:
                due = mismatch.frame - (finding.failed[0][0] - frames) // MOST_SAMPLES
            elif mismatch.frame not in key_frames:
                continue
            self.keep(mismatch)
        return finding

    def keep(self, pair: Mismatch) -> None:
        """Whatever pixels the two have."""
        if pair.frame in self._pictures:
            return
        sides = {"expected": pair.expected.planes, "actual": pair.actual.planes}
        images = {role: planes.color for role, planes in sides.items() if planes}
        if pair.difference and not pair.difference.passed:
            images["diff"] = diff_image(pair.difference)
        for role, pixels in images.items():
            write_png(self._folder / image_file(pair.frame, role), pixels, follow_links=False)
        if images:
            files = {role: image_file(pair.frame, role) for role in images}
            self._pictures[pair.frame] = Picture(pair.frame, False, **files)

    def pictures(self, differing: Sequence[Span]) -> tuple[Picture, ...]:
        return tuple(
            replace(picture, differs=is_among(frame, differing)) for frame, picture in sorted(self._pictures.items())
        )
