"""The statements of an MTL file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.lines import Lines, blocks, read_statements
from simcli.assets.models.surfaces import in_range
from simcli.base.errors import InputError

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?P<vector>[ost]|mm)(?P<numbers>(?: +{_NUMBER}(?= )){{1,3}}) +"
    r"|-(?P<switch>blend[uv]|bm|boost|cc|clamp|colorspace|imfchan|texres|type) +(?P<word>\S+) +",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Statement:
    text: str
    """What follows the keyword."""
    file: Path
    line: int

    @property
    def place(self) -> str:
        return f"line {self.line}"

    def numbers(self, text: str | None = None) -> list[float]:
        data = f"{self.text if text is None else text}\n".encode()
        values = Lines(data, np.array([self.line]), self.file).without_comments().values()
        if not len(values) or not in_range(values).all():
            raise InputError("a finite number is needed here", file=self.file, place=self.place, remedy="Write one.")
        return values.tolist()


@dataclass(frozen=True)
class MapStatement:
    """A texture statement."""

    name: str
    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)
    switches: dict[str, str] = field(default_factory=dict)


Definition = dict[str, Statement]


def read_mtl(source: ModelFiles, path: Path) -> dict[str, Definition]:
    """Each material's statements by keyword. They are made sense of only if a face uses the material."""
    definitions: dict[str, Definition] = {}
    current: Definition = {}
    for block in blocks(read_statements(source, path), path):
        chosen = (block.counts > 1) | (block.keywords == b"newmtl")
        for keyword, (line, text) in zip(block.keywords[chosen].tolist(), block.texts(chosen), strict=True):
            if keyword == b"newmtl":
                current = definitions[text] = {}
            else:
                current[keyword.decode(errors="replace")] = Statement(text, path, line)
    return definitions


def without_comment(name: str) -> str:
    """Names such as `Material #25` and `tex#1.png` are common, so a comment's sign must stand between spaces."""
    return name.partition(" # ")[0].strip()


def parse_map(statement: Statement) -> MapStatement:
    """Options come first. The rest is the file's name, spaces and all."""
    vectors: dict[str, list[float]] = {"s": [], "o": []}
    switches = {}
    position = 0
    while option := _OPTION.match(statement.text, position):
        if option["vector"]:
            vectors[option["vector"].lower()] = statement.numbers(option["numbers"])
        else:
            switches[option["switch"].lower()] = option["word"].lower()
        position = option.end()
    scale, offset = [*vectors["s"], 1.0, 1.0], [*vectors["o"], 0.0, 0.0]
    return MapStatement(
        without_comment(statement.text[position:]), (scale[0], scale[1]), (offset[0], offset[1]), switches
    )
