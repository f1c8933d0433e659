"""The expected, actual and diff images that a failure leaves in its results folder."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from simcli.formats.pixels import Pixels
from simcli.formats.png import write_png
from simcli.harness.judge.depth import depth_pictures, ids_picture
from simcli.harness.judge.frames import FrameFinding, Mismatch
from simcli.harness.judge.images import ImageRule, compare_images, diff_image
from simcli.harness.record.results import image_file
from simcli.harness.record.stills import Planes
from simcli.harness.record.verdict import Picture, Plane, Span
from simcli.harness.wording import is_among

MOST_SAMPLES = 8
"""Of the frames that differ, besides the key frames."""


class Album:
    """Sums up mismatches, and keeps the first that fails and a few spread over the rest."""

    def __init__(self, folder: Path, frames: int, key_frames: Container[int] = ()) -> None:
        self._folder, self._frames, self._key_frames, self._due = folder, frames, key_frames, 0
        self._pictures: dict[int, Picture] = {}
        self.finding = FrameFinding()

    def see(self, mismatch: Mismatch) -> None:
        if not self.finding.add(mismatch):
            return
        if mismatch.frame >= self._due:
            self._due = mismatch.frame - (self.finding.failed[0][0] - self._frames) // MOST_SAMPLES
            self.keep(mismatch)
        elif mismatch.frame in self._key_frames:
            self.keep(mismatch)

    def see_all(self, mismatches: Iterable[Mismatch]) -> FrameFinding:
        for mismatch in mismatches:
            self.see(mismatch)
        return self.finding

    def keep(self, pair: Mismatch, absent: str = "") -> None:
        """Whatever pixels the two have. `absent` says why there is no expected picture, if there is none."""
        sides = {role: s.planes for role, s in (("expected", pair.expected), ("actual", pair.actual)) if s.planes}
        if not sides or ((kept := self._pictures.get(pair.frame)) and kept.actual and kept.expected):
            return
        failing = [plane for plane, spans in self.finding.by_plane.items() if is_among(pair.frame, spans)]
        showable = [plane for plane in failing if all(getattr(side, plane) is not None for side in sides.values())]
        shows: Plane = showable[0] if showable and "color" not in failing else "color"
        images = dict(zip(sides, _pictures_of(list(sides.values()), shows), strict=True))
        if len(images) == 2:
            difference = (
                pair.difference
                if shows == "color"
                else compare_images(images["expected"], images["actual"], ImageRule(exact=True))
            )
            images |= {"diff": diff_image(difference)} if difference and not difference.passed else {}
        elif kept:
            return
        for role, pixels in images.items():
            write_png(self._folder / image_file(pair.frame, role), pixels, follow_links=False)
        expected, actual, diff = (
            image_file(pair.frame, r) if r in images else None for r in ("expected", "actual", "diff")
        )
        self._pictures[pair.frame] = Picture(
            pair.frame, False, expected, actual, diff, shows, "" if expected else absent
        )

    def pictures(self, differing: Sequence[Span] | None = None, absent: str = "") -> tuple[Picture, ...]:
        spans = self.finding.failed if differing is None else differing
        return tuple(
            replace(each, differs=is_among(frame, spans), absent="" if each.expected else each.absent or absent)
            for frame, each in sorted(self._pictures.items())
        )


def _pictures_of(sides: Sequence[Planes], plane: Plane) -> list[Pixels]:
    if plane == "depth":
        return depth_pictures(*(side.depth for side in sides if side.depth is not None))
    return [side.color if plane == "color" or side.ids is None else ids_picture(side.ids, side.names) for side in sides]
