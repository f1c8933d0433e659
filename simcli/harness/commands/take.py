"""One run, which is recorded and held against the golden as it goes."""

import contextlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from simcli.base.errors import InputError, warn
from simcli.harness.judge.failure_images import FailureImages
from simcli.harness.judge.finding import Finding, explain
from simcli.harness.judge.frames import pair_up
from simcli.harness.judge.policy import Policy
from simcli.harness.record import results
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Planes, Still, Study
from simcli.harness.record.verdict import Picture
from simcli.harness.record.writer import Description, Writer
from simcli.harness.sources import Source
from simcli.harness.wording import some_of
from simcli.render import PIXEL_REVISION
from simcli.sim import PHYSICS_REVISION

Redraw = Callable[[Recording, Collection[int]], tuple[Mapping[int, Still], str]]
"""Gives those frames of a golden that it can, and why not the others."""


def keys_of(golden: Recording) -> np.ndarray:
    return np.fromiter((still.key for still in golden.stills()), np.uint64)


class Take(contextlib.ExitStack):
    """Use it in a `with` block. `play` it a source, or give it each `tick` and `frame`; then `finish`."""

    def __init__(self, folder: Path, about: Description, policy: Policy, golden: Recording | None = None) -> None:
        super().__init__()
        self.about, self.golden, self._folder, self._policy = about, golden, folder, policy
        self._writer = self.enter_context(Writer(folder / results.ACTUAL, about, PIXEL_REVISION, PHYSICS_REVISION))
        self._key_frames = {*(about.key_frames or ()), *(golden.manifest.key_frames if golden else ())}
        self.images = FailureImages(folder, golden.manifest.frames if golden else 0, self._key_frames)
        self._expected = zip(golden.stills(), golden.frames(), strict=False) if golden else iter(())
        self.study = Study(True, about.wanted(), keys_of(golden) if golden else None, policy.image.ignore_regions)
        self.tick = self._writer.tick
        self._actual: Recording | None = None
        self._pairs: dict[int, tuple[Planes, Planes]] = {}
        self._absent = ""

    @property
    def counts(self) -> tuple[int, int]:
        """Of the ticks and the frames so far."""
        return self._writer.ticks, self._writer.frames

    def frame(self, still: Still) -> None:
        number = self._writer.frames
        before, (_, seen) = next(self._expected, (None, ("", {})))
        self._writer.frame(still, seen if still.object_stats is None else still.object_stats)
        if before and (mismatch := pair_up(number, before, still, self._policy.image, self._policy.depth_tolerance)):
            self.images.see(mismatch)

    def play(self, source: Source) -> None:
        with contextlib.closing(source.play(self.tick, self.study)) as stills:
            for still in stills:
                self.frame(still)

    def redraw(self, draw: Redraw) -> None:
        """Gets the expected side of the frames that were kept of a failure."""
        if self.golden and (unpaired := self.images.unpaired):
            stills, self._absent = draw(self.golden, unpaired.keys())
            for frame, still in stills.items():
                self.images.keep(pair := replace(unpaired[frame], expected=still))
                if pair.expected.planes and pair.actual.planes:
                    self._pairs[frame] = pair.expected.planes, pair.actual.planes

    def finish(self, name: str, trouble: str = "") -> tuple[Recording, Finding]:
        """It may be called again, to update after a failure."""
        actual = self._actual = self._actual or self._writer.finish()
        if not (actual.manifest.frames or actual.manifest.has_state):
            remedy = "Give a state, pictures, or both."
            raise InputError("there is neither a state nor a picture to check", place=name, remedy=remedy)
        fields = ((entity, key) for _, table in actual.states() for entity, values in table.items() for key in values)
        if unused := self._policy.unused_keys(fields):
            warn(f"{name}: there is a tolerance for {some_of([*map(repr, unused)])}, but no such field or entity")
        if not self.golden:
            return actual, Finding(actual=actual.manifest, trouble=trouble)
        return actual, explain(self.golden, actual, self.images.finding, self._policy, self.about, self._pairs)

    def keep_evidence(self, actual: Recording) -> tuple[Picture, ...]:
        """Leaves what the report needs of a failure in the results folder."""
        if self.golden:
            results.keep_logs(self._folder / results.EXPECTED, self.golden)
        self.images.keep_stored(self.golden, actual, self._policy.image)
        return self.images.pictures(self._absent)
