"""Reads a recording, such as a golden, and says what is wrong with a damaged one."""

import contextlib
import functools
import itertools
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.arrays import U16
from simcli.base.errors import InputError, SimcliError
from simcli.formats import images
from simcli.formats.text import read_bytes
from simcli.harness.record import logs
from simcli.harness.record.digests import ValuesByName, digest_bytes, digest_pixels
from simcli.harness.record.inputs import Inputs
from simcli.harness.record.inventory import checked_inventory
from simcli.harness.record.manifest import (
    FORMAT,
    FRAMES,
    INPUTS,
    INVENTORY,
    MANIFEST,
    SETS,
    TRAJECTORY,
    Manifest,
    depth_file,
    ids_file,
    picture_file,
)  # fmt: skip
from simcli.harness.record.object_stats import BACKGROUND
from simcli.harness.record.stills import Planes, Still
from simcli.harness.record.typed_json import from_plain, parse_json
from simcli.model.inventory import Inventory

_DIGEST = re.compile("[0-9a-f]{16}")


class UnusableGolden(SimcliError):
    """A golden is absent or damaged. That fails a test, and an update mends it."""

    exit_status = 1


@dataclass(frozen=True)
class Recording:
    folder: Path
    manifest: Manifest

    def verify(self) -> None:
        for name in self.manifest.files:
            self.verify_file(name)

    def verify_file(self, name: str) -> None:
        manifest = self.manifest
        with _reading(self.folder / name) as path:
            if not name.endswith(".png"):
                digest, lines = logs.measure_text(path)
                due = {TRAJECTORY: manifest.ticks, FRAMES: manifest.frames, SETS: len(manifest.key_frames)}
                whole = digest == manifest.files[name] and lines == due.get(name.removesuffix(".gz"), lines)
            elif digest_bytes(read_bytes(path)) == manifest.encodings.get(name):
                whole = True
            else:
                whole = digest_pixels(self._pixels(name)) == manifest.files[name]
            if not whole:
                raise ValueError("it no longer matches the manifest")

    def digests(self, log: str) -> Iterator[str]:
        with _reading(self._log(log)) as path:
            yield from logs.read_digests(path)

    def states(self) -> Iterator[tuple[str, ValuesByName]]:
        """The digest and the entities' values of each tick."""
        return self._tables(TRAJECTORY, _is_typed_state if self.manifest.of_engine else _is_state)

    def frames(self) -> Iterator[tuple[str, ValuesByName]]:
        """The digest and the objects' statistics of each frame."""
        return self._tables(FRAMES, _is_object_stats)

    def sets(self) -> Iterator[tuple[int, ValuesByName]]:
        """The tick of each key frame, with the columns of the sets of bodies."""
        if self.manifest.stored_name(SETS):
            for frame, (_, table) in zip(self.manifest.key_frames, self._tables(SETS, _is_set), strict=False):
                yield frame * self.manifest.ticks_per_frame, table

    def heads(self, log: str) -> Iterator[dict[str, Any]]:
        with _reading(self._log(log)) as path:
            for head in logs.read_heads(path):
                digests = (head.get("digest"), *(head[key] for key in ("ids", "depth") if key in head))
                if not (
                    all(_DIGEST.fullmatch(str(each)) and type(each) is str for each in digests)
                    and type(head.get("tick", 0)) is int
                ):
                    raise ValueError("it holds values of the wrong kind")
                yield head

    def frames_before(self, tick: int) -> int:
        if step := self.manifest.ticks_per_frame:
            return min(-(-tick // step), self.manifest.frames)
        return len([None for head in self.heads(FRAMES) if head.get("tick", 0) < tick])

    def stills(self) -> Iterator[Still]:
        """Without the objects' statistics, which are slow to read."""
        return itertools.starmap(self.still, enumerate(self.heads(FRAMES)))

    def still(self, frame: int, head: Mapping[str, Any] | None = None) -> Still:
        stored, digests = self.manifest.has_picture(frame), head or {}
        return Still(
            digests.get("digest"),
            functools.partial(self._planes, frame) if stored else None,
            ids=digests.get("ids"),
            depth=digests.get("depth"),
            sampled_out=self.manifest.store_every > 0 and not stored,
        )

    def inputs(self) -> Inputs:
        with _reading(self.folder / INPUTS) as path:
            return from_plain(Inputs, parse_json(read_bytes(path)))

    def inventory(self) -> Inventory | None:
        if not self.manifest.has_inventory:
            return None
        with _reading(self.folder / INVENTORY) as path:
            return checked_inventory(parse_json(read_bytes(path)))

    def _planes(self, frame: int) -> Planes:
        names = (BACKGROUND, *self.manifest.objects)
        ids, depth = (
            self._pixels(n) if n in self.manifest.files else None for n in (ids_file(frame), depth_file(frame))
        )
        ids = None if ids is None else ids.clip(0, len(names) - 1).astype(np.int32)
        depth = None if depth is None else depth.view(">f4")[..., 0].astype(np.float32)
        return Planes(self._pixels(picture_file(frame)), ids, names, depth)

    def _log(self, log: str) -> Path:
        return self.folder / (self.manifest.stored_name(log) or log)

    def _tables(self, log: str, is_sound: Any) -> Iterator[tuple[str, ValuesByName]]:
        last: ValuesByName = {}
        with _reading(self._log(log)) as path:
            for digest, table in logs.read_tables(path):
                if not all(values is last.get(name) or is_sound(values) for name, values in table.items()):
                    raise ValueError("it holds values of the wrong kind")
                last = table
                yield digest, table

    def _pixels(self, name: str) -> Any:
        with _reading(self.folder / name) as path:
            data = read_bytes(path)
            pixels = _decode_ids(data, path) if name.startswith("ids") else images.decode_rgba8(data, path)
            if pixels.shape[1::-1] != self.manifest.size:
                raise ValueError("its size is not the manifest's")
            return pixels


def open_recording(folder: Path) -> Recording:
    """Reads only the manifest. Raises UnusableGolden or, for a newer format, InputError."""
    if not folder.is_dir():
        raise UnusableGolden(f"there is no golden in {folder.as_posix()}")
    with _reading(folder / MANIFEST) as path:
        plain = parse_json(read_bytes(path))
        stated = plain.get("format") if isinstance(plain, dict) else None
        if type(stated) is not int or stated <= FORMAT:
            manifest = from_plain(Manifest, plain)
            if problem := manifest.problem() if stated in range(1, FORMAT + 1) else f"there is no format {stated}":
                raise ValueError(problem)
            return Recording(folder, manifest)
    problem = f"this golden has format {stated}, and this simcli reads up to format {FORMAT}"
    raise InputError(problem, file=folder / MANIFEST, remedy="Upgrade simcli.")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        if not path.is_file():
            raise ValueError("it is missing")
        yield path
    except (ValueError, OSError, EOFError, zlib.error, InputError) as error:
        reason = error.problem if isinstance(error, InputError) else getattr(error, "strerror", None) or str(error)
        raise UnusableGolden(f"{path.as_posix()} {_version_control_problem(path) or f'is damaged: {reason}'}") from None


def _version_control_problem(path: Path) -> str | None:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(1 << 20)
            if start.startswith(b"version https://git-lfs"):
                return "is a Git LFS pointer; `git lfs pull` fetches the file"
            if b"\n<<<<<<< " in b"\n" + start:
                return "has merge conflict markers"
    return None


def _decode_ids(data: bytes, path: Path) -> U16:
    # An optimiser may have stored the greys in fewer bits, or in a palette.
    return images.decode_image(data, path)[..., 0].astype(np.uint16)


def _is_state(values: dict[str, Any]) -> bool:
    kinds = set(map(type, values.values()))
    return kinds <= {float} or kinds == {str}


def _is_typed_state(values: dict[str, Any]) -> bool:
    return all(type(v) in (float, bool, str) or (type(v) is int and abs(v) <= 1 << 53) for v in values.values())


def _is_object_stats(values: dict[str, Any]) -> bool:
    box = values.get("box")
    numbers = [values.get("pixels"), *box] if isinstance(box, list) and len(box) == 4 else [None]
    return all(type(number) is int and 0 <= number < 1 << 31 for number in numbers) and "digest" in values


def _is_set(values: dict[str, Any]) -> bool:
    columns = list(values.values())
    return all(
        isinstance(column, list) and len(column) == len(columns[0]) and set(map(type, column)) <= {float}
        for column in columns
    )
