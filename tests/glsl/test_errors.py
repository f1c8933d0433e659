import pytest

from simcli import glsl
from simcli.base.errors import InputError
from simcli.glsl import limits
from tests.glsl.running import ENGINES, compiled, run

MAIN = "\nvoid main() {}"
# The fault is on the second line of each.
WRONG = {
    "void main() { float stripes;\nstrips = 1.; }": "`strips` is undeclared. Did you mean 'stripes'?",
    "void main() {\nfloat x = 1.\nfloat y; }": "expected `;`, and found `float`",
    "\nvoid main() { if (true) {\n}": "this `{` is never closed",
    "void main() {\nvec3 v = vec4(1); }": "the value of `v` must be vec3, and this is vec4",
    "void main() {\nint i = 1.; }": "must be int, and this is float. Convert it with int(...).",
    "#version 300 es\nvoid main() { float x = 1; }": "must be float, and this is int",
    "void main() {\nvec3(1, 2); }": "vec3 takes 3 components, and is given 2",
    "void main() {\nvec2(1).xz; }": "vec2 has no swizzle `.xz`",
    "void main() { vec2 v;\nv.xx = v; }": "a swizzle that repeats a component",
    "void main() {\n1. % 2.; }": "`%` does not take float and float. Use mod()",
    "void main() {\nmat3(1) * vec2(1); }": "`*` does not take mat3 and vec2",
    "void main() {\nif (1) {} }": "a condition must be bool",
    "void main() {\ndot(vec2(1), vec3(1)); }": "`dot` does not take (vec2, vec3). It takes (float, float),",
    "uniform float u; void main() {\nu = 1.; }": "`u` is a uniform, and cannot be assigned to",
    "void f(out float x) {} void main() {\nf(1.); }": "a constant cannot be assigned to",
    "void main() { float a[2];\na[2]; }": "the subscript 2 is outside float[2]",
    "uniform int n;\nfloat a[n];" + MAIN: "must be a constant integer",
    "void g(); void f() { g(); } void g() {\nf(); } void main() { f(); }": "`f` calls itself",
    "void f(); void main() {\nf(); }": "`f` is declared, but never defined",
    "\nfloat f() {}" + MAIN: "`f` never returns its float",
    "void main() {\nbreak; }": "this `break` is not in a loop",
    "void main() { switch (1) { case 1:\ncase 1: break; } }": "the switch already has this label",
    "\nin int id;" + MAIN: "integers cannot be interpolated",
    "void main() {\nfloat half; }": "`half` is a reserved word",
    "void main() {\nfloat x = −1.; }": "Retype the quote, dash or space",
    "void main() {\n09; }": "`09` is not a number",
    "void main() {\nbitCount(1); }": "`bitCount` is not in GLSL 3.30",
    "out vec4 c; void main() { c.x = 1.;\ngl_FragColor = c; }": "cannot set both",
    "\n/* never" + MAIN: "this comment never ends",
    "\n#if 1" + MAIN: "this #if never ends",
    "#define F(a) a.x.y.z\nfloat x = F(\nvec2(1));" + MAIN: "a swizzle of a scalar",
    "int a;\n#version 330" + MAIN: "#version must come before everything else",
}
UNSUPPORTED = [
    "uniform samplerCube sky; void main() {\ntexture(sky, vec3(1)).rgb; }",
    "uniform sampler2DShadow map; void main() {\nfloat lit = texture(map, vec3(1)); }",
    "void main() {\ngl_PointCoord; }",
    "#version 400\ndouble x;" + MAIN,
    "#version 400\nuniform sampler2D t; void main() { textureGather(t, vec2(0)); }",
    "#version 430\nlayout(std430) buffer B { float x[]; };" + MAIN,
    "#version 420\nlayout(rgba8) uniform image2D picture;" + MAIN,
    "#version 400\nuniform sampler2D t[2]; uniform int k; void main() { texture(t[k], vec2(0)); }",
    "\n#extension GL_EXT_gpu_shader4 : require" + MAIN,
]


def refusal(text, engine="numpy"):
    with pytest.raises(InputError) as caught:
        run(compiled(text), engine, 4)
    return caught.value


@pytest.mark.parametrize("text", WRONG, ids=WRONG.values())
def test_a_mistake_is_named_and_located(text):
    error = refusal(text)
    assert (error.file, error.place) == ("a.frag", "line 2") and not isinstance(error, glsl.Unsupported)
    assert WRONG[text] in str(error) and str(error).endswith(f"\n  2 | {text.splitlines()[1]}")


@pytest.mark.parametrize("text", UNSUPPORTED)
def test_what_is_valid_but_unsupported_names_gl(text):
    error = refusal(text)
    assert isinstance(error, glsl.Unsupported) and error.place == "line 2" and "--backend gl" in str(error)


def test_what_is_unsupported_does_no_harm_where_it_cannot_run():
    shader = compiled("uniform samplerCube sky; vec4 spare() { return texture(sky, vec3(1)); }" + MAIN)
    assert not shader.uniforms["sky"].used


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "loops",
    [
        "for (int i = 0; i < n + 3; i++)\nwhile (n == 0) {}",
        "\nfor (;;)\nfor (int i = 0; i < n + 3; i++) {}",
    ],
)
def test_a_loop_that_runs_away_is_stopped_and_named(loops, engine, monkeypatch):
    monkeypatch.setattr(limits, "ITERATIONS", type(limits.ITERATIONS)("loop iterations", 99, ""))
    error = refusal(f"uniform int n; void main() {{ /* 99 */ int limit_99; {loops} }}", engine)
    assert error.place == "line 2" and "past the limit of 99 loop iterations" in str(error)


def test_the_limit_is_for_each_lane_and_is_exact():
    shader = compiled("""flat in int n; out int r;
        void spin(int times) { for (int i = 0; i < times; i++) r++; }
        void main() { spin(n); spin(100000 - abs(n)); }""")
    assert run(shader, "compiled", 4, {"n": [0, 10, 99_999, 100_000]})["r"].ravel().tolist() == [100_000] * 4
    with pytest.raises(InputError, match="line 2: stopped in this loop, past the limit of 100,000"):
        run(shader, "compiled", 4, {"n": [0, 0, 0, 100_001]})


def test_a_discarded_pixel_leaves_its_loop():
    assert run(compiled("void main() { while (true) discard; }"), "numpy", 4)["discarded"].all()


def _doubling(first, step, count=60):
    return first + "".join(step.replace("@", str(k + 1)).replace("$", str(k)) for k in range(count))


def _in_main(code):
    return f"uniform float x; out float r; void main() {{ {code} }}"


DEEP = {
    "parentheses": lambda n: _in_main(f"r = {'(' * n}x{')' * n};"),
    "calls": lambda n: _in_main(f"r = {'abs(' * n}x{')' * n};"),
    "signs": lambda n: _in_main(f"r = {'- ' * n}x;"),
    "choices": lambda n: _in_main(f"r = {'r++ > x ? 1. : ' * n}x;"),
    "assignments": lambda n: _in_main(f"{'r = ' * n}x;"),
    "swizzles": lambda n: _in_main(f"r = vec2(x){'.yx' * n}.x;"),
    "subscripts": lambda n: _in_main(f"int a[2]; r = {'a[' * n}0{']' * n};"),
    "ifs": lambda n: _in_main(f"{'if (r < x) ' * n}r++;"),
    "loops": lambda n: _in_main(f"{'while (r < x) ' * n}r++;"),
    "structs": lambda n: _doubling("struct S0 { int a; };", "struct S@ { S$ a; };", n) + f"uniform S{n} s;" + MAIN,
    "functions": lambda n: _doubling("void f0() {}", "void f@() { f$(); }", n // 2) + _in_main(f"f{n // 2}();"),
    "macro calls": lambda n: "#define F(a) a\n" + _in_main(f"r = {'F(' * n}x{')' * n};"),
    "#if": lambda n: "#if 1\n" * n + "#endif\n" * n + MAIN,
    "#if's parentheses": lambda n: f"#if {'(' * n}1{')' * n}\n#endif" + MAIN,
}


@pytest.mark.parametrize("kind", DEEP)
def test_nesting_works_up_to_its_limit(kind):
    run(compiled(DEEP[kind](95)), "numpy", 4)
    assert "levels of nesting is over the limit of 100" in str(refusal(DEEP[kind](150)))


@pytest.mark.parametrize("link", [" + x", ", r++", " + float(x > r || x < r && r > 1.)", "; if (x > r) r++; else r--"])
def test_a_long_chain_is_not_deep(link):
    run(compiled(_in_main(f"r = x{link * 400};")), "numpy", 4)


def test_a_long_chain_of_else_if_is_not_deep():
    run(compiled(_in_main(f"{'if (x > r) r++; else ' * 200};")), "numpy", 4)


LARGE = {
    "a long file": (limits.CHARACTERS, " " * 2_000_001),
    "many lines": (limits.LINES, "\n" * 100_000 + MAIN),
    "macros that double": (limits.TOKENS, _doubling("#define A0\n", "#define A@ A$ A$\n") + "A60"),
    "arguments that double": (limits.TOKENS, f"#define D(a) a a\n{'D(' * 60}1{')' * 60}"),
    "names that double": (limits.TOKENS, f"#define J(a) a##a\n#define D(a) J(a)\n{'D(' * 40}a{')' * 40}"),
    "an array": (limits.SCALARS, "float a[2000000000];"),
    "an array with no size": (limits.SCALARS, "float a[]; void main() { a[2000000000]; }"),
    "structs that double": (limits.SCALARS, _doubling("struct S0 { int a; };", "struct S@ { S$ a, b; };")),
    "copies": (limits.OPERATIONS, _in_main(f"float a[30000], b[30000]; {'a = b;' * 99}")),
    "calls that double": (
        limits.CALLED_OPERATIONS,
        _doubling("void f0() {}", "void f@() { f$(); f$(); }", 40) + _in_main("f40();"),
    ),
    "an indexed array": (limits.INDEXED_SCALARS, _in_main("float a[20000]; r = a[int(x)];")),
}


@pytest.mark.parametrize("kind", LARGE)
def test_too_much_is_refused(kind):
    limit, text = LARGE[kind]
    assert f"{limit.what} is over the limit" in str(refusal(text))


def test_includes_that_double_are_refused():
    with pytest.raises(InputError, match="includes is over the limit"):
        glsl.expand('#include "x"', "a", lambda path: f'#include "{path}x"\n' * 2 * (len(path) < 60))
