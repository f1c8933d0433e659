"""A scene or a compared file, in the one form that every report lists."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

EntryStatus = Literal["pass", "fail", "error"]
DIFF_TITLE = "simcli diff"


@dataclass
class FrameView:
    """The pictures of one frame."""

    files: Mapping[str, Path]
    """By role: expected, actual, diff."""
    facts: dict[str, Any]
    """What the page is told of the frame. It gains `images` if they are embedded."""


@dataclass(frozen=True)
class Accept:
    """The words of a `simcli accept`. Entries with the same `start` can share one."""

    start: tuple[str, ...]
    names: tuple[str, ...]


@dataclass
class Entry:
    name: str
    status: EntryStatus
    cause: str | None
    summary: str
    lines: Sequence[str] = ()
    """What else the text output says of it. The fields after `file` are the page's."""
    file: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    series: "Entry | None" = None
    """For a numbered picture, what holds for all of its series: the name, facts and commands."""
    signature: str = ""
    """A file's `FileResult.signature`. Failures that share one are listed on one line."""
    earlier: bool = False
    """Whether it is left from another run."""
    notes: Sequence[str] = ()
    commands: Mapping[str, str | None] = field(default_factory=dict)
    accept: Accept | None = None
    tables: Sequence[dict[str, Any]] = ()
    timeline: dict[str, Any] | None = None
    shots: Callable[[], list[FrameView]] = list
    """The most telling first. Like `plot`, it reads files, so it is called only if there is room for it."""
    plot: Callable[[], dict[str, Any] | None] | None = None

    @property
    def kind(self) -> tuple[EntryStatus, str | None, str]:
        return self.status, self.cause, Path(self.name).suffix if self.signature else ""

    @property
    def finding(self) -> str:
        said = not self.cause or self.summary.startswith(self.cause)
        return self.summary if said else f"{self.cause}: {self.summary}"


def failures_by_turns(entries: Iterable[Entry]) -> list[Entry]:
    """The failures, in an order in which each kind has a turn before any has another, for lists that are cut short."""
    turns: Counter[object] = Counter()

    def turn(entry: Entry) -> int:
        turns[entry.kind] += 1
        return turns[entry.kind]

    return sorted((entry for entry in entries if entry.status != "pass"), key=turn)


def status_words(title: str) -> dict[str, str]:
    """What `diff` finds is a change, which may well be meant."""
    fail, success = ("changed", "unchanged") if title == DIFF_TITLE else ("failed", "passed")
    return {"fail": fail, "error": "could not run", "pass": success}


def headline(title: str, entries: Iterable[Entry]) -> str:
    statuses: list[str] = [entry.status for entry in entries]
    words = status_words(title)
    counts = (f"{count:,} {word}" for status, word in words.items() if (count := statuses.count(status)))
    return ", ".join(counts) or "nothing was checked"


def shortened(text: str, most: int) -> str:
    """In the middle, since a traceback or a numbered name says most at its end."""
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"
