"""A shader's uniforms, inputs and outputs, under the names that OpenGL gives them."""

from collections.abc import Iterator
from typing import NamedTuple

from simcli.glsl import tree
from simcli.glsl.types import Type


class Port(NamedTuple):
    """A scalar, vector, matrix or sampler, or an array of them. A struct is a port for each of its fields."""

    name: str
    type: Type
    line: int
    used: bool
    """Whether any code that can run names its variable."""
    default: tuple[float, ...] | None
    flat: bool
    noperspective: bool
    location: int | None
    variable: tree.Variable
    offset: int
    """In the variable's scalars."""


def ports_of(variable: tree.Variable, used: bool) -> Iterator[Port]:
    interpolations = {member.name: member.interpolation for member in variable.members}
    for name, type, offset in _leaves(variable.block or variable.name, variable.type, 0):
        default = None
        if variable.constant:
            default = tuple(part.constant.item() for part in variable.constant.scalars[offset : offset + type.size])
        interpolation = variable.interpolation
        if variable.block:
            interpolation = interpolations[name.split(".")[1].partition("[")[0]]
        flat, noperspective = interpolation == "flat", interpolation == "noperspective"
        location = variable.location if offset == 0 else None
        yield Port(name, type, variable.line, used, default, flat, noperspective, location, variable, offset)


def _leaves(name: str, type: Type, offset: int) -> Iterator[tuple[str, Type, int]]:
    if type.fields:
        for field, member, start in type.members():
            yield from _leaves(f"{name}.{field}", member, offset + start)
    elif type.element and (type.element.fields or type.element.length or type.is_opaque):
        for index in range(type.length):
            yield from _leaves(f"{name}[{index}]", type.element, offset + index * type.element.size)
    else:
        yield name, type, offset
