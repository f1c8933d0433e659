"""Compares GL's frames with the software frames that the golden vouches for."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from simcli.base.arrays import U8
from simcli.harness.judge.album import MOST_GLIMPSES, Album
from simcli.harness.judge.images import compare_images
from simcli.harness.record.verdict import Span, Verdict
from simcli.harness.wording import add_frame, frames_phrase, some_of
from simcli.model.drawlist import Frame


class GlCheck:
    def __init__(self, names: Sequence[str], album: Album) -> None:
        self._names, self._album = names, album
        self._frames: list[Span] = []
        self._objects: dict[str, None] = {}
        self._first = ""

    def judge(self, number: int, software: Frame, gl: U8) -> None:
        difference = compare_images(software.color, gl)
        if difference.passed:
            return
        assert software.ids is not None
        add_frame(self._frames, number)
        counts = np.bincount(software.ids[difference.offending])
        owners = [self._names[index] for index in np.argsort(-counts, kind="stable") if index and counts[index]]
        self._objects |= dict.fromkeys(owners)
        if not self._first:
            self._first = f"in frame {number}, on {some_of(owners) or 'the background'}, {difference.summary}"
        if len(self._album) < MOST_GLIMPSES:
            self._album.keep_difference(number, difference)

    def applied_to(self, verdict: Verdict) -> Verdict:
        if not self._frames:
            return verdict
        return dataclasses.replace(
            verdict,
            status="fail",
            exit_status=1,
            cause="rendering",
            first_frame=self._frames[0][0],
            objects=tuple(self._objects),
            summary=f"software matches the golden, but gl differs from it in {frames_phrase(self._frames)}",
            details=(self._first, f"the driver is {verdict.driver}"),
            differing_frames=tuple(self._frames),
            pictures=self._album.pictures(self._frames),
        )
