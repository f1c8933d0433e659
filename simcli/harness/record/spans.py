"""Sets of frames, as ascending runs of consecutive ones."""

import bisect
from collections.abc import Sequence

Span = tuple[int, int]
"""A first and a last frame, both included."""


def add_frame(spans: list[Span], frame: int) -> None:
    """Frames must come in ascending order."""
    if spans and spans[-1][1] == frame - 1:
        spans[-1] = (spans[-1][0], frame)
    else:
        spans.append((frame, frame))


def is_among(frame: int, spans: Sequence[Span]) -> bool:
    place = bisect.bisect_left(spans, frame, key=lambda span: span[1])
    return place < len(spans) and spans[place][0] <= frame


def frames_in(spans: Sequence[Span]) -> int:
    return sum(last - first + 1 for first, last in spans)
