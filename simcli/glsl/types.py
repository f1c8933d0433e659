"""GLSL's types. A value of any of them is a flat tuple of scalars: matrices column by column, structs in order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

UNSIZED = -1
NUMBERS = ("float", "int", "uint")
SCALARS = (*NUMBERS, "bool")


@dataclass(frozen=True)
class Type:
    name: str
    scalar: str
    """One of `SCALARS`, a sampler's name, "struct" or "void". An array has that of its element."""
    rows: int = 1
    columns: int = 1
    element: "Type | None" = None
    length: int = 0
    """Of an array, and otherwise 0."""
    fields: tuple[tuple[str, "Type"], ...] = field(default=(), compare=False, repr=False)
    struct_id: int = 0
    """Tells apart structs of one name."""

    def __str__(self) -> str:
        return self.name

    @cached_property
    def size(self) -> int:
        """In scalars. A sampler counts as one."""
        if self.element:
            return self.element.size * max(self.length, 1)
        if self.fields:
            return sum(member.size for _, member in self.fields)  # whole numbers: scalars
        return 0 if self.scalar == "void" else self.rows * self.columns

    @cached_property
    def scalars(self) -> tuple[str, ...]:
        if self.element:
            return self.element.scalars * max(self.length, 1)
        if self.fields:
            return tuple(scalar for _, member in self.fields for scalar in member.scalars)
        return (self.scalar,) * self.size

    @cached_property
    def depth(self) -> int:
        parts = [self.element] if self.element else [member for _, member in self.fields]
        return max((part.depth + 1 for part in parts), default=0)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether it is a sampler, or holds one."""
        if self.element:
            return self.element.is_opaque
        return "sampler" in self.scalar or any(member.is_opaque for _, member in self.fields)

    @property
    def is_plain(self) -> bool:
        """A scalar, a vector or a matrix."""
        return not self.length and self.scalar in SCALARS

    @property
    def is_scalar(self) -> bool:
        return self.is_plain and self.rows == 1

    @property
    def is_matrix(self) -> bool:
        return self.columns > 1

    @property
    def item(self) -> "Type":
        """What a subscript gives."""
        return self.element or plain(self.scalar, self.rows if self.is_matrix else 1)

    @property
    def items(self) -> int:
        return self.length or (self.columns if self.is_matrix else self.rows)

    def of(self, scalar: str) -> "Type":
        return plain(scalar, self.rows, self.columns)

    def array(self, length: int) -> "Type":
        base, bracket, inner = self.name.partition("[")
        name = f"{base}[{'' if length == UNSIZED else length}]{bracket}{inner}"
        return Type(name, self.scalar, element=self, length=length)

    def members(self) -> Iterator[tuple[str, "Type", int]]:
        """The name, type and offset of each field."""
        offset = 0
        for name, member in self.fields:
            yield name, member, offset
            offset += member.size


def plain(scalar: str, rows: int = 1, columns: int = 1) -> Type:
    if columns > 1:
        return BASIC[f"mat{columns}x{rows}"]
    return BASIC[scalar if rows == 1 else f"{'' if scalar == 'float' else scalar[0]}vec{rows}"]


def _basic_types() -> Iterator[tuple[str, Type]]:
    shapes = "1D 2D 3D Cube 2DRect 1DArray 2DArray Buffer 2DMS 2DMSArray".split()  # noqa: SIM905
    shadows = [f"sampler{shape}Shadow" for shape in ("1D", "2D", "Cube", "2DRect", "1DArray", "2DArray")]
    for name in ("void", *SCALARS, *shadows, *(f"{kind}sampler{shape}" for kind in ("", "i", "u") for shape in shapes)):
        yield name, Type(name, name)
    for rows in (2, 3, 4):
        for scalar in SCALARS:
            name = f"{'' if scalar == 'float' else scalar[0]}vec{rows}"
            yield name, Type(name, scalar, rows)
        for columns in (2, 3, 4):
            matrix = Type(f"mat{rows}" if rows == columns else f"mat{columns}x{rows}", "float", rows, columns)
            yield matrix.name, matrix
            yield f"mat{columns}x{rows}", matrix


BASIC = dict(_basic_types())
VOID, FLOAT, INT, UINT, BOOL = (BASIC[name] for name in ("void", *SCALARS))
