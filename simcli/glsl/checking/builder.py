"""Builds the nodes of the typed tree: it converts implicitly, folds constants, and checks what is assigned to."""

from collections.abc import Sequence

from simcli.glsl import limits, tree
from simcli.glsl.checking.scopes import Scopes
from simcli.glsl.library import operators
from simcli.glsl.tree import Apply, Constant, Expression
from simcli.glsl.types import BASIC, UNSIZED, Type

_READ_ONLY = {"const": "a constant", "uniform": "a uniform", "in": "an input"}


class TreeBuilder:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes, self._error = scopes, scopes.error

    def within_limits(self, type: Type, line: int) -> Type:
        self._scopes.source.check(limits.SCALARS, type.size, line)
        self._scopes.source.check(limits.NESTING, type.depth, line)
        return type

    def convert(self, value: Expression, type: Type, what: str) -> Expression:
        if value.type == type:
            return value
        if not self.converts(value.type, type):
            remedy = f"Convert it with {type}(...)." if type.is_plain and value.type.is_plain else ""
            raise self._error(value.line, f"{what} must be {type}, and this is {value.type}", remedy)
        return self.operation(type, value.line, operators.conversion(type.scalar), [value])

    def operation(
        self, type: Type, line: int, apply: Apply, operands: Sequence[Expression], weight: int | None = None
    ) -> Expression:
        constants = [operand.scalars for operand in operands if isinstance(operand, Constant)]
        weight = type.size if weight is None else weight
        self._scopes.count_operations(max(weight, type.size), line, folded=len(constants) == len(operands))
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

    def converts(self, old: Type, new: Type) -> bool:
        if not (old.is_plain and new.is_plain and (old.rows, old.columns) == (new.rows, new.columns)):
            return False
        dialect, change = self._scopes.dialect, (old.scalar, new.scalar)
        widens = change in (("int", "float"), ("uint", "float")) or (change == ("int", "uint") and dialect.has(400))
        return widens and not dialect.es

    def balanced(self, left: Expression, right: Expression) -> tuple[Expression, Expression]:
        """With the same kind of scalar, if an implicit conversion can do that."""
        if left.type.is_plain and right.type.is_plain:
            if self.converts(BASIC[left.type.scalar], BASIC[right.type.scalar]):
                return self.convert(left, left.type.of(right.type.scalar), ""), right
            if self.converts(BASIC[right.type.scalar], BASIC[left.type.scalar]):
                return left, self.convert(right, right.type.of(left.type.scalar), "")
        return left, right

    def write_to(self, target: Expression) -> None:
        if target.type.is_opaque:
            raise self._error(target.line, "a sampler cannot be assigned to")
        while isinstance(target, tree.Extract | tree.Index):
            if (
                isinstance(target, tree.Extract)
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


def completed(declared: Type, given: Type) -> Type:
    """With the sizes that its declaration leaves out taken from its initialiser."""
    if not declared.length or not given.length:
        return declared
    return completed(declared.item, given.item).array(given.length if declared.length == UNSIZED else declared.length)
