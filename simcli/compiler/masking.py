"""Turns branches that differ by lane into masks, leaving flat code whose jumps all lanes take together.

A construct is masked if only some of its lanes may run it, or may leave it early. It keeps a mask of those still in
it, and ends as soon as that is empty. An assignment is masked only if the variable was declared outside the innermost
masked construct, since a lane that has left that one never reads its variables again.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from simcli.compiler.ir import BOOL, Function, Op, Program, Region, Variable, constant_op

_ALL = constant_op(np.True_)
_MOST_UNGUARDED = 24  # operations that cost less than a branch which may be mispredicted
_NEEDS_A_LANE = {"if", "loop", "block", "call", "call_at", "stop", "store", "load", "gather", "fmod", "clear"}
_WHOLE_VECTOR_STORES = {"store_runs", "store_rows"}
_EFFECTS = {"label", "jump", "branch", "call", "call_at", "stop", "store", "take_ticket", "prefetch"}
_EFFECTS |= _WHOLE_VECTOR_STORES
_ASSIGNMENTS = {"set", "set_item", "clear"}


@dataclass(eq=False)
class _Construct:
    region: Region
    end: int
    mask: Op | Variable | None
    """A variable if lanes may leave early."""


def lower(program: Program) -> None:
    """Fills each function's `code`, and drops what nothing needs."""
    labels, main = itertools.count(), program.main
    if program.lane_index is not None:
        main.mask = Op("less", (program.lane_index, main.parameters[-1]), BOOL, True)
        main.body.ops.insert(1, main.mask)
    called = {main}
    for function in (main, *reversed(program.subroutines)):
        if function in called:
            function.code = _Lowering(function, labels).code
            called |= {op.detail for op in function.code if op.name == "call"}
    program.subroutines = [function for function in program.subroutines if function in called]
    _drop_dead_code(program)


def _arms(op: Op) -> list[Region]:
    """The regions of a construct that can run."""
    if op.name == "if" and op.args[0].name == "constant" and not op.args[0].varies:
        return op.detail[:1] if op.args[0].detail else op.detail[1:]
    return op.detail


class _Lowering:
    def __init__(self, function: Function, labels: "itertools.count[int]") -> None:
        self.code: list[Op] = []
        self._labels = labels
        self._masked: set[Region] = set()
        self._thinned: set[Region] = set()
        """Some lanes may leave these while others stay."""
        self._crossed: set[Region] = set()
        """Lanes may leave these for somewhere beyond their end."""
        self._owners: dict[Variable, _Construct | None] = {}
        self._find_divergence(function.body)
        self._open = [_Construct(function.body, -1, function.mask)]
        self._region(function.body)

    def _find_divergence(self, body: Region) -> None:
        paths: list[list[Region]] = []

        def visit(region: Region, around: list[Region]) -> None:
            for op in region.ops:
                if op.name == "exit":
                    paths.append(around[around.index(op.detail) :])
                elif op.name in ("if", "loop", "block"):
                    if op.name == "if" and op.args[0].varies:
                        self._masked.update(op.detail)
                    for arm in _arms(op):
                        visit(arm, [*around, arm])

        visit(body, [])
        while spreading := [path[0] for path in paths if path[0] not in self._masked and self._masked & set(path)]:
            self._masked.update(spreading)
        for path in paths:
            masked = [region for region in path if region in self._masked]
            self._thinned.update(masked[:-1])
            self._crossed.update(masked[1:])

    def _region(self, region: Region) -> None:
        for op in region.ops:
            if op.name == "exit":
                return self._exit(op.detail)
            if op.name == "if":
                self._if(op)
            elif op.name in ("loop", "block"):
                body = op.detail[0]
                self._construct(body, (self._mask() or _ALL) if body in self._masked else None, op.name == "loop")
            elif op.name in ("declare", "set"):
                self._assign(op)
            else:
                self._plain(op)
        return None

    def _if(self, op: Op) -> None:
        (flag,) = op.args
        if flag.varies:
            for arm in op.detail:
                lanes = self._both(self._mask(), flag if arm is op.detail[0] else self._add("not", flag))
                self._construct(arm, lanes, guarded=_needs_guard(arm))
        elif flag.name == "constant":
            for arm in _arms(op):
                self._region(arm)
        else:
            otherwise, end = next(self._labels), next(self._labels)
            self._jump_unless(flag, otherwise)
            self._region(op.detail[0])
            self.code += [Op("jump", detail=end), Op("label", detail=otherwise)]
            for arm in op.detail[1:]:
                self._region(arm)
            self.code.append(Op("label", detail=end))

    def _construct(self, region: Region, lanes: Op | None, repeats: bool = False, *, guarded: bool = False) -> None:
        construct = _Construct(region, next(self._labels), lanes)
        if lanes is not None and guarded:
            self._jump_unless(self._any(lanes), construct.end)
        if lanes is not None and region in self._thinned:
            construct.mask = Variable(BOOL, True)
            self.code.append(Op("set", (lanes,), detail=construct.mask))
        head = next(self._labels)
        self.code += [Op("label", detail=head)] * repeats
        self._open.append(construct)
        self._region(region)
        self._open.pop()
        self.code += [Op("jump", detail=head)] * repeats
        self.code.append(Op("label", detail=construct.end))
        if region in self._crossed and (outer := self._innermost()):
            self._jump_unless(self._any(self._mask() or _ALL), outer.end)

    def _exit(self, target: Region) -> None:
        path = self._open[[construct.region for construct in self._open].index(target) :]
        masks = [construct for construct in path if construct.mask is not None]
        if len(masks) > 1:
            staying = self._add("not", self._mask() or _ALL)
            for construct in masks[:-1]:
                self.code.append(Op("set", (self._both(self._read(construct), staying),), detail=construct.mask))
        self.code.append(Op("jump", detail=(masks or path[:1])[-1].end))

    def _assign(self, op: Op) -> None:
        variable, (value,) = op.detail, op.args
        if op.name == "declare":
            self._owners[variable] = self._innermost()
        elif variable.varies and self._owners.get(variable) is not self._innermost():
            old = Op("get", (), variable.dtype, True, variable)
            value = Op("select", (self._mask() or _ALL, value, old), variable.dtype, True)
            self.code += [old, value]
        self.code.append(Op("set", (value,), detail=variable))

    def _plain(self, op: Op) -> None:
        args = op.args
        if op.name == "store" and args[2].varies:
            op.args = *args[:3], self._both(self._mask(), args[3]), args[4]
        elif op.name == "set_item":
            op.args = args[0], self._both(self._mask(), args[1]), args[2]
        elif op.name == "call":
            op.args = *args, self._mask() or _ALL
            if self._innermost() and op.detail.mask is None:
                op.detail.mask = Op("argument", (), BOOL, True)
        elif op.name in _WHOLE_VECTOR_STORES and self._innermost():
            raise TypeError("a store of a whole vector cannot stand where lanes may be masked")
        self.code.append(op)

    def _innermost(self) -> _Construct | None:
        return next((construct for construct in reversed(self._open) if construct.mask is not None), None)

    def _mask(self) -> Op | None:
        construct = self._innermost()
        return None if construct is None else self._read(construct)

    def _read(self, construct: _Construct) -> Op | None:
        if not isinstance(construct.mask, Variable):
            return construct.mask
        self.code.append(Op("get", (), BOOL, True, construct.mask))
        return self.code[-1]

    def _add(self, name: str, *args: Op) -> Op:
        self.code.append(Op(name, args, BOOL, True))
        return self.code[-1]

    def _both(self, mask: Op | None, flag: Op) -> Op:
        return flag if mask is None else self._add("and", mask, flag)

    def _any(self, mask: Op) -> Op:
        self.code.append(Op("any", (mask,), BOOL))
        return self.code[-1]

    def _jump_unless(self, flag: Op, label: int) -> None:
        self.code.append(Op("branch", (flag,), detail=label))


def _needs_guard(arm: Region) -> bool:
    """Whether an arm is worth skipping when no lane is in it, or must be skipped."""
    return len(arm.ops) > _MOST_UNGUARDED or any(
        op.name in _NEEDS_A_LANE or op.name == "take_ticket" or (op.name == "set" and not op.detail.varies)
        for op in arm.ops
    )


def _drop_dead_code(program: Program) -> None:
    functions = [program.main, *program.subroutines]
    assignments: dict[Variable, list[Op]] = {}
    pending = [result for function in functions for result in function.results]
    for op in itertools.chain.from_iterable(function.code for function in functions):
        if op.name in _EFFECTS:
            pending.append(op)
        elif op.name in _ASSIGNMENTS:
            assignments.setdefault(op.detail, []).append(op)
    live = set()
    while pending:
        if (op := pending.pop()) not in live:
            live.add(op)
            pending += op.args
            if op.name in ("get", "get_item"):
                pending += assignments.pop(op.detail, ())
    program.prologue.ops = [op for op in program.prologue.ops if op in live]
    for function in functions:
        function.code = [op for op in function.code if op in live]


def shared_between_functions(program: Program) -> list[Op | Variable]:
    """The values and variables that more than one function uses."""
    homes: dict[Op | Variable, Function] = {}
    shared: dict[Op | Variable, None] = {}
    for function in (program.main, *program.subroutines):
        code = [*program.prologue.ops, *function.code] if function is program.main else function.code
        items: list[Op | Variable] = [*function.parameters, *function.results]
        for op in code:
            items += op.mentions()
        for item in items:
            if homes.setdefault(item, function) is not function and getattr(item, "name", "") != "constant":
                shared[item] = None
    return list(shared)
