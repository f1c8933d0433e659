"""Variables, branches and loops that read like ordinary code. Each lane takes its own way through them."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from simcli.compiler.ir import BOOL, I64, Op, Region, Variable
from simcli.compiler.tracing import tracer
from simcli.compiler.values import OPERATIONS, Lanes, Operand, Value, lift, promote, uniform

OUT_OF_BOUNDS = 1 << 62
"""The code with which a routine stops itself, when an access that has no harmless result is out of range."""


class Stopped(Exception):
    """A kernel reached `Stop`."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


def _in_place(name: str) -> Callable[["Var", Lanes], "Var"]:
    def update(variable: "Var", operand: Lanes) -> "Var":
        variable.set(OPERATIONS[name](variable, operand))
        return variable

    return update


class Var(Operand):
    """Setting it changes only the active lanes. A `uniform` one has a single value, set if any lane is active."""

    __slots__ = ("_like", "_variable", "dtype")

    def __init__(self, initial: Lanes, dtype: Any = None, *, uniform: bool = False) -> None:
        value = self._like = lift(initial, dtype)
        self.dtype, self._variable = value.dtype, Variable(value.dtype, not uniform, tracer().region)
        tracer().assign(self._variable, self._fitted(value), "declare")

    def get(self) -> Value:
        return Value(tracer().read(self._variable))

    def set(self, value: Lanes) -> None:
        tracer().assign(self._variable, self._fitted(value))

    def _fitted(self, operand: Lanes) -> Op:
        _, value = promote(self._like, operand)
        if value.dtype != self.dtype:
            raise TypeError(f"a Var of {self.dtype} cannot hold {value.dtype}")
        return (value if self._variable.varies else uniform(value)).op

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "subtract", "multiply", "divide"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("bitwise_and", "bitwise_or", "bitwise_xor"))


def scalar(initial: Lanes) -> Var:
    """A uniform variable."""
    return Var(initial, uniform=True)


@contextlib.contextmanager
def If(condition: Lanes) -> Iterator[None]:
    current = tracer()
    flag, arm = lift(condition, BOOL), current.new_region()
    current.append(Op("if", (flag.op,), detail=[arm]))
    with current.inside(arm):
        yield


@contextlib.contextmanager
def Else() -> Iterator[None]:
    """Comes straight after an `If`."""
    current = tracer()
    ops, arm = current.region.ops, current.new_region()
    if not ops or ops[-1].name != "if" or len(ops[-1].detail) != 1:
        raise TypeError("Else must come straight after an If")
    ops[-1].detail.append(arm)
    with current.inside(arm):
        yield


@contextlib.contextmanager
def Block() -> Iterator[Region]:
    """Code that `Exit` can leave early."""
    current = tracer()
    body = current.new_region()
    current.append(Op("block", detail=[body]))
    with current.inside(body):
        yield body


def Exit(block: Region, when: Lanes = True) -> None:
    current = tracer()
    if not block.is_open or block.function is not current.region.function:
        raise TypeError("Exit must be inside its block, and in the same function")
    with If(when):
        current.append(Op("exit", detail=block))


@contextlib.contextmanager
def While(condition: Callable[[], Lanes], step: Callable[[], object] | None = None) -> Iterator[None]:
    """`step` runs after each turn, even one that ends in `Continue`."""
    current = tracer()
    loop = current.new_region()
    current.append(Op("loop", detail=[loop]))
    with current.inside(loop, repeats=True):
        current.loops.append((loop, loop))
        Break(~lift(condition(), BOOL))
        with Block() as turn:
            current.loops[-1] = loop, turn
            yield
        if step is not None:
            step()
        current.loops.pop()


def Loop(step: Callable[[], object] | None = None) -> contextlib.AbstractContextManager[None]:
    """Repeats until `Break`."""
    return While(lambda: True, step)


def Range(start: Lanes, stop: Lanes = None, step: Lanes = 1) -> Iterator[Value]:
    """For a `for` statement, whose body is traced once. The bounds are uniform, and the step is above 0."""
    first, end, stride = promote(*((0, start) if stop is None else (start, stop)), step)
    index = Var(first, uniform=True)
    with If(first < end), Loop(lambda: _count(index, stride, end)):
        yield index.get()


def _count(index: Var, stride: Value, end: Value) -> None:
    index += stride
    Break(index >= end)


def Break(when: Lanes = True) -> None:
    Exit(_innermost_loop()[0], when)


def Continue(when: Lanes = True) -> None:
    Exit(_innermost_loop()[1], when)


def _innermost_loop() -> tuple[Region, Region]:
    if not (loops := tracer().loops):
        raise TypeError("Break and Continue must be inside a loop of the same function")
    return loops[-1]


def Stop(code: Lanes, when: Lanes = True) -> None:
    """Ends the whole call if any lane gets here. The kernel raises `Stopped` with the code, which is not negative."""
    number = uniform(code, I64)
    with If(when):
        tracer().append(Op("stop", (number.op,)))


def choose(flag: Lanes, then: Callable[[], Any], otherwise: Callable[[], Any]) -> tuple[Value, ...]:
    """`If` and `Else` as an expression. The two functions give tuples of the same types, or None."""
    condition, current = lift(flag, BOOL), tracer()
    if condition.constant is not None:
        return tuple(map(lift, (then() if condition.constant else otherwise()) or ()))
    place, sides = len(current.region.ops), []
    for arm, side in ((If(condition), then), (Else(), otherwise)):
        with arm:
            sides.append((current.region, [lift(value) for value in side() or ()]))
    variables = []
    for a, b in zip(sides[0][1], sides[1][1], strict=True):
        if a.dtype != b.dtype:
            raise TypeError(f"the sides of a branch give {a.dtype} and {b.dtype}")
        variables.append(Variable(a.dtype, condition.varies or a.varies or b.varies, current.region))
    # Only now is it known which results vary, so the variables that carry them are slipped in afterwards.
    current.region.ops[place:place] = [Op("declare", (lift(0, v.dtype).op,), detail=v) for v in variables]
    for region, values in sides:
        for variable, value in zip(variables, values, strict=True):
            if value.op.region is not None and value.op.region.function is not region.function:
                current.reach(value.op.region)
            region.ops.append(Op("set", (value.op,), detail=variable))
    return tuple(Value(current.read(variable)) for variable in variables)
