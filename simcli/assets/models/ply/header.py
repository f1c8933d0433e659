"""The header of a PLY file."""

import re
from dataclasses import dataclass, field

from simcli.assets.models.files import ModelFiles
from simcli.formats.text import decode_text

_END = re.compile(rb"(?<=[\r\n])[ \t]*end_header[ \t]*(?:\r\n|\n|\r|\Z)", re.IGNORECASE)
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float16": "f2", "float": "f4", "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip


@dataclass(frozen=True)
class Property:
    name: str
    type: str
    count_type: str = ""
    """Only a list has one."""


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    byte_order: str
    """Empty for ASCII."""
    elements: list[Element]
    textures: list[tuple[str, str]]
    """The name of each file, and the place that names it."""
    size: int
    lines: int


def read_header(source: ModelFiles, data: bytes) -> Header:
    if not data[:100].lstrip().lower().startswith(b"ply"):
        raise source.fault("line 1", "a PLY file starts with 'ply'", "Check that this is a PLY file.")
    if not (end := _END.search(data)):
        raise source.fault("header", "the file ends before 'end_header'")
    lines = decode_text(data[: end.start()].replace(b"\0", b" "), source.path).split("\n")
    byte_order = None
    elements: list[Element] = []
    textures = []
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        match line.lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                byte_order = _BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                elements.append(Element(name, int(count)))
            case ["property", "list", count, kind, name] if elements and {count, kind} <= _TYPES.keys():
                elements[-1].properties.append(Property(name, _TYPES[kind], _TYPES[count]))
            case ["property", kind, name, *_] if elements and kind in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[kind]))
            case ["comment", "texturefile", _, *_]:
                textures.append((line.split(maxsplit=2)[2].strip(), place))
            case ["format" | "element" | "property", *_]:
                raise source.fault(place, f"cannot make sense of {line.strip()[:80]!r}")
    if byte_order is None:
        raise source.fault("header", "the 'format' line is missing")
    return Header(byte_order, elements, textures, end.end(), len(lines))
