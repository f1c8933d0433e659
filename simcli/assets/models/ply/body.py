"""The records of a PLY file. ASCII is read as a binary file in which every value is a double."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.lines import blocks
from simcli.assets.models.ply.header import Element, Header
from simcli.base.arrays import I64, joined_ranges
from simcli.base.errors import InputError, warn
from simcli.formats.text import decode_text

_STRUCT_CODES = {"i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I", "i8": "q", "u8": "Q"}
_STRUCT_CODES |= {"f2": "e", "f4": "f", "f8": "d"}


@dataclass(frozen=True, eq=False)
class Column:
    values: NDArray[Any]
    type: str
    sizes: I64 | None = None
    """For a list, how many of the values belong to each record."""


Columns = dict[str, Column]


def read_body(source: ModelFiles, header: Header, data: bytes) -> dict[str, Columns]:
    body = _Body(source, header, data)
    tables = {element.name: body.read(element) for element in header.elements if element.properties and element.count}
    body.finish()
    return tables


class _Body:
    def __init__(self, source: ModelFiles, header: Header, data: bytes) -> None:
        self.source = source
        self.byte_order = header.byte_order
        self.data = memoryview(data)[header.size :]
        self.position = 0
        self.line_numbers = self.line_starts = np.zeros(0, np.int64)
        if not self.byte_order:
            self._convert_text(decode_text(data[header.size :], source.path), header.lines + 1)

    def read(self, element: Element) -> Columns:
        lengths = self._list_lengths(element)
        widths = [self._size(item.count_type or item.type) for item in element.properties]
        record_sizes = np.zeros(element.count, np.int64)
        for index, item in enumerate(element.properties):
            record_sizes += widths[index] + (lengths[index] * self._size(item.type) if item.count_type else 0)
        ends = self.position + np.cumsum(record_sizes)
        self._check_lines(element, ends - record_sizes, ends)
        if ends[-1] > len(self.data):
            raise self._cut_short(element, int(np.searchsorted(ends, len(self.data), side="right")))
        self.position = int(ends[-1])

        table, offsets = {}, ends - record_sizes
        for index, item in enumerate(element.properties):
            if item.count_type:
                sizes, step = lengths[index], self._size(item.type)
                places = np.repeat(offsets + widths[index], sizes) + joined_ranges(np.zeros_like(sizes), sizes) * step
                table[item.name] = Column(self._gather(item.type, places), item.type, sizes)
                offsets = offsets + sizes * step
            else:
                table[item.name] = Column(self._gather(item.type, offsets), item.type)
            offsets = offsets + widths[index]
        return table

    def finish(self) -> None:
        problem = "the file holds more data than its header counts"
        if not self.byte_order and self.position < len(self.data):
            raise self.source.fault(self._line_at(self.position), problem)
        if bytes(self.data[self.position :]).strip(b"\0\r\n "):
            warn(f"{self.source.path}: {problem}, and the rest is left out")

    def _convert_text(self, text: str, first_line: int) -> None:
        values, numbers, counts = [np.zeros(0)], [self.line_numbers], [self.line_starts]
        for block in blocks(text, self.source.path, first_line):
            lines = block.without_comments()
            values.append(lines.values())
            numbers.append(lines.numbers[lines.counts > 0])
            counts.append(lines.counts[lines.counts > 0])
        self.data = np.concatenate(values).view(np.uint8).data
        sizes = np.concatenate(counts) * self._size("f8")
        self.line_numbers, self.line_starts = np.concatenate(numbers), np.cumsum(sizes) - sizes

    def _stored(self, kind: str) -> tuple[str, str]:
        return (self.byte_order, kind) if self.byte_order else ("=", "f8")

    def _size(self, kind: str) -> int:
        return int(self._stored(kind)[1][1])

    def _gather(self, kind: str, offsets: I64) -> NDArray[Any]:
        starts = max(len(self.data) - self._size(kind) + 1, 0)
        return np.ndarray(starts, "".join(self._stored(kind)), self.data, strides=1)[offsets]

    def _list_lengths(self, element: Element) -> dict[int, I64]:
        """The length of each list in each record, by the index of its property."""
        least = 0
        for item in element.properties:
            least += self._size(item.count_type or item.type)
        lists = [index for index, item in enumerate(element.properties) if item.count_type]
        room = (len(self.data) - self.position) // least
        if room < element.count:
            if lists:
                self._walk(element, element.count)
            starts = self.position + np.arange(room) * (0 if lists else least)
            self._check_lines(element, starts, starts + least)
            raise self._cut_short(element, room)
        if not lists:
            return {}

        # Nearly always every record is like the first, which needs no walk through them all.
        lengths, offsets, end = self._walk(element, 1)
        stride = end - self.position
        if self.position + stride * element.count <= len(self.data):
            steps = np.arange(element.count) * stride
            kinds = [element.properties[index].count_type for index in lists]
            if all((self._gather(k, o + steps) == n).all() for k, o, n in zip(kinds, offsets, lengths, strict=True)):
                return {index: np.full(element.count, length) for index, length in zip(lists, lengths, strict=True)}
        walked = np.array(self._walk(element, element.count)[0], np.int64).reshape(element.count, -1)
        return dict(zip(lists, walked.T, strict=True))

    def _walk(self, element: Element, records: int) -> tuple[list[int], list[int], int]:
        """Steps through records: the length of each list, the offsets of the first record's lengths, and the end."""
        steps, skip = [], 0
        for item in element.properties:
            if item.count_type:
                order, kind = self._stored(item.count_type)
                steps.append((skip, struct.Struct(order + _STRUCT_CODES[kind]), self._size(item.type)))
            skip = 0 if item.count_type else skip + self._size(item.type)
        lengths, offsets, position, end = [], [], self.position, len(self.data)
        for record in range(records):
            for before, counter, step in steps:
                position += before
                if position + counter.size > end:
                    raise self._cut_short(element, record)
                (length,) = counter.unpack_from(self.data, position)
                if not 0 <= length < 1 << 31 or length != int(length):
                    raise self.source.fault(f"{element.name} {record}", f"{length:g} cannot be the length of a list")
                if not record:
                    offsets.append(position)
                lengths.append(int(length))
                position += counter.size + lengths[-1] * step
            position += skip
            if position > end:
                raise self._cut_short(element, record)
        return lengths, offsets, position

    def _check_lines(self, element: Element, starts: I64, ends: I64) -> None:
        """A lost or an extra number would shift all that follow, so each record must end where a line does."""
        if not self.byte_order and not (aligned := np.isin(ends, self.line_starts) | (ends >= len(self.data))).all():
            record = aligned.argmin()
            problem = f"{element.name} {record} does not have the numbers that the header lists"
            raise self.source.fault(self._line_at(starts[record]), problem)

    def _line_at(self, position: int) -> str:
        return f"line {self.line_numbers[np.searchsorted(self.line_starts, position, side='right') - 1]}"

    def _cut_short(self, element: Element, record: int) -> InputError:
        problem = f"the file ends here, but its header says 'element {element.name} {element.count}'"
        return self.source.fault(f"{element.name} {record}", problem)
