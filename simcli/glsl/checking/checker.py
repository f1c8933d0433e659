"""Checks a shader's statements and its functions as a whole, and gives the tree of `tree`."""

from simcli.base.errors import InputError
from simcli.glsl import limits, tree
from simcli.glsl.checking.builder import TreeBuilder
from simcli.glsl.checking.declarations import Declarations
from simcli.glsl.checking.expressions import Expressions
from simcli.glsl.checking.scopes import Scopes
from simcli.glsl.dialect import Dialect
from simcli.glsl.parsing import syntax
from simcli.glsl.source import ShaderSource
from simcli.glsl.types import BOOL, INT, UINT, UNSIZED, VOID


class Checker:
    def __init__(self, source: ShaderSource, dialect: Dialect, stage: str) -> None:
        self._scopes = Scopes(source, dialect, stage)
        self._builder = TreeBuilder(self._scopes)
        self._expressions = Expressions(self._scopes, self._builder)
        self._declarations = Declarations(self._scopes, self._builder, self._expressions)
        self._source, self._error = source, source.error
        self._initializers: list[tree.Statement] = []
        self._loops = self._switches = 0

    def check(self, nodes: list[syntax.Statement]) -> None:
        for node in nodes:
            self._initializers += self._statement(node)

    def link(self) -> tree.Program:
        """Keeps what `main` can reach."""
        start, found = self._scopes.start, self._scopes.stack[1].get("main")
        if not isinstance(found, list) or found[0].body is None:
            remedy = "Add `void main() { ... }`."
            raise InputError("the shader has no main function", file=self._source.file, remedy=remedy)
        self._check_outputs()
        start.work.calls.append(tree.Call(found[0].line, found[0], [], 0))
        start.body = [*self._initializers, start.work.calls[-1]]
        reached: dict[tree.Function, int] = {}
        self._reach(start, [], reached)
        for function in reached:
            if function.unsupported:
                raise self._source.unsupported(*function.unsupported)
        for variable in (*self._declarations.globals, *(each for function in reached for each in function.variables)):
            if variable.type.length == UNSIZED:
                variable.type = variable.type.item.array(variable.implicit_length)
        return tree.Program(self._declarations.globals, list(reached))

    def _check_outputs(self) -> None:
        color, data = (self._scopes.built_in.get(name) for name in ("gl_FragColor", "gl_FragData"))
        written = [each for each in self._declarations.globals if each.storage == "out" and each.writes]
        for old in filter(None, (color, data)):
            for other in written if old.writes else ():
                if other is not old and other.name != "gl_FragDepth":
                    raise self._error(old.line, f"a shader cannot set both `{old.name}` and `{other.name}`")

    def _reach(self, function: tree.Function, callers: list[tree.Function], reached: dict[tree.Function, int]) -> None:
        """`reached` has each function's operations with those of its calls, which can double at every level."""
        operations = function.work.operations
        for call in function.work.calls:
            callee = call.function
            if callee is function or callee in callers:
                raise self._error(call.line, f"`{callee.name}` calls itself, and GLSL has no recursion", "Use a loop.")
            if callee.body is None:
                raise self._error(call.line, f"`{callee.name}` is declared, but never defined")
            self._source.check(limits.NESTING, len(callers), call.line)
            if callee not in reached:
                self._reach(callee, [*callers, function], reached)
            operations += reached[callee]
            function.depth = max(function.depth, call.depth + callee.depth)
            self._source.check(limits.NESTING, function.depth, call.line)
            self._source.check(limits.CALLED_OPERATIONS, operations, call.line)
        reached[function] = operations

    def _statements(self, nodes: tuple[syntax.Statement, ...]) -> list[tree.Statement]:
        statements = []
        for node in nodes:
            statements += self._statement(node)
        return statements

    def _scoped(self, node: syntax.Statement, own_scope: bool = True) -> list[tree.Statement]:
        scopes = self._scopes
        scopes.descend(node.line)
        scopes.stack.append({} if own_scope else scopes.stack[-1])
        statements = self._statements(node.statements if isinstance(node, syntax.Block) else (node,))
        scopes.stack.pop()
        scopes.depth -= 1
        return statements

    def _statement(self, node: syntax.Statement) -> list[tree.Statement]:
        match node:
            case syntax.Declaration():
                return self._declarations.variables(node)
            case syntax.Interface():
                self._declarations.interface(node)
                return []
            case syntax.Function():
                self._function(node)
                return []
            case syntax.Block():
                return self._scoped(node)
            case syntax.If():
                return self._if(node)
            case syntax.Loop():
                return self._loop(node)
            case syntax.Switch():
                return self._switch(node)
            case syntax.Label():
                raise self._error(node.line, "a label must stand directly inside a switch")
            case syntax.Jump():
                return [self._jump(node)]
        value = self._expressions.check(node)
        self._scopes.count_operations(value.type.size, node.line, folded=True)
        return [value]

    def _function(self, node: syntax.Function) -> None:
        scopes = self._scopes
        if node.body and not scopes.is_global:
            raise self._error(node.line, "a function cannot be defined inside another", "Is a `}` missing above?")
        function = self._declarations.function(node)
        if node.body is None:
            return
        scopes.function = function
        scopes.stack.append({})
        for parameter in function.parameters:
            function.variables[parameter] = None
            if parameter.name:
                scopes.declare(parameter.name, parameter, parameter.line)
        function.body = self._scoped(node.body, own_scope=False)
        scopes.stack.pop()
        scopes.function = scopes.start
        if function.returns != VOID and not function.returns_seen:
            raise self._error(node.line, f"`{node.name}` never returns its {function.returns}", "Add a `return`.")

    def _if(self, node: syntax.If) -> list[tree.Statement]:
        """What a constant rules out is checked and dropped, so that its uniforms need no value, as on a driver."""
        scopes, function = self._scopes, self._scopes.function
        unreached = tree.Function(function.name, function.line, function.returns, [], ())
        scopes.count_operations(4 * len(node.arms), node.line)
        arms, otherwise = [], None
        for written, body in (*node.arms, (syntax.Literal(node.line, "bool", True), node.otherwise)):
            condition = self._expressions.condition(written)
            known = bool(condition.scalars[0].constant) if isinstance(condition, tree.Constant) else None
            scopes.function = unreached if otherwise is not None or known is False else function
            statements = self._scoped(body) if body else []
            if otherwise is None and known:
                otherwise = statements
            elif otherwise is None and known is None:
                arms.append((condition, statements))
            scopes.function = function if otherwise is None else unreached
        scopes.function = function
        function.returns_seen += unreached.returns_seen
        return [tree.If(arms, otherwise or [])]

    def _loop(self, node: syntax.Loop) -> list[tree.Statement]:
        scopes, work = self._scopes, self._scopes.function.work
        scopes.stack.append({})
        start = self._statement(node.start) if node.start else []
        operations, calls, sampler_subscripts = work.operations, len(work.calls), scopes.sampler_subscripts
        scopes.count_operations(10, node.line)
        declared = [statement.variable for statement in start if isinstance(statement, tree.Declare)]
        writes = {variable: variable.writes for variable in declared}
        condition, body = None, []
        if isinstance(node.condition, syntax.Declaration):
            body = self._declared_condition(node.condition)
        elif node.condition:
            condition = self._expressions.condition(node.condition)
        step = self._expressions.check(node.step) if node.step else None
        self._loops += 1
        body += self._scoped(node.body, own_scope=not node.tests_first)
        self._loops -= 1
        scopes.stack.pop()
        inner = tree.Work(work.operations - operations, work.calls[calls:])
        must_unroll = scopes.sampler_subscripts > sampler_subscripts
        counter = _counter(step, writes)
        return [*start, tree.Loop(node.line, condition, step, body, node.tests_first, counter, inner, must_unroll)]

    def _declared_condition(self, node: syntax.Declaration) -> list[tree.Statement]:
        """As in `while (bool going = f())`."""
        line, name = node.line, node.declarators[0].name
        declaration = self._declarations.variables(node)
        value = self._builder.convert(self._expressions.check(syntax.Name(line, name)), BOOL, "a condition")
        return [*declaration, tree.If([(value, [])], [tree.Jump("break")])]

    def _switch(self, node: syntax.Switch) -> list[tree.Statement]:
        scopes, selector = self._scopes, self._expressions.check(node.selector)
        if selector.type not in (INT, UINT):
            raise self._error(node.line, f"a switch needs an int or a uint, and this is {selector.type}")
        sections: list[tuple[list[int | None], list[tree.Statement]]] = []
        seen: set[int | None] = set()
        shared: list[tree.Statement] = []
        scopes.descend(node.line)
        scopes.stack.append({})
        self._switches += 1
        for child in node.body.statements:
            if isinstance(child, syntax.Label):
                label = None if child.value is None else self._expressions.whole_number(child.value, "a case") % 2**32
                if label in seen:
                    raise self._error(child.line, "the switch already has this label")
                seen.add(label)
                scopes.count_operations(4, child.line)
                if not sections or sections[-1][1]:
                    sections.append(([], []))
                sections[-1][0].append(label)
            elif not sections:
                raise self._error(child.line, "a switch must begin with a label")
            else:
                for statement in self._statement(child):
                    if isinstance(child, syntax.Declaration) and isinstance(statement, tree.Declare):
                        # Later sections see it too, so it is made before the switch and assigned here.
                        variable, value = statement.variable, statement.value
                        variable.writes += 1
                        shared.append(tree.Declare(variable, None))
                        if value:
                            sections[-1][1].append(tree.Assignment(child.line, tree.Load(variable, child.line), value))
                    else:
                        sections[-1][1].append(statement)
        if node.body.statements and isinstance(last := node.body.statements[-1], syntax.Label):
            raise self._error(last.line, "a switch cannot end with a label", "Add `break;`.")
        self._switches -= 1
        scopes.stack.pop()
        scopes.depth -= 1
        return [*shared, tree.Switch(selector, sections)]

    def _jump(self, node: syntax.Jump) -> tree.Jump:
        line, word, function = node.line, node.word, self._scopes.function
        if word == "discard":
            if self._scopes.stage != "fragment":
                raise self._error(line, "only a fragment shader can discard")
            function.discards = True
        elif word != "return" and not (self._loops or (word == "break" and self._switches)):
            raise self._error(line, f"this `{word}` is not in a loop")
        elif word == "return":
            function.returns_seen += 1
            self._scopes.count_operations(function.returns.size, line)
            if (node.value is None) != (function.returns == VOID):
                problem = "takes no value" if node.value else f"needs a value of type {function.returns}"
                raise self._error(line, f"`return` {problem} in `{function.name}`")
            if node.value:
                value = self._expressions.check(node.value)
                return tree.Jump(word, self._builder.convert(value, function.returns, "the value returned"))
        return tree.Jump(word)


def _counter(step: tree.Expression | None, writes_before: dict[tree.Variable, int]) -> tree.Counter | None:
    if not isinstance(step, tree.Assignment) or (combine := step.combine) is None:
        return None
    target, amount = step.operands
    if not isinstance(target, tree.Load) or not isinstance(amount, tree.Constant) or not target.type.is_scalar:
        return None
    if writes_before.get(target.variable) != 0 or target.variable.writes != 1:
        return None
    return tree.Counter(target.variable, lambda value: combine(value, amount.scalars))
