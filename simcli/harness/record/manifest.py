"""The manifest of a golden, and the names of its files."""

import dataclasses
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from simcli.base import limits
from simcli.harness.record.typed_json import to_json

FORMAT = 2

MANIFEST = "manifest.json"
INPUTS = "inputs.json"
TRAJECTORY = "trajectory.jsonl"
FRAMES = "frames.jsonl"
SETS = "sets.jsonl"
INVENTORY = "inventory.json"
OWN_FILE = re.compile(
    r"(manifest|inputs|inventory)\.json|(trajectory|frames|sets)\.jsonl(\.gz)?|(frame|ids|depth)_[0-9]{5,7}\.png"
)
"""Every name that a golden's files can have."""


def picture_file(frame: int) -> str:
    return f"frame_{frame:05d}.png"


def ids_file(frame: int) -> str:
    return f"ids_{frame:05d}.png"


def depth_file(frame: int) -> str:
    return f"depth_{frame:05d}.png"


@dataclass(frozen=True)
class RunInfo:
    """What format 2 adds."""

    source: Literal["scene", "engine", "loop"]
    ticks: int
    store_every: int
    """0 for an exact golden."""
    has_state: bool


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
    """Set if simcli drew the pictures with GL. They are then compared under a tolerance."""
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
    run: RunInfo | None = None

    @property
    def ticks(self) -> int:
        return self.run.ticks if self.run else (self.frames - 1) * self.ticks_per_frame + 1

    @property
    def length(self) -> tuple[int, int, int]:
        return self.frames, self.ticks, self.ticks_per_frame

    @property
    def of_engine(self) -> bool:
        """Whether an engine or a test's loop made it. All their fields are compared, and may be of any type."""
        return self.run is not None and self.run.source != "scene"

    @property
    def has_state(self) -> bool:
        return self.run is None or self.run.has_state

    @property
    def has_inventory(self) -> bool:
        return INVENTORY in self.files

    @property
    def store_every(self) -> int:
        return self.run.store_every if self.run else int(self.driver is not None)

    def to_json(self) -> str:
        return to_json({key: value for key, value in dataclasses.asdict(self).items() if value or key != "run"})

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
        least = 0 if self.of_engine else 1
        if (
            not least
            <= min(self.frames, self.ticks, self.ticks_per_frame, *self.size)
            <= self.frames
            <= limits.FRAMES.most
        ):
            return "its length or size is out of range"
        if (self.format == 1) != (self.run is None) or self.store_every < 0:
            return "its keys do not fit its format"
        pictured = [*self.key_frames, *(range(0, self.frames, self.store_every) if self.store_every else ())]
        needed = [INPUTS, TRAJECTORY, FRAMES, *map(picture_file, pictured), *map(ids_file, pictured * least)]
        if absent := next((name for name in needed if not self.stored_name(name)), None):
            return f"it does not list {absent}"
        return None
