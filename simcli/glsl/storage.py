"""Where a variable's scalars live while a routine is traced, and how a part of one is read and written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simcli.compiler import Lanes, Local, Value, Var, table
from simcli.glsl.library.elementary import where
from simcli.glsl.library.operators import DTYPES
from simcli.glsl.tree import Scalars
from simcli.glsl.types import Type

MOST_SELECTED = 8
"""Up to this many elements, comparing an index with each is quicker than going through memory."""


class Registers:
    """A cell for each scalar: a `Value`, a `Var` if it is assigned to, or a sampler."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self.cells = cells

    def read(self, offset: int, shift: Value | None, shifts: Sequence[int]) -> Any:
        """The scalar at `offset + shift`, where the shift is known only at run time, and is one of `shifts`."""
        cell = self.cells[offset]
        value = cell.get() if isinstance(cell, Var) else cell
        for candidate in shifts[1:]:
            value = where(shift == candidate, self.cells[offset + candidate], value)
        return value

    def write(self, offset: int, shift: Value | None, shifts: Sequence[int], value: Value) -> None:
        for candidate in shifts:
            cell = self.cells[offset + candidate]
            cell.set(value if shift is None else where(shift == candidate, value, cell))


class Constants(Registers):
    """A long run of them is read from a table in memory."""

    def __init__(self, cells: Scalars) -> None:
        super().__init__(cells)
        self._arrays: dict[Any, Any] = {}

    def read(self, offset: int, shift: Value | None, shifts: Sequence[int]) -> Any:
        if shift is None or (shift.varies and len(shifts) <= MOST_SELECTED):
            return super().read(offset, shift, shifts)
        dtype = self.cells[offset].dtype
        if dtype not in self._arrays:
            self._arrays[dtype] = np.array([cell.constant if cell.dtype == dtype else 0 for cell in self.cells], dtype)
        return table(self._arrays[dtype])[shift + offset]


class Private(Registers):
    """Each lane's own memory: an array for each kind of scalar."""

    def __init__(self, type: Type) -> None:
        arrays = {kind: Local(DTYPES[kind], type.size) for kind in dict.fromkeys(type.scalars)}
        super().__init__([arrays[kind] for kind in type.scalars])

    def read(self, offset: int, shift: Value | None, shifts: Sequence[int]) -> Any:
        return self.cells[offset][offset if shift is None else shift + offset]

    def write(self, offset: int, shift: Value | None, shifts: Sequence[int], value: Value) -> None:
        self.cells[offset][offset if shift is None else shift + offset] = value


class Uniform(Registers):
    """Words in the caller's array, from `start` on. Its cells are the samplers, and the kinds of the other scalars."""

    def __init__(self, cells: Sequence[Any], words: Any, start: int) -> None:
        super().__init__(cells)
        self._words, self._start = words, start

    def read(self, offset: int, shift: Value | None, shifts: Sequence[int]) -> Any:
        kind, at = self.cells[offset], self._start + offset
        if not isinstance(kind, str):
            return kind
        word = self._words[at if shift is None else shift + at]
        return word != 0 if kind == "bool" else word.view(DTYPES[kind])


@dataclass(frozen=True)
class Reference:
    """Some scalars of a variable. A subscript that is known only at run time adds `shift`, one of `shifts`."""

    storage: Registers
    offsets: Sequence[int]
    shift: Value | None = None
    shifts: Sequence[int] = (0,)

    @property
    def weight(self) -> int:
        """The operations that a read or a write may take."""
        if self.shift is None:
            return len(self.offsets) // 8
        return len(self.offsets) * (len(self.shifts) if type(self.storage) is Registers else 2)

    def extracted(self, offsets: Sequence[int]) -> "Reference":
        if isinstance(offsets, range):
            return replace(self, offsets=self.offsets[offsets.start : offsets.stop])
        return replace(self, offsets=[self.offsets[offset] for offset in offsets])

    def indexed(self, type: Type, index: Lanes) -> "Reference":
        """An index that is out of range takes the nearest element."""
        size, count = type.item.size, type.items
        index = np.maximum(np.minimum(index, count - 1), 0).astype(np.int32)
        if index.constant is not None:
            return self.extracted(range(int(index.constant) * size, (int(index.constant) + 1) * size))
        steps: Sequence[int]
        if isinstance(self.offsets, range):
            offsets, steps, shift = self.offsets[:size], range(0, count * size, size), index * size
        else:
            # A swizzle has put the components in another order.
            offsets = range(min(self.offsets), min(self.offsets) + 1)
            steps = [offset - offsets[0] for offset in self.offsets]
            shift = np.choose(index, [np.int32(step) for step in steps])
        shifts = sorted({outer + step for outer in self.shifts for step in steps})
        return Reference(self.storage, offsets, shift if self.shift is None else self.shift + shift, shifts)

    def read(self) -> Scalars:
        return tuple([self.storage.read(offset, self.shift, self.shifts) for offset in self.offsets])

    def write(self, values: Scalars) -> None:
        for offset, value in zip(self.offsets, values, strict=True):
            self.storage.write(offset, self.shift, self.shifts, value)
