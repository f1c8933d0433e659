"""The expected, actual and diff images that a failure leaves in the scene's results folder."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from simcli.formats.atomic import write_atomically
from simcli.formats.images import read_rgba8
from simcli.formats.png import encode_png
from simcli.harness.judge.images import ImageDifference, ImageRule, compare_images, diff_image
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.recording import Golden
from simcli.harness.record.results import image_file
from simcli.harness.record.verdict import Picture, Span

MOST_GLIMPSES = 8


def frames_to_glimpse(first: int | None, frames: int) -> frozenset[int]:
    """The first frame that differs, and a few spread over the rest."""
    return frozenset(() if first is None else range(first, frames, max(1, -(-(frames - first) // MOST_GLIMPSES))))


class Album:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: dict[int, Picture] = {}

    def __len__(self) -> int:
        return len(self._pictures)

    def keep_actual(self, frame: int, png: bytes) -> None:
        self._keep(frame, "actual", png)

    def keep_difference(self, frame: int, difference: ImageDifference) -> None:
        self._keep(frame, "expected", encode_png(difference.expected))
        self._keep(frame, "actual", encode_png(difference.actual))
        if not difference.passed:
            self._keep(frame, "diff", encode_png(diff_image(difference)))

    def keep_stored(self, expected: Golden | None, actual: Golden, glimpsed: Collection[int]) -> None:
        """Adds what the two goldens have of the key frames and the glimpsed ones."""
        for frame in {*actual.manifest.key_frames, *(expected.manifest.key_frames if expected else ()), *glimpsed}:
            if actual.manifest.has_picture(frame):
                self.keep_actual(frame, (actual.folder / picture_file(frame)).read_bytes())
            if expected and expected.manifest.has_picture(frame):
                self._keep(frame, "expected", (expected.folder / picture_file(frame)).read_bytes())
                if self._pictures[frame].actual:
                    self._keep_diff(frame, expected)

    def pictures(self, differing: Sequence[Span]) -> tuple[Picture, ...]:
        return tuple(
            dataclasses.replace(picture, differs=any(first <= frame <= last for first, last in differing))
            for frame, picture in sorted(self._pictures.items())
        )

    def _keep_diff(self, frame: int, expected: Golden) -> None:
        actual = read_rgba8(self._folder / image_file(frame, "actual"))
        difference = compare_images(expected.picture(frame), actual, ImageRule(exact=expected.manifest.driver is None))
        if not difference.passed:
            self._keep(frame, "diff", encode_png(diff_image(difference)))

    def _keep(self, frame: int, role: Literal["expected", "actual", "diff"], png: bytes) -> None:
        file = image_file(frame, role)
        write_atomically(self._folder / file, png, follow_links=False)
        picture = self._pictures.get(frame, Picture(frame, False))
        self._pictures[frame] = dataclasses.replace(picture, **dict[str, Any]({role: file}))
