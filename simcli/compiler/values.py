"""Stand-ins for numpy arrays with an element for each lane, which record what is done to them."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from simcli.compiler.ir import BOOL, I32, I64, WIDTH, DType, Op, constant_op, evaluator
from simcli.compiler.tracing import tracer, width

Lanes = Any
"""A `Value`, a `Var`, a number, or an array with a constant for each lane."""

LANE = np.arange(WIDTH, dtype=np.int32)
OPERATIONS: dict[str, Callable[..., Any]] = {}
"""By numpy's names. `operations` fills it."""


def _operator(name: str) -> Callable[..., Any]:
    return lambda *operands: OPERATIONS[name](*operands)


def _operators(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _operator(name), lambda right, left: OPERATIONS[name](left, right)


class Operand:
    """numpy's operators and functions, for whatever can `get` a value."""

    __slots__ = ()

    def get(self) -> "Value":
        raise NotImplementedError

    if TYPE_CHECKING:  # so that numpy's functions are seen to take it

        def __array__(self) -> np.ndarray[Any, Any]: ...

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("left_shift")
    __rshift__, __rrshift__ = _operators("right_shift")
    __lt__, __gt__ = _operators("less")
    __le__, __ge__ = _operators("less_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __neg__, __abs__, __invert__ = _operator("negative"), _operator("absolute"), _operator("invert")

    def __bool__(self) -> bool:
        raise TypeError("this value is known only at run time; use If or np.where")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        known = method == "__call__" and not options and ufunc.__name__ in OPERATIONS
        return OPERATIONS[ufunc.__name__](*operands) if known else NotImplemented

    def __array_function__(self, function: Any, _types: Any, arguments: Any, options: Any) -> Any:
        known = not options and function.__name__ in OPERATIONS
        return OPERATIONS[function.__name__](*arguments) if known else NotImplemented

    def astype(self, dtype: Any, *, copy: bool = True) -> "Value":
        return OPERATIONS["astype"](self.get(), np.dtype(dtype))

    def view(self, dtype: Any) -> "Value":
        return OPERATIONS["view"](self.get(), np.dtype(dtype))

    def lane(self, index: Lanes) -> "Value":
        """One lane of the vector, as a uniform value. The index wraps round."""
        value = self.get()
        if not value.varies:
            return value
        return Value(tracer().pure("lane", (value.op, (uniform(index, I32) & (width() - 1)).op), value.dtype, False))

    def bits(self) -> "Value":
        """A vector's flags as one int64; lane 0 is its lowest bit."""
        return Value(tracer().pure("bits", (lift(self, BOOL).op,), I64, False))

    def lowest_bit(self) -> "Value":
        """The position of an integer's lowest set bit. For 0, the type's width."""
        return OPERATIONS["lowest_bit"](self.get())


class Value(Operand):
    """A vector with an element for each lane if it `varies`, or else a uniform scalar that all lanes share."""

    __slots__ = ("dtype", "op", "varies")

    def __init__(self, op: Op) -> None:
        self.op, self.dtype, self.varies = op, op.dtype, op.varies

    def get(self) -> "Value":
        return self

    @property
    def constant(self) -> Any:
        """A numpy scalar, if this is known while tracing and is the same in every lane. Otherwise None."""
        return self.op.detail if self.op.name == "constant" and not self.varies else None

    def __repr__(self) -> str:
        known = self.op.detail if self.op.name == "constant" else self.op.name
        return f"<{'varying' if self.varies else 'uniform'} {self.dtype} {known}>"


def constant(number: Any, dtype: Any = None) -> Value:
    """Arithmetic on constants needs no routine."""
    with np.errstate(all="ignore"):
        array = np.array(number, dtype)
    if array.shape not in ((), (width(),)) or array.dtype.kind not in "biuf":
        raise TypeError(f"{number!r} is neither a number nor one for each lane")
    return Value(constant_op(array[()]))


def lift(operand: Lanes, dtype: Any = None) -> Value:
    """Any operand as a `Value`, of that type if one is given."""
    if isinstance(operand, Operand):
        value = operand.get()
    elif isinstance(operand, np.generic | np.ndarray) or dtype is None:
        value = constant(operand)
    else:
        return constant(operand, dtype)
    return value if dtype is None or value.dtype == dtype else value.astype(dtype)


def uniform(operand: Lanes, dtype: Any = None) -> Value:
    if (value := lift(operand, dtype)).varies:
        raise TypeError("this must be the same in every lane")
    return value


def promote(*operands: Lanes) -> list[Value]:
    """To one type, as in numpy 2: a Python number takes the type of what it meets."""
    values = [operand.get() if isinstance(operand, Operand) else operand for operand in operands]
    dtype = _common_type(*[getattr(value, "dtype", None) or type(value).__name__ for value in values])
    return [lift(value, dtype) for value in values]


@functools.cache
def _common_type(*kinds: DType | str) -> DType:
    examples = {"bool": False, "int": 0, "float": 0.0}
    if strange := [kind for kind in kinds if isinstance(kind, str) and kind not in examples]:
        raise TypeError(f"a {strange[0]} is not a number")
    return np.result_type(*(examples[kind] if isinstance(kind, str) else kind for kind in kinds))


def primitive(name: str, dtype: DType, *operands: Value) -> Value:
    """One of the operations of `ir` that work lane by lane. On constants it is done at once."""
    args = tuple([operand.op for operand in operands])
    if all(arg.name == "constant" for arg in args):
        with np.errstate(all="ignore"):
            return Value(constant_op(evaluator(name, dtype)(*(arg.detail for arg in args))[()]))
    return Value(tracer().pure(name, args, dtype, any(arg.varies for arg in args)))


def lane_index() -> Value:
    """Each lane's int32 number within the `lanes` that the kernel is called with."""
    return Value(tracer().lane_index())


def shuffle(operand: Lanes, pattern: tuple[int, ...]) -> Value:
    """Lane k of each group of `len(pattern)` takes the value of the group's lane `pattern[k]`, active or not."""
    value, size = lift(operand), len(pattern)
    if width() % size or not all(0 <= pick < size for pick in pattern):
        raise ValueError(f"{pattern} does not pick within a group of lanes")
    if not value.varies:
        return value
    picks = tuple(group + int(pick) for group in range(0, width(), size) for pick in pattern)
    return Value(tracer().pure("shuffle", (value.op,), value.dtype, True, picks))
