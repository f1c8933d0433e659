"""Traces a checked shader into the routine that is being compiled. Each lane is a pixel or a vertex."""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simcli.compiler import Block, Break, Else, Exit, If, Loop, Stop, Value, Var, choose, subroutine
from simcli.glsl import limits, tree
from simcli.glsl.library import operators
from simcli.glsl.library.elementary import where
from simcli.glsl.library.textures import Quads
from simcli.glsl.source import ShaderSource
from simcli.glsl.storage import MOST_SELECTED, Constants, Private, Reference, Registers
from simcli.glsl.tree import Scalars

# How much code is inlined, unrolled or computed without a branch, in operations. None of these changes a result.
_MOST_INLINED = 60
_MOST_UNROLLED = 400
_MOST_UNBRANCHED = 40
_MOST_SAMPLERS = 64

_ONE_ITERATION = 1 << 32


@dataclass
class _Frame:
    """One call of a function."""

    variables: dict[tree.Variable, Registers]
    body: Any = None
    result: Sequence[Var] = ()
    exits: dict[str, Any] = field(default_factory=dict)
    """The blocks that `break` and `continue` leave."""


class Lowering:
    def __init__(self, program: tree.Program, source: ShaderSource, quads: Quads, code: int) -> None:
        self.globals: dict[tree.Variable, Registers] = {}
        self.discarded = Var(False)
        self._program, self._source, self._quads, self._code = program, source, quads, code
        self._discards = any(function.discards for function in program.functions)
        self._iterations = Var(0, np.int32)
        self._longest = Var(0, np.int64, uniform=True)
        """The loop to blame for an overrun: the most iterations of any in the high word, and its line in the low."""
        self._copies = 1
        """How often the code being traced is written out, by the loops around it."""
        self._frame = _Frame(self.globals)
        self._calls = Counter(call.function for function in program.functions for call in function.work.calls)
        self._weights: dict[tree.Function, int] = {}
        self._subroutines = {}
        for function in program.functions:
            self._weights[function] = self._weight(function.work)
            if self._calls[function] > 1 and self._weights[function] > _MOST_INLINED:
                self._subroutines[function] = subroutine(functools.partial(self._enter, function))
        self._tables: dict[int, Constants] = {}
        self._operations = self._private = 0

    def run(self) -> None:
        self._statements(self._program.functions[-1].body or [])

    def storage(self, variable: tree.Variable, values: Scalars | None = None) -> Registers:
        type = variable.type
        if values and not variable.writes and not type.is_opaque and all(x.constant is not None for x in values):
            return Constants(values)
        if variable.indexed and type.size > 4 * MOST_SELECTED and not type.is_opaque:
            self._private += type.size * len(set(type.scalars))
            self._source.check(limits.INDEXED_SCALARS, self._private, variable.line)
            private = Private(type)
            if values:
                self._count_operations(type.size, variable.line)
                Reference(private, range(type.size)).write(values)
            return private
        self._count_operations(type.size, variable.line)
        values = values or operators.zero(type)
        if not variable.writes:
            return Registers(values)
        return Registers([Var(value) if isinstance(value, Value) else value for value in values])

    def _weight(self, work: tree.Work) -> int:
        weight = work.operations
        for call in work.calls:
            weight += 10 if call.function in self._subroutines else self._weights[call.function]
        return weight

    def _count_operations(self, operations: int, line: int) -> None:
        self._operations += operations
        self._source.check(limits.OPERATIONS, self._operations, line)

    # Functions

    def _call(self, node: tree.Call) -> Scalars:
        function, arguments, targets = node.function, [], []
        for operand, parameter, direction in zip(node.operands, function.parameters, function.directions, strict=True):
            reference = self._reference(operand)
            arguments.append(None if direction == "out" else self._read(reference, operand))
            if direction != "in":
                targets.append((reference, parameter.type, operand.type))
        called = self._subroutines.get(function)
        result, *outputs = called(*arguments) if called else self._enter(function, *arguments)
        for (reference, given, wanted), values in zip(targets, outputs, strict=True):
            self._write(reference, values if given == wanted else operators.conversion(wanted.scalar)(values), node)
        return result

    def _enter(self, function: tree.Function, *arguments: Scalars | None) -> tuple[Scalars, ...]:
        """Gives the result, and then what the `out` parameters hold."""
        caller, body = self._frame, function.body or []
        frame = self._frame = _Frame({})
        for parameter, values in zip(function.parameters, arguments, strict=True):
            frame.variables[parameter] = self.storage(parameter, values)
        last = body[-1] if body else None
        ends_in_return = isinstance(last, tree.Jump) and last.word == "return"
        if function.returns_seen == ends_in_return:
            self._statements(body[:-1] if ends_in_return else body)
            result = self._value(last.value) if isinstance(last, tree.Jump) and last.value else ()
        else:
            frame.result = [Var(value) for value in operators.zero(function.returns)]
            with Block() as frame.body:
                self._statements(body)
            result = tuple(variable.get() for variable in frame.result)
        self._frame = caller
        return result, *(
            Reference(frame.variables[parameter], range(parameter.type.size)).read()
            for parameter, direction in zip(function.parameters, function.directions, strict=True)
            if direction != "in"
        )

    # Statements

    def _statements(self, statements: Sequence[tree.Statement]) -> None:
        for node in statements:
            match node:
                case tree.Declare(variable, value):
                    self._frame.variables[variable] = self.storage(variable, self._value(value) if value else None)
                case tree.If():
                    self._if(node)
                case tree.Loop():
                    self._loop(node)
                case tree.Switch():
                    self._switch(node)
                case tree.Jump("discard"):
                    # The lane goes on, since its neighbours' derivatives need it.
                    self.discarded.set(True)
                case tree.Jump("return", value):
                    for cell, part in zip(self._frame.result, self._value(value) if value else (), strict=True):
                        cell.set(part)
                    return Exit(self._frame.body)
                case tree.Jump(word):
                    return Exit(self._frame.exits[word])
                case _:
                    self._value(node)
        return None

    def _if(self, node: tree.If) -> None:
        if len(node.arms) != 1:
            with Block() as chain:
                for condition, body in node.arms:
                    with If(self._value(condition)[0]):
                        self._statements(body)
                        Exit(chain)
                self._statements(node.otherwise)
            return
        condition, body = node.arms[0]
        (flag,) = self._value(condition)
        if flag.constant is not None:
            self._statements(body if flag.constant else node.otherwise)
            return
        with If(flag):
            self._statements(body)
        if node.otherwise:
            with Else():
                self._statements(node.otherwise)

    def _switch(self, node: tree.Switch) -> None:
        selector, outer = self._value(node.selector)[0].view(np.uint32), self._frame.exits
        entered = nobody = operators.scalar(False, "bool")
        with Block() as whole:
            self._frame.exits = {**outer, "break": whole}
            for at, (labels, body) in enumerate(node.sections):
                if None in labels:
                    # A lane that an earlier label took has left by now, or falls through.
                    later = (label for section in node.sections[at + 1 :] for label in section[0])
                    entered |= ~functools.reduce(operator.or_, (selector == label for label in later), nobody)
                else:
                    entered = functools.reduce(operator.or_, (selector == label for label in labels), entered)
                with If(entered):
                    self._statements(body)
                if body and isinstance(body[-1], tree.Jump) and body[-1].word != "discard":
                    entered = nobody
        self._frame.exits = outer

    def _loop(self, node: tree.Loop) -> None:
        outer, variables, counter = self._frame.exits, self._frame.variables, node.counter
        start = variables[counter.variable].read(0, None, (0,)) if counter else None
        with Block() as whole:
            if counter and (counts := self._unrolled_counts(node, counter, start)) is not None:
                copies, self._copies = self._copies, self._copies * len(counts)
                for count in counts:
                    variables[counter.variable] = Registers(count)
                    self._iteration(node, whole)
                self._copies = copies
            else:
                # Every lane that is still in the loop has the same count, so one number serves them all.
                if counter and start is not None and not start.varies:
                    variables[counter.variable] = Registers([Var(start, uniform=True)])
                iterations = Var(node.line, np.int64, uniform=True)
                with Loop():
                    if node.tests_first and node.condition:
                        Break(~self._value(node.condition)[0])
                    if self._discards:
                        Break(self.discarded)
                    self._count_iteration(iterations)
                    self._iteration(node, whole)
                    if node.step:
                        self._value(node.step)
                    if not node.tests_first and node.condition:
                        Break(~self._value(node.condition)[0])
        self._frame.exits = outer

    def _iteration(self, node: tree.Loop, whole: Any) -> None:
        self._count_operations(4, node.line)
        with Block() as iteration:
            self._frame.exits = {"break": whole, "continue": iteration}
            self._statements(node.body)

    def _count_iteration(self, iterations: Var) -> None:
        iterations += _ONE_ITERATION
        self._longest.set(where(iterations > self._longest, iterations, self._longest))
        self._iterations += 1
        Stop(self._code + (self._longest & _ONE_ITERATION - 1), self._iterations > limits.ITERATIONS.most)

    def _unrolled_counts(self, node: tree.Loop, counter: tree.Counter, start: Any) -> list[Scalars] | None:
        """The counter's values, if they are known now and the loop is worth writing out."""
        condition, variables = node.condition, self._frame.variables
        if start.constant is None or not isinstance(condition, tree.Operation) or condition.effects:
            return None
        most = _MOST_SAMPLERS if node.must_unroll else _MOST_UNROLLED // (self._copies * self._weight(node.work))
        if any(variable.writes and variable is not counter.variable for variable in _variables(condition)):
            return None
        counts: list[Scalars] = []
        kept, count = variables[counter.variable], (start,)
        for _ in range(most + 1):
            variables[counter.variable] = Registers(count)
            going = self._value(condition)[0].constant
            variables[counter.variable] = kept
            if not going:
                return None if going is None else counts
            counts.append(count)
            count = counter.advance(count)
        return None

    # Expressions

    def _value(self, node: tree.Expression) -> Scalars:
        chain = []
        while isinstance(node, tree.Operation | tree.Conditional):
            chain.append(node)
            node = node.operands[0]
        if isinstance(node, tree.Constant):
            value = node.scalars
        elif isinstance(node, tree.Call):
            value = self._call(node)
        elif isinstance(node, tree.Assignment):
            value = self._assign(node)
        elif isinstance(node, tree.OutCall):
            both = node.apply(self._value(node.operands[0]))
            value, target = both[: node.type.size], node.operands[1]
            self._write(self._reference(target), operators.conversion(target.type.scalar)(both[node.type.size :]), node)
        else:
            value = self._read(self._reference(node), node)
        for link in reversed(chain):
            if isinstance(link, tree.Conditional):
                value = self._choose(link, value[0])
                continue
            operands = [value]
            for operand in link.operands[1:]:
                operands.append(self._value(operand))
            self._count_operations(link.own_weight, link.line)
            value = link.apply(self._quads, *operands) if link.quads else link.apply(*operands)
        return value

    def _choose(self, node: tree.Conditional, flag: Value) -> Scalars:
        _, then, otherwise = node.operands
        if then.effects or otherwise.effects or then.weight + otherwise.weight > _MOST_UNBRANCHED:
            return choose(flag, lambda: self._value(then), lambda: self._value(otherwise))
        pairs = zip(self._value(then), self._value(otherwise), strict=True)
        return tuple(_select(flag, yes, no) for yes, no in pairs)

    def _assign(self, node: tree.Assignment) -> Scalars:
        reference, value = self._reference(node.operands[0]), self._value(node.operands[1])
        old = self._read(reference, node) if node.combine else ()
        new = node.combine(old, value) if node.combine else value
        self._write(reference, new, node)
        return old if node.is_postfix else new

    def _reference(self, node: tree.Expression) -> Reference:
        if isinstance(node, tree.Extract):
            return self._reference(node.operands[0]).extracted(node.offsets)
        if isinstance(node, tree.Index):
            base, index = node.operands
            reference = self._reference(base).indexed(base.type, self._value(index)[0])
            self._count_operations(len(reference.shifts) // 64, node.line)
            if reference.shift is not None and node.type.is_opaque:
                raise self._source.unsupported(node.line, "a choice of sampler that is not known until it runs")
            return reference
        if isinstance(node, tree.Load):
            storage = self._frame.variables.get(node.variable) or self.globals[node.variable]
            return Reference(storage, range(node.variable.type.size))
        if isinstance(node, tree.Constant):
            return Reference(self._tables.setdefault(id(node.scalars), Constants(node.scalars)), range(node.type.size))
        return Reference(Registers(self._value(node)), range(node.type.size))

    def _read(self, reference: Reference, node: tree.Expression) -> Scalars:
        self._count_operations(reference.weight, node.line)
        return reference.read()

    def _write(self, reference: Reference, values: Scalars, node: tree.Expression) -> None:
        self._count_operations(reference.weight, node.line)
        reference.write(values)


def _select(flag: Value, yes: Value, no: Value) -> Value:
    if yes.dtype == np.bool_ and no.constant is not None and not no.constant:
        return flag & yes
    if yes.dtype == np.bool_ and yes.constant:
        return flag | no
    return where(flag, yes, no)


def _variables(node: tree.Expression) -> list[tree.Variable]:
    nodes = [node]
    for each in nodes:
        nodes += each.operands
    return [each.variable for each in nodes if isinstance(each, tree.Load)]
