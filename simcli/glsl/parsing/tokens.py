"""Splits a line of GLSL into tokens."""

import re
from itertools import islice
from typing import NamedTuple

NAME, NUMBER, SIGN, STRAY, END = "name", "number", "sign", "stray", "end"

_TOKEN = re.compile(
    r"""(?P<name>[A-Za-z_]\w*)
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\w*)
      | (?P<sign><<=|>>=|\+\+|--|<<|>>|&&|\|\||\^\^|\#\#|[-+*/%&|^<>=!]=|[-+*/%&|^<>=!~?:;,.(){}\[\]\#])
      | (?P<stray>\S)""",
    re.VERBOSE | re.ASCII,
)
_INTEGER = re.compile(r"(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9]\d{0,30}))([uU]?)")


class Token(NamedTuple):
    kind: str
    text: str
    line: int
    no_expand: bool = False
    """A macro's name that was met inside its own expansion, and so is never expanded."""


def tokenize(text: str, line: int, most: int | None = None) -> list[Token]:
    return [Token(found.lastgroup or STRAY, found[0], line) for found in islice(_TOKEN.finditer(text), most)]


def integer_value(text: str) -> int | None:
    """Of a decimal, octal or hexadecimal literal, with or without its `u`."""
    found = _INTEGER.fullmatch(text)
    if found is None:
        return None
    return int(found[1], 16) if found[1] else int(found[2], 8) if found[2] else int(found[3])
