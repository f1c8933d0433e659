"""The quick way to tell whether a run matches a golden: by digests, stopping at the first frame that differs."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from simcli.base.arrays import U8
from simcli.harness.record.digests import StateDigester, Table, digest_pixels
from simcli.harness.record.manifest import FRAMES, TRAJECTORY
from simcli.harness.record.recording import Golden
from simcli.harness.sources.scene import Replay, Sets
from simcli.model.drawlist import Frame
from simcli.model.state import Snapshot
from simcli.pipeline.rendering import Renderer


@dataclass(frozen=True)
class Match:
    same: bool
    first_frame: int | None = None


@dataclass(frozen=True)
class SecondOpinion:
    """Another renderer, whose frames are handed to `judge` with the frame's number and the reference frame."""

    renderer: Renderer
    judge: Callable[[int, Frame, U8], None]


def match(replay: Replay, renderer: Renderer, golden: Golden, second: SecondOpinion | None = None) -> Match:
    manifest, time = golden.manifest, replay.scene.spec.time
    same = (manifest.frames, manifest.ticks_per_frame) == (time.frames, time.ticks_per_frame)
    digest_state, state_digests = StateDigester(manifest.listed), golden.digests(TRAJECTORY)

    def observe(_tick: int, table: Table, _sets: Sets) -> None:
        nonlocal same
        same = same and digest_state(table) == next(state_digests, None)

    snapshots = replay.snapshots(observe)
    others: Iterator[tuple[str, Frame]] = iter(())
    if second:
        snapshots, again = itertools.tee(snapshots)
        others = second.renderer.map(again, _digest_and_keep)
    drawn: Iterator[tuple[str, Frame | None]]
    if second or manifest.driver is not None:
        drawn = renderer.map(snapshots, _digest_and_keep, ids=second is not None)
    else:
        drawn = renderer.map(snapshots, _digest_only)
    for number, ((digest, frame), expected) in enumerate(zip(drawn, golden.digests(FRAMES), strict=False)):
        if digest != expected and not (frame and is_close(golden, number, frame.color)):
            return Match(False, number)
        if second and frame:
            second.judge(number, frame, next(others)[1].color)
    return Match(same)


def is_close(golden: Golden, number: int, color: U8) -> bool:
    """Whether a frame with another digest passes all the same, as it may if GL drew the golden."""
    if golden.manifest.driver is None:
        return False
    from simcli.harness.judge.images import compare_images

    return compare_images(golden.picture(number), color).passed


def _digest_and_keep(_: Snapshot, frame: Frame) -> tuple[str, Frame]:
    return digest_pixels(frame.color), frame


def _digest_only(_: Snapshot, frame: Frame) -> tuple[str, None]:
    return digest_pixels(frame.color), None
