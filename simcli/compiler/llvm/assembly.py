"""Writes a program as the text of an LLVM module."""

import hashlib
from typing import Any

import numpy as np

from simcli.compiler.ir import BOOL, ELEMENTWISE, Function, Op, Program, Variable
from simcli.compiler.llvm.accesses import Accesses
from simcli.compiler.llvm.instructions import Builder, Register, element_of, literal, type_of
from simcli.compiler.masking import shared_between_functions
from simcli.compiler.target import Target

_FRAME = Register("ptr", 0, "%frame")
_STATUS = "status"


def assemble(program: Program, name: str, target: Target) -> str:
    """The function of that name returns the program's result, or ~code if it stops."""
    module = _Module(program, target)
    functions = [_FunctionWriter(module, function).text(f"s{k}") for k, function in enumerate(program.subroutines)]
    return "\n".join([*functions, _FunctionWriter(module, program.main).text(name), *module.declarations])


class _Module:
    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target = program, target
        self.declarations: dict[str, None] = {}
        self.names = {function: f"@s{k}" for k, function in enumerate(program.subroutines)}
        self.may_stop: set[Function] = set()
        self.offsets: dict[Any, int] = {_STATUS: 0}
        """In the frame, which holds what functions share."""
        self.frame_size = 64
        for item in shared_between_functions(program):
            self.offsets[item] = self.frame_size
            size = (
                max(item.dtype.itemsize, 4) * (program.width if item.varies else 1) * max(getattr(item, "length", 0), 1)
            )
            self.frame_size += -(-size // 64) * 64


class _FunctionWriter:
    def __init__(self, module: _Module, function: Function) -> None:
        self._module, self._function, self._is_main = module, function, function is module.program.main
        self._builder = Builder(module.target, module.program.width, module.declarations)
        self._width = module.program.width
        self._accesses = Accesses(self._builder)
        self._results: dict[Op, Any] = {}
        self._slots: dict[Variable, Register] = {}
        self._first_lane = Register("i32", 0, "%first")

    def text(self, name: str) -> str:
        builder, function, module = self._builder, self._function, self._module
        inputs = [*function.parameters, *([function.mask] if function.mask and not self._is_main else [])]
        parameters = [Register(element_of(op.dtype), self._width * op.varies, f"%p{k}") for k, op in enumerate(inputs)]
        for op, parameter in zip(inputs, parameters, strict=True):
            self._define(op, parameter)
        if self._is_main:
            head = f"define i64 @{name}({', '.join(map(str, parameters))})"
            builder.allocations.append(f"%frame = alloca [{module.frame_size} x i8], align 64")
            self._main(parameters)
        else:
            listed = ", ".join(["ptr noalias %frame", *map(str, parameters)])
            head = f"define internal fastcc {self._results_type(function)} @{name}({listed}) noinline"
            self._subroutine()
        return "\n".join(
            [f"{head} nounwind {module.target.attributes} {{", "entry:", *builder.allocations, *builder.lines, "}"]
        )

    def _main(self, parameters: list[Register]) -> None:
        builder, program = self._builder, self._module.program
        if self._module.may_stop:
            builder.lines.append(f"store i64 0, {_FRAME}")
        self._code(program.prologue.ops)
        if program.lane_index is None:
            self._code(self._function.code)
            results = [self._operand(op) for op in self._function.results]
            builder.lines.append(f"ret {results[0] if results else 'i64 0'}")
            return
        start, stop = parameters[-2:]
        builder.lines.append("br label %lanes")
        builder.start_block("lanes")
        builder.lines += [f"%none = icmp sge {start}, {stop.name}", "br i1 %none, label %done, label %vector"]
        builder.start_block("vector")
        builder.lines.append(f"%first = phi i32 [{start.name}, %lanes], [%next, %onward]")
        self._code(self._function.code)
        builder.lines += ["br label %onward", "onward:", f"%next = add i32 %first, {self._width}"]
        builder.lines += [f"%more = icmp slt i32 %next, {stop.name}", "br i1 %more, label %vector, label %done"]
        builder.lines += ["done:", "ret i64 0"]

    def _subroutine(self) -> None:
        self._code(self._function.code)
        kind = self._results_type(self._function)
        packed = Register(kind, 0, "poison")
        for number, op in enumerate(self._function.results):
            packed = self._builder.add(f"insertvalue {packed}, {self._operand(op)}, {number}", kind)
        self._builder.lines.append(f"ret {packed}")

    def _code(self, code: list[Op]) -> None:
        for op in code:
            operands = [self._operand(arg) for arg in op.args]
            if op.name in ELEMENTWISE or op.name in ("cast", "view"):
                result = self._builder.elementwise(op, operands)
            else:
                result = (getattr(self, f"_{op.name}", None) or getattr(self._accesses, op.name))(op, *operands)
            self._define(op, result)

    def _define(self, op: Op, result: Any) -> None:
        self._results[op] = result
        if op in self._module.offsets:
            self._keep(self._in_frame(op), result)

    def _operand(self, op: Op) -> Any:
        if op in self._results:
            return self._results[op]
        return literal(op.detail) if op.name == "constant" else self._fetch(self._in_frame(op), op)

    # Variables.

    def _in_frame(self, item: Any) -> Register:
        return self._builder.add(f"getelementptr i8, {_FRAME}, i64 {self._module.offsets[item]}", "ptr")

    def _slot(self, variable: Variable) -> Register:
        if variable in self._module.offsets:
            return self._in_frame(variable)
        if variable not in self._slots:
            kind = type_of(self._kept_as(variable), self._width * variable.varies)
            self._slots[variable] = self._builder.allocate(f"[{variable.length} x {kind}]" if variable.length else kind)
        return self._slots[variable]

    def _kept_as(self, item: Op | Variable) -> str:
        """Without registers for masks, LLVM would pack flags into bytes wherever they outlive a basic block."""
        is_wide = item.dtype == BOOL and item.varies and not self._module.target.has_mask_registers
        return "i32" if is_wide else element_of(item.dtype)

    def _keep(self, slot: Register, value: Register) -> None:
        if value.element == "i1" and value.lanes and not self._module.target.has_mask_registers:
            value = self._builder.convert("sext", value, "i32")
        self._builder.lines.append(f"store {value}, {slot}")

    def _fetch(self, slot: Register, item: Op | Variable) -> Register:
        element, lanes = self._kept_as(item), self._width * item.varies
        value = self._builder.add(f"load {type_of(element, lanes)}, {slot}", element, lanes)
        is_flag = item.dtype == BOOL and element != "i1"
        return self._builder.binary("icmp slt", value, literal(np.int32(0), self._width)) if is_flag else value

    def _get(self, op: Op) -> Register:
        return self._fetch(self._slot(op.detail), op.detail)

    def _set(self, op: Op, value: Register) -> None:
        self._keep(self._slot(op.detail), self._builder.spread(value) if op.detail.varies else value)

    def _clear(self, op: Op) -> None:
        size = op.detail.length * op.detail.dtype.itemsize * self._width
        self._builder.declare("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
        self._builder.lines.append(f"call void @llvm.memset.p0.i64({self._slot(op.detail)}, i8 0, i64 {size}, i1 0)")

    def _get_item(self, op: Op, index: Register) -> Register:
        return self._accesses.get_item(self._slot(op.detail), op.dtype, index)

    def _set_item(self, op: Op, *operands: Register) -> None:
        self._accesses.set_item(self._slot(op.detail), op.detail.dtype, *operands)

    def _table(self, op: Op) -> Register:
        name, escaped = f"@table.{hashlib.sha256(op.detail).hexdigest()[:16]}", op.detail.hex("\\")
        content = f'c"\\{escaped}"' if escaped else "zeroinitializer"
        self._builder.declare(f"{name} = private constant [{len(op.detail)} x i8] {content}, align 64")
        return self._builder.add(f"ptrtoint ptr {name} to i64", "i64")

    # Across lanes.

    def _lane_index(self, _: Op) -> Register:
        lanes = literal(np.arange(self._width, dtype=np.int32))
        return self._builder.binary("add", self._builder.spread(self._first_lane), lanes)

    def _packed(self, flags: Register) -> Register:
        return self._builder.add(f"bitcast {self._builder.spread(flags)} to i{self._width}", f"i{self._width}")

    def _any(self, _: Op, flags: Register) -> Register:
        return self._builder.add(f"icmp ne {self._packed(flags)}, 0", "i1")

    def _bits(self, _: Op, flags: Register) -> Register:
        return self._builder.convert("zext", self._packed(flags), "i64")

    def _lane(self, _: Op, vector: Register, index: Register) -> Register:
        return self._builder.add(f"extractelement {vector}, {index}", vector.element)

    def _shuffle(self, op: Op, vector: Register) -> Register:
        return self._builder.shuffle(vector, vector, list(op.detail))

    # Control.

    def _label(self, op: Op) -> None:
        self._builder.lines.append(f"br label %l{op.detail}")
        self._builder.start_block(f"l{op.detail}")

    def _jump(self, op: Op) -> None:
        self._end_block(f"br label %l{op.detail}")

    def _branch(self, op: Op, flag: Register) -> None:
        onward = self._builder.new_name()
        self._end_block(f"br {flag}, label %{onward}, label %l{op.detail}", onward)

    def _end_block(self, terminator: str, onward: str = "") -> None:
        self._builder.lines.append(terminator)
        self._builder.start_block(onward or self._builder.new_name())

    def _stop(self, _: Op, code: Register) -> None:
        self._leave(self._builder.add(f"xor {code}, -1", "i64"))

    def _leave(self, status: Register, onward: str = "") -> None:
        self._module.may_stop.add(self._function)
        if not self._is_main:
            self._builder.lines.append(f"store {status}, {_FRAME}")
        self._end_block(
            f"ret {status}" if self._is_main else f"ret {self._results_type(self._function)} poison", onward
        )

    def _leave_if_stopped(self, status: Register) -> None:
        stopped, onward = self._builder.new_name(), self._builder.new_name()
        flag = self._builder.add(f"icmp slt {status}, 0", "i1")
        self._end_block(f"br {flag}, label %{stopped}, label %{onward}", stopped)
        self._leave(status, onward)

    def _call(self, op: Op, *operands: Register) -> list[Register]:
        builder, callee = self._builder, op.detail
        *arguments, mask = operands
        listed = ", ".join(map(str, [_FRAME, *arguments, *([builder.spread(mask)] if callee.mask else [])]))
        packed = builder.add(
            f"call fastcc {self._results_type(callee)} {self._module.names[callee]}({listed})",
            self._results_type(callee),
        )
        if callee in self._module.may_stop:
            self._leave_if_stopped(builder.add(f"load i64, {_FRAME}", "i64"))
        return [
            builder.add(f"extractvalue {packed}, {k}", element_of(result.dtype), self._width * result.varies)
            for k, result in enumerate(callee.results)
        ]

    def _call_at(self, _: Op, address: Register, *arguments: Register) -> Register:
        callee = self._builder.convert("inttoptr", address, "ptr")
        status = self._builder.add(f"call i64 {callee.name}({', '.join(map(str, arguments))})", "i64")
        self._leave_if_stopped(status)
        return status

    def _part(self, op: Op, parts: list[Register]) -> Register:
        return parts[op.detail]

    def _results_type(self, function: Function) -> str:
        kinds = (type_of(element_of(op.dtype), self._width * op.varies) for op in function.results)
        return f"{{{', '.join(kinds)}}}"
