"""Numbers as programs and spreadsheets spell them, with a decimal point or a decimal comma."""

import functools
import re
from collections.abc import Iterable

_PLAIN_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "‑": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
)
_NON_FINITE = re.compile(r"([+-]?)(?:(inf|infinity|∞|1\.#inf0*)|nan|nan\(\w*\)|1\.#(?:ind|qnan|snan)0*)", re.IGNORECASE)


def _spelling(mark: str, separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{separator} '])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    if separator == ".":  # groups of two, as in India, would take in dates and versions
        grouped = grouped.replace("{2,3}", "{3}")
    fraction = r"(?:\.\d*)?" if mark == "." else r"(?:,\d+)?"
    digits = rf"(?:{grouped}){fraction}|(?:\d+{fraction}|[{mark}]\d+)(?:[eEdD][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{digits})", re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PYTHON = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans("dD,", "ee.", ". '")}


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that it could be using: none for text, two for `1,234` or `7`."""
    cell = cell.strip() if cell.isascii() else cell.translate(_PLAIN_SIGNS).strip()
    found = {
        mark: float(cell.translate(_TO_PYTHON[mark]))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(cell)
    }
    if not found and (match := _NON_FINITE.fullmatch(cell)):
        return dict.fromkeys(_SPELLINGS, float(match[1] + ("inf" if match[2] else "nan")))
    return found


@functools.lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    return bool(readings(cell))


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    marks: set[str] = set()
    for cell in cells:
        # Once a mark is proven, only a cell that holds a comma, or ends in the other mark, can add to that.
        if ("," not in cell and "." in marks and cell.count(".") < 2) or ("." not in cell and marks == {","}):
            continue
        if len(found := readings(cell)) == 1:
            marks.update(found)
            if len(marks) == 2:
                break
    return marks
