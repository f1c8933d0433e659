"""Splits frames or scenes among machines that do not talk to each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from simcli.base.errors import InputError

T = TypeVar("T")

_FORM = "Write INDEX/COUNT, such as 2/8. The first shard is 1."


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
