"""Runs a program with numpy, on as many lanes at a time as fit a fixed amount of memory."""

import ctypes
import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.compiler.control import Stopped
from simcli.compiler.ir import ELEMENTWISE, Function, Op, Program, Variable, evaluator
from simcli.compiler.masking import shared_between_functions

_MOST_BYTES = 32 << 20
_MOST_LANES = 16_384  # Temporaries of this length stay in the processor's cache.
_FIRST_LANES = 256  # so that a routine which runs away is stopped soon
_ONE_VECTOR = {"bits", "lane", "load_runs", "store_runs", "store_rows"}
_CONTROL = ("label", "jump", "branch", "call")
_tickets = threading.Lock()

Step = tuple[str, Any, int, tuple[int, ...]]
"""The kind of step, its function or target, the slot of the result, and the slots of the operands."""


class Interpreter:
    """Each value and variable has a slot, which is used again once it is dead. No array is changed in place."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._start: list[Any] = [None]
        """The slots as a call finds them. The first takes results that nothing reads."""
        self._slots: dict[Op | Variable, int] = {}
        self._bytes_per_lane = 0
        functions = [program.main, *program.subroutines]
        for item in (*shared_between_functions(program), *program.prologue.ops):
            self._slot(item)
        self._prologue = self._steps(program.prologue.ops)
        self._code = {function: self._function(function) for function in functions}
        ops = [op for function in functions for op in function.code]
        width = program.width
        fitting = min(_MOST_BYTES // max(self._bytes_per_lane, 1), _MOST_LANES) // width * width
        self._lanes = width if any(op.name in _ONE_VECTOR for op in ops) else max(fitting, width)

    def __call__(self, *words: Any) -> int:
        """Takes and gives what the machine code of the same program does."""
        main, width = self._program.main, self._program.width
        state, slots = _State(width), list(self._start)
        for parameter, word in zip(main.parameters, words, strict=False):
            slots[self._slots[parameter]] = parameter.dtype.type(word)
        first, stop = (0, width) if self._program.lane_index is None else words[-2:]
        most = _FIRST_LANES
        try:
            with np.errstate(all="ignore"):
                self._run(self._prologue, slots, state)
                while first < stop:
                    state.first, state.count = first, min(most, self._lanes, stop - first + (first - stop) % width)
                    self._run(self._code[main], slots, state)
                    first, most = first + state.count, self._lanes
        except Stopped as stopped:
            return ~stopped.code
        return int(slots[self._slots[main.results[0]]]) if main.results else 0

    def _run(self, steps: list[Step], slots: list[Any], state: "_State") -> None:
        at, end = 0, len(steps)
        while at < end:
            kind, what, result, operands = steps[at]
            at += 1
            if kind == "pure":
                slots[result] = what(*[slots[k] for k in operands])
            elif kind == "copy":
                slots[result] = slots[operands[0]]
            elif kind == "state":
                slots[result] = what(state, *[slots[k] for k in operands])
            elif kind == "jump" or (kind == "branch" and not slots[operands[0]]):
                at = what
            elif kind == "call":
                for parameter, operand in zip(_inputs(what), operands, strict=False):
                    slots[self._slots[parameter]] = slots[operand]
                self._run(self._code[what], slots, state)
                slots[result] = [slots[self._slots[op]] for op in what.results]

    def _slot(self, item: Op | Variable, free: list[int] | None = None) -> int:
        if item not in self._slots:
            length = item.length if isinstance(item, Variable) else 0
            known = item.detail if isinstance(item, Op) and item.name == "constant" else None
            if free and not length and known is None:
                self._slots[item] = free.pop()
            else:
                self._slots[item] = len(self._start)
                self._start.append(known)
                self._bytes_per_lane += length * item.dtype.itemsize if length else 8 * (known is None)
        return self._slots[item]

    def _function(self, function: Function) -> list[Step]:
        for op in (*_inputs(function), *function.results):
            self._slot(op)
        code, free = function.code, list[int]()
        endings: dict[int, list[Op | Variable]] = {}
        for item, last in _last_uses(code).items():
            if item not in self._slots and not getattr(item, "length", 0) and getattr(item, "name", "") != "constant":
                endings.setdefault(last, []).append(item)
        for at, op in enumerate(code):
            if op.name == "set":
                self._slot(op.detail, free)
            elif op.dtype is not None or op.name == "call":
                self._slot(op, free)
            free += [self._slots[item] for item in endings.get(at, ()) if item in self._slots]
        return self._steps(code)

    def _steps(self, code: list[Op]) -> list[Step]:
        steps: list[Step] = []
        labels = {}
        for op in code:
            operands = []
            for arg in op.args:
                if arg.name == "constant" and arg.varies:
                    steps.append(("state", _tiled, self._slot(tiled := Op("tiled", (), arg.dtype)), (self._slot(arg),)))
                    operands.append(self._slots[tiled])
                else:
                    operands.append(self._slot(arg))
            if op.name == "label":
                labels[op.detail] = len(steps)
            else:
                steps.append(self._step(op, tuple(operands)))
        return [(kind, labels[what] if kind in ("jump", "branch") else what, *rest) for kind, what, *rest in steps]  # type: ignore[misc]

    def _step(self, op: Op, operands: tuple[int, ...]) -> Step:
        name, result = op.name, self._slots.get(op, 0)
        if name in _CONTROL:
            return name, op.detail, result, operands
        if name == "get":
            return "copy", None, result, (self._slot(op.detail),)
        if name == "set":
            return "copy", None, self._slot(op.detail), operands
        if name == "select":
            return "pure", _select, result, operands
        if name in ELEMENTWISE or name in ("cast", "view"):
            return "pure", evaluator(name, op.dtype), result, operands
        if name == "clear":
            result = self._slot(op.detail)
        elif isinstance(op.detail, Variable):
            operands = self._slot(op.detail), *operands
        return "state", functools.partial(_with_detail, getattr(_State, name), op.detail), result, operands


def _with_detail(method: Callable[..., Any], detail: Any, state: "_State", *operands: Any) -> Any:
    return method(state, detail, *operands)


def _inputs(function: Function) -> list[Op]:
    is_passed = function.mask is not None and function.mask.name == "argument"
    return [*function.parameters, function.mask] if function.mask and is_passed else function.parameters


def _last_uses(code: Sequence[Op]) -> dict[Op | Variable, int]:
    """What is made before a loop and used in it lasts until the loop's end."""
    first: dict[Op | Variable, int] = {}
    last: dict[Op | Variable, int] = {}
    labels = {}
    for at, op in enumerate(code):
        for item in op.mentions():
            first.setdefault(item, at)
            last[item] = at
        if op.name == "label":
            labels[op.detail] = at
        elif op.name == "jump" and (head := labels.get(op.detail)) is not None:
            for inner in code[head:at]:
                for item in inner.mentions():
                    if first[item] < head:
                        last[item] = at
    return last


def _select(flag: Any, yes: Any, no: Any) -> Any:
    if not flag.ndim:
        return yes if flag else no
    chosen = np.count_nonzero(flag)
    return yes if chosen == len(flag) else np.where(flag, yes, no) if chosen else no


def _tiled(state: "_State", vector: NDArray[Any]) -> NDArray[Any]:
    return np.tile(vector, state.count // len(vector))


class _State:
    """The lanes being run, and the operations across them. A scalar may stand for a vector of equal elements."""

    def __init__(self, width: int) -> None:
        self.first, self.count = 0, width
        self._arrays: dict[tuple[Any, ...], NDArray[Any]] = {}

    def lane_index(self, _: None) -> Any:
        return np.arange(self.first, self.first + self.count).astype(np.int32)

    def any(self, _: None, flags: Any) -> Any:
        return flags.any()

    def bits(self, _: None, flags: Any) -> Any:
        return np.int64(int.from_bytes(np.packbits(self._spread(flags), bitorder="little").tobytes(), "little"))

    def lane(self, _: None, vector: Any, index: Any) -> Any:
        return self._spread(vector)[index]

    def shuffle(self, picks: tuple[int, ...], vector: Any) -> Any:
        return self._spread(vector).reshape(-1, len(picks)).take(picks, axis=1).reshape(-1)

    def part(self, number: int, parts: Any) -> Any:
        return parts[number]

    def stop(self, _: None, code: Any) -> None:
        raise Stopped(int(code))

    def table(self, content: bytes) -> Any:
        return np.int64(np.frombuffer(content, np.uint8).ctypes.data)

    def load(self, place: Any, address: Any, size: Any, index: Any, valid: Any) -> Any:
        array = self._array(place, address, size)
        if not len(array):
            return array.dtype.type(0)
        return _select(valid, array.take(index.astype(np.intp, copy=False), mode="clip"), array.dtype.type(0))

    def gather(self, place: Any, address: Any, size: Any, index: Any, valid: Any) -> Any:
        (dtype, offset, skip, count), starts = place, index.astype(np.intp, copy=False)
        return [self.load((dtype, offset, skip + k, 0), address, size, starts, valid) for k in range(count)]

    def store(self, place: Any, address: Any, size: Any, index: Any, valid: Any, item: Any) -> None:
        chosen = np.flatnonzero(self._spread(valid))
        self._array(place, address, size)[self._spread(index)[chosen]] = self._spread(item)[chosen]

    def load_runs(self, place: Any, address: Any, size: Any, *starts: Any) -> Any:
        return self._array(place, address, size)[self._runs(starts)]

    def store_runs(self, place: Any, address: Any, size: Any, item: Any, *starts: Any) -> None:
        self._array(place, address, size)[self._runs(starts)] = item

    def store_rows(self, place: Any, address: Any, size: Any, start: Any, *items: Any) -> None:
        for column, item in enumerate(items):
            self._array(place, address, size)[start + column + np.arange(self.count) * place[3]] = item

    def prefetch(self, *_: Any) -> None:
        pass

    def take_ticket(self, place: Any, address: Any, size: Any) -> Any:
        array = self._array(place, address, size)
        with _tickets:
            ticket = array[0]
            array[0] = ticket + 1
        return ticket

    def clear(self, variable: Variable) -> Any:
        return np.zeros((variable.length, self.count), variable.dtype)

    def get_item(self, _: Variable, rows: Any, index: Any) -> Any:
        return rows[index, np.arange(self.count)] if index.ndim else rows[index].copy()

    def set_item(self, _: Variable, rows: Any, index: Any, valid: Any, item: Any) -> None:
        if index.ndim:
            chosen = np.flatnonzero(self._spread(valid))
            rows[index[chosen], chosen] = self._spread(item)[chosen]
        else:
            rows[index] = _select(valid, item, rows[index])

    def _spread(self, value: Any) -> Any:
        return value if value.ndim else np.full(self.count, value)

    def _runs(self, starts: Sequence[Any]) -> Any:
        return (np.array(starts)[:, None] + np.arange(self.count // len(starts))).reshape(-1)

    def _array(self, place: Any, address: Any, size: Any) -> NDArray[Any]:
        dtype, offset, skip, _ = place
        key = int(address) + offset, int(size), dtype
        if key not in self._arrays:
            self._arrays[key] = np.frombuffer((ctypes.c_char * (key[1] * dtype.itemsize)).from_address(key[0]), dtype)
        return self._arrays[key][skip:]
