"""Frames, numbers, names and commands as they appear in findings."""

import contextlib
import decimal
import json
import math
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simcli.harness.record.spans import Span, frames_in


def frames_phrase(spans: Sequence[Span]) -> str:
    count = frames_in(spans)
    if len(spans) > 3:
        return f"{count:,} frames from {spans[0][0]} to {spans[-1][1]}"
    ranges = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
    return f"frame{'s' * (count > 1)} {ranges}"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest


def number_pair(first: float, second: float) -> tuple[str, str]:
    """Both with just enough digits to show how they differ."""
    whole_digits = max((len(f"{abs(n):.0f}") for n in (first, second) if math.isfinite(n)), default=0)
    for digits in range(whole_digits + 1 if 2 < whole_digits < 10 else 3, 17):
        pair = f"{first + 0.0:#.{digits}g}", f"{second + 0.0:#.{digits}g}"
        if pair[0] != pair[1]:
            return pair
    return repr(first), repr(second)


def value_pair(first: Any, second: Any) -> tuple[str, str]:
    """Likewise for fields of any kind. Whole numbers, flags and text are shown as they are."""
    kinds = {type(first), type(second)}
    if kinds == {float} or (kinds == {float, int} and (first % 1 or second % 1)):
        return number_pair(first, second)
    return shown_value(first), shown_value(second)


def shown_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value[:60] + "…" * (len(value) > 60) if isinstance(value, str) else value, ensure_ascii=False)


def rounded_up(amount: float) -> float:
    """To two digits, as a tolerance to suggest."""
    return float(decimal.Context(prec=2, rounding=decimal.ROUND_CEILING).create_decimal(repr(amount)))


def relative_path(path: Path) -> str:
    """From the working folder even if it lies outside, since another machine has the project somewhere else."""
    with contextlib.suppress(ValueError):  # it is on another drive
        path = Path(os.path.relpath(path))
    return _unlike_an_option(path.as_posix())


def shown_path(path: Path) -> str:
    """From the working folder if it lies in there."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100  # resolve() would rename a linked scene
    shown = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    return _unlike_an_option(shown.as_posix())


def _unlike_an_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def command_line(*words: str) -> str:
    """Quoted for a POSIX shell or, on Windows, for PowerShell."""
    if sys.platform != "win32":
        return shlex.join(("simcli", *words))
    quoted = (w if re.fullmatch(r"[\w./:=-]+", w) else "'" + re.sub("(['‘’])", r"\1\1", w) + "'" for w in words)
    return " ".join(("simcli", *quoted))
