"""Input scripts: one event a line."""

import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

from simcli.base import limits
from simcli.base.errors import InputError, suggest, warn
from simcli.formats.text import FilePath, read_text
from simcli.model.keys import canonical_key, key_remedy
from simcli.model.rig import Rig, find_clip
from simcli.model.scene import Event, Verb
from simcli.model.spec.document import SceneSpec, TimeSpec
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE

_FORMS = {
    "press": "press KEY", "release": "release KEY", "tap": "tap KEY", "hold": "A..B hold KEY",
    "mouse": "mouse DX DY", "cursor": "cursor X Y", "wheel": "wheel NOTCHES", "doubleclick": "doubleclick",
    "value": "value NAME NUMBER",
    "pause": "pause", "resume": "resume", "camera": "camera MODE",
    "velocity": "velocity NAME X Y Z", "position": "position NAME X Y Z", "impulse": "impulse NAME X Y Z",
    "spawn": "spawn NAME [X Y Z [VX VY VZ]]", "remove": "remove NAME", "clip": "clip NAME CLIP [SPEED] [once|loop]",
}  # fmt: skip
_NUMBER_COUNTS = {
    "mouse": (2,), "cursor": (2,), "wheel": (1,), "velocity": (3,), "position": (3,), "impulse": (3,),
    "spawn": (0, 3, 6), "value": (1,),
}  # fmt: skip
_WORD = re.compile(r'"([^"]+)"|(#.*)|([^\s#]+)')
_TIME = re.compile(r"([0-9]{1,18})|([0-9]{1,18}\.?[0-9]{0,30}|\.[0-9]{1,30})s", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)


class _LineError(Exception):
    """A problem and its remedy; the place is added on the way out."""


@dataclass(frozen=True)
class ScriptContext:
    """What a script is checked against: the clock, and the entities and clips that it may name."""

    spec: SceneSpec
    bodies: Callable[[str], float | None] | None = None
    """The mass of a body set's member, by name, or None. A script that is read alone may address anyone."""
    rigs: Callable[[str], Rig | None] = lambda name: None


def parse_script(text: str, context: ScriptContext, file: str, first_line: int | None = None) -> tuple[Event, ...]:
    """`first_line` is where an inline script starts in its scene file."""
    spans: list[tuple[range, tuple[Verb, str, tuple[float, ...], int, str]]] = []
    count = 0
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        matches = [match for match in _WORD.finditer(line) if match[2] is None]
        if not matches:
            continue
        shown = " ".join(match[0] for match in matches)
        file_line = number + (first_line or 1) - 1
        place = f"line {number}" if first_line is None else f"line {file_line} (line {number} of the script)"
        try:
            for start, end, verb, subject, values in _read_line([m[1] or m[3] for m in matches], context):
                count += end - start
                limits.EVENTS.check(count)
                spans.append((range(start, end), (cast(Verb, verb), subject, values, file_line, shown)))
        except _LineError as error:
            raise InputError(
                f"{error.args[0]} in {shown[:120]!r}", file=file, place=place, remedy=error.args[1]
            ) from None
        except InputError as error:
            raise InputError(error.problem, file=file, place=place, remedy=error.remedy) from None
    events = (Event(tick, *rest) for ticks, rest in spans for tick in ticks)
    return tuple(sorted(events, key=lambda event: event.tick))


def _read_line(words: list[str], context: ScriptContext) -> Iterator[tuple[int, int, str, str, tuple[float, ...]]]:
    """Events, each with its first tick and the one after its last."""
    if (words[1:] and words[1].startswith("..")) or words[0].endswith(".."):
        raise _LineError("the range is split or has no end", "Write the range with no spaces, as in `100..130 hold D`.")
    first, dots, last = words[0].partition("..")
    start = _tick(first, context.spec.time)
    end = _tick(last, context.spec.time) if dots else start + 1
    verb, arguments = (words[1].lower(), words[2:]) if words[1:] else ("", [])
    if verb not in _FORMS:
        raise _LineError(f"unknown event {words[1]!r}" if verb else "no event follows the time", suggest(verb, _FORMS))
    if end < start:
        raise _LineError("the range ends before it starts", "Put the earlier time first.")
    if verb in ("press", "release", "tap", "hold"):
        if bool(dots) != (verb == "hold"):
            raise _LineError("`hold` takes a range, and the other key events one time", "Write `100..130 hold D`.")
        for key in _keys(arguments, verb):
            yield start, start + 1, "release" if verb == "release" else "press", key, ()
            if verb in ("tap", "hold"):
                yield end, end + 1, "release", key, ()
        return
    subject = ""
    if "NAME" in _FORMS[verb] or verb == "camera":
        subject, arguments = _subject(arguments[0] if arguments else "", verb, context), arguments[1:]
    if verb == "clip":
        yield start, end, verb, subject, _playback(subject, arguments, context)
        return
    if len(arguments) not in _NUMBER_COUNTS.get(verb, (0,)):
        raise _LineError(f"wrong number of values after `{verb}`", f"Write `{_FORMS[verb]}`.")
    yield start, end, verb, subject, tuple(_number(word) for word in arguments)


def _playback(name: str, words: list[str], context: ScriptContext) -> tuple[float, ...]:
    if context.bodies is None:
        return ()
    objects = {item.name: item for item in context.spec.object}
    item = objects.get(name) or objects.get(name.rpartition(".")[0])
    if item is None or (rig := context.rigs(item.name)) is None or not rig.clips:
        raise _LineError(f"{name!r} has no clips", "Give it a glTF or GLB model with animations.")
    loop = item.clip_loop
    if words[1:] and words[-1].lower() in ("once", "loop"):
        loop, words = words[-1].lower() == "loop", words[:-1]
    if len(words) not in (1, 2):
        raise _LineError(
            "wrong number of values after `clip`", f"Write `{_FORMS['clip']}`, and quote a name with spaces."
        )
    stops = words[0] == "none" and all(clip.name != "none" for clip in rig.clips)
    return (
        -1.0 if stops else float(find_clip(rig, words[0])),
        _number(words[1]) if words[1:] else item.clip_speed,
        float(loop),
    )


def _tick(word: str, time: TimeSpec) -> int:
    if not (match := _TIME.fullmatch(word)):
        raise _LineError(f"{word!r} is not a time", "Start the line with a tick such as 30, or seconds such as 1.5s.")
    if match[1]:
        return int(match[1])
    # Exact decimals, since 0.175 s × 20 falls just short of its half in floating point.
    per_second = Fraction(repr(time.tick_rate)) if time.dt is None else 1 / Fraction(repr(time.dt))
    return math.floor(Fraction(match[2]) * per_second + Fraction(1, 2))


def _keys(words: list[str], verb: str) -> Iterator[str]:
    if not words:
        raise _LineError("the key is missing", f"Write `{_FORMS[verb]}`.")
    for word in words:
        if (key := canonical_key(word)) is None:
            raise _LineError(f"unknown key {word!r}", key_remedy(word))
        yield key


def _number(word: str) -> float:
    plain = word.replace("−", "-")
    if not _NUMBER.fullmatch(plain[:400]) or len(plain) > 400 or not math.isfinite(float(plain)):
        raise _LineError(
            f"{word[:40]!r} is not a finite number", "Separate numbers by spaces, and use a decimal point."
        )
    return float(plain)


def _subject(name: str, verb: str, context: ScriptContext) -> str:
    spec = context.spec
    if not name:
        raise _LineError("the name is missing", f"Write `{_FORMS[verb]}`.")
    if verb == "value" or context.bodies is None:
        return name
    if verb == "camera":
        return _one_of(name, [DEFAULT_MODE, *(mode.name for mode in spec.camera.mode)], "camera mode")
    if verb == "spawn":
        return _one_of(name, [item.name for item in spec.object if item.spawn], "object with a `spawn` table")
    objects = {item.name: item for item in spec.object}
    template, _, copy = name.rpartition(".")
    target = objects.get(name) or (objects.get(template) if copy.isdecimal() else None)
    if target is not None and (target.name == name) == bool(target.spawn):
        if target.spawn:
            raise _LineError(f"{name!r} is a template", f"Address one of its copies, such as {name}.1.")
        target = None
    mass = target.mass if target else context.bodies(name)
    if target is None and mass is None:
        _one_of(name, [*([] if verb == "remove" else [CAMERA]), *objects], "entity")
    if verb == "impulse" and not mass:
        raise _LineError(f"{name!r} has no mass to take an impulse", "Give it a mass above 0, or set its `velocity`.")
    if verb in ("impulse", "velocity") and target and target.fixed:
        raise _LineError(f"{name!r} is fixed", "Remove `fixed` to let it move.")
    if verb == "remove" and name in (spec.camera.parent, *(o.parent for o in spec.object)):
        raise _LineError(f"{name!r} is a parent", "Only an entity with no children can be removed.")
    return name


def _one_of(name: str, known: list[str], what: str) -> str:
    if name not in known:
        raise _LineError(f"there is no {what} named {name!r}", suggest(name, known))
    return name


def read_standalone_script(path: FilePath, tick_rate: float) -> tuple[SceneSpec, tuple[Event, ...]]:
    """A script file with no scene, and the default scene that lasts until its last event."""
    if not 0 < tick_rate < math.inf:
        raise InputError(f"{tick_rate!r} is not a tick rate", remedy="Give the ticks a second, such as 60.")
    time = TimeSpec(tick_rate=float(tick_rate))
    events = parse_script(read_text(path), ScriptContext(SceneSpec(time=time)), os.fspath(path))
    if not events:
        warn(f"{os.fspath(path)}: the script is empty")
    return SceneSpec(time=replace(time, frames=events[-1].tick + 1 if events else 1)), events
