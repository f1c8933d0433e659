"""A frame's files. Each PNG carries a seal: a digest of what it was drawn from, and of its own bytes."""

import stat
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
import xxhash

from simcli.formats import png
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.fingerprints import bare_scene, bare_snapshot, build_id, fingerprint

_HEADER_BYTES = len(png.header(1, 1, 8, 0))


@dataclass(frozen=True)
class FrameFiles:
    """Encodes frames as files by name. It is picklable and touches no disk to do so, so any worker can run it."""

    inputs: str
    """The digest of what all frames share."""
    ticks_per_frame: int
    near: float
    far: float

    @classmethod
    def of(cls, scene: Scene, size: tuple[int, int], driver: str) -> Self:
        inputs = fingerprint(build_id(), driver, size, bare_scene(scene))
        return cls(inputs, scene.spec.time.ticks_per_frame, scene.spec.camera.near, scene.spec.camera.far)

    def __call__(self, snapshot: Snapshot, frame: Frame) -> dict[str, bytes]:
        color, depth, exact_depth, ids = self._names(snapshot)
        key = self._key(snapshot)
        files = {color: _sealed(png.encode_png(frame.color), key + color)}
        if frame.depth is not None:
            exact = BytesIO()
            np.save(exact, frame.depth)
            files[exact_depth] = exact.getvalue()
            share = np.clip((frame.depth.astype(np.float64) - self.near) / (self.far - self.near), 0.0, 1.0)
            levels = np.rint(share * 65535).astype(np.uint16)
            files[depth] = _sealed(png.encode_png(levels), key + depth, files[exact_depth])
        if frame.ids is not None:
            files[ids] = _sealed(png.encode_png(frame.ids.astype(np.uint16)), key + ids)
        return files

    def are_in(self, folder: Path, snapshot: Snapshot, with_depth: bool, with_ids: bool) -> bool:
        """Whether the folder holds this snapshot's files, whole and untouched."""
        color, depth, exact_depth, ids = self._names(snapshot)
        if not (picture := _read(folder / color)):
            return False
        key = self._key(snapshot)
        return (
            _is_intact(picture, key + color)
            and (not with_depth or _is_intact(_read(folder / depth), key + depth, _read(folder / exact_depth)))
            and (not with_ids or _is_intact(_read(folder / ids), key + ids))
        )

    def _names(self, snapshot: Snapshot) -> tuple[str, str, str, str]:
        number = f"{snapshot.state.tick // self.ticks_per_frame:05d}"
        return f"frame_{number}.png", f"depth_{number}.png", f"depth_{number}.npy", f"ids_{number}.png"

    def _key(self, snapshot: Snapshot) -> str:
        return fingerprint(self.inputs, bare_snapshot(snapshot))


def _seal(key: str, *covered: bytes | memoryview) -> bytes:
    digest = xxhash.xxh3_128(key.encode())
    for part in covered:
        digest.update(part)
    return png.chunk(b"tEXt", b"simcli\0" + digest.hexdigest().encode())


def _sealed(plain: bytes, key: str, companion: bytes = b"") -> bytes:
    """`companion` is a file that has no room for a seal of its own."""
    head, rest = plain[:_HEADER_BYTES], memoryview(plain)[_HEADER_BYTES:]
    return b"".join((head, _seal(key, head, rest, companion), rest))


def _is_intact(data: bytes, key: str, companion: bytes = b"") -> bool:
    end = _HEADER_BYTES + len(_seal(""))
    return data[_HEADER_BYTES:end] == _seal(key, data[:_HEADER_BYTES], memoryview(data)[end:], companion)


def _read(path: Path) -> bytes:
    """Empty for anything but a plain file that can be read."""
    try:
        return path.read_bytes() if stat.S_ISREG(path.lstat().st_mode) else b""
    except OSError:
        return b""
