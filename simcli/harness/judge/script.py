"""Finds the input that led to a difference of state."""

import operator
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from simcli.harness.judge.edits import Edits
from simcli.harness.record.inputs import changed_keys
from simcli.harness.record.manifest import TRAJECTORY
from simcli.harness.record.recording import Recording
from simcli.harness.record.verdict import InputChange, ScriptLine


@dataclass(frozen=True)
class BlamedInput:
    lines: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    """The golden's lines whose removal is to blame."""
    changes: tuple[InputChange, ...] = ()
    recent: tuple[ScriptLine, ...] = ()
    """For a loop, these two stand in for a script: its last changed input, and its inputs up to the tick."""


def blame_script(
    tick: int, edits: Edits, script: Sequence[ScriptLine], matters: Callable[[str], bool], look_back: bool = False
) -> BlamedInput:
    """Blames the last edit of the script before the tick, or else the input just before it.

    Only events that `matters` accepts count. With `look_back`, the last input does however long ago it was.
    """

    def sides(when: int) -> list[list[str]]:
        return [list(filter(matters, side.events_at(when))) for side in (edits.expected, edits.actual)]

    keys = changed_keys(edits.expected.script, edits.actual.script)
    edited = [int(key) for key in keys if re.fullmatch("[0-9]{1,20}", key) and int(key) < tick]
    latest = max((line.tick for line in script if look_back and line.tick < tick), default=tick - 1)
    when = max((when for when in edited if operator.ne(*sides(when))), default=latest)
    if any(sides(tick - 1)) and (edits.settings or edits.objects):  # another edit explains a split right after input
        when = tick - 1
    before, now = sides(when)
    given = edits.actual.events_at(when)
    texts = [line.text for line in script if line.tick == when] or [edits.actual.line_of(when, e) for e in given]
    lines = [(text, event) for text, event in zip(texts, given, strict=False) if matters(event)]
    added = [text for text, event in lines if event not in before]
    if not added and (dropped := [edits.expected.line_of(when, event) for event in before if event not in now]):
        return BlamedInput(dropped=tuple(dropped))
    return BlamedInput(tuple(dict.fromkeys(added or (text for text, _ in lines))))


def blame_loop(tick: int, expected: Recording, actual: Recording) -> BlamedInput:
    """A loop has no script, but each tick may carry its input. Blames the last input that is not the golden's."""
    given: deque[ScriptLine] = deque(maxlen=100)
    change = None
    for number, *heads in zip(range(tick + 1), expected.heads(TRAJECTORY), actual.heads(TRAJECTORY), strict=False):
        before, after = (None if head.get("input") is None else str(head["input"]) for head in heads)
        if after:
            given.append(ScriptLine(number - 1, after))
        if before != after:
            change = InputChange("script", str(number), before, after)
    if change is None:
        return BlamedInput(tuple(line.text for line in given)[-1:], recent=tuple(given))
    if change.actual:
        return BlamedInput((change.actual,), changes=(change,), recent=tuple(given))
    return BlamedInput(dropped=(change.expected or "",), changes=(change,), recent=tuple(given))
