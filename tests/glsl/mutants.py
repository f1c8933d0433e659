"""Damages shaders, and draws each: it must give one picture on both engines, or be refused as bad input."""

import random
import re

import simcli
from tests.glsl import transitions
from tests.support.fuzz import mutations

TARGET = 1.0
COUNT = 10_000

_TOKEN = re.compile(r"//.*|[A-Za-z_]\w*|\d*\.\d*\d|\d+\.?|[-+*/<>=!]=?|&&|\|\|")
# Swapping within a group often leaves a shader valid, and so reaches further than the parser.
_GROUPS = [
    words.split()
    for words in (
        "+ - * / % << >> & ^ ,",
        "< > <= >= == !=",
        "= += -= *= /=",
        "&& || ^^",
        "float int uint bool vec2 vec3 vec4 ivec2 bvec2 mat2 mat3x2 sampler2D void float[2]",
        "abs floor ceil fract sin cos tan asin acos exp log sqrt sign normalize length dFdx fwidth round tanh isnan",
        "min max mod pow step atan dot distance reflect modf lessThan",
        "mix clamp smoothstep refract faceforward",
        "if while switch",
        "return break; continue; discard;",
        "const uniform in out inout flat highp",
        "x y z w xy yx xx xyz rgb a rgba",
    )
]
_SWAPPABLE = {word for group in _GROUPS for word in group}
_NUMBERS = [
    "0.",
    "-1.",
    ".5",
    "1e38",
    "1e-42",
    "1e99",
    "(0./0.)",
    "0",
    "-1",
    "31",
    "2147483647",
    "0x80000000",
    "7u",
    "true",
]


def cases():
    seeds = list(transitions.cases().values())
    found = {}
    for number in range(COUNT):
        text, settings = seeds[number % len(seeds)]
        found[f"mutant {number}"] = mutated(text, number), settings
    return found


def mutated(text, seed):
    """One in four is damaged byte by byte, and the rest token by token."""
    chance = random.Random(seed)
    if chance.randrange(4) == 0:
        return next(mutations([text.encode()], 1, seed)).decode(errors="surrogateescape")
    for _ in range(chance.choice((1, 1, 1, 2))):
        tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("//")]
        swappable = [token for token in tokens if token[0][-1] in ".0123456789" or token[0] in _SWAPPABLE]
        token = chance.choice(tokens if chance.randrange(4) == 0 else swappable[len(swappable) // 4 :] or tokens)
        names = [other[0] for other in tokens if other[0].isidentifier() and other.start() < token.start()]
        group = next((group for group in _GROUPS if token[0] in group), names if token[0].isidentifier() else _NUMBERS)
        text = text[: token.start()] + chance.choice(group or _NUMBERS) + text[token.end() :]
    return text


def judge(case, engines):
    outcomes = set()
    for engine in engines:
        try:
            outcomes.add(transitions.pictures(*case, engine, (16, 8), [0.4]).tobytes())
        except simcli.InputError:
            outcomes.add(None)
    if len(outcomes) > 1:
        return "broken", "the engines differ"
    return "passed", "refused" if None in outcomes else "drawn"
