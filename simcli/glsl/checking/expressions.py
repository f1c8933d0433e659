"""Gives each expression its type."""

from simcli.base.errors import suggest
from simcli.glsl import tree
from simcli.glsl.checking.builder import TreeBuilder
from simcli.glsl.checking.calls import CallChecker
from simcli.glsl.checking.scopes import UNSUPPORTED_INPUTS, Scopes
from simcli.glsl.library import operators
from simcli.glsl.parsing import syntax
from simcli.glsl.tree import Apply, Constant, Expression
from simcli.glsl.types import BASIC, BOOL, INT, UINT, UNSIZED, Type, plain


class Expressions:
    def __init__(self, scopes: Scopes, builder: TreeBuilder) -> None:
        self._scopes, self._builder, self._error = scopes, builder, scopes.error
        self._calls = CallChecker(scopes, builder)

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
            result = self._binary(link.line, link.op, result, self.check(link.right))
        self._scopes.depth -= 1
        return result

    def condition(self, node: syntax.Expression) -> Expression:
        return self._builder.convert(self.check(node), BOOL, "a condition")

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
            type = self._builder.within_limits(type.array(length), line)
        return type

    def _single(self, node: syntax.Expression) -> Expression:
        match node:
            case syntax.Literal(line, kind, number):
                return Constant(BASIC[kind], line, (operators.scalar(number, kind),))
            case syntax.Name(line, name):
                return self._name(line, name)
            case syntax.Unary():
                return self._unary(node)
            case syntax.Ternary(line, condition, then, otherwise):
                return self._conditional(line, self.condition(condition), self.check(then), self.check(otherwise))
            case syntax.Assignment(line, op, target, value):
                return self._assignment(line, op, self.check(target), self.check(value))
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
            self._scopes.mark_unsupported(line, f"`{name}`")
        variable.line, variable.named = variable.line or line, True
        self._scopes.function.variables[variable] = None
        return tree.Load(variable, line)

    def _unary(self, node: syntax.Unary) -> Expression:
        operand = self.check(node.operand)
        apply = operators.unary(node.op[0], operand.type)
        if apply is None:
            raise self._error(node.line, f"`{node.op}` does not take {operand.type}")
        if node.op in ("++", "--"):
            one = Constant(BASIC[operand.type.scalar], node.line, (operators.scalar(1, operand.type.scalar),))
            return self._assignment(node.line, node.op[0], operand, one, node.postfix)
        return self._builder.operation(operand.type, node.line, apply, [operand])

    def _binary(self, line: int, op: str, left: Expression, right: Expression) -> Expression:
        if op == ",":
            self._scopes.count_operations(left.type.size + right.type.size, line)
            return tree.Operation(right.type, line, lambda _, last: last, left, right, weight=0)
        if op in ("&&", "||"):
            left, right = (self._builder.convert(side, BOOL, f"each side of `{op}`") for side in (left, right))
            settled = Constant(BOOL, line, (operators.scalar(op == "||", "bool"),))
            return self._conditional(line, left, *((right, settled) if op == "&&" else (settled, right)))
        type, apply, operands = self._operator(line, op, left, right)
        is_product = op == "*" and (left.type.is_matrix or right.type.is_matrix)
        weight = 2 * type.size * right.type.rows if is_product else max(type.size, left.type.size)
        return self._builder.operation(type, line, apply, operands, weight)

    def _operator(
        self, line: int, op: str, left: Expression, right: Expression
    ) -> tuple[Type, Apply, tuple[Expression, Expression]]:
        operands = (left, right) if op in ("<<", ">>") else self._builder.balanced(left, right)
        found = operators.binary(op, operands[0].type, operands[1].type)
        if found is None:
            remedy = "Use mod() for floats." if op == "%" and "float" in (left.type.scalar, right.type.scalar) else ""
            raise self._error(line, f"`{op}` does not take {left.type} and {right.type}", remedy)
        return *found, operands

    def _conditional(self, line: int, condition: Expression, then: Expression, otherwise: Expression) -> Expression:
        then, otherwise = self._builder.balanced(then, otherwise)
        if then.type != otherwise.type or then.type.is_opaque:
            raise self._error(line, f"`?:` cannot choose between {then.type} and {otherwise.type}")
        if isinstance(condition, Constant) and isinstance(then, Constant) and isinstance(otherwise, Constant):
            return then if condition.scalars[0].constant else otherwise
        self._scopes.count_operations(then.type.size, line)
        return tree.Conditional(then.type, line, condition, then, otherwise, weight=then.type.size)

    def _assignment(
        self, line: int, op: str, target: Expression, value: Expression, is_postfix: bool = False
    ) -> Expression:
        self._builder.write_to(target)
        self._scopes.count_operations(target.type.size, line)
        if not op:
            return tree.Assignment(line, target, self._builder.convert(value, target.type, "the value assigned"))
        type, apply, (left, right) = self._operator(line, op, target, value)
        if type != target.type or left is not target:
            raise self._error(line, f"`{op}=` gives {type} here, which cannot be assigned to {target.type}")
        return tree.Assignment(line, target, right, apply, is_postfix)

    def _extract(self, type: Type, line: int, base: Expression, offsets: range | tuple[int, ...]) -> Expression:
        if isinstance(base, Constant):
            self._scopes.count_operations(type.size, line, folded=True)
            return Constant(type, line, tuple(base.scalars[offset] for offset in offsets))
        return tree.Extract(type, line, base, offsets)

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
                return self._extract(member, line, base, range(offset, offset + member.size))
        if not type.is_plain or type.is_matrix:
            remedy = suggest(name, dict(type.fields)) if type.fields else ""
            raise self._error(line, f"{type} has no field `{name}`", remedy)
        if type.is_scalar:
            self._scopes.require(420, line, "a swizzle of a scalar")
        for letters in ("xyzw", "rgba", "stpq"):
            if len(name) <= 4 and set(name) <= set(letters[: type.rows]):
                return self._extract(plain(type.scalar, len(name)), line, base, tuple(map(letters.index, name)))
        raise self._error(line, f"{type} has no swizzle `.{name}`")

    def _subscript(self, node: syntax.Subscript) -> Expression:
        line, base, index = node.line, self.check(node.base, may_be_unsized=True), self.check(node.subscript)
        type = base.type
        if not type.length and (not type.is_plain or type.is_scalar):
            raise self._error(line, f"{type} takes no subscript")
        if index.type not in (INT, UINT):
            raise self._error(line, f"a subscript must be int or uint, and this is {index.type}")
        root = base
        while isinstance(root, tree.Extract | tree.Index):
            root = root.operands[0]
        if isinstance(index, Constant):
            at, size = int(index.scalars[0].constant), type.item.size
            if at < 0 or at >= type.items > 0:
                raise self._error(line, f"the subscript {at} is outside {type}")
            if type.length == UNSIZED and isinstance(base, tree.Load) and at >= base.variable.implicit_length:
                self._scopes.count_scalars((at + 1 - base.variable.implicit_length) * size, line)
                base.variable.implicit_length = at + 1
            return self._extract(type.item, line, base, range(at * size, (at + 1) * size))
        if type.length == UNSIZED:
            raise self._error(line, "an array with no size takes only constant subscripts", "Give it a size.")
        if isinstance(root, tree.Load):
            root.variable.indexed = True
        self._scopes.sampler_subscripts += type.is_opaque
        self._scopes.count_operations(
            4 * type.item.size if isinstance(root, tree.Load | Constant) else 2 * type.size, line
        )
        return tree.Index(line, base, index)

    def _call(self, node: syntax.Call) -> Expression:
        line, name = node.line, node.callee.name
        arguments = [self.check(argument) for argument in node.arguments]
        symbol = self._scopes.find(name)
        if isinstance(symbol, Type):
            return self._calls.construct(self.sized(symbol, node.callee.sizes, line), line, arguments)
        if isinstance(symbol, tree.Variable) or node.callee.sizes:
            raise self._error(line, f"`{name}` is not a function here")
        return self._calls.call(name, symbol or [], line, arguments)
