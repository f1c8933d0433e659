"""The checker's tree: every name resolved, every conversion written out, every constant folded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from simcli.glsl.types import Type

Scalars = tuple[Any, ...]
"""A value of any GLSL type, as the compiler's Values, or as samplers."""
Apply = Callable[..., Scalars]


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    line: int
    storage: str = ""
    """`const`, `uniform`, `in` or `out`, or nothing for an ordinary variable or a parameter."""
    constant: "Constant | None" = None
    """The value of a constant, or the initial value of a uniform."""
    named: bool = False
    """Whether any expression names it."""
    writes: int = 0
    """Places in the code that assign to it."""
    indexed: bool = False
    """Whether some subscript of it is not a constant."""
    implicit_length: int = 1
    """The length of an array that was declared without one: as far as its subscripts go."""
    interpolation: str = ""
    location: int | None = None
    block: str = ""
    """The name by which the outside knows an instance of an interface block."""
    members: "list[Variable]" = field(default_factory=list)
    """Of that block, for their qualifiers."""


@dataclass(eq=False)
class Work:
    """The size of a piece of code, which decides what is inlined or unrolled."""

    operations: int = 0
    """An estimate, which leaves out the functions that it calls."""
    calls: list["Call"] = field(default_factory=list)


@dataclass(eq=False)
class Function:
    name: str
    line: int
    returns: Type
    parameters: list[Variable]
    directions: tuple[str, ...]
    body: "list[Statement] | None" = None
    work: Work = field(default_factory=Work)
    variables: dict[Variable, None] = field(default_factory=dict)
    """Those that it declares or names, in order."""
    depth: int = 0
    returns_seen: int = 0
    discards: bool = False
    uses_derivatives: bool = False
    unsupported: tuple[int, str] | None = None
    """A line and a feature, which is refused only if `main` can reach it."""

    @property
    def types(self) -> tuple[Type, ...]:
        return tuple(parameter.type for parameter in self.parameters)


class Expression:
    """`operands` are evaluated in order. A chain such as `a + b + c` grows through the first, and is not deep."""

    def __init__(self, type: Type, line: int, *operands: "Expression", weight: int = 0, effects: bool = False) -> None:
        self.type, self.line, self.operands = type, line, operands
        self.own_weight = weight
        self.weight: int = weight + sum(operand.weight for operand in operands)  # whole numbers: operations
        self.effects: bool = effects or any(operand.effects for operand in operands)


class Constant(Expression):
    def __init__(self, type: Type, line: int, scalars: Scalars) -> None:
        super().__init__(type, line)
        self.scalars = scalars


class Load(Expression):
    def __init__(self, variable: Variable, line: int) -> None:
        super().__init__(variable.type, line)
        self.variable = variable


class Extract(Expression):
    """A swizzle, a field, or a constant subscript."""

    def __init__(self, type: Type, line: int, base: Expression, offsets: "range | tuple[int, ...]") -> None:
        super().__init__(type, line, base)
        self.offsets = offsets


class Index(Expression):
    def __init__(self, line: int, base: Expression, index: Expression) -> None:
        super().__init__(base.type.item, line, base, index, weight=4 * base.type.item.size)


class Operation(Expression):
    """An operator, a constructor or a built-in function."""

    def __init__(
        self, type: Type, line: int, apply: Apply, *operands: Expression, weight: int, quads: bool = False
    ) -> None:
        super().__init__(type, line, *operands, weight=weight)
        self.apply = apply
        self.quads = quads
        """Whether `apply` takes the stage's `Quads` first."""


class OutCall(Expression):
    """A built-in function whose last parameter is `out`. `apply` gives the result and then that."""

    def __init__(self, type: Type, line: int, apply: Apply, operands: list[Expression]) -> None:
        super().__init__(type, line, *operands, effects=True)
        self.apply = apply


class Conditional(Expression):
    """`?:`, `&&` or `||`: a condition, and two values of which only one is evaluated."""


class Assignment(Expression):
    def __init__(
        self, line: int, target: Expression, value: Expression, combine: Apply | None = None, is_postfix: bool = False
    ) -> None:
        super().__init__(target.type, line, target, value, weight=target.type.size, effects=True)
        self.combine, self.is_postfix = combine, is_postfix


class Call(Expression):
    def __init__(self, line: int, function: Function, arguments: list[Expression], depth: int) -> None:
        super().__init__(function.returns, line, *arguments, effects=True)
        self.function, self.depth = function, depth


@dataclass
class Declare:
    variable: Variable
    value: Expression | None


@dataclass
class If:
    arms: list[tuple[Expression, "list[Statement]"]]
    otherwise: "list[Statement]"


@dataclass
class Counter:
    """The variable of a `for` that nothing changes but its step, and that by a constant."""

    variable: Variable
    advance: Callable[[Scalars], Scalars]


@dataclass
class Loop:
    line: int
    condition: Expression | None
    step: Expression | None
    body: "list[Statement]"
    tests_first: bool
    counter: Counter | None
    work: Work
    must_unroll: bool
    """It has subscripts into an array of samplers."""


@dataclass
class Switch:
    selector: Expression
    sections: list[tuple[list[int | None], "list[Statement]"]]
    """Labels as unsigned numbers, with None for `default`, and the statements after them."""


@dataclass
class Jump:
    word: str
    value: Expression | None = None


Statement = Declare | If | Loop | Switch | Jump | Expression


@dataclass
class Program:
    globals: list[Variable]
    functions: list[Function]
    """Those that can run, each after all that it calls. The last initialises the globals and calls `main`."""
