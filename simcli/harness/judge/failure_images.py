"""The expected, actual and diff images that a failure leaves in its results folder."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from simcli.formats.pixels import Pixels
from simcli.formats.png import write_png
from simcli.harness.judge.depth import depth_pictures, ids_picture
from simcli.harness.judge.frames import FrameFinding, Mismatch
from simcli.harness.judge.images import ImageRule, compare_images, diff_image
from simcli.harness.record.recording import Recording
from simcli.harness.record.results import image_file
from simcli.harness.record.spans import is_among
from simcli.harness.record.stills import Planes, Still
from simcli.harness.record.verdict import FrameImages, Plane

MOST_SAMPLES = 8
"""Of the frames that differ, besides the key frames."""


class FailureImages:
    """Sums up mismatches, and keeps the first that fails and a few spread over the rest."""

    def __init__(self, folder: Path, frames: int, key_frames: Container[int] = ()) -> None:
        self._folder, self._frames, self._key_frames, self._due = folder, frames, key_frames, 0
        self._pictures: dict[int, FrameImages] = {}
        self.finding = FrameFinding()
        self.unpaired: dict[int, Mismatch] = {}
        """The frames kept that have no expected picture."""

    def see(self, mismatch: Mismatch) -> None:
        if not self.finding.add(mismatch):
            return
        if mismatch.frame >= self._due:
            self._due = mismatch.frame - (self.finding.failed[0][0] - self._frames) // MOST_SAMPLES
            self.keep(mismatch)
        elif mismatch.frame in self._key_frames:
            self.keep(mismatch)
        if mismatch.frame in self._pictures and not mismatch.expected.pixels:
            self.unpaired[mismatch.frame] = mismatch

    def see_all(self, mismatches: Iterable[Mismatch]) -> FrameFinding:
        for mismatch in mismatches:
            self.see(mismatch)
        return self.finding

    def keep_stored(self, expected: Recording | None, actual: Recording | None, rule: ImageRule) -> None:
        """Adds the key frames of both."""
        for frame in {frame for side in (expected, actual) if side for frame in side.manifest.key_frames}:
            before, after = (side.still(frame) if side else Still(None) for side in (expected, actual))
            self.keep(Mismatch(frame, before, after, rule))

    def keep(self, pair: Mismatch) -> None:
        """Saves whichever of the two sides has pixels, and their diff if both do."""
        sides = {role: s.planes for role, s in (("expected", pair.expected), ("actual", pair.actual)) if s.planes}
        kept = self._pictures.get(pair.frame)
        if len(sides) <= (bool(kept.actual) + bool(kept.expected) if kept else 0):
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
        for role, pixels in images.items():
            write_png(self._folder / image_file(pair.frame, role), pixels, follow_links=False)
        expected, actual, diff = (
            image_file(pair.frame, r) if r in images else None for r in ("expected", "actual", "diff")
        )
        self._pictures[pair.frame] = FrameImages(pair.frame, False, expected, actual, diff, shows)

    def pictures(self, absent: str = "") -> tuple[FrameImages, ...]:
        """`absent` says why a frame that differs has no expected picture."""
        pictures = (
            replace(each, differs=is_among(n, self.finding.failed)) for n, each in sorted(self._pictures.items())
        )
        return tuple(replace(each, absent=absent) if each.differs and not each.expected else each for each in pictures)


def _pictures_of(sides: Sequence[Planes], plane: Plane) -> list[Pixels]:
    if plane == "depth":
        return depth_pictures(*(side.depth for side in sides if side.depth is not None))
    return [side.color if plane == "color" or side.ids is None else ids_picture(side.ids, side.names) for side in sides]
