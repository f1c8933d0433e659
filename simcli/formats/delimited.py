"""Delimited text: splits it into rows of cells, finding out which delimiter it uses, and joins cells as CSV."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from simcli.base.errors import InputError
from simcli.base.limits import TABLE_CELLS, Limit
from simcli.formats.numerals import is_number
from simcli.formats.text import FilePath, read_text

Row = tuple[int, list[str]]
"""A line number, and the cells that start on that line."""

KEY_COLUMNS = ("tick", "time", "name")
"""The first columns of a trajectory that simcli writes."""

_DELIMITERS = (",", ";", "\t", "|")
_DECLARATION = re.compile(r'\A\s*"?sep=([,;\t| :])"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_ERROR_VALUE = re.compile(r"#(N/?[ADV]|[A-Z/0]{3,8}[!?])")
_FILLED_LINE = re.compile(r"[^\s,;].*")
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 40


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that are not empty."""

    file: FilePath
    delimiter: str
    rows: list[Row]


def read_sheet(
    path: FilePath,
    header_fit: Callable[[list[Row]], tuple[int, ...]] = lambda _: (),
    *,
    row_limit: Limit | None = None,
    cell_limit: Limit = TABLE_CELLS,
) -> Sheet:
    """Takes the delimiter whose first rows `header_fit` rates highest, and then the one that yields most numbers."""
    text = read_text(path)
    declared = _DECLARATION.match(text)
    if declared:
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    TABLE_CELLS.check(line_count := text.count("\n"), file=path)
    if row_limit is not None and line_count > row_limit.most:
        row_limit.check(sum(1 for _ in _FILLED_LINE.finditer(text)) - 1, file=path)  # less the header
    lines = text.split("\n")

    def fit(delimiter: str) -> tuple[float, ...]:
        sample: list[Row] = []
        with contextlib.suppress(InputError):  # raised again below, if this is the delimiter
            sample.extend(itertools.islice(_rows(lines, delimiter, path), _SAMPLE_ROWS))
        return (*header_fit(sample), _share_of_numbers(sample), usual_width(sample) > 1)

    if declared:
        delimiter = declared[1]
    else:
        # A semicolon is tried even if there is none: that is one column, whose commas are decimal marks.
        fits = {each: fit(each) for each in _DELIMITERS if each in text or each in ",;"}
        delimiter = max(fits, key=fits.__getitem__)
        # Names hold spaces, so spaces only delimit where nothing else does.
        if not fits[delimiter][-1] and fit(" ") > fits[delimiter]:
            delimiter = " "
    # Counted before they are split, and from below: a title or a trailing delimiter must not tip a file over.
    gaps = sum(len(line.split()) - 1 for line in lines) if delimiter == " " else text.count(delimiter)
    cell_limit.check(gaps - line_count, file=path)
    return Sheet(path, delimiter, list(_rows(lines, delimiter, path)))


def filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that holds something."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def usual_width(rows: list[Row]) -> int:
    """The commonest width among the rows that hold numbers; of equally common ones, the widest."""
    rows = [row for row in rows if not is_comment(row[1])]
    widths = Counter(filled_width(cells) for _, cells in [row for row in rows if holds_number(row[1])] or rows)
    return max(widths, key=lambda each: (widths[each], each), default=0)


def holds_number(cells: list[str]) -> bool:
    return any(map(is_number, cells))


def is_comment(cells: list[str]) -> bool:
    """A name such as `#1` is followed by numbers, and is no comment."""
    if not cells[0].startswith(("#", "//")) or is_error_value(cells[0]):
        return False
    return cells[0].startswith(("# ", "//")) or not holds_number(cells)


def is_error_value(cell: str) -> bool:
    """What a spreadsheet writes for a formula that failed, such as `#N/A` or `#DIV/0!`."""
    return bool(_ERROR_VALUE.fullmatch(cell))


def _share_of_numbers(rows: list[Row]) -> float:
    shares = []
    for _, cells in rows:
        filled = [cell for cell in cells[:_SAMPLE_CELLS] if cell.strip()]
        if filled and not is_comment(cells):
            shares.append(sum(len(cell) for cell in filled if is_number(cell)) * 100 // sum(map(len, filled)))
    # The later rows, since a title is no guide.
    shares = shares[len(shares) // 2 :]
    return sum(shares) / max(len(shares), 1)  # whole numbers: percentages


def _rows(lines: list[str], delimiter: str, file: FilePath) -> Iterator[Row]:
    tidy = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    # Only a row with an open quote reaches into the line that is added at the end.
    reader = csv.reader(
        itertools.chain((line + "\n" for line in tidy), ("\n",)), delimiter=delimiter, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or filled_width(cells)):
                if reader.line_num > len(lines):
                    raise csv.Error
                if delimiter == " " and cells[0] == "#":
                    cells[:2] = [" ".join(cells[:2])]
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        problem = "a quote is never closed, or a cell is far too long"
        raise InputError(problem, file=file, place=f"line {line}", remedy="Close or remove the quote.") from None


def csv_line(cells: Iterable[str]) -> str:
    return ",".join(map(csv_cell, cells)) + "\n"


def csv_cell(text: str) -> str:
    """Before Python 3.13, `csv.writer` leaves a carriage return unquoted if lines end in LF."""
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text or not text.isprintable() else text
