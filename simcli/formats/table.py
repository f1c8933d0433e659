"""CSV files as programs and spreadsheets save them: tables with named columns, and grids of numbers."""

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import InputError, suggest, warn
from simcli.base.limits import TABLE_CELLS, Limit
from simcli.formats.delimited import (
    Row,
    Sheet,
    filled_width,
    holds_number,
    is_comment,
    is_error_value,
    read_sheet,
    usual_width,
)
from simcli.formats.numerals import is_number, proven_marks, readings
from simcli.formats.text import FilePath

_HEADER_SEARCH_ROWS = 200


def column_key(name: str) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def is_unnamed(column: str) -> bool:
    return bool(re.fullmatch(r"column\d+", column_key(column)))


class Table:
    """Named columns of cells. `lines` holds the line of the file on which each row starts."""

    def __init__(self, sheet: Sheet, columns: dict[str, Sequence[str]], lines: list[int]) -> None:
        self.file = sheet.file
        self.columns = tuple(columns)
        self.lines = lines
        self.delimiter = sheet.delimiter
        self._cells = columns
        self._doubt_told = False

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        return not all(map(is_unnamed, self.columns))

    def renamed(self, names: Sequence[str]) -> "Table":
        """The same cells, with these names for the first columns."""
        columns = dict(zip((*names, *self.columns[len(names) :]), self._cells.values(), strict=True))
        return Table(Sheet(self.file, self.delimiter, []), columns, self.lines)

    def find(self, name: str) -> str | None:
        """The column of that name, ignoring letter case and spaces."""
        if name in self._cells:
            return name
        alike = self._by_folded_name.get(column_key(name), [])
        if len(alike) > 1:
            problem = f"the columns {alike[0]!r} and {alike[1]!r} could both be {name!r}"
            raise InputError(problem, file=self.file, remedy="Rename or remove one.")
        return alike[0] if alike else None

    def text(self, column: str, row: int) -> str:
        return self._column(column)[row].strip()

    def texts(self, column: str) -> list[str]:
        return list(map(str.strip, self._column(column)))

    def numbers(self, column: str, *, finite: bool = True) -> F64:
        """With `finite=False`, NaN and infinities are allowed, and an empty cell is NaN."""
        values = self.numbers_or_nan(column)
        cells = self._column(column)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = cells[row].strip()
            if cell and not is_number(cell):
                raise self._bad_cell(column, row, f"{cell[:60]!r} is not a number", "Write a number such as -1.5e3.")
            if finite:
                problem = f"{cell[:60]!r} is not a finite number" if cell else "the cell is empty"
                raise self._bad_cell(column, row, problem, "Write a finite number.")
        return values

    def numbers_or_nan(self, column: str) -> F64:
        """NaN for each cell that is not a number."""
        cells = self._column(column)
        joined = "".join(cells)
        if "_" not in joined and joined.isascii() and (mark := self._only_mark(joined)):
            try:
                plain = cells if mark == "." else (cell.replace(",", ".") for cell in cells)
                return np.fromiter(map(float, plain), np.float64, len(cells))
            except ValueError:
                pass
        values: dict[str, float] = {}
        for row, cell in enumerate(cells):
            if cell not in values:
                values[cell] = self._read(column, row)
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    def _only_mark(self, joined: str) -> str | None:
        """The decimal mark, if it is certain and the column holds no other."""
        if "," in joined:
            return "," if "." not in joined and self._marks == {","} else None
        return "." if "." not in joined or self._marks == {"."} else None

    def _read(self, column: str, row: int) -> float:
        cell = self.text(column, row)
        found = readings(cell)
        if len(found) < 2 or found["."] == found[","] or math.isnan(found["."]):
            return next(iter(found.values()), math.nan)
        marks = self._marks if len(self._marks) < 2 else self._marks_in(column)
        if len(marks) == 1:
            return found[min(marks)]
        if not marks and "," not in cell:
            if self.delimiter == ";" and not self._doubt_told:
                self._doubt_told = True
                warn(f"{self.file}: line {self.lines[row]}: took the point in {cell!r} for a decimal point")
            return found["."]
        if not marks and self.delimiter == ";":
            return found[","]
        problem = f"{cell!r} could be {min(found.values(), key=abs):g} or {max(found.values(), key=abs):g}"
        raise self._bad_cell(column, row, problem, "Save the file with decimal points and no thousands separators.")

    @functools.cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the file as a whole proves."""
        if self.delimiter != ";" and not any("," in "".join(cells) for cells in self._cells.values()):
            return {"."}
        return proven_marks(itertools.chain.from_iterable(self._cells.values()))

    @functools.cached_property
    def _marks_in(self) -> Callable[[str], set[str]]:
        return functools.cache(lambda column: proven_marks(self._column(column)))

    @functools.cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for column in self.columns:
            names.setdefault(column_key(column), []).append(column)
        return names

    def _column(self, name: str) -> Sequence[str]:
        if (column := self.find(name)) is None:
            raise InputError(f"there is no column {name!r}", file=self.file, remedy=suggest(name, self.columns))
        return self._cells[column]

    def _bad_cell(self, column: str, row: int, problem: str, remedy: str) -> InputError:
        place = f"line {self.lines[row]}, column {column.removeprefix('column ')}"
        return InputError(problem, file=self.file, place=place, remedy=remedy)


def read_table(
    path: FilePath, *, expect: Iterable[str] = (), row_limit: Limit | None = None, for_scene: bool = False
) -> Table:
    """`expect` names columns that help to find the header. Columns with no name become `column 1`, and so on.

    A full row is data even if it starts like a comment. `for_scene` skips it with a warning, as goldens rely on that.
    """
    expected = {column_key(name) for name in expect}
    sheet = read_sheet(path, lambda rows: _find_header(rows, expected)[0], row_limit=row_limit)
    if not sheet.rows:
        raise InputError("the file is empty", file=path, remedy="Write a header, and a row for each entry.")
    _, index = _find_header(sheet.rows[:_HEADER_SEARCH_ROWS], expected)
    if index is None:
        if for_scene:
            return _headerless(sheet, _from_first(sheet, holds_number))
        rows = list(itertools.dropwhile(lambda row: not holds_number(row[1]), sheet.rows))
        count = usual_width(rows[:_HEADER_SEARCH_ROWS]) or max((filled_width(cells) for _, cells in rows), default=0)
        return _table(sheet, [""] * count, rows, "the other rows have", for_scene)
    if not for_scene:
        index = _top_of_block(sheet.rows, index, expected)
    line, names = sheet.rows[index]
    names = _names(names)
    if names == [""] * len(names):
        raise InputError("the header names no column", file=path, place=f"line {line}", remedy="Name the columns.")
    return _table(sheet, names, sheet.rows[index + 1 :], f"the header on line {line} has", for_scene)


def read_grid(path: FilePath, *, limit: Limit = TABLE_CELLS) -> F64:
    """A rectangle of numbers. Lines of text above it are skipped."""
    sheet = read_sheet(path, cell_limit=limit)
    rows = _from_first(sheet, _is_mostly_numbers)
    usual = usual_width(sheet.rows[:_HEADER_SEARCH_ROWS])
    for line, cells in sheet.rows[: len(sheet.rows) - len(rows)]:
        if filled_width(cells) == usual and (holds_number(cells) or is_error_value(cells[0])) and not is_comment(cells):
            rows = [row for row in sheet.rows if row[0] >= line]  # a damaged first row is an error, not a title
            break
    if not rows:
        raise InputError("the file holds no rows of numbers", file=path, remedy="Write one row of the grid a line.")
    table = _headerless(sheet, rows)
    return np.column_stack([table.numbers(column) for column in table.columns])


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells[: filled_width(cells)]]
    if is_comment(cells):  # as numpy.savetxt writes a header
        names[0] = names[0].lstrip("#/ ") or ("#" if len(names) == 1 else "")
    return names


def _find_header(rows: list[Row], expected: set[str]) -> tuple[tuple[int, ...], int | None]:
    """The index of the header among a file's first rows, after a rating of how sure that is."""
    usual = usual_width(rows)
    most = max((len(cells) for _, cells in rows if not is_comment(cells)), default=math.inf)
    best: tuple[tuple[int, ...], int | None] = ((0, 0), None)
    for index, (line, cells) in enumerate(rows):
        names = _names(cells)
        hits = len(expected.intersection(map(column_key, names))) if expected else 0
        if holds_number(cells) and hits < 2:
            if len(names) >= usual and not is_comment(cells):
                break  # data, which is never skipped
            continue
        if len(names) < usual and hits < 2:
            continue
        repeats = len(set(filter(None, names))) < sum(map(bool, names))
        if is_comment(cells) and (not usual <= len(names) <= most or (repeats and hits < 2)):
            continue  # prose
        fits = len(names) == usual
        followed = index + 1 < len(rows) and rows[index + 1][0] == line + 1
        rating = (hits, int(fits and usual > 1), fits, not is_comment(cells), sum(map(bool, names)) * fits, followed)
        if rating > best[0]:
            best = (rating, index)
    return best[0][:2], best[1]


def _top_of_block(rows: list[Row], header: int, expected: set[str]) -> int:
    """The real header, where a cell such as `name` made a data row of a table of text look like it."""
    line, cells = rows[header]
    is_sure = len(expected.intersection(map(column_key, _names(cells)))) > 1
    if is_sure or any(_is_mostly_numbers(cells) for _, cells in rows[header + 1 : header + 2]):
        return header
    top, width = header, filled_width(cells)
    while top and rows[top - 1][0] == line - (header - top) - 1 and filled_width(rows[top - 1][1]) == width:
        top -= 1
    while top < header and is_comment(rows[top][1]):
        top += 1
    return top if header - top > 1 else header


def _from_first(sheet: Sheet, is_data: Callable[[list[str]], bool]) -> list[Row]:
    return list(itertools.dropwhile(lambda row: is_comment(row[1]) or not is_data(row[1]), sheet.rows))


def _headerless(sheet: Sheet, rows: list[Row]) -> Table:
    return _table(sheet, [""] * usual_width(rows[:_HEADER_SEARCH_ROWS]), rows, "the other rows have", True)


def _without_comments(sheet: Sheet, rows: list[Row], count: int, for_scene: bool) -> list[Row]:
    marked = {
        line: cells
        for line, cells in rows
        if is_comment(cells) and (filled_width(cells) != count or cells[0].startswith(("# ", "//")))
    }
    if not marked:
        return rows
    plain = [row for row in rows if row[0] not in marked]
    # No value in a column of numbers starts with a mark, so there it can only open a comment.
    if plain and all(is_number(cells[0]) for _, cells in plain[:_HEADER_SEARCH_ROWS]):
        return plain
    full = {line for line, cells in marked.items() if min(count, 2) <= filled_width(cells) <= count <= len(cells)}
    if full and for_scene:
        more = f", and so are {len(full) - 1:,} more" * (len(full) > 1)
        warn(f"{sheet.file}: line {min(full)} is a full row, but is skipped as a comment{more}. Delete it or its mark.")
        return plain
    return [row for row in rows if row[0] in full or row[0] not in marked]


def _table(sheet: Sheet, names: list[str], rows: list[Row], model: str, for_scene: bool) -> Table:
    count = len(names)
    kept = _without_comments(sheet, rows, count, for_scene)
    for line, cells in kept:
        if len(cells) != count and (len(cells) < count or filled_width(cells) > count):
            remedy = "Fill in the missing cells." if len(cells) < count else "Quote cells that hold the delimiter."
            problem = f"{model} {count} cells, but this row has {min(len(cells), max(filled_width(cells), count))}"
            raise InputError(problem, file=sheet.file, place=f"line {line}", remedy=remedy)
    columns: dict[str, Sequence[str]] = {}
    by_column = zip(*(cells for _, cells in kept), strict=False) if kept else [()] * count
    for position, (name, column) in enumerate(zip(names, by_column, strict=False), 1):
        if name in columns:
            raise InputError(f"two columns are named {name!r}", file=sheet.file, remedy="Rename or remove one.")
        if name or any(map(str.strip, column)):
            columns[name or f"column {position}"] = column
    return Table(sheet, columns, [line for line, _ in kept])


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > sum(bool(cell.strip()) for cell in cells)  # whole numbers: cells
