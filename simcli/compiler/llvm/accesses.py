"""LLVM's instructions for loads and stores."""

from typing import Any

import numpy as np

from simcli.compiler.ir import DType, Op
from simcli.compiler.llvm.instructions import Builder, Register, element_of, literal, type_of
from simcli.compiler.memory import LONGEST_RUN

_REGISTER_BYTES = 16  # Shuffles are cheapest within this many bytes, on x86 and on ARM.
_FORWARDED_BYTES = 32
_ZEROS = Register("ptr", 0, "@zeros")
_BYTE_ALIGNED = literal(np.int32(1))


def _returning(kind: str, instruction: str, name: str) -> list[str]:
    return [instruction, "ret void"] if kind == "void" else [f"%{name} = {instruction}", f"ret {kind} %{name}"]


def _always(flag: Register) -> bool:
    return flag.name == "1"


class Accesses:
    """The methods that are named after operations take the array's place, then the operands."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._width = builder, builder.width

    def load(self, op: Op, address: Register, size: Register, index: Register, valid: Register) -> Register:
        if index.lanes:
            return self.gather(op, address, size, index, valid)[0]
        element = element_of(op.detail[0])
        pointer = self._pointer(op, address, index)
        return self._read(pointer if _always(valid) else self._builder.select(valid, pointer, self._zeros()), element)

    def gather(self, op: Op, address: Register, size: Register, index: Register, valid: Register) -> list[Register]:
        """Loads a short run for each lane and transposes them."""
        builder, (dtype, _, skip, count) = self._builder, op.detail
        element, count = element_of(dtype), count or 1
        zero, base = literal(dtype.type(0), self._width), self._pointer(op, address)
        if count == 1 and is_consecutive(op.args[2]):
            start = self._advanced(base, element, self._first_lane(index))
            return [self._masked("load", start, valid, zero)]
        if not _always(valid):
            # Lanes that are out of range read the first run, if there is one.
            index = builder.select(valid, index, Register(index.element, self._width, "zeroinitializer"))
            base = builder.select(
                builder.binary("icmp sge", size, literal(np.int64(skip + count))), base, self._zeros()
            )
        is_known = op.args[2].name == "constant" and _always(valid)
        offsets = op.args[2].detail.tolist() if is_known else self._scalars(index)
        starts = [self._advanced(base, element, start) for start in offsets]
        columns, side = [], min(_REGISTER_BYTES // dtype.itemsize, 4)
        for offset in range(0, count, side):
            length = min(side, count - offset)
            rows = [self._read(self._advanced(start, element, offset), element, length) for start in starts]
            columns += [self._joined(rows)] if length == 1 else self._transposed(rows, side)[:length]
        return columns if _always(valid) else [builder.select(valid, column, zero) for column in columns]

    def store(self, op: Op, address: Register, _: Register, index: Register, valid: Register, item: Register) -> None:
        builder = self._builder
        if not index.lanes:
            pointer = self._pointer(op, address, index)
            self._write(pointer if _always(valid) else builder.select(valid, pointer, builder.allocate("i64", 8)), item)
        elif is_consecutive(op.args[2]):
            self._masked("store", self._pointer(op, address, self._first_lane(index)), valid, item)
        else:
            wide = index if index.element == "i64" else builder.convert("zext", index, "i64")
            self._scatter(self._pointer(op, address), wide, valid, item)

    def load_runs(self, op: Op, address: Register, _: Register, *starts: Register) -> Register:
        element, length = element_of(op.detail[0]), self._width // len(starts)
        return self._joined([self._read(self._pointer(op, address, start), element, length) for start in starts])

    def store_runs(self, op: Op, address: Register, _: Register, item: Register, *starts: Register) -> None:
        vector, length = self._builder.spread(item), self._width // len(starts)
        # Or LLVM turns a load, a choice and a store into a masked store.
        store = "store volatile" if self._builder.target.has_slow_masked_store else "store"
        for run, start in enumerate(starts):
            part = self._slice(vector, run * length, length)
            self._builder.lines.append(f"{store} {part}, {self._pointer(op, address, start)}, align 1")

    def store_rows(self, op: Op, address: Register, _: Register, start: Register, *items: Register) -> None:
        dtype, _, _, stride = op.detail
        base, side = self._pointer(op, address, start), min(_REGISTER_BYTES // dtype.itemsize, 4)
        for offset in range(0, len(items), side):
            square = [self._builder.spread(item) for item in items[offset : offset + side]]
            for first, vector in enumerate(self._exchanged(square)):
                for lane in range(0, self._width, side):
                    pointer = self._advanced(base, vector.element, (lane + first) * stride + offset)
                    self._write(pointer, self._slice(vector, lane, side))

    def prefetch(self, op: Op, address: Register, _: Register, index: Register) -> None:
        builder, base = self._builder, self._pointer(op, address)
        builder.declare("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        for start in self._scalars(index) if index.lanes else [index]:
            pointer = self._advanced(base, element_of(op.detail[0]), start)
            builder.lines.append(f"call void @llvm.prefetch.p0({pointer}, i32 0, i32 3, i32 1)")  # read, keep, data

    def take_ticket(self, op: Op, address: Register, _: Register) -> Register:
        one = literal(op.dtype.type(1))
        return self._builder.add(f"atomicrmw add {self._pointer(op, address)}, {one} monotonic", one.element)

    def get_item(self, rows: Register, dtype: DType, index: Register) -> Register:
        """From a private array, which has a vector for each element."""
        element = element_of(dtype)
        if not index.lanes:
            return self._read(self._advanced(rows, type_of(element, self._width), index), element, self._width)
        starts = self._scalars(self._own(index))
        return self._joined([self._read(self._advanced(rows, element, start), element, 1) for start in starts])

    def set_item(self, rows: Register, dtype: DType, index: Register, valid: Register, item: Register) -> None:
        builder, item = self._builder, self._builder.spread(item)
        if index.lanes:
            self._scatter(rows, self._own(index), valid, item)
        else:
            old = self.get_item(rows, dtype, index)
            self._write(self._advanced(rows, item.type, index), builder.select(valid, item, old))

    def _own(self, index: Register) -> Register:
        row = self._builder.binary("mul", index, literal(np.int32(self._width), self._width))
        return self._builder.binary("add", row, literal(np.arange(self._width, dtype=np.int32)))

    def _scatter(self, base: Register, index: Register, valid: Register, item: Register) -> None:
        pointers = self._builder.add(f"getelementptr {item.element}, {base}, {index}", "ptr", self._width)
        self._masked("scatter", pointers, valid, item)

    def _masked(self, name: str, place: Register, valid: Register, item: Register) -> Register:
        """A `load`, `store` or `scatter` of the valid lanes. A load gives `item` in the others."""
        builder = self._builder
        operands = place, builder.spread(valid), builder.spread(item)
        is_native = builder.target.has_masked(name, item.element)
        call = self._masked_call(name, *operands) if is_native else self._outlined_call(name, operands)
        if name == "load":
            return builder.add(call, item.element, self._width)
        builder.lines.append(call)
        return item

    def _masked_call(self, name: str, at: Register, mask: Register, vector: Register) -> str:
        listed = (at, _BYTE_ALIGNED, mask, vector) if name == "load" else (vector, at, _BYTE_ALIGNED, mask)
        callee = f"{vector.type if name == 'load' else 'void'} @llvm.masked.{name}.{vector.mangled}.{at.mangled}"
        self._builder.declare(f"declare {callee}({', '.join(operand.type for operand in listed)})")
        return f"call {callee}({', '.join(map(str, listed))})"

    def _outlined_call(self, name: str, operands: tuple[Register, ...]) -> str:
        """Without an instruction for it, LLVM makes a branch for each lane. That long code stands once."""
        at, mask, vector = (operand._replace(name=f"%a{k}") for k, operand in enumerate(operands))
        kind = vector.type if name == "load" else "void"
        body = _returning(kind, self._masked_call(name, at, mask, vector), "some")
        if name != "scatter":
            plain = f"load {kind}, {at}, align 1" if name == "load" else f"store {vector}, {at}, align 1"
            test = f"%flags = bitcast {mask} to i{mask.lanes}", f"%full = icmp eq i{mask.lanes} %flags, -1"
            whole = _returning(kind, plain, "all")
            body = [*test, "br i1 %full, label %whole, label %part", "whole:", *whole, "part:", *body]
        callee = f"fastcc {kind} @{name}.{vector.mangled}"
        head = f"define internal {callee}({at}, {mask}, {vector}) noinline nounwind {self._builder.target.attributes}"
        self._builder.declare("\n".join([f"{head} {{", *body, "}"]))
        return f"call {callee}({', '.join(map(str, operands))})"

    def _zeros(self) -> Register:
        self._builder.declare(f"@zeros = private constant [{LONGEST_RUN} x i64] zeroinitializer")
        return _ZEROS

    def _first_lane(self, vector: Register) -> Register:
        return self._builder.add(f"extractelement {vector}, i32 0", vector.element)

    def _scalars(self, indices: Register) -> list[Register]:
        """Of indices that are not negative."""
        builder = self._builder
        if indices not in builder.in_block:
            # A load costs less than taking a lane out of a register. The empty assembly keeps LLVM from undoing that.
            slot, element = builder.allocate(indices.type), indices.element
            # Intel processors stall on a load from the upper half of a 64-byte store that is still on its way.
            length = min(self._width, _FORWARDED_BYTES * 8 // int(element[1:]))
            for first in range(0, self._width, length):
                part, place = self._slice(indices, first, length), self._advanced(slot, element, first)
                builder.lines.append(f"store volatile {part}, {place}")
            spilled = builder.add(f'call ptr asm "", "=r,0"({slot})', "ptr")
            lanes = [self._read(self._advanced(spilled, element, lane), element) for lane in range(self._width)]
            builder.in_block[indices] = (
                lanes if element == "i64" else [builder.convert("zext", k, "i64") for k in lanes]
            )
        return builder.in_block[indices]

    def _transposed(self, rows: list[Register], side: int) -> list[Register]:
        if (length := rows[0].lanes) < side:
            blank = rows[0]._replace(name="poison")
            rows = [self._builder.shuffle(row, blank, [min(k, length) for k in range(side)]) for row in rows]
        return self._exchanged([self._joined(rows[first::side]) for first in range(side)])

    def _exchanged(self, vectors: list[Register]) -> list[Register]:
        """Transposes each square that 2 or 4 vectors form, by interleaving once or twice."""
        side, half = len(vectors), len(vectors) // 2
        low = [
            group + k + other
            for group in range(0, self._width, side)
            for k in range(half)
            for other in (0, self._width)
        ]
        for _ in range(half):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [self._builder.shuffle(a, b, [k + up for k in low]) for a, b in pairs for up in (0, half)]
        return vectors

    def _joined(self, parts: list[Register]) -> Register:
        while len(parts) > 1:
            picks = list(range(2 * parts[0].lanes))
            parts = [self._builder.shuffle(a, b, picks) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def _slice(self, vector: Register, first: int, count: int) -> Register:
        return (
            vector if count == self._width else self._builder.shuffle(vector, vector, list(range(first, first + count)))
        )

    def _pointer(self, op: Op, address: Register, index: Register | int = 0) -> Register:
        dtype, offset, skip, _ = op.detail
        start = self._advanced(self._builder.convert("inttoptr", address, "ptr"), element_of(dtype), index)
        return self._advanced(start, "i8", offset + skip * dtype.itemsize)

    def _advanced(self, pointer: Register, kind: str, count: Any) -> Register:
        if count == 0:
            return pointer
        index = literal(np.int64(count)) if isinstance(count, int) else count
        return self._builder.add(f"getelementptr {kind}, {pointer}, {index}", "ptr")

    def _read(self, pointer: Register, element: str, lanes: int = 0) -> Register:
        return self._builder.add(f"load {type_of(element, lanes)}, {pointer}, align 1", element, lanes)

    def _write(self, pointer: Register, value: Register) -> None:
        self._builder.lines.append(f"store {value}, {pointer}, align 1")


def is_consecutive(index: Op) -> bool:
    """Whether each lane's index is one more than that of the lane before."""
    if index.name == "constant":
        return index.dtype.kind == "i" and bool((np.diff(index.detail) == 1).all())
    varying = [arg for arg in index.args if arg.varies]
    return index.name == "lane_index" or (index.name == "add" and len(varying) == 1 and is_consecutive(varying[0]))
