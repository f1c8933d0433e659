"""Stand-ins for flat arrays and records, which record loads and stores.

An element that is out of range reads as 0 and is not written. Accesses to whole records or vectors stop the routine.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from simcli.compiler.control import OUT_OF_BOUNDS, Stop
from simcli.compiler.ir import BOOL, I32, I64, DType, Op, Variable
from simcli.compiler.tracing import is_audited, is_checked, tracer, width
from simcli.compiler.values import Lanes, Value, constant, lift, uniform

LONGEST_RUN = 64
"""The most elements that one `gather` may reach, counting its offset."""


def reference(element: Any, *, writable: bool = False) -> DType:
    """The type of a field that points to a flat array. The last field is never read; it carries the array's type."""
    return np.dtype([("address", np.int64), ("size", np.int64), ("writes" if writable else "reads", element)], True)


class Memory:
    """A flat array, `offset` bytes after an address. One that is not writable must not change during the call."""

    def __init__(self, address: Value, size: Lanes, dtype: Any, writable: bool, offset: int = 0) -> None:
        self.address, self.size, self.dtype, self.writable, self.offset = (
            address,
            size,
            np.dtype(dtype),
            writable,
            offset,
        )
        self._stored = np.dtype(np.uint8) if self.dtype == BOOL else self.dtype

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self.size))

    def __getitem__(self, index: Lanes) -> Any:
        if isinstance(index, slice):
            return tuple(self[at] for at in range(self.size)[index])
        if self.dtype.names is None:
            return self.gather(index, 1)[0]
        at = uniform(index, I64)
        self._require(at, 1)
        return Record(self.address + at * self.dtype.itemsize, self.dtype, self.writable, self.offset)

    def __setitem__(self, index: Lanes, value: Lanes) -> None:
        """Where lanes share an index, the last one's value stays."""
        at = _as_index(index)
        item = self._item(value) if at.varies else uniform(self._item(value))
        self._write("store", at, self._valid(at, 1), item)

    def after(self, start: Lanes) -> "Memory":
        """The rest of the array from a uniform index on."""
        at = uniform(start, I64)
        self._require(at, 0)
        return Memory(self.address + at * self.dtype.itemsize, self.size - at, self.dtype, self.writable, self.offset)

    def gather(self, start: Lanes, count: int, offset: int = 0) -> tuple[Value, ...]:
        """`count` neighbours for each lane, from `start + offset` on. Much quicker than as many loads."""
        at = _as_index(start)
        if not 0 < count <= LONGEST_RUN - offset:
            raise ValueError(f"a gather reaches from 1 to {LONGEST_RUN} elements")
        valid = self._valid(at, offset + count)
        if valid.constant is not None and not valid.constant:
            return (constant(0, self.dtype),) * count
        if not at.varies or count == 1:
            loads = [self._read("load", (at, valid), at.varies, offset + k) for k in range(count)]
        else:
            runs = self._read("gather", (at, valid), True, offset, count)
            loads = [tracer().pure("part", (runs,), self._stored, True, k) for k in range(count)]
        return tuple(Value(load).astype(self.dtype) for load in loads)

    def load(self, *starts: Lanes) -> Value:
        """A vector whose lanes lie side by side: in one run from a uniform start, or in several equal runs."""
        return Value(self._read("load_runs", self._runs(starts), True)).astype(self.dtype)

    def store(self, starts: Lanes | tuple[Lanes, ...], value: Lanes) -> None:
        """The reverse of `load`. It writes every lane, so it cannot stand where some are masked."""
        self._write("store_runs", self._item(value), *self._runs(starts if isinstance(starts, tuple) else (starts,)))

    def store_rows(self, start: Lanes, stride: int, values: Sequence[Lanes]) -> None:
        """The reverse of `gather`, for every lane and with lanes `stride` apart. The values fill whole 16 bytes."""
        at = uniform(start, I64)
        if len(values) * self.dtype.itemsize % 16:
            raise ValueError("the rows must be a multiple of 16 bytes long")
        self._require(at, (width() - 1) * stride + len(values))
        self._write("store_rows", at, *map(self._item, values), extra=stride)

    def prefetch(self, index: Lanes) -> None:
        """A hint that these elements will soon be read. It changes no result, and any index will do."""
        ops, detail = self._place((_as_index(index),), 0, 0)
        tracer().append(Op("prefetch", ops, detail=detail))

    def take_ticket(self) -> Value:
        """The first element, which then rises by one. No two threads get the same number."""
        self._require(constant(0, I64), 1)
        return Value(self._write("take_ticket", dtype=self.dtype))

    def _item(self, value: Lanes) -> Value:
        return lift(value, self.dtype).astype(self._stored)

    def _runs(self, starts: Sequence[Lanes]) -> tuple[Value, ...]:
        places = tuple(uniform(start, I64) for start in starts)
        for place in places:
            self._require(place, width() // len(places))
        return places

    def _read(self, name: str, args: tuple[Value, ...], varies: bool, skip: int = 0, extra: int = 0) -> Op:
        ops, detail = self._place(args, skip, extra)
        if self.writable:
            return tracer().append(Op(name, ops, self._stored, varies, detail))
        return tracer().pure(name, ops, self._stored, varies, detail, hoist=is_checked() and self._is_whole)

    @property
    def _is_whole(self) -> bool:
        """Whether it is a parameter or a table. A record's field may be read only once its index is found in range."""
        return self.address.op.name == "table" or (
            self.address.op.name == "parameter" and not isinstance(self.size, int)
        )

    def _write(self, name: str, *args: Value, extra: int = 0, dtype: Any = None) -> Op:
        if not self.writable:
            raise TypeError("this array is not declared writable")
        ops, detail = self._place(args, 0, extra)
        return tracer().append(Op(name, ops, dtype, False, detail))

    def _place(self, args: tuple[Value, ...], skip: int, extra: int) -> tuple[tuple[Op, ...], tuple[Any, ...]]:
        ops = self.address.op, lift(self.size, I64).op, *(arg.op for arg in args)
        return ops, (self._stored, self.offset, skip, extra)

    def _valid(self, start: Value, count: int) -> Value:
        if is_checked():
            return _fits(start, count, self.size)
        self._require(start, count)
        return constant(True)

    def _require(self, start: Value, count: int) -> None:
        if is_checked() or is_audited():
            Stop(OUT_OF_BOUNDS, ~_fits(start, count, self.size))


class LaneTable:
    """Entries of a vector each, one after another in flat memory from the entry `first` on."""

    def __init__(self, memory: Memory, first: Lanes | None = None) -> None:
        self._memory = memory if first is None else memory.after(first * width())

    def __getitem__(self, entry: Lanes) -> Value:
        return self._memory.load(entry * width())

    def __setitem__(self, entry: Lanes, value: Lanes) -> None:
        self._memory.store(entry * width(), value)

    def read(self, count: int) -> tuple[Value, ...]:
        return tuple(self[entry] for entry in range(count))

    def fill(self, values: Iterable[Lanes], first: int = 0) -> None:
        for entry, value in enumerate(values, first):
            self[entry] = value

    def of_lane(self, lane: Lanes) -> tuple[Value, ...]:
        """Of a table whose size is known while tracing."""
        return tuple(self._memory[lane + start] for start in range(0, self._memory.size, width()))


def _as_index(index: Lanes) -> Value:
    value = lift(index)
    if value.dtype.kind not in "iu":
        raise TypeError(f"an index cannot be {value.dtype}")
    return value.astype(I64) if not value.varies else value.astype(I32) if value.dtype.itemsize < 4 else value


def _fits(start: Value, count: int, size: Lanes) -> Value:
    # Viewed without its sign, a negative index is too large.
    unsigned = np.dtype(f"u{start.dtype.itemsize}")
    starts = np.clip(lift(size, I64) - (count - 1), 0, min(np.iinfo(start.dtype).max, np.iinfo(I64).max))
    return start.view(unsigned) < starts.astype(unsigned)


def table(array: NDArray[Any]) -> Memory:
    """A constant array, which becomes part of the code."""
    address = tracer().pure("table", (), I64, False, np.ascontiguousarray(array).tobytes())
    return Memory(Value(address), array.size, array.dtype, False)


class Record:
    """A row of a structured array. A number reads as a `Value`; an array, whether held or referred to, as `Memory`."""

    __slots__ = ("_address", "_dtype", "_offset", "_writable")
    _address: Value
    _dtype: DType
    _offset: int
    _writable: bool

    def __init__(self, address: Value, dtype: DType, writable: bool, offset: int = 0) -> None:
        for name, value in zip(self.__slots__, (address, dtype, offset, writable), strict=True):
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        dtype, offset = self._field(name)
        if dtype.names is None:  # which is also so for an array of records
            memory = Memory(self._address, dtype.itemsize // dtype.base.itemsize, dtype.base, self._writable, offset)
            return memory if dtype.shape else memory[0]
        if "address" not in dtype.names:
            return Record(self._address, dtype, self._writable, offset)
        span = Record(self._address, dtype, False, offset)
        return Memory(span.address, span.size, dtype[2], dtype.names[2] == "writes")

    def __setattr__(self, name: str, value: Lanes) -> None:
        dtype, offset = self._field(name)
        Memory(self._address, 1, dtype, self._writable, offset)[0] = value

    def _field(self, name: str) -> tuple[DType, int]:
        if name not in (fields := cast(Any, self._dtype.fields)):
            raise AttributeError(name)
        return fields[name][0], self._offset + fields[name][1]


def address_of(record: Record) -> Value:
    return record._address + record._offset


def layout_of(record: Record) -> tuple[DType, bool]:
    return record._dtype, record._writable


class Local:
    """An array of zeros that each lane has to itself."""

    def __init__(self, dtype: Any, size: int) -> None:
        if size < 1:
            raise ValueError("a Local has at least one element")
        self.dtype, self.size = np.dtype(dtype), size
        self._variable = Variable(np.dtype(np.int32) if self.dtype == BOOL else self.dtype, True, tracer().region, size)
        tracer().append(Op("clear", detail=self._variable))

    def __getitem__(self, index: Lanes) -> Value:
        at, valid = self._place(index)
        item = tracer().append(Op("get_item", (at.op,), self._variable.dtype, True, self._variable))
        return lift(np.where(valid, Value(item), 0), self.dtype)

    def __setitem__(self, index: Lanes, value: Lanes) -> None:
        (at, valid), item = self._place(index), lift(value, self.dtype).astype(self._variable.dtype)
        tracer().append(Op("set_item", (at.op, valid.op, item.op), detail=self._variable))

    def _place(self, index: Lanes) -> tuple[Value, Value]:
        tracer().reach(self._variable.region)
        at = _as_index(index)
        valid = _fits(at, 1, self.size)
        return lift(np.where(valid, at, 0), I32), valid
