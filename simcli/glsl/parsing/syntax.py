"""The parser's tree: a shader as it was written, before any name has a meaning."""

from __future__ import annotations

from typing import NamedTuple

_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}


class Literal(NamedTuple):
    line: int
    type: str
    value: float


class Name(NamedTuple):
    line: int
    text: str


class Unary(NamedTuple):
    line: int
    op: str
    operand: Expression
    postfix: bool = False


class Binary(NamedTuple):
    """The comma is one too."""

    line: int
    op: str
    left: Expression
    right: Expression


class Ternary(NamedTuple):
    line: int
    condition: Expression
    then: Expression
    otherwise: Expression


class Assignment(NamedTuple):
    line: int
    op: str
    """Without its `=`."""
    target: Expression
    value: Expression


class Member(NamedTuple):
    line: int
    base: Expression
    name: str
    called: bool


class Subscript(NamedTuple):
    line: int
    base: Expression
    subscript: Expression


class TypeName(NamedTuple):
    line: int
    name: str
    sizes: Sizes = ()
    members: tuple[Declaration, ...] | None = None
    """Where a struct is defined on the spot."""


class Call(NamedTuple):
    line: int
    callee: TypeName
    arguments: tuple[Expression, ...]


class Braces(NamedTuple):
    """An initialiser list."""

    line: int
    items: tuple[Expression, ...]


class Qualifiers(NamedTuple):
    words: tuple[str, ...] = ()
    layout: tuple[tuple[str, Expression | None], ...] = ()


class Declarator(NamedTuple):
    line: int
    name: str
    sizes: Sizes = ()
    initializer: Expression | None = None


class Declaration(NamedTuple):
    line: int
    qualifiers: Qualifiers
    type: TypeName | None
    """None where only a qualifier is given, as in `invariant gl_Position;`."""
    declarators: tuple[Declarator, ...]


class Interface(NamedTuple):
    """A block of uniforms, inputs or outputs."""

    line: int
    qualifiers: Qualifiers
    type: TypeName
    instance: Declarator | None


class Block(NamedTuple):
    line: int
    statements: tuple[Statement, ...]


class Function(NamedTuple):
    line: int
    qualifiers: Qualifiers
    returns: TypeName
    name: str
    parameters: tuple[tuple[Qualifiers, TypeName, Declarator], ...]
    body: Block | None


class If(NamedTuple):
    """With all its `else if`s, so that a long chain is not a deep one."""

    line: int
    arms: tuple[tuple[Expression, Statement], ...]
    otherwise: Statement | None


class Loop(NamedTuple):
    line: int
    start: Statement | None
    condition: Expression | Declaration | None
    step: Expression | None
    body: Statement
    tests_first: bool = True


class Switch(NamedTuple):
    line: int
    selector: Expression
    body: Block


class Label(NamedTuple):
    line: int
    value: Expression | None
    """None for `default`."""


class Jump(NamedTuple):
    line: int
    word: str
    value: Expression | None = None


Expression = Literal | Name | Unary | Binary | Ternary | Assignment | Member | Subscript | Call | Braces
Statement = Declaration | Block | If | Loop | Switch | Label | Jump | Function | Interface | Expression
Sizes = tuple[Expression | None, ...]
"""What stands in each pair of brackets, outermost first."""
