"""TOML text to plain tables, and `--set` overrides on them."""

import re
import tomllib
from typing import Any

from simcli.base import limits
from simcli.base.errors import InputError, suggest
from simcli.scene.places import KeyPath, Source

_ARRAYS_OF_TABLES = {"object", "light", "bodies", "force", "pass", "expect", "mode", "animate"}
_ALTERNATIVES = {"dt": "tick_rate", "tick_rate": "dt", "script": "file", "file": "script"}
# tomllib takes quadratic time over a key with very many dots.
_ENDLESS_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:[\w\"' \t-]++\.){{{limits.NESTING.most}}}", re.MULTILINE)


def parse_document(source: Source) -> dict[str, Any]:
    too_deep = limits.NESTING.most + 1
    if _ENDLESS_KEY.search(source.text):
        limits.NESTING.check(too_deep, file=source.file)
    try:
        document = tomllib.loads(source.text)
    except RecursionError:
        limits.NESTING.check(too_deep, file=source.file)
        raise
    except ValueError as error:
        raise _syntax_error(source, str(error)) from None
    limits.NESTING.check(limits.depth_of(document), file=source.file)
    return document


def apply_override(document: dict[str, Any], assignment: str, source: Source) -> None:
    """Applies `camera.fov=40`. An item of a list is chosen by its name or its number: `object.box.scale=2`."""
    key, equals, text = assignment.partition("=")
    parts = re.sub(r"\[(\d+)\]", r".\1", key.strip()).split(".")
    if not equals or not all(parts):
        raise InputError("expected KEY=VALUE", place=f"--set {assignment}", remedy="For example: --set camera.fov=40")
    limits.NESTING.check(len(parts), place="--set")
    node: Any = document
    path: KeyPath = ()
    while parts:
        step, parts = _next_step(node, parts, assignment, source)
        path = (*path, step)
        if not parts:
            node[step] = _parse_value(text.strip())
        elif isinstance(node, dict) and step not in node:
            node[step] = [] if step in _ARRAYS_OF_TABLES or parts[0].isdecimal() else {}
            source.overridden.append(path)
        if not parts and path[0] in ("time", "input") and len(path) == 2 and step in _ALTERNATIVES:
            node.pop(_ALTERNATIVES[str(step)], None)
        node = node[step]
    source.overridden.append(path)


def _next_step(node: Any, parts: list[str], assignment: str, source: Source) -> tuple[str | int, list[str]]:
    if isinstance(node, dict):
        return parts[0], parts[1:]
    where = f"--set {assignment}"
    if not isinstance(node, list):
        raise InputError(
            f"{node!r} has no part {parts[0]!r}", file=source.file, place=where, remedy="Set it as a whole."
        )
    names = [item.get("name") if isinstance(item, dict) else None for item in node]
    for length in range(len(parts), 0, -1):  # a name may hold dots
        if (name := ".".join(parts[:length])) in names:
            return names.index(name), parts[length:]
    if parts[0].isdecimal() and len(parts[0]) < 9:
        if int(parts[0]) == len(node) and parts[1:]:
            node.append({})
        if int(parts[0]) < len(node):
            return int(parts[0]), parts[1:]
    known = [name for name in names if isinstance(name, str)]
    remedy = suggest(parts[0], known) if known else f"The list has {len(node)} items, numbered from 0."
    raise InputError(f"there is no item {parts[0]!r}", file=source.file, place=where, remedy=remedy)


def _parse_value(text: str) -> Any:
    """A TOML value or, so that the shell need not be given quotes, the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def _syntax_error(source: Source, message: str) -> InputError:
    problem, place, line = message, "", ""
    if found := re.fullmatch(r"(.*) \(at (line (\d+), column \d+|end of document)\)", message, re.DOTALL):
        problem, place = found[1], found[2]
        line = source.text.split("\n")[int(found[3]) - 1].strip()[:120] if found[3] else ""
    problem = f"not valid TOML: {problem[:1].lower()}{problem[1:]}" + (f" in {line!r}" if line else "")
    return InputError(problem, file=source.file, place=place, remedy=_syntax_remedy(line))


def _syntax_remedy(line: str) -> str:
    if re.search("[“”‘’]", line):
        return "Use straight quotes."
    if "\\" in line:
        return "Write paths with /, or put them in 'single quotes'."
    if "\xa0" in line:
        return "Replace the no-break space with a plain one."
    if re.search(r"=\s*-?\d+,\d", line):
        return "Write decimals with a point."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "Write true and false in lower case."
    if re.search(r"=\s*[#A-Za-z]", line):
        return "Put text and colours in quotes."
    return "Mend that line."
