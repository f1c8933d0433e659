"""Writes a recording into a new folder, in memory that does not grow with its length."""

import contextlib
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.version import __version__
from simcli.formats.png import encode_png
from simcli.harness.record import manifest as layout
from simcli.harness.record.digests import StateDigester, ValuesByName, digest_bytes, digest_pixels
from simcli.harness.record.inputs import Inputs
from simcli.harness.record.inventory import inventory_json
from simcli.harness.record.logs import LogWriter, measure_text
from simcli.harness.record.manifest import FieldList, Manifest
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Planes, Still
from simcli.harness.record.verdict import ScriptLine
from simcli.model.inventory import Inventory

_ROUGH_DEPTH = np.uint32(0xFFFFF000)
"""Eleven bits of mantissa are enough to show how depth differs, and an exact golden stays small."""


class Tick(NamedTuple):
    number: int
    table: ValuesByName
    sets: Mapping[str, Mapping[str, F64]] = {}
    """The columns of each set of bodies, of which `table` has only digests."""
    input: str | None = None
    """The input that led to this tick, in a run that has no script."""


class Inspector(Protocol):
    """What a source can tell the judge beyond its recording."""

    @property
    def fitted(self) -> Collection[str]:
        """The camera's keys that framing chose."""

    def covers(self, name: str, frame: int) -> Collection[str] | None:
        """The objects whose pixels in that frame depend on this one being drawn. None if that cannot be told."""

    def may_reach(self, event: str, entities: Collection[str]) -> bool:
        """Whether a script event, such as `press W`, can have changed any of these."""


@dataclass(frozen=True, kw_only=True)
class Description:
    """What a recording needs to know of its source before the first tick."""

    source: Literal["scene", "engine", "loop"] = "scene"
    inputs: Inputs
    ticks_per_frame: int
    """0 if a frame may follow any tick."""
    key_frames: tuple[int, ...] | None
    """None if the length is not known ahead: then the first, the last, and a power of two near the middle."""
    store_every: int = 0
    """Every so many frames are stored, to be compared under a tolerance. 0 for an exact golden."""
    objects: tuple[str, ...] = ()
    driver: str | None = None
    script: tuple[ScriptLine, ...] = ()
    """The line behind each event of `inputs`, as it was written."""
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names in each set of bodies."""
    inventory: Inventory | None = None
    inspector: Inspector | None = None

    def wanted(self) -> Container[int]:
        """The frames whose pixels the writer needs."""
        return range(limits.FRAMES.most) if self.key_frames is None else _Stored(self.key_frames, self.store_every)


@dataclass(frozen=True)
class _Stored:
    key_frames: tuple[int, ...]
    every: int

    def __contains__(self, frame: Any) -> bool:
        return frame in self.key_frames or (self.every > 0 and frame % self.every == 0)


class Writer(contextlib.ExitStack):
    """Use it in a `with` block. Pictures are compressed quickly; they are made small if they become a golden."""

    def __init__(self, folder: Path, about: Description, pixel_revision: int, physics_revision: int) -> None:
        super().__init__()
        self._pixel_revision, self._physics_revision = pixel_revision, physics_revision
        folder.mkdir(exist_ok=True)
        self._folder, self._about = folder, about
        self._ticks, self._frames = self._log(layout.TRAJECTORY, "tick"), self._log(layout.FRAMES, "frame")
        self._sets = self._log(layout.SETS, "tick") if about.members else None
        self._key_ticks = {frame * about.ticks_per_frame for frame in about.key_frames or ()}
        self._digest = StateDigester(typed=about.source != "scene")
        self._fields: ValuesByName = {}
        self._objects = {name: id for id, name in enumerate(about.objects, 1)}
        self._files: dict[str, str] = {}
        self._encodings: dict[str, str] = {}
        self._blank, self._has_state, self._first = True, False, Still(None)
        self._stored = _Stored(about.key_frames or (), about.store_every)
        self._held: dict[int, Still] = {}
        self.ticks = self.frames = 0

    def tick(self, tick: Tick) -> None:
        digest, self.ticks = self._digest(tick.table), tick.number + 1
        self._ticks.add(tick.number, digest, tick.table, input=tick.input)
        self._has_state = self._has_state or bool(tick.table)
        for name, values in tick.table.items() if self._about.source == "scene" else ():
            self._fields.setdefault(name, {}).update(values)
        if self._sets and tick.number in self._key_ticks:
            columns = {name: {key: (c + 0.0).tolist() for key, c in each.items()} for name, each in tick.sets.items()}
            self._sets.add(tick.number, digest, columns)

    def frame(self, still: Still, object_stats: ValuesByName) -> None:
        assert still.digest
        number, about = self.frames, self._about
        limits.FRAMES.check(number + 1)
        self._first = self._first if number else still
        self._blank = self._blank and still.flat and still.key == self._first.key
        tick = None if about.ticks_per_frame else max(self.ticks - 1, 0)
        self._frames.add(number, still.digest, object_stats, ids=still.ids, depth=still.depth, tick=tick)
        if number in self._stored and still.planes:
            self._store(number, still.planes)
        if about.key_frames is None:
            middle = _middle(number + 1)
            self._held = {n: held for n, held in self._held.items() if n in (0, middle, 2 * middle or 1)} | {
                number: still
            }
        self.frames += 1

    def finish(self) -> Recording:
        about, inputs = self._about, self._folder / layout.INPUTS
        key_frames = (0, _middle(self.frames), self.frames - 1) if about.key_frames is None else about.key_frames
        key_frames = tuple(sorted({frame for frame in key_frames if 0 <= frame < self.frames}))
        for frame in key_frames:
            if frame not in self._stored and (planes := self._held[frame].planes):
                self._store(frame, planes)
        inputs.write_bytes(about.inputs.to_json().encode())
        texts = [inputs, *(log.finish() for log in (self._ticks, self._frames, self._sets) if log)]
        if about.inventory:
            texts.append(self._folder / layout.INVENTORY)
            texts[-1].write_bytes(inventory_json(about.inventory).encode())
        groups: dict[tuple[str, ...], list[str]] = {}
        for name, fields in self._fields.items():
            groups.setdefault(tuple(fields), []).append(name)
        # What the first release could write is still written so, and that release can read it.
        is_plain = about.source == "scene" and about.store_every == (1 if about.driver else 0) and not about.inventory
        manifest = Manifest(
            format=1 if is_plain else layout.FORMAT,
            pixel_revision=self._pixel_revision,
            physics_revision=self._physics_revision,
            simcli=__version__,
            driver=about.driver,
            size=self._first.size,
            frames=self.frames,
            ticks_per_frame=about.ticks_per_frame,
            key_frames=key_frames,
            blank=self._blank and self.frames > 0,
            objects=tuple(self._objects),
            compared=tuple(FieldList(tuple(names), fields) for fields, names in groups.items()),
            files={path.name: measure_text(path)[0] for path in texts} | self._files,
            encodings=self._encodings,
            run=None if is_plain else layout.RunInfo(about.source, self.ticks, about.store_every, self._has_state),
        )
        (self._folder / layout.MANIFEST).write_bytes(manifest.to_json().encode())
        return Recording(self._folder, manifest)

    def _log(self, name: str, counter: str) -> LogWriter:
        return self.enter_context(contextlib.closing(LogWriter(self._folder / name, counter)))

    def _store(self, frame: int, planes: Planes) -> None:
        self._png(layout.picture_file(frame), planes.color, planes.color)
        if planes.ids is not None:
            numbers = [0, *(self._objects.setdefault(name, len(self._objects) + 1) for name in planes.names[1:])]
            limits.OBJECTS.check(len(self._objects), place="ids")
            ids = np.array(numbers, np.uint16)[planes.ids]
            self._png(layout.ids_file(frame), ids, ids.astype(np.uint8) if len(self._objects) < 256 else ids)
        if planes.depth is not None:
            bits = planes.depth.view(np.uint32)
            bits = bits if self._about.store_every else bits & _ROUGH_DEPTH
            pixels = bits.astype(">u4").view(np.uint8).reshape(*bits.shape, 4)
            self._png(layout.depth_file(frame), pixels, pixels)

    def _png(self, name: str, digested: Any, stored: Any) -> None:
        (self._folder / name).write_bytes(data := encode_png(stored))
        self._files[name], self._encodings[name] = digest_pixels(digested), digest_bytes(data)


def _middle(frames: int) -> int:
    """The largest power of two within two thirds of the frames."""
    return 1 << (2 * frames // 3).bit_length() >> 1
