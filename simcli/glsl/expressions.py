"""Gives each expression its type, and folds the constant ones."""

from collections.abc import Sequence

from simcli.base.errors import suggest
from simcli.glsl import builtins, limits, operators, syntax, textures, tree
from simcli.glsl.overloads import Overload
from simcli.glsl.scopes import UNSUPPORTED_INPUTS, Scopes
from simcli.glsl.tree import Apply, Constant, Expression
from simcli.glsl.types import BASIC, BOOL, INT, UINT, UNSIZED, Type, plain

_READ_ONLY = {"const": "a constant", "uniform": "a uniform", "in": "an input"}


class Expressions:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._error = scopes.error

    def check(self, node: syntax.Expression, may_be_unsized: bool = False) -> Expression:
        self._scopes.descend(node.line)
        chain = []
        while isinstance(node, syntax.Binary):
            chain.append(node)
            node = node.left
        result = self._single(node)
        if result.type.length == UNSIZED and (chain or not may_be_unsized):
            raise self._error(node.line, "this array has no size", "Give it one where it is declared.")
        for link in reversed(chain):
            result = self._binary(link.line, link.sign, result, self.check(link.right))
        self._scopes.depth -= 1
        return result

    def condition(self, node: syntax.Expression) -> Expression:
        return self.convert(self.check(node), BOOL, "a condition")

    def whole_number(self, node: syntax.Expression, what: str) -> int:
        value = self.check(node)
        if not isinstance(value, Constant) or value.type not in (INT, UINT):
            raise self._error(node.line, f"{what} must be a constant integer")
        return int(value.scalars[0].constant)

    def sized(self, type: Type, sizes: syntax.Sizes, line: int) -> Type:
        for size in reversed(sizes):
            if type.length:
                self._scopes.require(430, line, "an array of arrays")
            length = UNSIZED if size is None else self.whole_number(size, "the size of an array")
            if size is not None and length <= 0:
                raise self._error(line, f"an array cannot have {length} elements")
            if not type.size:
                raise self._error(line, "there are no arrays of void")
            type = self.within_limits(type.array(length), line)
        return type

    def within_limits(self, type: Type, line: int) -> Type:
        self._scopes.source.check(limits.SCALARS, type.size, line)
        self._scopes.source.check(limits.NESTING, type.depth, line)
        return type

    def convert(self, value: Expression, type: Type, what: str) -> Expression:
        if value.type == type:
            return value
        if not self._converts(value.type, type):
            remedy = f"Convert it with {type}(...)." if type.is_plain and value.type.is_plain else ""
            raise self._error(value.line, f"{what} must be {type}, and this is {value.type}", remedy)
        return self.operation(type, value.line, operators.conversion(type.scalar), [value])

    def operation(
        self, type: Type, line: int, apply: Apply, operands: Sequence[Expression], weight: int | None = None
    ) -> Expression:
        constants = [operand.scalars for operand in operands if isinstance(operand, Constant)]
        weight = type.size if weight is None else weight
        self._scopes.spend(max(weight, type.size), line, folded=len(constants) == len(operands))
        if len(constants) == len(operands):
            return Constant(type, line, apply(*constants))
        return tree.Operation(type, line, apply, *operands, weight=weight)

    def aggregate(self, type: Type, line: int, items: Sequence[Expression]) -> Expression:
        """A value from its fields, elements, columns or components."""
        if type.length == UNSIZED and items:
            type = self.within_limits(completed(type.item, items[0].type).array(len(items)), line)
        wanted = [member for _, member in type.fields] or [type.item] * type.items
        if len(items) != len(wanted) or not items:
            raise self._error(line, f"{type} takes {len(wanted) or 'some'} values, and is given {len(items)}")
        parts = [self.convert(item, part, f"this part of {type}") for item, part in zip(items, wanted, strict=True)]
        return self.operation(type, line, operators.concatenate, parts, 0)

    def _converts(self, old: Type, new: Type) -> bool:
        if not (old.is_plain and new.is_plain and (old.rows, old.columns) == (new.rows, new.columns)):
            return False
        dialect, change = self._scopes.dialect, (old.scalar, new.scalar)
        widens = change in (("int", "float"), ("uint", "float")) or (change == ("int", "uint") and dialect.has(400))
        return widens and not dialect.es

    def _balanced(self, left: Expression, right: Expression) -> tuple[Expression, Expression]:
        """With the same kind of scalar, if an implicit conversion can do that."""
        if left.type.is_plain and right.type.is_plain:
            if self._converts(BASIC[left.type.scalar], BASIC[right.type.scalar]):
                return self.convert(left, left.type.of(right.type.scalar), ""), right
            if self._converts(BASIC[right.type.scalar], BASIC[left.type.scalar]):
                return left, self.convert(right, right.type.of(left.type.scalar), "")
        return left, right

    def _single(self, node: syntax.Expression) -> Expression:
        match node:
            case syntax.Literal(line, kind, number):
                return Constant(BASIC[kind], line, (operators.scalar(number, kind),))
            case syntax.Name(line, name):
                return self._name(line, name)
            case syntax.Unary():
                return self._unary(node)
            case syntax.Ternary(line, condition, then, otherwise):
                return self._choice(line, self.condition(condition), self.check(then), self.check(otherwise))
            case syntax.Assignment(line, sign, target, value):
                return self._assignment(line, sign, self.check(target), self.check(value))
            case syntax.Member():
                return self._member(node)
            case syntax.Subscript():
                return self._subscript(node)
            case syntax.Call():
                return self._call(node)
        raise self._error(node.line, "a list in braces can only initialise a variable")

    def _name(self, line: int, name: str) -> Expression:
        variable = self._scopes.find(name)
        if variable is None:
            raise self._scopes.undeclared(line, name)
        if not isinstance(variable, tree.Variable):
            raise self._error(
                line, f"`{name}` is a {'type' if isinstance(variable, Type) else 'function'}, not a value"
            )
        if variable.storage == "const" and variable.constant:
            return Constant(variable.type, line, variable.constant.scalars)
        if name in UNSUPPORTED_INPUTS and variable.storage == "in":
            self._scopes.defer_refusal(line, f"`{name}`")
        variable.line, variable.named = variable.line or line, True
        self._scopes.function.variables[variable] = None
        return tree.Load(variable, line)

    def _unary(self, node: syntax.Unary) -> Expression:
        operand = self.check(node.operand)
        apply = operators.unary(node.sign[0], operand.type)
        if apply is None:
            raise self._error(node.line, f"`{node.sign}` does not take {operand.type}")
        if node.sign in ("++", "--"):
            one = Constant(BASIC[operand.type.scalar], node.line, (operators.scalar(1, operand.type.scalar),))
            return self._assignment(node.line, node.sign[0], operand, one, node.postfix)
        return self.operation(operand.type, node.line, apply, [operand])

    def _binary(self, line: int, sign: str, left: Expression, right: Expression) -> Expression:
        if sign == ",":
            self._scopes.spend(left.type.size + right.type.size, line)
            return tree.Operation(right.type, line, lambda _, last: last, left, right, weight=0)
        if sign in ("&&", "||"):
            left, right = (self.convert(side, BOOL, f"each side of `{sign}`") for side in (left, right))
            settled = Constant(BOOL, line, (operators.scalar(sign == "||", "bool"),))
            return self._choice(line, left, *((right, settled) if sign == "&&" else (settled, right)))
        type, apply, operands = self._operator(line, sign, left, right)
        is_product = sign == "*" and (left.type.is_matrix or right.type.is_matrix)
        weight = 2 * type.size * right.type.rows if is_product else max(type.size, left.type.size)
        return self.operation(type, line, apply, operands, weight)

    def _operator(
        self, line: int, sign: str, left: Expression, right: Expression
    ) -> tuple[Type, Apply, tuple[Expression, Expression]]:
        operands = (left, right) if sign in ("<<", ">>") else self._balanced(left, right)
        found = operators.binary(sign, operands[0].type, operands[1].type)
        if found is None:
            remedy = "Use mod() for floats." if sign == "%" and "float" in (left.type.scalar, right.type.scalar) else ""
            raise self._error(line, f"`{sign}` does not take {left.type} and {right.type}", remedy)
        return *found, operands

    def _choice(self, line: int, condition: Expression, then: Expression, otherwise: Expression) -> Expression:
        then, otherwise = self._balanced(then, otherwise)
        if then.type != otherwise.type or then.type.is_opaque:
            raise self._error(line, f"`?:` cannot choose between {then.type} and {otherwise.type}")
        if isinstance(condition, Constant) and isinstance(then, Constant) and isinstance(otherwise, Constant):
            return then if condition.scalars[0].constant else otherwise
        self._scopes.spend(then.type.size, line)
        return tree.Choice(then.type, line, condition, then, otherwise, weight=then.type.size)

    def _assignment(
        self, line: int, sign: str, target: Expression, value: Expression, gives_old: bool = False
    ) -> Expression:
        self._write_to(target)
        self._scopes.spend(target.type.size, line)
        if not sign:
            return tree.Assignment(line, target, self.convert(value, target.type, "the value assigned"))
        type, apply, (left, right) = self._operator(line, sign, target, value)
        if type != target.type or left is not target:
            raise self._error(line, f"`{sign}=` gives {type} here, which cannot be assigned to {target.type}")
        return tree.Assignment(line, target, right, apply, gives_old)

    def _write_to(self, target: Expression) -> None:
        if target.type.is_opaque:
            raise self._error(target.line, "a sampler cannot be assigned to")
        while isinstance(target, tree.Pick | tree.Index):
            if (
                isinstance(target, tree.Pick)
                and target.type.is_plain
                and len(set(target.offsets)) < len(target.offsets)
            ):
                raise self._error(target.line, "a swizzle that repeats a component cannot be assigned to")
            target = target.operands[0]
        if not isinstance(target, tree.Load):
            what = "a constant" if isinstance(target, Constant) else "this expression"
            raise self._error(target.line, f"{what} cannot be assigned to")
        variable = target.variable
        if variable.storage in _READ_ONLY:
            problem = f"`{variable.name}` is {_READ_ONLY[variable.storage]}, and cannot be assigned to"
            raise self._error(target.line, problem, "Copy it to a variable first.")
        variable.writes += 1

    def _pick(self, type: Type, line: int, base: Expression, offsets: range | tuple[int, ...]) -> Expression:
        if isinstance(base, Constant):
            self._scopes.spend(type.size, line, folded=True)
            return Constant(type, line, tuple(base.scalars[offset] for offset in offsets))
        return tree.Pick(type, line, base, offsets)

    def _member(self, node: syntax.Member) -> Expression:
        line, name, base = node.line, node.name, self.check(node.base)
        type = base.type
        if node.called:
            if name != "length" or not (type.length or (type.is_plain and not type.is_scalar)):
                raise self._error(line, f"{type} has no method `{name}`")
            if not type.length and not self._scopes.dialect.es:
                self._scopes.require(420, line, f"the length() of a {type}")
            length = Constant(INT, line, (operators.scalar(type.items, "int"),))
            return self._binary(line, ",", base, length) if base.effects else length
        for field, member, offset in type.members():
            if field == name:
                return self._pick(member, line, base, range(offset, offset + member.size))
        if not type.is_plain or type.is_matrix:
            remedy = suggest(name, dict(type.fields)) if type.fields else ""
            raise self._error(line, f"{type} has no field `{name}`", remedy)
        if type.is_scalar:
            self._scopes.require(420, line, "a swizzle of a scalar")
        for letters in ("xyzw", "rgba", "stpq"):
            if len(name) <= 4 and set(name) <= set(letters[: type.rows]):
                return self._pick(plain(type.scalar, len(name)), line, base, tuple(map(letters.index, name)))
        raise self._error(line, f"{type} has no swizzle `.{name}`")

    def _subscript(self, node: syntax.Subscript) -> Expression:
        line, base, index = node.line, self.check(node.base, may_be_unsized=True), self.check(node.subscript)
        type = base.type
        if not type.length and (not type.is_plain or type.is_scalar):
            raise self._error(line, f"{type} takes no subscript")
        if index.type not in (INT, UINT):
            raise self._error(line, f"a subscript must be int or uint, and this is {index.type}")
        root = base
        while isinstance(root, tree.Pick | tree.Index):
            root = root.operands[0]
        if isinstance(index, Constant):
            at, size = int(index.scalars[0].constant), type.item.size
            if at < 0 or at >= type.items > 0:
                raise self._error(line, f"the subscript {at} is outside {type}")
            if type.length == UNSIZED and isinstance(base, tree.Load) and at >= base.variable.reached:
                self._scopes.allot((at + 1 - base.variable.reached) * size, line)
                base.variable.reached = at + 1
            return self._pick(type.item, line, base, range(at * size, (at + 1) * size))
        if type.length == UNSIZED:
            raise self._error(line, "an array with no size takes only constant subscripts", "Give it a size.")
        if isinstance(root, tree.Load):
            root.variable.indexed = True
        self._scopes.sampler_subscripts += type.is_opaque
        self._scopes.spend(4 * type.item.size if isinstance(root, tree.Load | Constant) else 2 * type.size, line)
        return tree.Index(line, base, index)

    def _call(self, node: syntax.Call) -> Expression:
        line, name = node.line, node.callee.name
        arguments = [self.check(argument) for argument in node.arguments]
        symbol = self._scopes.find(name)
        if isinstance(symbol, Type):
            return self._construct(self.sized(symbol, node.callee.sizes, line), line, arguments)
        if isinstance(symbol, tree.Variable) or node.callee.sizes:
            raise self._error(line, f"`{name}` is not a function here")
        types = [argument.type for argument in arguments]
        known = [form for form in builtins.overloads(name) if self._scopes.dialect.has(form.version)]
        candidates: list[tree.Function | Overload] = [*(symbol or []), *known]
        self._scopes.spend(len(candidates) // 32, line, folded=True)
        chosen = self._best(candidates, types, line)
        if isinstance(chosen, tree.Function):
            return self._call_function(chosen, line, arguments)
        if chosen:
            return self._call_built_in(name, chosen, line, arguments)
        if types and (result := textures.other_lookup(name, types[0])):
            self._scopes.defer_refusal(line, f"`{name}` of a {types[0]}")
            return tree.Operation(result, line, lambda *_: operators.zero(result), *arguments, weight=0)
        if not candidates:
            for form in builtins.overloads(name):
                self._scopes.require(form.version, line, f"`{name}`")
            if self._scopes.dialect.is_open_ended and builtins.LATER.fullmatch(name):
                raise self._scopes.source.unsupported(line, f"`{name}`")
            raise self._scopes.undeclared(line, name, builtins.NAMES)
        forms = dict.fromkeys(f"({', '.join(map(str, form.types))})" for form in candidates)
        remedy = f"It takes {', '.join(list(forms)[:8])}{', ...' if len(forms) > 8 else ''}."
        raise self._error(line, f"`{name}` does not take ({', '.join(map(str, types[:20]))})", remedy)

    def _best(
        self, candidates: list[tree.Function | Overload], types: list[Type], line: int
    ) -> tree.Function | Overload | None:
        """The one whose conversions are among those of every other. The user's own win a tie."""
        fitting = []
        for candidate in candidates:
            if len(candidate.types) != len(types):
                continue
            changes = [
                (place, (given, wanted) if direction == "in" else (wanted, given), direction)
                for place, (given, wanted, direction) in enumerate(
                    zip(types, candidate.types, candidate.directions, strict=True)
                )
                if given != wanted
            ]
            if not changes:
                return candidate
            if all(direction != "inout" and self._converts(*pair) for _, pair, direction in changes):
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
                self._write_to(argument)
            passed.append(self.convert(argument, type, "") if direction == "in" else argument)
        return passed

    def _call_function(self, function: tree.Function, line: int, arguments: list[Expression]) -> Expression:
        call = tree.Call(line, function, self._passed(function, arguments), self._scopes.depth)
        self._scopes.function.work.calls.append(call)
        self._scopes.spend(1 + sum(type.size for type in (function.returns, *function.types)), line)  # whole numbers: n
        return call

    def _call_built_in(self, name: str, form: Overload, line: int, arguments: list[Expression]) -> Expression:
        scopes, arguments = self._scopes, self._passed(form, arguments)
        if form.fragment_only and scopes.stage != "fragment":
            raise self._error(line, "only a fragment shader has derivatives, or a bias for a texture")
        if form.offset_at is not None:
            offset = arguments[form.offset_at]
            if not isinstance(offset, Constant) or not all(-8 <= part.constant <= 7 for part in offset.scalars):
                raise self._error(line, "a texture's offset must be a constant, from -8 to 7")
        apply, weight = builtins.specialised(name, form, arguments)
        weight *= form.returns.size
        if form.quads and isinstance(arguments[0], Constant):
            return Constant(form.returns, line, operators.zero(form.returns))
        if form.quads:
            scopes.function.uses_derivatives |= scopes.stage == "fragment"
            scopes.spend(weight, line)
            return tree.Operation(form.returns, line, apply, *arguments, weight=weight, quads=True)
        if "out" in form.directions:
            scopes.spend(weight, line)
            return tree.Split(form.returns, line, apply, arguments)
        return self.operation(form.returns, line, apply, arguments, weight)

    def _construct(self, type: Type, line: int, arguments: list[Expression]) -> Expression:
        if type.is_opaque or not type.size:
            raise self._error(line, f"{type} has no constructor")
        if not type.is_plain:
            return self.aggregate(type, line, arguments)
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
        return self.operation(type, line, apply, arguments, type.size * converts)


def completed(declared: Type, given: Type) -> Type:
    """With the sizes that its declaration leaves out taken from its initialiser."""
    if not declared.length or not given.length:
        return declared
    return completed(declared.item, given.item).array(given.length if declared.length == UNSIZED else declared.length)
