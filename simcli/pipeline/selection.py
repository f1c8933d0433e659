"""Which frames or scenes a command works on: `--frames` and `--shard`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from simcli.base import limits
from simcli.base.errors import InputError

_NUMBER = r"[0-9]{1,18}"
_SHEET_FRAMES = 12
_FORMS = "Write a count (120), a range (10:20 or 0:100:10) or a list (0,30,59; one frame is `31,`)."
T = TypeVar("T")

_FORM = "Write INDEX/COUNT, such as 2/8. The first shard is 1."


def parse_frames(spec: str | None, length: int) -> Sequence[int]:
    """Ascending frame numbers. Ranges exclude their end, which is the scene's length if left out."""
    text = (spec or "").replace(" ", "")
    if not text:
        return range(length)
    parts = [f":{text}"] if re.fullmatch(_NUMBER, text) else text.removesuffix(",").split(",")
    ranges = [_range(part, length, text) for part in parts]
    for span in ranges:
        limits.FRAMES.check(span[-1] + 1 if span else 0, place=f"--frames {text}")
    frames = ranges[0] if len(ranges) == 1 else sorted(set().union(*ranges))
    if not frames:
        raise InputError("no frame is selected", place=f"--frames {text}", remedy=_FORMS)
    return frames


def sheet_frames(length: int) -> list[int]:
    """A dozen frames from the first to the last."""
    return sorted({index * (length - 1) // (_SHEET_FRAMES - 1) for index in range(_SHEET_FRAMES)})


def _range(part: str, length: int, whole: str) -> range:
    if re.fullmatch(_NUMBER, part):
        return range(int(part), int(part) + 1)
    match = re.fullmatch(rf"({_NUMBER})?:({_NUMBER})?(?::({_NUMBER}))?", part)
    if match is None or int(match[3] or 1) == 0:
        raise InputError(f"{part!r} is not a frame or a range", place=f"--frames {whole}", remedy=_FORMS)
    return range(int(match[1] or 0), int(match[2] or length), int(match[3] or 1))


@dataclass(frozen=True)
class Shard:
    index: int = 1
    """From 1 to `count`."""
    count: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.index <= self.count:
            raise InputError("there is no such shard", place=f"--shard {self}", remedy=_FORM)

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)):
            raise InputError(f"{text!r} is not a shard", place="--shard", remedy=_FORM)
        return cls(int(match[1]), int(match[2]))

    def pick(self, items: Sequence[T]) -> Sequence[T]:
        """Dealt out like cards, since neighbouring frames cost about the same."""
        return items[self.index - 1 :: self.count]
