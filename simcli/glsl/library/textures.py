"""Derivatives, and the built-in functions that read a 2D texture. The renderer does the filtering."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from simcli.compiler import Lanes, lift, shuffle
from simcli.glsl.library.elementary import log2
from simcli.glsl.library.operators import dot, each, scalar
from simcli.glsl.library.overloads import Overload
from simcli.glsl.tree import Apply, Scalars
from simcli.glsl.types import FLOAT, Type, plain


class Sampler(Protocol):
    """A texture, while a routine is traced. What a lane reads depends on that lane alone, active or not."""

    def levels(self) -> Lanes: ...

    def size(self, level: Lanes) -> tuple[Lanes, Lanes]: ...

    def fetch(self, x: Lanes, y: Lanes, level: Lanes) -> Scalars:
        """All three are in range."""

    def sample(self, u: Lanes, v: Lanes, lod: Callable[[], Lanes], offset: tuple[int, int] | None) -> Scalars:
        """`lod` gives log2 of the texels a pixel, never NaN, and need not be called. `offset` is in texels."""


@dataclass(frozen=True)
class Quads:
    """Pixels lie in two rows of `row` lanes. A vertex has no neighbours, which is a `row` of 0."""

    row: int

    def across(self, value: Lanes) -> Lanes:
        return self._difference(value, 1)

    def down(self, value: Lanes) -> Lanes:
        return self._difference(value, self.row)

    def _difference(self, value: Lanes, apart: int) -> Lanes:
        lanes = range(2 * self.row)
        return shuffle(value, tuple(k | apart for k in lanes)) - shuffle(value, tuple(k & ~apart for k in lanes))


def _level_of_detail(sampler: Sampler, across: Scalars, down: Scalars) -> Lanes:
    size = [lift(side, np.float32) for side in sampler.size(scalar(0, "int"))]
    steps = [(step[0] * size[0], step[1] * size[1]) for step in (across, down)]
    return 0.5 * log2(np.fmax(dot(steps[0], steps[0]), dot(steps[1], steps[1])))


def _sampling(projects: bool, level: str, has_offset: bool) -> Apply:
    def apply(quads: Quads, texture: tuple[Sampler], place: Scalars, *rest: Scalars) -> Scalars:
        (sampler,), others = texture, list(rest)
        u, v = (place[0] / place[-1], place[1] / place[-1]) if projects else place
        given = [others.pop(0) for _ in range({"": 0, "Lod": 1, "Grad": 2}[level])]
        x, y = (int(part.constant) for part in others.pop(0)) if has_offset else (0, 0)

        def lod() -> Lanes:
            if level == "Lod":
                found = given[0][0]
            elif level == "Grad":
                found = _level_of_detail(sampler, *given)
            elif quads.row:
                found = _level_of_detail(sampler, (quads.across(u), quads.across(v)), (quads.down(u), quads.down(v)))
            else:
                found = scalar(0, "float")
            return np.fmin(np.fmax(found + others[0][0] if others else found, -128), 128)

        return tuple(lift(part, np.float32) for part in sampler.sample(u, v, lod, (x, y) if x or y else None))

    return apply


def _within(number: Lanes, count: Lanes) -> Lanes:
    return np.maximum(np.minimum(number, count - 1), 0)


def _size(texture: tuple[Sampler], level: Scalars) -> Scalars:
    (sampler,) = texture
    return tuple(lift(side, np.int32) for side in sampler.size(_within(level[0], sampler.levels())))


def _fetch(texture: tuple[Sampler], place: Scalars, level: Scalars, offset: Scalars = (0, 0)) -> Scalars:
    (sampler,) = texture
    x, y = (_within(at + shift, side) for at, shift, side in zip(place, offset, _size(texture, level), strict=True))
    return tuple(lift(part, np.float32) for part in sampler.fetch(x, y, _within(level[0], sampler.levels())))


def _lookups() -> Iterator[tuple[str, Overload]]:
    for projection, places in (("", ("vec2",)), ("Proj", ("vec3", "vec4"))):
        for level, levels in (("", ""), ("Lod", "float"), ("Grad", "vec2 vec2")):
            for offset in ("", "Offset"):
                names = [f"texture{projection}{level}{offset}"]
                if not offset:
                    endings = {"": ("",), "Lod": ("", "EXT"), "Grad": ("ARB", "EXT")}[level]
                    names += [f"texture2D{projection}{level}{ending}" for ending in endings]
                sample = _sampling(bool(projection), level, bool(offset))
                for place in places:
                    for bias in ("",) if level else ("", "float"):
                        form = Overload(
                            f"vec4 sampler2D {place} {levels} {'ivec2' if offset else ''} {bias}",
                            (lambda *operands, sample=sample: sample(Quads(0), *operands)) if level else sample,
                            weight=40,
                            quads=not level,
                            fragment_only=bool(bias),
                            offset_at=2 + len(levels.split()) if offset else None,
                        )
                        yield from ((name, form) for name in names)


def _derivative(find: Callable[[Quads, Lanes], Lanes]) -> Overload:
    return Overload("F F", lambda quads, p: each(lambda x: find(quads, x))(p), 3, quads=True, fragment_only=True)


FUNCTIONS = [
    *_lookups(),
    ("textureSize", Overload("ivec2 sampler2D int", _size, 3)),
    ("texelFetch", Overload("vec4 sampler2D ivec2 int", _fetch, 10)),
    ("texelFetchOffset", Overload("vec4 sampler2D ivec2 int ivec2", _fetch, 10, offset_at=3)),
    ("dFdx", _derivative(Quads.across)),
    ("dFdy", _derivative(Quads.down)),
    ("fwidth", _derivative(lambda quads, x: abs(quads.across(x)) + abs(quads.down(x)))),
]


def other_lookup(name: str, first: Type) -> Type | None:
    """The result of reading a kind of texture that is not supported, so that checking can go on."""
    if not re.match("texture|texel|shadow", name) or not first.is_opaque or first.length or first.fields:
        return None
    if first.name == "sampler2D":
        return None
    if name == "textureSize":
        sides = 3 if "3D" in first.name else 1 if re.search("1D|Buffer", first.name) else 2
        return plain("int", sides + ("Array" in first.name))
    if "Shadow" in first.name and not name.startswith("shadow"):
        return FLOAT
    return plain({"i": "int", "u": "uint", "s": "float"}[first.name[0]], 4)
