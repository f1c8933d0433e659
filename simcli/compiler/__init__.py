"""A small tracing compiler for code that runs on many lanes at once, with the same bits on numpy and as machine code.

A routine is a Python function that is run once on stand-ins. `docs/internals/compiler.md` shows how to write one.
Importing this package does not import llvmlite.
"""

from simcli.compiler.control import (
    Block,
    Break,
    Continue,
    Else,
    Exit,
    If,
    Loop,
    Range,
    Stop,
    Stopped,
    Var,
    While,
    choose,
    scalar,
)
from simcli.compiler.ir import WIDTH
from simcli.compiler.memory import LaneTable, Local, Memory, Record, reference, table
from simcli.compiler.operations import quotient
from simcli.compiler.routines import (
    Array,
    CompileError,
    Engine,
    Kernel,
    Routine,
    Variant,
    build_all,
    require_compiler,
    routine,
)
from simcli.compiler.subroutines import subroutine
from simcli.compiler.tracing import checked, unchecked, width
from simcli.compiler.values import LANE, Lanes, Operand, Value, constant, lane_index, lift, shuffle

__all__ = [
    "LANE",
    "WIDTH",
    "Array",
    "Block",
    "Break",
    "CompileError",
    "Continue",
    "Else",
    "Engine",
    "Exit",
    "If",
    "Kernel",
    "LaneTable",
    "Lanes",
    "Local",
    "Loop",
    "Memory",
    "Operand",
    "Range",
    "Record",
    "Routine",
    "Stop",
    "Stopped",
    "Value",
    "Var",
    "Variant",
    "While",
    "build_all",
    "checked",
    "choose",
    "constant",
    "lane_index",
    "lift",
    "quotient",
    "reference",
    "require_compiler",
    "routine",
    "scalar",
    "shuffle",
    "subroutine",
    "table",
    "unchecked",
    "width",
]
