"""LLVM's instructions for the primitives that work lane by lane. None has a fast-math flag, so all round as numpy's."""

import struct
from typing import Any, NamedTuple

import numpy as np

from simcli.compiler.ir import DType, Op
from simcli.compiler.target import Target

# For floats, for signed integers, and for the rest.
_BINARY = {
    "add": ("fadd", "add", "add"),
    "subtract": ("fsub", "sub", "sub"),
    "multiply": ("fmul", "mul", "mul"),
    "divide": ("fdiv", "", ""),
    "fmod": ("frem", "", ""),
    "quotient": ("", "sdiv", "udiv"),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "left_shift": ("", "shl", "shl"),
    "right_shift": ("", "ashr", "lshr"),
    "less": ("fcmp olt", "icmp slt", "icmp ult"),
    "less_equal": ("fcmp ole", "icmp sle", "icmp ule"),
    "equal": ("fcmp oeq", "icmp eq", "icmp eq"),
    "not_equal": ("fcmp une", "icmp ne", "icmp ne"),
}
_INTRINSICS = {
    "absolute": ("fabs", "abs", ""),
    "minimum": ("", "smin", "umin"),
    "maximum": ("", "smax", "umax"),
    "lowest_bit": ("", "cttz", "cttz"),
    **{name: (name, "", "") for name in ("sqrt", "floor", "ceil", "trunc", "rint")},
}


class Register(NamedTuple):
    """A result or a constant. As text it is an operand, with its type."""

    element: str
    lanes: int
    """0 for a scalar."""
    name: str

    @property
    def type(self) -> str:
        return type_of(self.element, self.lanes)

    @property
    def mangled(self) -> str:
        """Its type, as part of an intrinsic's name."""
        element = {"float": "f32", "double": "f64", "ptr": "p0"}.get(self.element, self.element)
        return f"v{self.lanes}{element}" if self.lanes else element

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def type_of(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def element_of(dtype: DType) -> str:
    if dtype.kind == "f":
        return "float" if dtype.itemsize == 4 else "double"
    return "i1" if dtype.kind == "b" else f"i{dtype.itemsize * 8}"


def literal(value: Any, lanes: int = 0) -> Register:
    """From a numpy scalar, which fills that many lanes, or from an array."""
    element = element_of(value.dtype)

    def spelt(number: Any) -> str:
        return f"0x{struct.pack('>d', number).hex()}" if value.dtype.kind == "f" else str(int(number))

    if value.ndim:
        return Register(element, len(value), f"<{', '.join(f'{element} {spelt(k)}' for k in value.tolist())}>")
    return Register(element, lanes, f"splat ({element} {spelt(value)})" if lanes else spelt(value))


class Builder:
    """Writes the instructions of one function."""

    def __init__(self, target: Target, width: int, declarations: dict[str, None]) -> None:
        self.target, self.width = target, width
        self.lines: list[str] = []
        self.allocations: list[str] = []
        self.in_block: dict[Any, Any] = {}
        """Results that may be used again until the basic block ends."""
        self._declarations = declarations
        self._count = 0

    def new_name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def add(self, instruction: str, element: str, lanes: int = 0) -> Register:
        name = f"%{self.new_name()}"
        self.lines.append(f"{name} = {instruction}")
        return Register(element, lanes, name)

    def allocate(self, kind: str, align: int = 64) -> Register:
        name = f"%{self.new_name()}"
        self.allocations.append(f"{name} = alloca {kind}, align {align}")
        return Register("ptr", 0, name)

    def start_block(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.in_block = {}

    def declare(self, line: str) -> None:
        self._declarations[line] = None

    def intrinsic(self, name: str, like: Register, *operands: Register) -> Register:
        """Calls the form of an intrinsic that gives the type of `like`."""
        callee = f"{like.type} @llvm.{name}.{like.mangled}"
        self.declare(f"declare {callee}({', '.join(operand.type for operand in operands)})")
        return self.add(f"call {callee}({', '.join(map(str, operands))})", like.element, like.lanes)

    def spread(self, value: Register) -> Register:
        lanes = self.width
        if value.lanes:
            return value
        if value.name[0] != "%":
            return Register(value.element, lanes, f"splat ({value})")
        if ("spread", value) not in self.in_block:
            first = self.add(
                f"insertelement {type_of(value.element, lanes)} poison, {value}, i32 0", value.element, lanes
            )
            self.in_block["spread", value] = self.shuffle(first, first, [0] * lanes)
        return self.in_block["spread", value]

    def shuffle(self, a: Register, b: Register, picks: list[int]) -> Register:
        return self.add(f"shufflevector {a}, {b}, {literal(np.array(picks, np.int32))}", a.element, len(picks))

    def convert(self, instruction: str, value: Register, element: str) -> Register:
        return self.add(f"{instruction} {value} to {type_of(element, value.lanes)}", element, value.lanes)

    def binary(self, instruction: str, a: Register, b: Register) -> Register:
        return self.add(f"{instruction} {a}, {b.name}", "i1" if "cmp" in instruction else a.element, a.lanes)

    def select(self, flag: Register, yes: Register, no: Register) -> Register:
        # Without the mark, LLVM makes some into branches, which cost the rasteriser a twentieth in mispredictions.
        return self.add(f"select {flag}, {yes}, {no}, !unpredictable !{{}}", yes.element, yes.lanes)

    def elementwise(self, op: Op, operands: list[Register]) -> Register:
        name, dtype = op.name, op.args[-1].dtype
        if op.varies:
            keeps_flag = name == "select" and any(operand.lanes for operand in operands[1:])
            operands = operands[:keeps_flag] + [self.spread(operand) for operand in operands[keeps_flag:]]
        a, column = operands[0], {"f": 0, "i": 1}.get(dtype.kind, 2)
        if name in _BINARY:
            return self.binary(_BINARY[name][column], *operands)
        if name in ("floor", "ceil", "trunc", "rint") and not self.target.rounds:
            return self._rounded(name, a, dtype)
        if name in _INTRINSICS:
            is_poison = [Register("i1", 0, "0")] * (name in ("absolute", "lowest_bit") and column > 0)
            return self.intrinsic(_INTRINSICS[name][column], a, *operands, *is_poison)
        if name == "select":
            return self.select(*operands)
        if name == "negative":
            return self.add(f"sub {a.type} zeroinitializer, {a.name}" if column else f"fneg {a}", a.element, a.lanes)
        if name == "not":
            return self.binary("xor", a, literal(np.invert(dtype.type(0)), a.lanes))
        return self._converted(name, a, dtype, op.dtype)

    def _converted(self, name: str, value: Register, old: DType, new: DType) -> Register:
        element, wider = element_of(new), new.itemsize > old.itemsize or old.kind == "b"
        if element == value.element:
            return value
        if name == "view":
            return self.convert("bitcast", value, element)
        if old.kind == "f" and new.kind != "f":
            result = self.convert("fptosi" if new.kind == "i" else "fptoui", value, element)
            return self.add(f"freeze {result}", element, value.lanes)
        if old.kind == "f":
            return self.convert("fpext" if wider else "fptrunc", value, element)
        if new.kind == "f":
            return self.convert("sitofp" if old.kind == "i" else "uitofp", value, element)
        return self.convert("trunc" if not wider else "sext" if old.kind == "i" else "zext", value, element)

    def _rounded(self, name: str, value: Register, dtype: DType) -> Register:
        """Without an instruction for this, LLVM would call the C library for each lane."""
        one, whole = (literal(dtype.type(number), value.lanes) for number in (1, 1 << np.finfo(dtype).nmant))
        size = self.intrinsic("fabs", value, value)
        nearest = self.select(
            self.binary("fcmp olt", size, whole), self.binary("fsub", self.binary("fadd", size, whole), whole), size
        )
        if name != "trunc":
            nearest, size = self.intrinsic("copysign", value, nearest, value), value
        if name == "ceil":
            nearest = self.select(self.binary("fcmp olt", nearest, size), self.binary("fadd", nearest, one), nearest)
        elif name != "rint":
            nearest = self.select(self.binary("fcmp ogt", nearest, size), self.binary("fsub", nearest, one), nearest)
        return self.intrinsic("copysign", value, nearest, value)
