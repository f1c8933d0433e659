"""Events as the short script that a person would have written."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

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
