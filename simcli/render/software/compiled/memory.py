"""Stand-ins for flat arrays and records, which write loads and stores."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config

from simcli.render.software.compiled.values import WIDTH, Value, lift, shuffle, type_of
from simcli.render.software.rules import lanes
from simcli.render.software.rules.lanes import Group, Lanes

BLOCK_COLUMNS, BLOCK_ROWS = 8, 2
"""A block is the patch of samples that one vector holds."""
_REGISTER_BYTES = 16  # Shuffles are cheapest within this many bytes, on x86 and on ARM.


def reference(element: Any) -> np.dtype[Any]:
    """The type of a field that points to a flat array. `element` is never read; it carries the array's type."""
    return np.dtype([("address", np.uintp), ("size", np.intp), ("element", element)], align=True)


class Memory:
    def __init__(self, context: Any, builder: ir.IRBuilder, pointer: ir.Value, dtype: Any, size: Lanes) -> None:
        self._context, self._builder, self._dtype, self.size = context, builder, np.dtype(dtype), size
        self._element = type_of(np.uint8 if self._dtype.kind == "b" else dtype)
        self._pointer = builder.bitcast(pointer, self._element.as_pointer())

    def __iter__(self) -> Iterator[Value]:
        return (self[index] for index in range(self.size))

    def __getitem__(self, index: Lanes) -> Any:
        if isinstance(index, slice):
            return tuple(self[at] for at in range(self.size)[index])
        code = self._builder.load(self._address(index, 1), align=1)
        if self._dtype.kind == "b":
            return Value(self._builder, code, np.uint8) != 0
        return Value(self._builder, code, self._dtype)

    def __setitem__(self, index: Lanes, value: Lanes) -> None:
        self._builder.store(lift(self._builder, value, self._dtype).code, self._address(index, 1), align=1)

    def load(self, start: Lanes) -> Value:
        return Value(self._builder, self._read(start, WIDTH), self._dtype)

    def store(self, start: Lanes, value: Lanes) -> None:
        self._write(start, lift(self._builder, value, self._dtype, True).code)

    def store_first(self, start: Value, value: Value, count: Value) -> None:
        """Stores no more than `count` lanes."""

        def one(index: Lanes, nothing: Group) -> Group:
            self[start + index] = value.lane(index)
            return nothing

        lanes.branch(count >= WIDTH, lambda: self.store(start, value), lambda: lanes.fold(count, one, ()))

    def load_block(self, start: Value, pitch: Value) -> Value:
        rows = [self._read(start + pitch * row, BLOCK_COLUMNS) for row in range(BLOCK_ROWS)]
        return Value(self._builder, self._joined(rows), self._dtype)

    def store_block(self, start: Value, pitch: Value, value: Lanes) -> None:
        code = lift(self._builder, value, self._dtype, True).code
        for row in range(BLOCK_ROWS):
            picks = list(range(row * BLOCK_COLUMNS, (row + 1) * BLOCK_COLUMNS))
            self._write(start + pitch * row, shuffle(self._builder, code, code, picks))

    def gather(self, start: Lanes, count: int) -> Group:
        """Loads a short run for each lane and transposes, which is much quicker than a load for each value."""
        if not (isinstance(start, Value) and start.varies):
            return tuple(self[start + offset] for offset in range(count))
        return self.rows(start)(0, count)

    def rows(self, start: Value) -> Callable[[int, int], Group]:
        """A function that gathers, given an offset from these starts and a count."""
        starts, side = self._scalars(start), _REGISTER_BYTES // self._dtype.itemsize

        def gather(first: int, count: int) -> Group:
            columns: list[ir.Value] = []
            for offset in range(first, first + count, side):
                length = min(side, first + count - offset)
                rows = [self._read(at, length, offset) for at in starts]
                columns += [self._joined(rows)] if length == 1 else self._transposed(rows, side)[:length]
            return tuple(Value(self._builder, column, self._dtype) for column in columns)

        return gather

    def scatter(self, start: Lanes, stride: int, values: Group) -> None:
        """The reverse of `gather`, for lanes that start `stride` apart. The values must fill whole registers."""
        side = _REGISTER_BYTES // self._dtype.itemsize
        for offset in range(0, len(values), side):
            for first, vector in enumerate(self._exchanged([v.code for v in values[offset : offset + side]])):
                for lane in range(0, WIDTH, side):
                    row = shuffle(self._builder, vector, vector, list(range(lane, lane + side)))
                    self._write(start + (lane + first) * stride + offset, row)

    def _scalars(self, indices: Value) -> list[Value]:
        # A load costs less than taking a lane out of a register. The empty assembly keeps LLVM from undoing that.
        builder, pointer = self._builder, cgutils.int32_t.as_pointer()
        slot = cgutils.alloca_once(builder, type_of(np.uint32, True))
        builder.store(indices.code, slot)
        spilled = builder.asm(ir.FunctionType(pointer, [pointer]), "", "=r,0", [builder.bitcast(slot, pointer)], False)
        pointers = (builder.gep(spilled, [cgutils.int32_t(lane)]) for lane in range(WIDTH))
        return [Value(builder, builder.load(pointer), np.uint32) for pointer in pointers]

    def _transposed(self, rows: list[ir.Value], side: int) -> list[ir.Value]:
        length = rows[0].type.count
        if length < side:
            blank, picks = ir.Constant(rows[0].type, ir.Undefined), [min(k, length) for k in range(side)]
            rows = [shuffle(self._builder, row, blank, picks) for row in rows]
        return self._exchanged([self._joined(rows[first::side]) for first in range(side)])

    def _exchanged(self, vectors: list[ir.Value]) -> list[ir.Value]:
        """Transposes each square that 2 or 4 vectors form, by interleaving once or twice."""
        side, half = len(vectors), len(vectors) // 2
        low = [group + k + other for group in range(0, WIDTH, side) for k in range(half) for other in (0, WIDTH)]
        for _ in range(half):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [shuffle(self._builder, a, b, [k + up for k in low]) for a, b in pairs for up in (0, half)]
        return vectors

    def _joined(self, parts: list[ir.Value]) -> ir.Value:
        while len(parts) > 1:
            picks = list(range(2 * parts[0].type.count))
            parts = [shuffle(self._builder, a, b, picks) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def _read(self, start: Lanes, count: int, offset: int = 0) -> ir.Value:
        kind = ir.VectorType(self._element, count).as_pointer()
        return self._builder.load(self._builder.bitcast(self._address(start, count, offset), kind), align=1)

    def _write(self, start: Lanes, vector: ir.Value) -> None:
        pointer = self._builder.bitcast(self._address(start, vector.type.count), vector.type.as_pointer())
        self._builder.store(vector, pointer, align=1)

    def _address(self, start: Lanes, count: int, offset: int = 0) -> ir.Value:
        index = lift(self._builder, start, np.int64)
        if offset:
            index = index + offset
        if config.BOUNDSCHECK:
            with cgutils.if_unlikely(self._builder, ((index < 0) | (index + count > self.size)).code):
                self._context.call_conv.return_user_exc(self._builder, IndexError, ("index is out of bounds",))
        return self._builder.gep(self._pointer, [index.code])


lanes.gather.register(Memory, Memory.gather)


class Fields:
    """A record. A number reads as a `Value`; an array, whether held or referred to, as `Memory`."""

    def __init__(self, context: Any, builder: ir.IRBuilder, pointer: ir.Value, dtype: np.dtype[Any]) -> None:
        self._context, self._builder, self._dtype = context, builder, dtype
        self._pointer = builder.bitcast(pointer, cgutils.voidptr_t)

    def __getattr__(self, name: str) -> Any:
        context, builder = self._context, self._builder
        dtype, offset = cast(Any, self._dtype.fields)[name][:2]
        pointer = builder.gep(self._pointer, [cgutils.intp_t(offset)])
        if dtype.names is None:
            memory = Memory(context, builder, pointer, dtype.base, dtype.itemsize // dtype.base.itemsize)
            return memory if dtype.shape else memory[0]
        inner = Fields(context, builder, pointer, dtype)
        if "address" not in dtype.names:
            return inner
        return Memory(
            context, builder, builder.inttoptr(inner.address.code, cgutils.voidptr_t), dtype["element"], inner.size
        )


class Table:
    """Entries of `WIDTH` lanes each, one after another in flat memory."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def __getitem__(self, entry: int) -> Value:
        return self._memory.load(entry * WIDTH)

    def __setitem__(self, entry: int, value: Lanes) -> None:
        self._memory.store(entry * WIDTH, value)

    def fill(self, values: Group, first: int = 0) -> None:
        for entry, value in enumerate(values, first):
            self[entry] = value

    def of_lane(self, lane: Lanes) -> Group:
        return tuple(self._memory[lane + start] for start in range(0, self._memory.size, WIDTH))
