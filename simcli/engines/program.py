"""Runs any program as an engine, over one line of JSON a tick each way."""

import functools
import json
import os
import re
import shutil
import tempfile
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base import limits
from simcli.base.errors import InputError, suggest
from simcli.engines.drawing import PLANES
from simcli.engines.job import EngineStep, Job, ReplyChecker, at_tick
from simcli.engines.process import EngineProcess
from simcli.formats.arrays import read_array
from simcli.sim.input import Input

_MARK = b"@simcli"
_KEYS = ("state", *PLANES)
_NOT_FINITE = re.compile(r'"(?:\\.|[^"\\])*"|([-+]?)(nan(?:\(\w*\))?|inf(?:inity)?)\b(?<!\w\()', re.IGNORECASE)


def run_program(job: Job, environment: Mapping[str, str]) -> Generator[EngineStep, None, None]:
    first, *arguments = job.engine.spec.command or ()
    # Windows would look for it from simcli's working folder.
    program = shutil.which(job.engine.folder / first) if os.path.dirname(first) else None  # noqa: PTH120
    replies, tick = ReplyChecker(job), 0
    with (
        at_tick(job, lambda: tick),
        tempfile.TemporaryDirectory(prefix="simcli-") as scratch,
        EngineProcess(
            [str(program or first), *arguments], job.engine, {**environment, "SIMCLI_SCRATCH": scratch}
        ) as child,
    ):
        for tick, command in job.inputs():
            draw = replies.wants_picture(tick)
            line = child.timed(functools.partial(_exchange, child, _request(job, tick, command, draw)))
            try:
                reply = _parse(line)
                step = replies.step(tick, reply.get("state"), _pictures(reply, Path(scratch)) if draw else None)
            except InputError as error:
                where = f"{Path(error.file).name}: " if error.file else f"{error.place}: " * bool(error.place)
                raise child.error(where + error.problem, error.remedy) from None
            yield step
        surplus: list[bytes | None] = []
        child.finish(lambda: surplus.append(_next_reply(child)))
        if surplus[0] is not None:
            raise child.error("the engine replied more often than it was asked", "Send one reply for each request.")


def _request(job: Job, tick: int, command: Input, draw: bool) -> bytes:
    request = {
        "tick": tick,
        "dt": job.dt,
        "keys": sorted(command.keys),
        "pressed": command.new_keys,
        "mouse": command.mouse,
        "values": command.values,
        "draw": draw,
        "cursor": command.cursor,
        "wheel": command.wheel,
        "double_click": command.double_click,
    }
    options = {"options": job.engine.spec.options} if tick == 0 and job.engine.spec.options else {}
    return json.dumps(request | options, ensure_ascii=False, default=str).encode() + b"\n"


def _exchange(child: EngineProcess, request: bytes) -> bytes:
    try:
        child.input.write(request)
        child.input.flush()
    except OSError:  # it has ended, and what it printed first belongs in the log
        _next_reply(child)
        raise EOFError from None
    if (reply := _next_reply(child)) is None:
        raise EOFError
    return reply


def _next_reply(child: EngineProcess) -> bytes | None:
    """A log message with no line end may stand before the mark."""
    while line := child.output.readline(limits.ENGINE_OUTPUT.most + 1):
        before, mark, reply = line.partition(_MARK)
        if mark and (not before or reply.lstrip().startswith(b"{")) and len(line) <= limits.ENGINE_OUTPUT.most:
            child.log(before)
            return reply
        child.log(line)
    return None


def _parse(line: bytes) -> dict[str, Any]:
    text = line.decode(errors="replace").strip()
    try:
        try:
            reply = json.loads(text)
        except json.JSONDecodeError:
            reply = json.loads(_NOT_FINITE.sub(_as_python_spells_it, text))
    except (ValueError, RecursionError) as error:
        at = max(0, getattr(error, "pos", 0) - 60)
        problem = f"the reply is not JSON ({getattr(error, 'msg', error)}): {text[at : at + 120]!r}"
        raise InputError(problem, remedy="Send one line, with text in double quotes and decimal points.") from None
    if not isinstance(reply, dict):
        raise InputError(f"the reply is not a JSON object: {text[:120]!r}", remedy='Send {"state": {...}}.')
    for key in reply.keys() - set(_KEYS):
        raise InputError(f"the reply has the unknown key {key!r}", remedy=suggest(key, _KEYS))
    return reply


def _as_python_spells_it(found: re.Match[str]) -> str:
    """C prints `nan`, `-nan` and `inf`, and those should be findings, not broken JSON."""
    if found[2] is None:
        return found[0]
    return "NaN" if found[2][0] in "nN" else found[1].strip("+") + "Infinity"


def _pictures(reply: Mapping[str, Any], scratch: Path) -> dict[str, Any] | None:
    drawn = {key: _read(key, reply[key], scratch) for key in PLANES[:3] if reply.get(key) is not None}
    return drawn | {"names": reply.get("names")} if drawn else None


def _read(key: str, name: Any, scratch: Path) -> Any:
    if not (isinstance(name, str) and name.isprintable() and os.path.isfile(scratch / name)):  # noqa: PTH113
        problem = f"the reply's `{key}` names {name!r}, and there is no such file"
        raise InputError(problem, remedy="Write it into the folder $SIMCLI_SCRATCH, and close it before replying.")
    plane = read_array(scratch / name)
    if key == "depth" and plane.dtype.kind != "f":
        raise InputError("this holds whole numbers, not metres", file=name, remedy="Write depth as PFM or .npy.")
    if key == "color" or plane.ndim < 3:
        return plane
    if key == "depth" or plane.shape[2] < 3 or (plane[..., :3] == plane[..., :1]).all():
        return plane[..., 0]
    red, green, blue = (plane[..., channel].astype(np.int64) for channel in range(3))
    return red << 16 | green << 8 | blue
