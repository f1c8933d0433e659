"""The recorded script: events as the short lines that a person would have written, and the file that holds them."""

import errno
import itertools
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import InputError, reason_of
from simcli.formats.atomic import write_atomically
from simcli.model.scene import Event

_DEVICE_VERBS = ("press", "release", "mouse", "cursor", "wheel", "doubleclick")


@dataclass
class _Line:
    start: int
    words: str
    end: int | None = None

    def __str__(self) -> str:
        time = str(self.start) if self.end is None else f"{self.start}..{self.end}"
        return f"{time:<11} {self.words}"


def script_lines(events: Sequence[Event]) -> list[str]:
    """A press and its release become `tap` or `hold`, and a steady mouse becomes a range.

    What an earlier line does at a tick applies before the lines of that tick. So only the events that lead their tick
    are joined to earlier lines: its releases, whose order is of no account, or else one movement.
    """
    lines: list[_Line] = []
    pressed: dict[str, _Line] = {}
    moving: _Line | None = None
    for tick, group in itertools.groupby(events, key=lambda event: event.tick):
        only_releases = True
        for place, event in enumerate(group):
            line, key = _Line(tick, _words(event)), event.subject
            only_releases &= event.verb == "release"
            if event.verb == "release" and (press := pressed.pop(key, None)) and only_releases:
                press.words, press.end = (f"tap {key}", None) if tick == press.start + 1 else (f"hold {key}", tick)
            elif place == 0 and moving and (moving.words, moving.end or moving.start + 1) == (line.words, tick):
                moving.end = tick + 1
            else:
                lines.append(line)
                if event.verb == "press":
                    pressed[key] = line
                elif event.verb == "mouse":
                    moving = line
    return list(map(str, lines))


def _words(event: Event) -> str:
    if event.verb not in _DEVICE_VERBS:
        return event.text.partition(" ")[2]
    numbers = (repr(float(number)).removesuffix(".0") for number in event.numbers)
    return " ".join(filter(None, (event.verb, event.subject, *numbers)))


def check_destination(path: Path, force: bool) -> None:
    """Refuses before the game what would fail after it."""
    if path.is_dir():
        raise InputError("this is a folder, so a script cannot be written there", file=path, remedy="Name a file.")
    if path.is_file() and not force:
        raise InputError("this file exists", file=path, remedy="Choose another name, or pass --force to replace it.")
    if path.is_file() or not path.exists():
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None


def save(path: Path, script: str, force: bool) -> None:
    """A game cannot be played twice, so a script that cannot be written is printed."""
    try:
        if path.is_file() and not force:
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        write_atomically(path, script)
    except (OSError, InputError) as error:
        sys.stdout.write(script)
        reason = reason_of(error)
        raise InputError(reason, file=path, remedy="The recording was printed instead: save it from there.") from None
