"""Where in a scene file a value stands, for error messages."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from simcli.base.errors import InputError
from simcli.base.limits import Limit

if TYPE_CHECKING:
    from simcli.assets.models import ModelFile

KeyPath = tuple[str | int, ...]

_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.\"' -]+?)\s*\]\]?\s*(?:#.*)?$")
_ASSIGNMENT = re.compile(r"\s*([\w\"'-][\w.\"' -]*)=")
_LONG_QUOTES = re.compile(r"\"\"\"|'''")


@dataclass
class SceneText:
    """A scene's file and text, and what loading has met so far. A scene built in code has no text."""

    file: str
    folder: Path
    text: str = ""
    overridden: list[KeyPath] = field(default_factory=list)
    references: list[tuple["Place", str]] = field(default_factory=list)
    """The entity names that were met, to be checked once all names are known."""
    models: dict[Path, "ModelFile"] = field(default_factory=dict)
    """Model files that have been read already."""

    def line_of(self, path: KeyPath) -> int | None:
        """The line of a key, or of the nearest table around it. tomllib keeps no positions, so this scans the text."""
        for length in range(len(path), 0, -1):
            if (line := self._lines.get(path[:length])) is not None:
                return line
        return None

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        lines: dict[KeyPath, int] = {}
        lengths: dict[KeyPath, int] = {}
        table: KeyPath = ()
        in_string = False
        for number, line in enumerate(self.text.split("\n"), 1):
            if not in_string and (header := _HEADER.match(line[:500])):
                table = _enter(_split_key(header[2]), header[1] == "[[", lengths)
                lines.setdefault(table, number)
                lines.setdefault(table[:-1], number)
            elif not in_string and (assignment := _ASSIGNMENT.match(line[:500])):
                lines.setdefault((*table, *_split_key(assignment[1])), number)
            if in_string or not line.lstrip().startswith("#"):
                in_string ^= len(_LONG_QUOTES.findall(line)) % 2 == 1
        return lines


@dataclass(frozen=True)
class Place:
    source: SceneText
    path: KeyPath = ()

    def __truediv__(self, key: str | int) -> "Place":
        return Place(self.source, (*self.path, key))

    @property
    def is_overridden(self) -> bool:
        return any(self.path[: len(path)] == path for path in self.source.overridden)

    def __str__(self) -> str:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).removeprefix(".")
        key = key if key.isprintable() else ascii(key)
        if self.is_overridden:
            return f"--set {key}"
        line = self.source.line_of(self.path)
        return key if line is None else f"line {line}, {key}"

    def error(self, problem: str, remedy: str = "") -> InputError:
        return InputError(problem, file=self.source.file, place=str(self), remedy=remedy)

    def within(self, limit: Limit, amount: float) -> None:
        if amount > limit.most:
            limit.check(amount, file=self.source.file, place=str(self))


def _split_key(dotted: str) -> list[str]:
    return [part.strip(" \"'") for part in dotted.split(".")]


def _enter(keys: list[str], is_array: bool, lengths: dict[KeyPath, int]) -> KeyPath:
    table: KeyPath = ()
    for depth, key in enumerate(keys, 1):
        table = (*table, key)
        if is_array and depth == len(keys):
            lengths[table] = lengths.get(table, 0) + 1
        if table in lengths:
            table = (*table, lengths[table] - 1)
    return table
