"""Checks calls: it chooses among overloads, and checks the arguments of constructors."""

from simcli.glsl import tree
from simcli.glsl.checking.builder import TreeBuilder
from simcli.glsl.checking.scopes import Scopes
from simcli.glsl.library import functions, operators, textures
from simcli.glsl.library.overloads import Overload
from simcli.glsl.tree import Constant, Expression
from simcli.glsl.types import Type


class CallChecker:
    def __init__(self, scopes: Scopes, builder: TreeBuilder) -> None:
        self._scopes, self._builder, self._error = scopes, builder, scopes.error

    def call(self, name: str, own: list[tree.Function], line: int, arguments: list[Expression]) -> Expression:
        """`own` are the shader's functions of that name."""
        types = [argument.type for argument in arguments]
        known = [form for form in functions.overloads(name) if self._scopes.dialect.has(form.version)]
        candidates: list[tree.Function | Overload] = [*own, *known]
        self._scopes.count_operations(len(candidates) // 32, line, folded=True)
        chosen = self._best(candidates, types, line)
        if isinstance(chosen, tree.Function):
            return self._call_function(chosen, line, arguments)
        if chosen:
            return self._call_built_in(name, chosen, line, arguments)
        if types and (result := textures.other_lookup(name, types[0])):
            self._scopes.mark_unsupported(line, f"`{name}` of a {types[0]}")
            return tree.Operation(result, line, lambda *_: operators.zero(result), *arguments, weight=0)
        if not candidates:
            for form in functions.overloads(name):
                self._scopes.require(form.version, line, f"`{name}`")
            if self._scopes.dialect.exceeds_330 and functions.NOT_SUPPORTED.fullmatch(name):
                raise self._scopes.source.unsupported(line, f"`{name}`")
            raise self._scopes.undeclared(line, name, functions.NAMES)
        forms = dict.fromkeys(f"({', '.join(map(str, form.types))})" for form in candidates)
        remedy = f"It takes {', '.join(list(forms)[:8])}{', ...' if len(forms) > 8 else ''}."
        raise self._error(line, f"`{name}` does not take ({', '.join(map(str, types[:20]))})", remedy)

    def _best(
        self, candidates: list[tree.Function | Overload], types: list[Type], line: int
    ) -> tree.Function | Overload | None:
        """An exact match, or else one that converts only what all the others do. The shader's own win a tie."""
        fitting = []
        for candidate in candidates:
            if len(candidate.types) != len(types):
                continue
            parameters = zip(types, candidate.types, candidate.directions, strict=True)
            changes = [
                (place, (given, wanted) if direction == "in" else (wanted, given), direction)
                for place, (given, wanted, direction) in enumerate(parameters)
                if given != wanted
            ]
            if not changes:
                return candidate
            if all(direction != "inout" and self._builder.converts(*pair) for _, pair, direction in changes):
                fitting.append(({place for place, _, _ in changes}, candidate))
        own = [candidate for _, candidate in fitting if isinstance(candidate, tree.Function)]
        for places, candidate in fitting if len(own) < 2 or self._scopes.dialect.has(400) else ():
            if all(places <= other for other, _ in fitting):
                return candidate
        if fitting:
            raise self._error(line, "this call fits more than one function", "Convert the arguments yourself.")
        return None

    def _passed(self, callee: tree.Function | Overload, arguments: list[Expression]) -> list[Expression]:
        passed = []
        for argument, type, direction in zip(arguments, callee.types, callee.directions, strict=True):
            if direction != "in":
                self._builder.write_to(argument)
            passed.append(self._builder.convert(argument, type, "") if direction == "in" else argument)
        return passed

    def _call_function(self, function: tree.Function, line: int, arguments: list[Expression]) -> Expression:
        call = tree.Call(line, function, self._passed(function, arguments), self._scopes.depth)
        self._scopes.function.work.calls.append(call)
        copied = sum(type.size for type in (function.returns, *function.types))  # whole numbers: scalars
        self._scopes.count_operations(1 + copied, line)
        return call

    def _call_built_in(self, name: str, form: Overload, line: int, arguments: list[Expression]) -> Expression:
        scopes, arguments = self._scopes, self._passed(form, arguments)
        if form.fragment_only and scopes.stage != "fragment":
            raise self._error(line, "only a fragment shader has derivatives, or a bias for a texture")
        if form.offset_at is not None:
            offset = arguments[form.offset_at]
            if not isinstance(offset, Constant) or not all(-8 <= part.constant <= 7 for part in offset.scalars):
                raise self._error(line, "a texture's offset must be a constant, from -8 to 7")
        apply, weight = functions.specialised(name, form, arguments)
        weight *= form.returns.size
        if form.quads and isinstance(arguments[0], Constant):
            return Constant(form.returns, line, operators.zero(form.returns))
        if form.quads:
            scopes.function.uses_derivatives |= scopes.stage == "fragment"
            scopes.count_operations(weight, line)
            return tree.Operation(form.returns, line, apply, *arguments, weight=weight, quads=True)
        if "out" in form.directions:
            scopes.count_operations(weight, line)
            return tree.OutCall(form.returns, line, apply, arguments)
        return self._builder.operation(form.returns, line, apply, arguments, weight)

    def construct(self, type: Type, line: int, arguments: list[Expression]) -> Expression:
        if type.is_opaque or not type.size:
            raise self._error(line, f"{type} has no constructor")
        if not type.is_plain:
            return self._builder.aggregate(type, line, arguments)
        sizes = [argument.type.size for argument in arguments]
        given = sum(sizes)  # whole numbers: components
        for argument in arguments:
            if not argument.type.is_plain:
                raise self._error(line, f"{type} cannot be made from {argument.type}")
        from_matrix = type.is_matrix and any(argument.type.is_matrix for argument in arguments)
        if from_matrix and len(arguments) > 1:
            raise self._error(line, "a matrix that is made from a matrix takes no other arguments")
        if not from_matrix and given != 1 and (given < type.size or given - sizes[-1] >= type.size):
            raise self._error(line, f"{type} takes {type.size} components, and is given {given}")
        converts = any(argument.type.scalar != type.scalar for argument in arguments)
        apply = operators.construction(type, arguments[0].type)
        return self._builder.operation(type, line, apply, arguments, type.size * converts)
