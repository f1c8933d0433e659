"""What GLSL's operators, conversions and constructors compute."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from simcli.compiler import Lanes, Value, constant, quotient
from simcli.glsl.tree import Apply, Scalars
from simcli.glsl.types import BOOL, NUMBERS, Type, plain

DTYPES: dict[str, Any] = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.bool_}
_INTEGERS = ("int", "uint")


def scalar(number: float, kind: str) -> Value:
    with np.errstate(over="ignore"):
        return constant(np.array(number).astype(DTYPES[kind])[()], DTYPES[kind])


def zero(type: Type) -> Scalars:
    zeros = {kind: scalar(0, kind) for kind in DTYPES}
    return tuple(zeros[kind] for kind in type.scalars)


def each(function: Callable[..., Any]) -> Apply:
    """Component by component. A scalar goes with every component of the other operands."""

    def apply(*operands: Scalars) -> Scalars:
        size = max(map(len, operands))
        return tuple(map(function, *(operand * (size // len(operand)) for operand in operands)))

    return apply


def dot(a: Scalars, b: Scalars) -> Lanes:
    return reduce(operator.add, map(operator.mul, a, b))


def converted(value: Value, kind: str) -> Value:
    return value != 0 if kind == "bool" and value.dtype != np.bool_ else value.astype(DTYPES[kind])


def conversion(kind: str) -> Apply:
    return each(lambda value: converted(value, kind))


def construction(type: Type, first: Type) -> Apply:
    """A constructor of a scalar, a vector or a matrix, whose first argument has the type `first`."""

    def apply(*operands: Scalars) -> Scalars:
        given = [converted(value, type.scalar) for operand in operands for value in operand]
        cells = [(column, row) for column in range(type.columns) for row in range(type.rows)]
        if type.is_matrix and first.is_matrix:
            return tuple(
                given[column * first.rows + row]
                if column < first.columns and row < first.rows
                else scalar(column == row, "float")
                for column, row in cells
            )
        if type.is_matrix and len(given) == 1:
            return tuple(given[0] if column == row else scalar(0, "float") for column, row in cells)
        return tuple(given * type.size if len(given) == 1 else given[: type.size])

    return apply


def concatenate(*operands: Scalars) -> Scalars:
    return tuple(value for operand in operands for value in operand)


def _divide(a: Value, b: Value) -> Value:
    return a / b if a.dtype == np.float32 else quotient(a, b)


def _equal(a: Scalars, b: Scalars) -> Scalars:
    return (reduce(operator.and_, map(operator.eq, a, b)),)


# Hashes count on what every GPU does with a shift: it takes the low five bits of the count.
_SHIFTS = {
    "<<": lambda a, b: a << (b.astype(a.dtype) & 31),
    ">>": lambda a, b: a >> (b.astype(a.dtype) & 31),
}
_UNARY: dict[str, Callable[..., Any]] = {"+": lambda value: value, "-": operator.neg, "~": operator.inv}
_ARITHMETIC: dict[str, Callable[..., Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide}
_ON_INTEGERS: dict[str, Callable[..., Any]] = {"%": np.fmod, "&": operator.and_, "|": operator.or_, "^": operator.xor}
_ORDER = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}


def unary(op: str, type: Type) -> Apply | None:
    if op == "!":
        return each(operator.inv) if type == BOOL else None
    if not type.is_plain or type.scalar not in (_INTEGERS if op == "~" else NUMBERS):
        return None
    return each(_UNARY[op])


def binary(op: str, left: Type, right: Type) -> tuple[Type, Apply] | None:
    """The type of the result and how to compute it, or None. Implicit conversions have been made."""
    if op in ("==", "!="):
        if left != right or left.is_opaque or not left.size:
            return None
        return BOOL, _equal if op == "==" else lambda a, b: (~_equal(a, b)[0],)
    if op == "^^":
        return (BOOL, each(operator.xor)) if left == right == BOOL else None
    kinds = NUMBERS if op in _ARITHMETIC or op in _ORDER else _INTEGERS
    if not (left.is_plain and right.is_plain and left.scalar in kinds and right.scalar in kinds):
        return None
    if op in _SHIFTS:
        return (left, each(_SHIFTS[op])) if right.rows in (1, left.rows) else None
    if left.scalar != right.scalar:
        return None
    if op in _ORDER:
        return (BOOL, each(_ORDER[op])) if left.is_scalar and right.is_scalar else None
    if left.is_scalar or right.is_scalar or (left == right and not (op == "*" and left.is_matrix)):
        return right if left.is_scalar else left, each((_ARITHMETIC | _ON_INTEGERS)[op])
    return _product(left, right) if op == "*" and (left.is_matrix or right.is_matrix) else None


def _product(left: Type, right: Type) -> tuple[Type, Apply] | None:
    # A vector on the left is a row.
    rows, inner = (left.rows, left.columns) if left.is_matrix else (1, left.rows)
    if inner != right.rows:
        return None

    def apply(a: Scalars, b: Scalars) -> Scalars:
        return tuple(dot(a[row::rows], b[at : at + inner]) for at in range(0, len(b), inner) for row in range(rows))

    return plain("float", rows, right.columns) if left.is_matrix else plain("float", right.columns), apply
