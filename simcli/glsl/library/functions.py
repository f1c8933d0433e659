"""GLSL's built-in functions: their overloads, and what each computes. Formulas are those of the specification."""

import functools
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from simcli.compiler import Lanes
from simcli.glsl.library import elementary, packing, textures
from simcli.glsl.library.elementary import where
from simcli.glsl.library.operators import dot, each, scalar
from simcli.glsl.library.overloads import Overload
from simcli.glsl.tree import Apply, Constant, Expression, Scalars

NOT_SUPPORTED = re.compile(
    r"(texture(Gather|Query|Samples)|image|atomic|interpolateAt|memoryBarrier|subgroup|dFd[xy].|fwidth.|u?n?packDouble).*"
    r"|[ui]mulExtended|uaddCarry|usubBorrow"
)
"""Built-in functions of later versions."""

Declared = Iterator[tuple[str, Overload]]


def _clamp(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return np.fmin(np.fmax(x, low), high)


def _smoothstep(low: Lanes, high: Lanes, x: Lanes) -> Lanes:
    t = _clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _sign(x: Lanes) -> Lanes:
    return where(x > 0, 1, where(x < 0, -1, np.zeros((), x.dtype)))


def _modf(x: Scalars) -> Scalars:
    whole = tuple(map(np.trunc, x))
    return *(where(np.isinf(a), 0, a - b) for a, b in zip(x, whole, strict=True)), *whole


def _frexp(x: Scalars) -> Scalars:
    fractions, exponents = zip(*map(np.frexp, x), strict=True)
    return *fractions, *exponents


def _componentwise() -> Declared:
    table: list[tuple[str, str, Callable[..., Any], int]] = [
        ("radians", "F F", lambda x: x * (math.pi / 180), 1),
        ("degrees", "F F", lambda x: x * (180 / math.pi), 1),
        *((name, "F F", getattr(elementary, name), 22) for name in ("sin", "cos", "exp", "log", "exp2", "log2")),
        *((name, "F F", getattr(elementary, name), 40) for name in ("tan", "asin", "acos", "atan")),
        *((name, "F F", getattr(elementary, name), 40) for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")),
        ("atan", "F F F", elementary.atan2, 40),
        ("pow", "F F F", elementary.power, 50),
        ("sqrt", "F F", np.sqrt, 1),
        ("inversesqrt", "F F", lambda x: 1 / np.sqrt(x), 2),
        ("abs", "F F, I I", abs, 1),
        ("sign", "F F, I I", _sign, 4),
        ("floor", "F F", np.floor, 1),
        ("ceil", "F F", np.ceil, 1),
        ("trunc", "F F", np.trunc, 1),
        ("round", "F F", np.rint, 1),
        ("roundEven", "F F", np.rint, 1),
        ("fract", "F F", lambda x: x - np.floor(x), 2),
        ("mod", "F F F, F F float", lambda x, y: x - y * np.floor(x / y), 4),
        ("min", "T T T, T T t", np.fmin, 3),
        ("max", "T T T, T T t", np.fmax, 3),
        ("clamp", "T T T T, T T t t", _clamp, 4),
        ("mix", "F F F F, F F F float", lambda x, y, a: x * (1 - a) + y * a, 4),
        ("mix", "F F F B", lambda x, y, a: where(a, y, x), 1),
        ("step", "F F F, F float F", lambda edge, x: where(x < edge, 0, np.float32(1)), 2),
        ("smoothstep", "F F F F, F float float F", _smoothstep, 11),
        ("isnan", "B F", np.isnan, 1),
        ("isinf", "B F", np.isinf, 2),
        ("matrixCompMult", ", ".join(f"mat{c}x{r} " * 3 for c in "234" for r in "234"), operator.mul, 1),
        ("lessThan", "vB vT vT", operator.lt, 1),
        ("lessThanEqual", "vB vT vT", operator.le, 1),
        ("greaterThan", "vB vT vT", operator.gt, 1),
        ("greaterThanEqual", "vB vT vT", operator.ge, 1),
        ("equal", "vB vT vT, vB vB vB", operator.eq, 1),
        ("notEqual", "vB vT vT, vB vB vB", operator.ne, 1),
        ("not", "vB vB", operator.inv, 1),
    ]
    for name, signatures, function, weight in table:
        yield from ((name, Overload(signature, each(function), weight)) for signature in signatures.split(","))
    yield "modf", Overload("F F &F", _modf, 5)
    yield "any", Overload("bool vB", lambda flags: (functools.reduce(operator.or_, flags),), 3)
    yield "all", Overload("bool vB", lambda flags: (functools.reduce(operator.and_, flags),), 3)
    yield "fma", Overload("F F F F", each(lambda a, b, c: a * b + c), 2, version=400)
    yield "frexp", Overload("F F &I", _frexp, 25, version=400)
    yield "ldexp", Overload("F F I", each(np.ldexp), 30, version=400)
    for signature in ("I I I B", "U U U B", "B B B B"):
        yield "mix", Overload(signature, each(lambda x, y, a: where(a, y, x)), version=430)
    # Deprecated, and 0 on every driver.
    for size, result in enumerate(("float", "vec2", "vec3", "vec4"), 1):
        yield f"noise{size}", Overload(f"{result} F", functools.partial(lambda n, _: (scalar(0, "float"),) * n, size))


def _length(v: Scalars) -> Scalars:
    return (abs(v[0]) if len(v) == 1 else np.sqrt(dot(v, v)),)


def _normalize(v: Scalars) -> Scalars:
    return each(operator.mul)(v, (1 / _length(v)[0],))


def _cross(a: Scalars, b: Scalars) -> Scalars:
    return a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]


def _faceforward(normal: Scalars, incident: Scalars, reference: Scalars) -> Scalars:
    faces = dot(reference, incident) < 0
    return tuple(where(faces, n, -n) for n in normal)


def _reflect(incident: Scalars, normal: Scalars) -> Scalars:
    twice = 2 * dot(normal, incident)
    return tuple(i - twice * n for i, n in zip(incident, normal, strict=True))


def _refract(incident: Scalars, normal: Scalars, ratio: Scalars) -> Scalars:
    (eta,), cosine = ratio, dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    along = eta * cosine + np.sqrt(k)
    return tuple(where(k < 0, 0, eta * i - along * n) for i, n in zip(incident, normal, strict=True))


def _geometric() -> Declared:
    yield "length", Overload("float F", _length, 6)
    yield "distance", Overload("float F F", lambda a, b: _length(each(operator.sub)(a, b)), 9)
    yield "dot", Overload("float F F", lambda a, b: (dot(a, b),), 5)
    yield "cross", Overload("vec3 vec3 vec3", _cross, 3)
    yield "normalize", Overload("F F", _normalize, 4)
    yield "faceforward", Overload("F F F F", _faceforward, 4)
    yield "reflect", Overload("F F F", _reflect, 4)
    yield "refract", Overload("F F F float", _refract, 9)


def _cofactor(matrix: Scalars, column: int, row: int) -> Lanes:
    size = math.isqrt(len(matrix))
    minor = _determinant(tuple(x for at, x in enumerate(matrix) if at // size != column and at % size != row))
    return -minor if (column + row) % 2 else minor


def _determinant(matrix: Scalars) -> Lanes:
    size = math.isqrt(len(matrix))
    return matrix[0] if size == 1 else dot(matrix[:size], tuple(_cofactor(matrix, 0, row) for row in range(size)))


def _inverse(matrix: Scalars) -> Scalars:
    size, determinant = math.isqrt(len(matrix)), _determinant(matrix)
    return tuple(_cofactor(matrix, row, column) / determinant for column in range(size) for row in range(size))


def _transpose(rows: int, matrix: Scalars) -> Scalars:
    return tuple(x for row in range(rows) for x in matrix[row::rows])


def _matrices() -> Declared:
    for rows in (2, 3, 4):
        yield "determinant", Overload(f"float mat{rows}", lambda m: (_determinant(m),), rows * rows * rows)
        yield "inverse", Overload(f"mat{rows} mat{rows}", _inverse, rows * rows)
        for columns in (2, 3, 4):
            matrix = f"mat{columns}x{rows}"
            yield "transpose", Overload(f"mat{rows}x{columns} {matrix}", functools.partial(_transpose, rows), 0)
            outer = Overload(f"{matrix} vec{rows} vec{columns}", lambda c, r: tuple(a * b for b in r for a in c))
            yield "outerProduct", outer


_DECLARED = [*_componentwise(), *_geometric(), *_matrices(), *packing.FUNCTIONS, *textures.FUNCTIONS]
NAMES = tuple(dict.fromkeys(name for name, _ in _DECLARED))


@functools.lru_cache(maxsize=1024)
def overloads(name: str) -> tuple[Overload, ...]:
    forms = (form for declared, pattern in _DECLARED if declared == name for form in pattern.instances())
    return tuple({form.types: form for form in forms}.values())


_POWERS: dict[float, Callable[[Lanes], Lanes]] = {
    0.5: lambda x: np.sqrt(abs(x)),
    1: abs,
    2: lambda x: x * x,
    3: lambda x: x * x * abs(x),
    4: lambda x: (x * x) * (x * x),
    5: lambda x: (x * x) * (x * x) * abs(x),
}


def specialised(name: str, form: Overload, arguments: Sequence[Expression]) -> tuple[Apply, int]:
    """What a call computes, and its weight. A small constant power is multiplied out, as GPUs' compilers do it."""
    if name == "pow" and isinstance(arguments[1], Constant):
        exponents = {float(exponent.constant) for exponent in arguments[1].scalars}
        if len(exponents) == 1 and (raised := _POWERS.get(exponents.pop())):
            return lambda x, _: each(raised)(x), 3
    return form.apply, form.weight
