"""Runs a scene and writes a golden of it into a new folder, in memory that does not grow with its length."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from simcli.base.errors import warn
from simcli.base.version import __version__
from simcli.formats.png import encode_png
from simcli.harness.record import manifest as layout
from simcli.harness.record.digests import StateDigester, Table, digest_bytes, digest_pixels
from simcli.harness.record.inputs import inputs_of
from simcli.harness.record.logs import LogWriter, measure_text
from simcli.harness.record.manifest import FieldList, Manifest
from simcli.harness.record.plain import to_json
from simcli.harness.record.recording import Golden
from simcli.harness.record.sightings import sightings
from simcli.harness.sources.scene import Replay, Sets
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.rendering import Renderer


@dataclass(frozen=True)
class _Studied:
    digest: str
    sightings: Table
    one_color: bool
    files: dict[str, tuple[str, bytes]]
    """The digest of the pixels, and the PNG, by file name."""
    glimpse: bytes | None


@dataclass(frozen=True)
class _Study:
    """The work on one frame, which runs on the renderer's workers."""

    names: tuple[str, ...]
    ticks_per_frame: int
    pictured: frozenset[int] | range
    glimpsed: frozenset[int]

    def __call__(self, snapshot: Snapshot, frame: Frame) -> _Studied:
        assert frame.ids is not None
        number, digest = snapshot.state.tick // self.ticks_per_frame, digest_pixels(frame.color)
        files = {}
        if number in self.pictured:
            ids = frame.ids.astype(np.uint16)
            stored_ids = ids.astype(np.uint8) if len(self.names) <= 256 else ids
            files[layout.picture_file(number)] = digest, encode_png(frame.color, small=True)
            files[layout.ids_file(number)] = digest_pixels(ids), encode_png(stored_ids, small=True)
        words = np.ascontiguousarray(frame.color).view("<u4")
        glimpse = encode_png(frame.color) if number in self.glimpsed and not files else None
        seen = sightings(frame.color, frame.ids, self.names)
        return _Studied(digest, seen, bool(words.min() == words.max()), files, glimpse)


def key_frames_of(scene: Scene) -> tuple[int, ...]:
    frames, chosen = scene.spec.time.frames, scene.spec.golden.key_frames
    if chosen and max(chosen) >= frames:
        warn(f"{scene.name}: golden.key_frames: frame {max(chosen)} is left out, since the last frame is {frames - 1}")
    wanted = (0, frames // 2, frames - 1) if chosen is None else chosen
    return tuple(sorted({frame for frame in wanted if frame < frames}))


def record(
    replay: Replay,
    renderer: Renderer,
    folder: Path,
    glimpsed: frozenset[int] = frozenset(),
    keep: Callable[[int, bytes], None] | None = None,
) -> Golden:
    """`keep` is given a PNG of each frame in `glimpsed` of which the golden has no picture."""
    scene, time = replay.scene, replay.scene.spec.time
    key_frames = key_frames_of(scene)
    pictured = range(time.frames) if scene.needs_gl else frozenset(key_frames)
    study = _Study(scene.names, time.ticks_per_frame, pictured, glimpsed)
    files: dict[str, str] = {}
    encodings: dict[str, str] = {}
    first_digest, blank = None, True
    folder.mkdir(exist_ok=True)
    with contextlib.ExitStack() as open_logs:

        def open_log(name: str, counter: str) -> LogWriter:
            return open_logs.enter_context(contextlib.closing(LogWriter(folder / name, counter)))

        frames = open_log(layout.FRAMES, "frame")
        sets = open_log(layout.SETS, "tick") if scene.body_sets else None
        states = _StateLogs(open_log(layout.TRAJECTORY, "tick"), sets, {n * time.ticks_per_frame for n in key_frames})
        for number, studied in enumerate(renderer.map(replay.snapshots(states.add), study, ids=True)):
            frames.add(number, studied.digest, studied.sightings)
            first_digest = first_digest or studied.digest
            blank = blank and studied.one_color and studied.digest == first_digest
            for name, (digest, data) in studied.files.items():
                (folder / name).write_bytes(data)
                files[name], encodings[name] = digest, digest_bytes(data)
            if keep and studied.glimpse:
                keep(number, studied.glimpse)
        texts = [log.finish() for log in (states.trajectory, frames, sets) if log]
    (folder / layout.INPUTS).write_bytes(to_json(inputs_of(scene)).encode())
    files = {path.name: measure_text(path)[0] for path in (folder / layout.INPUTS, *texts)} | files
    manifest = Manifest(
        format=layout.FORMAT,
        pixel_revision=layout.PIXEL_REVISION,
        physics_revision=layout.PHYSICS_REVISION,
        simcli=__version__,
        driver=renderer.driver if scene.needs_gl else None,
        size=scene.spec.render.size,
        frames=time.frames,
        ticks_per_frame=time.ticks_per_frame,
        key_frames=key_frames,
        blank=blank,
        objects=scene.names[1:],
        compared=states.field_lists(),
        files=files,
        encodings=encodings,
    )
    (folder / layout.MANIFEST).write_bytes(to_json(manifest).encode())
    return Golden(folder, manifest)


class _StateLogs:
    def __init__(self, trajectory: LogWriter, sets: LogWriter | None, key_ticks: set[int]) -> None:
        self.trajectory, self._sets, self._key_ticks = trajectory, sets, key_ticks
        self._digest = StateDigester()
        self._fields: dict[str, dict[str, object]] = {}

    def add(self, tick: int, table: Table, sets: Sets) -> None:
        digest = self._digest(table)
        self.trajectory.add(tick, digest, table)
        for name, values in table.items():
            self._fields.setdefault(name, {}).update(values)
        if self._sets and tick in self._key_ticks:
            columns = {name: {field: (c + 0.0).tolist() for field, c in each.items()} for name, each in sets.items()}
            self._sets.add(tick, digest, columns)

    def field_lists(self) -> tuple[FieldList, ...]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for name, fields in self._fields.items():
            groups.setdefault(tuple(fields), []).append(name)
        return tuple(FieldList(tuple(names), fields) for fields, names in groups.items())
