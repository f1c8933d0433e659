"""Records the operations of the routine that this thread is tracing, sharing and hoisting them on the way."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from simcli.compiler.ir import I32, WIDTH, Op, Program, Region, Variable

_current: ContextVar["Tracer | None"] = ContextVar("tracer", default=None)


class Tracer:
    def __init__(self, width: int) -> None:
        self.program = Program(width)
        self.region = self.program.main.body
        self.checked = True
        self.known: dict[Variable, Op] = {}
        """What variables hold here, so that constants and uniform values stay so."""
        self.assigned: set[Variable] = set()
        """Since the innermost region began."""
        self.loops: list[tuple[Region, Region]] = []
        """Of each open loop in this function: what `Break` leaves, and what `Continue` leaves."""
        self.subroutines: dict[Any, Any] = {}
        self._pure: dict[Any, Op] = {}

    def pure(
        self, name: str, args: tuple[Op, ...], dtype: Any, varies: bool, detail: Any = None, *, hoist: bool = True
    ) -> Op:
        """An operation that depends on its arguments alone. To be hoisted, it must be harmless where not needed."""
        key, prologue = (name, dtype, detail, *[arg.key for arg in args]), self.program.prologue
        known = self._pure.get(key)
        region = known and known.region
        if known and region and region.is_open and (region is prologue or region.function is self.region.function):
            return known
        op = self._pure[key] = Op(name, args, dtype, varies, detail)
        if hoist and not varies and all(arg.region is None or arg.region is prologue for arg in args):
            op.region = prologue
            prologue.ops.append(op)
            return op
        return self.append(op)

    def append(self, op: Op) -> Op:
        for arg in op.args:
            if arg.region is not self.region:
                self.reach(arg.region)
        op.region = self.region
        self.region.ops.append(op)
        return op

    def reach(self, region: Region | None) -> None:
        """Notes the use here of something that was made in `region`."""
        if region is None:
            return
        if not region.is_open:
            raise TypeError("a value is used after the block that made it has ended; carry it out in a Var")
        if region.function is not self.region.function:
            self.region.function.borrowed.add(region)

    def assign(self, variable: Variable, value: Op, name: str = "set") -> None:
        self.reach(variable.region)
        self.append(Op(name, (value,), detail=variable))
        self.known[variable] = value
        self.assigned.add(variable)

    def read(self, variable: Variable) -> Op:
        if (known := self.known.get(variable)) is None:
            self.reach(variable.region)
            known = self.known[variable] = self.append(Op("get", (), variable.dtype, variable.varies, variable))
        return known

    def forget(self, variables: set[Variable]) -> None:
        self.assigned |= variables
        for variable in variables:
            self.known.pop(variable, None)

    @contextlib.contextmanager
    def inside(self, region: Region, *, repeats: bool = False) -> Iterator[None]:
        """What variables hold at the start of a region that `repeats` is not known."""
        outer, known, assigned = self.region, self.known, self.assigned
        self.region, self.known, self.assigned = region, {} if repeats else dict(known), set()
        yield
        region.is_open = False
        inner = self.assigned
        self.region, self.known, self.assigned = outer, known, assigned
        self.forget(inner)

    def new_region(self) -> Region:
        return Region(self.region.function)

    def lane_index(self) -> Op:
        if self.program.lane_index is None:
            op = self.program.lane_index = Op("lane_index", (), I32, True)
            op.region = self.program.main.body
            op.region.ops.insert(0, op)
        return self.program.lane_index


def tracer() -> Tracer:
    if (current := _current.get()) is None:
        raise TypeError("this can be used only while a routine is traced")
    return current


@contextlib.contextmanager
def tracing(width: int) -> Iterator[Tracer]:
    token = _current.set(new := Tracer(width))
    try:
        yield new
    finally:
        _current.reset(token)
        new.program.prologue.is_open = new.program.main.body.is_open = False


def width() -> int:
    """The lanes of a vector in this routine."""
    current = _current.get()
    return WIDTH if current is None else current.program.width


def is_checked() -> bool:
    current = _current.get()
    return current is None or current.checked


def is_audited() -> bool:
    """Whether unchecked code, too, stops at an index that is out of range. That is for finding faults in it."""
    return bool(os.environ.get("SIMCLI_BOUNDSCHECK"))


@contextlib.contextmanager
def unchecked() -> Iterator[None]:
    """Leaves out the guards against special cases, for code that promises to have none.

    Indices, shifts and casts are in range. Only the first operand of `fmin` or `fmax` is NaN, and neither operand of
    `minimum` or `maximum`. Nothing depends on the bits of a NaN.
    """
    yield from _checking(False)


@contextlib.contextmanager
def checked() -> Iterator[None]:
    """Brings the guards back, for users' code inside `unchecked`."""
    yield from _checking(True)


def _checking(wanted: bool) -> Iterator[None]:
    current = tracer()
    before, current.checked = current.checked, wanted
    yield
    current.checked = before
