"""Seeded random shaders full of branches, loops and calls: on both engines, and as C++, which must agree.

They compute with integers, and are valid C++ but for a few words. Those of odd number also take derivatives
wherever they like. GLSL leaves that undefined, so there only the two engines are compared.
"""

import random
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np

from tests.glsl.running import compiled, draw
from tests.portability.tools import Unavailable, call

TARGET = 1.0
SIZE = (16, 6)
_AROUND = """extern "C" int printf(const char *, ...);
struct ivec4 { int c[4]; ivec4(int x = 0, int y = 0, int z = 0, int w = 0) : c{x, y, z, w} {}
               int &operator[](int k) { return c[k]; } };
typedef ivec4 ivec3;
struct { int x, y; } gl_FragCoord;
@
int main() {
    for (int k = 0; k < 16 * 6; k++) {
        gl_FragCoord = {k % 16, k / 16};
        shade();
        printf("%d %d %d %d ", result[0], result[1], result[2], result[3]);
    }
}"""


def cases():
    return {f"program {seed}": seed for seed in range(400)}


def judge(seed, engines):
    text = _Writer(seed).shader()
    first, *others = (draw(compiled(text), engine, SIZE) for engine in engines)
    if any((first != other).any() for other in others):
        return "broken", "the engines differ"
    return ("passed", "") if seed % 2 or (first == _in_cpp(text)).all() else ("failed", "C++ differs")


def _in_cpp(text):
    if not shutil.which("c++"):
        raise Unavailable("there is no C++ compiler")
    text = re.sub(r"\.zx\[(\w+ & 1)\]", r"[2 - 2 * (\1)]", text.partition("\n")[2])
    for old, new in (("inout int ", "int &"), ("out ivec4", "ivec4"), ("void main", "void shade")):
        text = text.replace(old, new)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shade.cpp").write_text(_AROUND.replace("@", text))
        call("c++", "-w", "-fwrapv", "shade.cpp", "-o", "shade", cwd=folder)
        return np.array(call(f"{folder}/shade").split(), np.int32).reshape(*SIZE[::-1], 4)


class _Writer:
    def __init__(self, seed):
        self._chance, self._derivatives = random.Random(seed), seed % 2
        self._functions = self._counters = 0
        self._return = "return a;"

    def shader(self):
        text = "#version 330\nout ivec4 result; struct S { int n; ivec3 v; }; int g, big[40]; S s[2];\n"
        for number in range(3):
            body = self._block(3, ["a", "b"], "")
            text += f"int f{number}(int a, inout int b) {{ {body} return {self._value(['a', 'b'])}; }}\n"
            self._functions += 1
        self._return = "{ result = ivec4(a, b, g, 7); return; }"
        return f"""{text}void main() {{
            int a = int(gl_FragCoord.x), b = int(gl_FragCoord.y);
            g = 1; s[0].n = a; s[1].n = b; s[0].v = s[1].v = ivec3(4, 5, 6);
            for (int i = 0; i < 40; i++) big[i] = i;
            {self._block(4, ["a", "b"], "")}
            result = ivec4(a ^ g, b, big[a & 31], s[b & 1].v[a & 1] + s[0].n);
        }}"""

    def _place(self, names):
        one, other = self._chance.choices(names, k=2)
        places = "a", "b", "g", f"big[{one} & 31]", f"s[{one} & 1].n", f"s[{one} & 1].v.zx[{other} & 1]"
        return self._chance.choices(places, (4, 4, 2, 1, 1, 1))[0]

    def _value(self, names, depth=2):
        chance = self._chance
        if depth == 0:
            return chance.choice((str(chance.randrange(9)), chance.choice(names), self._place(names)))
        left, right = self._value(names, depth - 1), self._value(names, chance.randrange(depth))
        if self._derivatives and chance.random() < 0.15:
            return f"int(dFd{chance.choice('xy')}(float({left} & 255)))"
        if chance.random() < 0.15:
            return f"({self._condition(names, depth - 1)} ? {left} : {right})"
        return f"({left} {chance.choice('++-*^&')} {right})"

    def _condition(self, names, depth=1):
        sign = self._chance.choice(("<", "==", "!=", ">"))
        test = f"({self._value(names, depth)} & 3) {sign} {self._chance.randrange(1, 3)}"
        return (
            f"{test} {self._chance.choice(('&&', '||'))} {self._condition(names, 0)}"
            if self._chance.random() < 0.2
            else test
        )

    def _block(self, depth, names, inside):
        return " ".join(self._statement(depth, names, inside) for _ in range(self._chance.randint(1, 3)))

    def _statement(self, depth, names, inside):
        chance = self._chance
        kind = chance.choice(("set", "set", "call", "jump", *["if", "if", "for", "while", "switch"] * (depth > 0)))
        self._counters += 1
        i, condition = f"i{self._counters}", self._condition(names)
        if kind == "call" and self._functions:
            use = f"f{chance.randrange(self._functions)}({self._value(names)}, {chance.choice('ab')})"
            return f"{{ int {i} = {chance.choice((use, f'{condition} ? {use} : 1'))}; a += {i}; }}"
        if kind == "jump":
            jumps = [self._return, *["break;"] * 2 * bool(inside), *["continue;"] * 2 * ("loop" in inside)]
            return f"if ({condition}) {chance.choice(jumps)}"
        if kind == "if":
            arms = [f"if ({self._condition(names)}) {{ {self._block(depth - 1, names, inside)} }}" for _ in range(2)]
            return " else ".join(
                [*arms, f"{{ {self._block(0, names, inside)} }}"][chance.randrange(2) : chance.randint(2, 3)]
            )
        if kind == "switch":
            labels = chance.sample(("case 0:", "case 1:", "case 3:", "default:"), 3)
            ends = chance.choices(("", "break;"), k=3)
            sections = (
                f"{label} {self._block(depth - 1, names, inside + ' switch')} {end}"
                for label, end in zip(labels, ends, strict=True)
            )
            return f"switch ({self._value(names)} & 3) {{ {' '.join(sections)} }}"
        if kind in ("for", "while"):
            body = self._block(depth - 1, [*names, i], "loop")
            bound = chance.choice(("3", f"({self._value(names, 1)} & 3)"))
            if kind == "for":
                return f"for (int {i} = {chance.choice(('0', '0', 'a & 1'))}; {i} < {bound}; {i}++) {{ {body} }}"
            loop = chance.choice((f"while ({i}-- > 0) {{ {body} }}", f"do {{ {body} }} while (--{i} > 0);"))
            return f"{{ int {i} = {bound}; {loop} }}"
        return f"{self._place(names)} {chance.choice(('=', '+=', '^='))} {self._value(names)};"
