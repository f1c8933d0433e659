"""Reads the lines of a large text file with array operations, and joins continued lines of OBJ and MTL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.files import EXPORT_AGAIN, ModelFiles
from simcli.base.arrays import F64, I64, U8, Bools
from simcli.base.errors import InputError
from simcli.formats.text import decode_text

_BLOCK = 1 << 20
_KEYWORD_LENGTH = 8
_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(16)])
_SPACE, _NEWLINE = b" \n"
_CONTROLS_TO_SPACES = bytes(_SPACE if byte < _SPACE and byte != _NEWLINE else byte for byte in range(256))
_TYPOGRAPHY = str.maketrans({"\u00a0": " ", "\u202f": " ", "\ufeff": " "})
_MINUS_SIGN = "\u2212".encode()
_WINDOWS_NAN = re.compile(rb"[-+]?(?:1[.,]#[A-Z]+\d*|nan\(\w*\))")
_COMMENT = re.compile(rb"#[^\n]*")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_CONTINUED_LINE = re.compile(r"^(?:[^#\n]*\\[ \t]*\n)+", re.MULTILINE)


def blocks(text: str, file: Path, first_line: int = 1) -> Iterator["Lines"]:
    """The text in pieces that are small enough for their words to take little memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        piece = text[start:end]
        data = (piece if piece.isascii() else piece.translate(_TYPOGRAPHY)).encode(errors="replace")
        data = data.translate(_CONTROLS_TO_SPACES) + (b"" if data.endswith(b"\n") else b"\n")
        count = data.count(b"\n")
        yield Lines(data, np.arange(first_line, first_line + count), file)
        start, first_line = end, first_line + count


@dataclass(frozen=True, eq=False)
class Lines:
    data: bytes
    """Each line ends in LF, and the only other blank is the space."""
    numbers: I64
    """Of each line in its file."""
    file: Path

    def fault(self, row: int | np.integer, problem: str, remedy: str = EXPORT_AGAIN) -> InputError:
        return InputError(problem, file=self.file, place=f"line {self.numbers[row]}", remedy=remedy)

    @cached_property
    def codes(self) -> U8:
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def word_starts(self) -> I64:
        starts = self.codes > _SPACE
        starts[1:] &= self.codes[:-1] <= _SPACE
        return np.flatnonzero(starts)

    @cached_property
    def counts(self) -> I64:
        """Of the words in each line."""
        return np.diff(np.searchsorted(self.word_starts, self._ends), prepend=0)

    @cached_property
    def first_words(self) -> I64:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def keywords(self) -> NDArray[np.bytes_]:
        """The start of each line's first word, in lower case. A line without words has an empty one."""
        letters = self.codes.take(self._indents[:, None] + np.arange(_KEYWORD_LENGTH), mode="clip")
        letters *= np.logical_and.accumulate(letters > _SPACE, axis=1)
        return np.frombuffer(letters.tobytes().lower(), f"S{_KEYWORD_LENGTH}")

    def texts(self, chosen: Bools) -> Iterator[tuple[int, str]]:
        """The number of each chosen line, and what follows its keyword."""
        for row in np.flatnonzero(chosen).tolist():
            line = self.data[self._indents[row] : self._ends[row]]
            yield int(self.numbers[row]), line.partition(b" ")[2].strip().decode()

    def after(self, keyword: bytes) -> "Lines":
        """What follows the keyword in the lines that start with it, without comments."""
        chosen = self.keywords == keyword
        if not chosen.any():
            return Lines(b"", self.numbers[:0], self.file)
        kept = np.repeat(chosen, np.diff(self._ends, prepend=-1))
        for letter in range(len(keyword)):
            kept[self._indents[chosen] + letter] = False
        return Lines(self.codes[kept].tobytes(), self.numbers[chosen], self.file).without_comments()

    def without_comments(self) -> "Lines":
        if b"#" not in self.data and b"(" not in self.data:
            return self
        return self.rewritten(_COMMENT.sub(b"", _WINDOWS_NAN.sub(b"nan", self.data)))

    def rewritten(self, data: bytes) -> "Lines":
        return Lines(data, self.numbers, self.file)

    def values(self) -> F64:
        """Every word as a number. Tools that follow the locale write decimal commas, and then no points."""
        if (plain := self._plain_decimals()) is not None:
            return plain
        data = self.data if self.data.isascii() else self.data.replace(_MINUS_SIGN, b"-")
        words = (data if b"." in data else data.replace(b",", b".")).replace(b"_", b"?").split()
        try:
            return np.fromiter(map(float, words), np.float64, len(words))
        except ValueError:
            index = next(index for index, word in enumerate(words) if not _is_number(word))
        word = self.data.split()[index].decode(errors="replace")[:40]
        remedy = "Write decimal points throughout, and only spaces between numbers." if "," in word else EXPORT_AGAIN
        raise self.fault(self.row_of(index), f"{word!r} is not a number", remedy)

    def columns(self, least: int, most: int, what: str) -> F64:
        """The first `most` numbers of each line, and NaN where it has fewer."""
        values = self.values()
        if (short := self.counts < least).any():
            row = short.argmax()
            raise self.fault(row, f"{what} needs at least {least} numbers, and this one has {self.counts[row]}")
        steps = np.arange(most)
        return np.where(
            steps < self.counts[:, None], values.take(self.first_words[:, None] + steps, mode="clip"), np.nan
        )

    def row_of(self, word: int | np.integer) -> int:
        return int(np.searchsorted(self.first_words + self.counts, word, side="right"))

    def _plain_decimals(self) -> F64 | None:
        """A faster way for words like -12.345, or None if there are others.

        Where the digits and the power of ten are both exact doubles, their quotient is the correctly rounded value
        (Clinger, 1990).
        """
        if not self.data.strip() or self.data.translate(None, b"0123456789.- \n"):
            return None
        starts = self.word_starts
        ends = np.flatnonzero((self.codes[:-1] > _SPACE) & (self.codes[1:] <= _SPACE)) + 1
        negative, points = self.codes[starts] == ord("-"), np.flatnonzero(self.codes == ord("."))
        pointed = np.searchsorted(ends, points)
        digits = ends - starts - negative
        digits[pointed] -= 1
        stray_signs = self.data.count(b"-") - np.count_nonzero(negative)
        if stray_signs or not np.diff(pointed).all() or digits.min() < 1 or digits.max() >= len(_POWERS_OF_TEN):
            return None
        values = np.fromstring(self.data.translate(None, b".-"), np.int64, sep=" ").astype(np.float64)
        values[pointed] /= _POWERS_OF_TEN[ends[pointed] - points - 1]
        return np.where(negative, -values, values)

    @cached_property
    def _ends(self) -> I64:
        return np.flatnonzero(self.codes == _NEWLINE)

    @cached_property
    def _indents(self) -> I64:
        """Where each line's first word starts, or its end if it has none."""
        return np.minimum(np.append(self.word_starts, len(self.data))[self.first_words], self._ends)


def _is_number(word: bytes) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def read_statements(source: ModelFiles, path: Path) -> str:
    """Joins lines that end in a backslash. Empty lines take their place, so that later lines keep their numbers."""
    text = decode_text(source.read(path), path)
    if not _CONTINUATION.search(text):
        return text
    return _CONTINUED_LINE.sub(lambda lines: "\n" * lines[0].count("\n") + _CONTINUATION.sub(" ", lines[0]), text)
