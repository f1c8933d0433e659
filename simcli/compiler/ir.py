"""The recorded form of a routine, which both executors run, and the meaning of its primitive operations.

Tracing makes a tree of regions. `masking` flattens it to lists of operations with labels and jumps. A primitive may be
left undefined for some inputs; `operations` builds the operations that are defined everywhere out of these.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WIDTH = 16
"""The lanes of a vector on every processor, unless a routine asks for fewer."""

DType = np.dtype[Any]
BOOL, I32, I64 = np.dtype(np.bool_), np.dtype(np.int32), np.dtype(np.int64)


class Op:
    """An operation, and its result if it has one. A result that `varies` has an element for each lane."""

    __slots__ = ("args", "detail", "dtype", "key", "name", "region", "varies")

    def __init__(
        self, name: str, args: tuple["Op", ...] = (), dtype: Any = None, varies: bool = False, detail: Any = None
    ) -> None:
        self.name, self.args, self.dtype, self.varies, self.detail = name, args, dtype, varies, detail
        self.region: Region | None = None
        self.key: Any = (dtype, detail.tobytes()) if name == "constant" else id(self)
        """Equal for operations that are known to give the same result."""

    def mentions(self) -> "tuple[Op | Variable, ...]":
        """Itself, its arguments, and the variable that it reads or sets."""
        return (self, *self.args, self.detail) if isinstance(self.detail, Variable) else (self, *self.args)


def constant_op(value: Any) -> Op:
    """From a numpy scalar, or an array with an element for each lane. A constant belongs to no region."""
    return Op("constant", (), value.dtype, value.ndim > 0, value)


@dataclass(eq=False)
class Region:
    """The body of a function, of a loop or block, or of one arm of an `If`."""

    function: "Function"
    ops: list[Op] = field(default_factory=list)
    is_open: bool = True


@dataclass(eq=False)
class Variable:
    dtype: DType
    varies: bool
    region: Region | None = None
    length: int = 0
    """Above 0 for an array that is private to each lane."""


@dataclass(eq=False)
class Function:
    parameters: list[Op] = field(default_factory=list)
    results: list[Op] = field(default_factory=list)
    body: Region = field(init=False)
    assigned: set[Variable] = field(default_factory=set)
    borrowed: set[Region] = field(default_factory=set)
    """The regions of other functions whose values or variables it uses."""
    mask: Op | None = None
    """The lanes that it runs on, unless those are always all."""
    code: list[Op] = field(default_factory=list)
    """The body once flattened."""

    def __post_init__(self) -> None:
        self.body = Region(self)


@dataclass(eq=False)
class Program:
    width: int
    main: Function = field(default_factory=Function)
    subroutines: list[Function] = field(default_factory=list)
    """Each comes after those that it calls."""
    prologue: Region = field(init=False)
    """What depends only on the parameters, and so is computed once for all lanes."""
    lane_index: Op | None = None
    """Set if `main` runs over a range of lanes, rather than once. The range is then its last two parameters."""

    def __post_init__(self) -> None:
        self.prologue = Region(self.main)


def _quotient(a: Any, b: Any) -> Any:
    return np.floor_divide(np.subtract(a, np.fmod(a, b)), b)


def _lowest_bit(a: Any) -> Any:
    return np.bitwise_count(np.bitwise_and(np.invert(a), np.subtract(a, 1))).astype(a.dtype)


ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "quotient": _quotient,  # Of integers, towards 0. Undefined if it overflows or the divisor is 0.
    "fmod": np.fmod,  # Of floats.
    "negative": np.negative,
    "absolute": np.abs,
    "minimum": np.minimum,  # These two are of integers.
    "maximum": np.maximum,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "rint": np.rint,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "left_shift": np.left_shift,  # These two are undefined for a count outside the type's width.
    "right_shift": np.right_shift,
    "lowest_bit": _lowest_bit,  # Undefined for 0.
    "less": np.less,
    "less_equal": np.less_equal,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "select": np.where,
}


def evaluator(name: str, dtype: DType) -> Callable[..., Any]:
    """The numpy function for a primitive that works lane by lane and gives this type."""
    if name == "cast":  # Undefined for a float that the integer type cannot hold.
        return lambda value: value.astype(dtype)
    if name == "view":  # Undefined for NaN, whose bits differ between processors.
        return lambda value: value.view(dtype)
    return ELEMENTWISE[name]
