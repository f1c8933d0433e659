"""A shader's text with its includes pasted in, and the way back from each line to the user's file."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from simcli.base.errors import InputError
from simcli.base.limits import Limit
from simcli.glsl import limits

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_INCLUDE = re.compile(r"\s*#\s*include\b\s*(?:\"([^\"]+)\"|<([^>]+)>)?\s*(.*)")
_ONCE = re.compile(r"\s*#\s*pragma\s+once\s*")
_INCLUDE_EXTENSION = re.compile(r"\s*#\s*extension\s+GL_(GOOGLE_include_directive|ARB_shading_language_include)\b")
_VERSION = re.compile(r"\s*#\s*version\b")
# Stand-ins for the line ends that do not end a directive: those in a comment, and those after a backslash.
_IN_COMMENT, _CONTINUED = "\x00", "\x01"

Origin = tuple[str, int, str]
"""A file, the number of a line in it, and that line as it was written."""


class Unsupported(InputError):
    """Valid GLSL that the software engines do not draw."""


@dataclass(frozen=True)
class ShaderSource:
    file: str
    text: str
    """Without comments, continued lines or includes."""
    origins: tuple[Origin, ...]
    """One for each line of the text."""

    def origin(self, line: int) -> Origin:
        return self.origins[min(max(line, 1), len(self.origins)) - 1]

    def error(self, line: int, problem: str, remedy: str = "", kind: type[InputError] = InputError) -> InputError:
        return _error(self.origin(line), problem, remedy, kind)

    def unsupported(self, line: int, what: str) -> InputError:
        return self.error(line, f"the software back ends do not support {what}", "Use `--backend gl`.", Unsupported)

    def check(self, limit: Limit, amount: int, line: int) -> None:
        if amount > limit.most:
            file, number, _ = self.origin(line)
            limit.check(amount, file=file, place=f"line {number}")

    def wrapped(self, before: str, after: str) -> "ShaderSource":
        """Between two pieces of code, whose errors are placed at its first and last lines. `#version` stays first."""
        lines, head, tail = self.text.split("\n"), before.splitlines(), after.splitlines()
        start = next((index + 1 for index, line in enumerate(lines) if _VERSION.match(line)), 0)
        origins = self.origins[:start] + self.origins[:1] * len(head) + self.origins[start:]
        text = "\n".join([*lines[:start], *head, *lines[start:], *tail])
        return ShaderSource(self.file, text, origins + self.origins[-1:] * len(tail))


def expand(text: str, file: str, read: Callable[[str], str] | None = None) -> ShaderSource:
    """`read` gives the text at a path, which is relative to the including file.

    No `#if` is evaluated yet, so an include that fails becomes an `#error`, which matters only if it is reached.
    """
    includer = _Includer(read)
    includer.paste(text, file, (os.path.normpath(file),))
    return ShaderSource(file, "\n".join(includer.lines), tuple(includer.origins))


class _Includer:
    def __init__(self, read: Callable[[str], str] | None) -> None:
        self.lines: list[str] = []
        self.origins: list[Origin] = []
        self._read = read
        self._characters = self._line_count = self._includes = 0
        self._guards: dict[str, str] = {}

    def paste(self, text: str, file: str, open_files: tuple[str, ...]) -> None:
        self._characters += len(text)
        limits.CHARACTERS.check(self._characters, file=file)
        written = re.split(r"\r\n?|\n", text.removeprefix("\ufeff").rstrip())
        self._line_count += len(written)
        limits.LINES.check(self._line_count, file=file)
        origins = [(file, number, line) for number, line in enumerate(written, 1)]
        lines = _logical_lines("\n".join(written), origins)
        once = any(map(_ONCE.fullmatch, lines))
        if once:
            guard = self._guards.setdefault(open_files[-1], f"simcli_once_{len(self._guards)}")
            if len(open_files) > 1:
                self._add(f"#ifndef {guard}", origins[0])
                self._add(f"#define {guard}", origins[0])
        for line, origin in zip(lines, origins, strict=True):
            if found := _INCLUDE.match(line):
                self._include(None if found[3] else found[1] or found[2], origin, open_files)
            else:
                dropped = _ONCE.fullmatch(line) or _INCLUDE_EXTENSION.match(line)
                self._add("" if dropped or (len(open_files) > 1 and _VERSION.match(line)) else line, origin)
        if once and len(open_files) > 1:
            self._add("#endif", origins[-1])

    def _include(self, name: str | None, origin: Origin, open_files: tuple[str, ...]) -> None:
        file, number, _ = origin
        self._includes += 1
        limits.INCLUDES.check(self._includes, file=file, place=f"line {number}")
        limits.NESTING.check(len(open_files), file=file, place=f"line {number}")
        if name is None or self._read is None:
            problem = "#include needs a file name in quotes" if name is None else "this shader has no folder"
            return self._add(f"#error {problem}", origin)
        path = os.path.normpath(os.path.join(os.path.dirname(file), name.replace("\\", "/")))  # noqa: PTH118, PTH120
        if path in open_files:
            return self._add("", origin)
        try:
            text = self._read(path)
        except InputError as error:
            complaint = f"cannot include {name}: {error.problem}. {error.remedy}".rstrip(". ")
            return self._add(f"#error {' '.join(complaint.split())}", origin)
        return self.paste(text, path, (*open_files, path))

    def _add(self, line: str, origin: Origin) -> None:
        self.lines.append(line)
        self.origins.append(origin)


def _logical_lines(text: str, origins: list[Origin]) -> list[str]:
    """As many lines as the text has. One that is continued takes in the next, which is left blank."""

    def blank(comment: re.Match[str]) -> str:
        if comment[1] == "":
            raise _error(origins[text.count("\n", 0, comment.start())], "this comment never ends", "Close it with */.")
        return " " + _IN_COMMENT * comment[0].count("\n")

    code = _COMMENT.sub(blank, text.replace(_IN_COMMENT, "\x02").replace(_CONTINUED, "\x02"))
    lines: list[str] = []
    for line in re.sub(r"\\[ \t]*\n", _CONTINUED, code).split("\n"):
        start = len(line) - len(line.lstrip(" \t" + _IN_COMMENT))
        if line.startswith("#", start):
            line = line[:start] + line[start:].replace(_IN_COMMENT, _CONTINUED)
        for part in line.split(_IN_COMMENT):
            lines += [part.replace(_CONTINUED, ""), *[""] * part.count(_CONTINUED)]
    return lines


def _error(origin: Origin, problem: str, remedy: str, kind: type[InputError] = InputError) -> InputError:
    file, number, written = origin
    message = f"{problem}{'' if problem.endswith(('?', '!', '.')) else '.'} {remedy}" if remedy else problem
    quoted = "".join(letter if letter.isprintable() else " " for letter in written.strip()[:200])
    return kind(f"{message}\n  {number} | {quoted}", file=file, place=f"line {number}")
