"""Writes a recording into a new folder, in memory that does not grow with its length."""

import contextlib
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simcli.base.arrays import F64
from simcli.base.version import __version__
from simcli.formats.png import encode_png
from simcli.harness.record import manifest as layout
from simcli.harness.record.digests import StateDigester, Table, digest_bytes, digest_pixels
from simcli.harness.record.inputs import Inputs
from simcli.harness.record.logs import LogWriter, measure_text
from simcli.harness.record.manifest import FieldList, Manifest
from simcli.harness.record.plain import to_json
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Planes, Still
from simcli.harness.record.verdict import ScriptLine


class Tick(NamedTuple):
    number: int
    table: Table
    sets: Mapping[str, Mapping[str, F64]] = {}
    """The columns of each set of bodies, of which `table` has only digests."""


@dataclass(frozen=True, kw_only=True)
class Description:
    """What a source says of itself."""

    inputs: Inputs
    ticks_per_frame: int
    key_frames: tuple[int, ...]
    pictured: Container[int]
    """The frames to store: the key frames, and more if pixels are compared under a tolerance."""
    objects: tuple[str, ...] = ()
    driver: str | None = None
    script: tuple[ScriptLine, ...] = ()
    """The line behind each event of `inputs`, as it was written."""
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names in each set of bodies."""


class Writer(contextlib.ExitStack):
    """Use it in a `with` block. Pictures are compressed quickly; they are made small if they become a golden."""

    def __init__(self, folder: Path, about: Description) -> None:
        super().__init__()
        folder.mkdir(exist_ok=True)
        self._folder, self._about = folder, about
        self._ticks, self._frames = self._log(layout.TRAJECTORY, "tick"), self._log(layout.FRAMES, "frame")
        self._sets = self._log(layout.SETS, "tick") if about.members else None
        self._key_ticks = {frame * about.ticks_per_frame for frame in about.key_frames}
        self._digest = StateDigester()
        self._fields: Table = {}
        self._files: dict[str, str] = {}
        self._encodings: dict[str, str] = {}
        self._count, self._blank = 0, True
        self._first: Still | None = None

    def tick(self, tick: Tick) -> None:
        digest = self._digest(tick.table)
        self._ticks.add(tick.number, digest, tick.table)
        for name, values in tick.table.items():
            self._fields.setdefault(name, {}).update(values)
        if self._sets and tick.number in self._key_ticks:
            columns = {name: {key: (c + 0.0).tolist() for key, c in each.items()} for name, each in tick.sets.items()}
            self._sets.add(tick.number, digest, columns)

    def frames(self, stills: Iterable[Still]) -> Iterator[Still]:
        """Writes each, and passes it on."""
        for still in stills:
            assert still.digest
            self._first = self._first or still
            self._blank = self._blank and still.flat and still.digest == self._first.digest
            self._frames.add(self._count, still.digest, still.sightings)
            if self._count in self._about.pictured and still.planes:
                self._store(self._count, still.planes)
            self._count += 1
            yield still

    def finish(self, size: tuple[int, int]) -> Recording:
        about, inputs = self._about, self._folder / layout.INPUTS
        inputs.write_bytes(to_json(about.inputs).encode())
        texts = [inputs, *(log.finish() for log in (self._ticks, self._frames, self._sets) if log)]
        groups: dict[tuple[str, ...], list[str]] = {}
        for name, fields in self._fields.items():
            groups.setdefault(tuple(fields), []).append(name)
        manifest = Manifest(
            format=layout.FORMAT,
            pixel_revision=layout.PIXEL_REVISION,
            physics_revision=layout.PHYSICS_REVISION,
            simcli=__version__,
            driver=about.driver,
            size=size,
            frames=self._count,
            ticks_per_frame=about.ticks_per_frame,
            key_frames=about.key_frames,
            blank=self._blank,
            objects=about.objects,
            compared=tuple(FieldList(tuple(names), fields) for fields, names in groups.items()),
            files={path.name: measure_text(path)[0] for path in texts} | self._files,
            encodings=self._encodings,
        )
        (self._folder / layout.MANIFEST).write_bytes(to_json(manifest).encode())
        return Recording(self._folder, manifest)

    def _log(self, name: str, counter: str) -> LogWriter:
        return self.enter_context(contextlib.closing(LogWriter(self._folder / name, counter)))

    def _store(self, frame: int, planes: Planes) -> None:
        self._png(layout.picture_file(frame), planes.color, planes.color)
        if planes.ids is not None:
            ids = planes.ids.astype(np.uint16)
            self._png(layout.ids_file(frame), ids, ids.astype(np.uint8) if len(planes.names) <= 256 else ids)

    def _png(self, name: str, digested: Any, stored: Any) -> None:
        (self._folder / name).write_bytes(data := encode_png(stored))
        self._files[name], self._encodings[name] = digest_pixels(digested), digest_bytes(data)
