"""TOML text to plain tables."""

import re
import tomllib
from typing import Any

from simcli.base import limits
from simcli.base.errors import InputError
from simcli.scene.places import SceneText

# tomllib takes quadratic time over a key with very many dots.
_ENDLESS_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:[\w\"' \t-]++\.){{{limits.NESTING.most}}}", re.MULTILINE)


def parse_document(source: SceneText) -> dict[str, Any]:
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


def _syntax_error(source: SceneText, message: str) -> InputError:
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
    if re.search(r"[=\[,]\s*[-+]?(\.\d|\d+\.(?!\d))", line):
        return "Put a digit on each side of the point."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "Write true and false in lower case."
    if re.search(r"=\s*[#A-Za-z]", line):
        return "Put text and colours in quotes."
    return "Mend that line."
