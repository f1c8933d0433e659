"""The manifest of a golden, and the names of its files."""

import re
from dataclasses import dataclass
from functools import cached_property

from simcli.base import limits

FORMAT = 1
PIXEL_REVISION = 1
PHYSICS_REVISION = 1
"""A revision rises when a release corrects a wrong result, which is the only reason for bits to move."""

MANIFEST = "manifest.json"
INPUTS = "inputs.json"
TRAJECTORY = "trajectory.jsonl"
FRAMES = "frames.jsonl"
SETS = "sets.jsonl"
OWN_FILE = re.compile(r"manifest\.json|inputs\.json|(trajectory|frames|sets)\.jsonl(\.gz)?|(frame|ids)_[0-9]{5,7}\.png")
"""Every name that a golden's files can have."""


def picture_file(frame: int) -> str:
    return f"frame_{frame:05d}.png"


def ids_file(frame: int) -> str:
    return f"ids_{frame:05d}.png"


@dataclass(frozen=True)
class FieldList:
    entities: tuple[str, ...]
    fields: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int
    pixel_revision: int
    physics_revision: int
    simcli: str
    driver: str | None
    """Set if GL drew the pictures. Then every frame has one, and they are compared with a tolerance."""
    size: tuple[int, int]
    frames: int
    ticks_per_frame: int
    key_frames: tuple[int, ...]
    blank: bool
    objects: tuple[str, ...]
    """In the order of their ids, from 1."""
    compared: tuple[FieldList, ...]
    files: dict[str, str]
    """The digest of each file's pixels or text."""
    encodings: dict[str, str]
    """The digest of each PNG's bytes. A file that still has them need not be decoded."""

    @property
    def ticks(self) -> int:
        return (self.frames - 1) * self.ticks_per_frame + 1

    @property
    def length(self) -> tuple[int, int]:
        return self.frames, self.ticks_per_frame

    @cached_property
    def listed(self) -> dict[str, frozenset[str]]:
        return {name: frozenset(group.fields) for group in self.compared for name in group.entities}

    def has_picture(self, frame: int) -> bool:
        return picture_file(frame) in self.files

    def stored_name(self, log: str) -> str | None:
        return next((name for name in (log, f"{log}.gz") if name in self.files), None)

    def problem(self) -> str | None:
        if strange := [name for name in self.files if name == MANIFEST or not OWN_FILE.fullmatch(name)]:
            return f"it lists the file {strange[0]!r}, which no golden has"
        if not (0 < self.frames <= limits.FRAMES.most and self.ticks_per_frame > 0 and min(self.size) > 0):
            return "its length or size is out of range"
        pictured = self.key_frames if self.driver is None else range(self.frames)
        needed = [INPUTS, TRAJECTORY, FRAMES, *map(picture_file, pictured), *map(ids_file, pictured)]
        if absent := next((name for name in needed if not self.stored_name(name)), None):
            return f"it does not list {absent}"
        return None
