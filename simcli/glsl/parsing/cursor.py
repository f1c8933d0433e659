"""A place in a list of tokens, and the words that GLSL keeps for itself."""

import re
from collections.abc import Callable
from typing import TypeVar

from simcli.base.errors import InputError
from simcli.glsl import limits
from simcli.glsl.dialect import Dialect
from simcli.glsl.parsing.tokens import END, NAME, Token
from simcli.glsl.source import ShaderSource
from simcli.glsl.types import BASIC

PRECISIONS = ("lowp", "mediump", "highp")
STORAGES = ("const", "uniform", "in", "out", "inout", "attribute", "varying")
INTERPOLATIONS = ("flat", "smooth", "noperspective")
_QUALIFIERS = frozenset((*PRECISIONS, *STORAGES, *INTERPOLATIONS, "centroid", "invariant", "layout"))
KEYWORDS = _QUALIFIERS | frozenset(
    "break case continue default discard do else false for if precision return struct switch true while".split()  # noqa: SIM905
)
_RESERVED = re.compile(
    "active|asm|cast|class|common|enum|extern|external|filter|fixed|goto|half|inline|input|interface|long|namespace"
    "|noinline|output|partition|public|short|sizeof|static|superp|template|this|typedef|union|unsigned|using|volatile"
    "|[fh]vec[234]|sampler3DRect"
)
_DOUBLES = re.compile("double|dvec[234]|dmat[234](x[234])?")
_IMAGES = re.compile("[iu]?image([123]D|Cube|[12]DArray|Buffer)")
_LATER_KEYWORDS = re.compile(r"buffer|coherent|patch|readonly|restrict|sample|shared|subroutine|writeonly|atomic_uint")

T = TypeVar("T")


class Cursor:
    """The base of the parsers."""

    def __init__(self, tokens: list[Token], source: ShaderSource, dialect: Dialect) -> None:
        self._tokens = [*tokens, *[Token(END, "", tokens[-1].line if tokens else 1)] * 3]
        self._source, self._dialect = source, dialect
        self._qualifiers = _QUALIFIERS | {"precise"} if dialect.has(400) else _QUALIFIERS
        self._at = self._depth = 0

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _peek(self, ahead: int) -> Token:
        return self._tokens[self._at + ahead]

    def _take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _accept(self, text: str) -> bool:
        found = self._tokens[self._at].text == text
        self._at += found
        return found

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._unexpected(f"`{text}`", self._peek(-1).line if text == ";" else None)

    def _unexpected(self, wanted: str, line: int | None = None) -> InputError:
        token = self._next
        if self._dialect.exceeds_330:
            for near in self._tokens[max(self._at - 2, 0) : self._at + 1]:
                if _LATER_KEYWORDS.fullmatch(near.text):
                    return self._source.unsupported(near.line, f"`{near.text}`")
        found = "the end of the file" if token.kind == END else f"`{token.text[:60]}`"
        return self._source.error(line or token.line, f"expected {wanted}, and found {found}")

    def _descend(self) -> None:
        self._depth += 1
        self._source.check(limits.NESTING, self._depth, self._next.line)

    def _list(self, item: Callable[[], T], closing: str) -> tuple[T, ...]:
        if self._next.text == "void" and self._peek(1).text == closing:
            self._take()
        if self._accept(closing):
            return ()
        items = [item()]
        while self._accept(","):
            items.append(item())
        self._expect(closing)
        return tuple(items)

    def _word(self, wanted: str) -> Token:
        """A name, which may be that of a type."""
        token = self._next
        if token.kind != NAME or token.text in KEYWORDS:
            raise self._unexpected(wanted)
        if _DOUBLES.fullmatch(token.text) and self._dialect.exceeds_330:
            raise self._source.unsupported(token.line, "double precision")
        if _IMAGES.fullmatch(token.text) and self._dialect.exceeds_330:
            raise self._source.unsupported(token.line, "images")
        if any(words.fullmatch(token.text) for words in (_RESERVED, _DOUBLES, _IMAGES)):
            raise self._source.error(token.line, f"`{token.text}` is a reserved word in GLSL 3.30")
        return self._take()

    def _name(self) -> Token:
        if self._next.text in BASIC:
            raise self._unexpected("a name")
        return self._word("a name")

    def _after_brackets(self) -> Token:
        """What follows the next token and the brackets after it."""
        ahead = 1
        level = 0
        while (token := self._peek(ahead)).kind != END and (level or token.text == "["):
            level += (token.text == "[") - (token.text == "]")
            self._source.check(limits.NESTING, level, token.line)
            ahead += 1
        return token
