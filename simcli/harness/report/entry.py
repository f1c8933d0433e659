"""One item in the page's list: a scene, a file, or a numbered sequence of files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from simcli.harness.record.verdict import Span
from simcli.harness.report.cases import Case
from simcli.harness.report.gallery import Shot
from simcli.harness.report.plots import Plot

_MOST_ROWS, _MOST_SPANS = 100, 400


@dataclass
class Entry:
    case: Case
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    commands: Mapping[str, str | None] = field(default_factory=dict)
    tables: Sequence[dict[str, Any]] = ()
    timeline: dict[str, Any] | None = None
    shots: Sequence[Shot] = ()
    """The most telling first."""
    plot: Callable[[], Plot | None] | None = None
    """Called only if there is room for it."""


def table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """One table, or none if it would be empty."""
    shown = {"title": title, "head": head, "rows": rows[:_MOST_ROWS], "more": max(0, len(rows) - _MOST_ROWS)}
    return [shown] if rows else []


def timeline(frames: int, differing: Sequence[Span], ends: tuple[str, str], ticks_per_frame: int = 0) -> dict[str, Any]:
    """Gaps too narrow to see are closed."""
    gap = frames // _MOST_SPANS if len(differing) > _MOST_SPANS else 0
    spans: list[list[int]] = []
    for first, last in differing:
        if spans and first - spans[-1][1] <= gap + 1:
            spans[-1][1] = last
        else:
            spans.append([first, last])
    count = sum(last - first + 1 for first, last in differing)
    return {"frames": frames, "spans": spans, "differing": count, "ends": ends, "ticksPerFrame": ticks_per_frame}
