"""What shaders compute, against values worked out from the specification. `k` is 0, 1, 2 and 3 in four lanes."""

import numpy as np
import pytest

from simcli import glsl
from simcli.base.errors import InputError
from tests.glsl.running import ENGINES, Texture, compiled, draw, run

NAN, INF = np.nan, np.inf


def results(body, before="", kind="float", version=330):
    """Of both engines, which must have the same bits."""
    shader = compiled(f"#version {version}\nflat in int k; out {kind} r; {before}\nvoid main() {{ {body} }}")
    first, second = (run(shader, engine, 4, {"k": range(4)})["r"] for engine in ENGINES)
    assert first.tobytes() == second.tobytes()
    return first.squeeze().tolist()


FLOW = {
    "break and continue": (
        "for (int i = 0; i < 900; i++) { if (i == k) continue; if (i > 3) break; r += i; }",
        "",
        [6, 5, 4, 3],
    ),
    "a loop that is written out": (
        "for (int i = 0; i < 4; i++) { if (i == k) continue; if (i > 2) break; r += i; }",
        "",
        [3, 2, 1, 3],
    ),
    "a counter that the body moves": ("for (int i = 0; i < 9; i++) { i += k; r++; }", "", [9, 5, 3, 3]),
    "a counter that starts by lane": ("for (int i = k; i < 4; i++) r += i;", "", [6, 6, 5, 3]),
    "do runs once, and continue tests": ("int i = 0; do { r++; continue; } while (++i < k);", "", [1, 1, 2, 3]),
    "a declared condition": ("int i = 0; while (bool going = i++ < k) r += float(going);", "", [0, 1, 2, 3]),
    "a golfed loop": ("for (float i, s = 1.; i++ < float(k); r += s) s *= 2.;", "", [0, 2, 6, 14]),
    "return from two loops": (
        "r = f(k) + f(1);",
        "int f(int n) { for (int i = 0; ; i++) while (true) { if (i == n) return 10 * i; break; } }",
        [10, 20, 30, 40],
    ),
    "return from main": ("r = 1.; if (k < 2) return; r = 2.;", "", [1, 1, 2, 2]),
    "fall through": (
        "switch (k) { case 2: r += 1.; default: r += 10.; case 0: r += 100.; break; case 1: r = 5.; }",
        "",
        [100, 5, 111, 110],
    ),
    "continue in a switch": (
        "for (int i = 0; i < 4; i++) { switch (i - k) { case 0: continue; case -1: break; default: r++; } r += 10.; }",
        "",
        [33, 32, 32, 32],
    ),
    "a variable of a whole switch": ("switch (k) { case 0: float x = 2.; case 1: x += 1.; r = x; }", "", [3, 1, 0, 0]),
    "else if": ("if (k == 0) r = 5.; else if (k < 3) { if (k == 1) r = 6.; } else r = 7.;", "", [5, 6, 0, 7]),
    "short circuits": ("bool b = k > 1 && ++r > 0. || (r += 10.) > 0.; k == 3 ? r *= 2. : 0.;", "", [10, 10, 1, 2]),
    "operands from left to right": ("float a = float(k); r = a + (a = 10.) * a++ + a;", "", [111, 112, 113, 114]),
    "out and inout are copied": (
        "float a = 1., b = 9.; f(a, b, a); r = a * 100. + b;",
        "void f(inout float x, out float y, float z) { x += k; y += z; }",
        [101, 201, 301, 401],
    ),
    "globals, in a function called twice": (
        "if (k > 0) f(); if (k > 2) f(); r = g;",
        "float g = 1. + k; void f() { for (int i = 0; i < 99; i++) g += ceil(abs(sin(g) * cos(g) * sin(2. * g))); }",
        [1, 101, 102, 202],
    ),
    "overloads": (
        "r = f(k) + f(1.) + f(vec2(1));",
        "float f(int x) { return x; } float f(float x) { return 10.; } float f(vec2 x) { return 100.; }",
        [110, 111, 112, 113],
    ),
    "a built-in of one's own": ("r = round(1.2) + round(vec2(1.2)).x;", "float round(float x) { return 7.; }", [8] * 4),
    "a name in its own initialiser": ("float x = 2.; { float x = x + k; r = x; }", "", [2, 3, 4, 5]),
}
DATA = {
    "swizzles": ("vec4 v = vec4(1, 2, 3, 4); v.wx = v.xw; v.zyx.xy += 10.; r = v.wzyx[k];", "", [1, 13, 12, 4]),
    "a subscript of a swizzle is assigned": (
        "vec3 v = vec3(0); v.zx[k & 1] = 1.; r = dot(v, vec3(1, 10, 100));",
        "",
        [100, 1, 100, 1],
    ),
    "matrices are columns": (
        "mat3x2 m = mat3x2(1, 2, 3, 4, 5, 6); r = vec4(m * vec3(1, 10, 100), vec2(1, 10) * m)[k];",
        "",
        [531, 642, 21, 43],
    ),
    "a product and an inverse": (
        "mat2 m = mat2(1, 2, 3, 4); m *= inverse(mat2(0, 2, 1, 0)); r = m[k / 2][k % 2];",
        "",
        [3, 4, 0.5, 1],
    ),
    "a matrix from a matrix": ("r = dot(mat4(mat2(2))[k], vec4(1));", "", [2, 2, 1, 1]),
    "structs in an array": (
        "S s[3]; s[k % 3].v[k & 1] = 5.; s[1].n = 2; r = s[1].v.y * s[k % 3].n + float(s[0] == s[2]);",
        "struct S { int n; vec2 v; };",
        [0, 11, 0, 0],
    ),
    "a large array": (
        "int a[100]; for (int i = 0; i < 100; i++) a[i] = i * k; if (k > 1) a[k * 30] = -1; r = a[k * 30] + a[99];",
        "",
        [0, 129, 197, 296],
    ),
    "a large array starts at 0 each time": (
        "for (int i = 0; i < 300; i++) { float a[50]; r += a[k]; a[k] = 1.; }",
        "",
        [0] * 4,
    ),
    "a constant table": (
        "r = T[k * 3] + T.length();",
        "const int T[] = int[](0, 1, 4, 9, 16, 25, 36, 49, 64, 81);",
        [10, 19, 46, 91],
    ),
    "arrays are values": (
        "float a[2] = float[](1., 2.), b[2] = f(a); r = a[k & 1] + b[k >> 1];",
        "float[2] f(float x[2]) { x[0] = 10.; return x; }",
        [11, 12, 3, 4],
    ),
    "constant expressions": (
        "float a[int(pow(2., 3.)) + N]; r = a.length();",
        "const int N = ivec2(mat2(2) * vec2(1)).y << 1;",
        [12] * 4,
    ),
    "uniforms' initial values": (
        "r = u[k & 1].y;",
        "uniform vec2 u[2] = vec2[](vec2(1, 2), vec2(3, 4));",
        [2, 4, 2, 4],
    ),
}
UNDEFINED = {
    "an integer over 0": ("r = 7 / (k - 1) * 10 + 7 % (k - 1);", "", [-70, 0, 70, 31]),
    "a negative remainder": ("r = -7 % (k + 2) + 10 * (-7 / (k + 2));", "", [-31, -21, -13, -12]),
    "a float over 0": ("r = float(k - 1) / 0.;", "", [-INF, NAN, INF, INF]),
    "a subscript out of range": (
        "float a[] = float[](1., 2., 3.); a[k * 9 - 9] += 10.; r = a[k * 9 - 9] + a[uint(-k)];",
        "",
        [22, 14, 26, 26],
    ),
    "a power of a negative": ("r = pow(-2., float(k)) + pow(-float(k), 3.) + pow(0., 0. * k);", "", [2, 4, 13, 36]),
    "shifts take five bits": ("r = (1 << 31 + k) + (-64 >> 32 + k);", "", [2**31 - 64, -31, -14, -4]),
    "a float too large for an int": ("r = int(vec4(1e20, -1e20, sqrt(-1.), -1.9)[k]);", "", [2**31, -(2**31), 0, -1]),
    "NaN loses in min, max and clamp": (
        "float n = sqrt(-1. - k); r = vec4(min(n, 1.), max(2., n), clamp(n, 3., 4.), sign(n))[k];",
        "",
        [1, 2, 3, 0],
    ),
    "a half rounds to even": ("r = round(k + .5);", "", [0, 2, 2, 4]),
    "a function that ends without a value": ("r = f();", "float f() { if (k == 1) return 5.; }", [0, 5, 0, 0]),
}


@pytest.mark.parametrize("case", [*FLOW, *DATA, *UNDEFINED])
def test_a_shader_computes(case):
    body, before, expected = (FLOW | DATA | UNDEFINED)[case]
    np.testing.assert_array_equal(results(body, before), np.float32(expected))


def test_every_nan_has_the_same_bits():
    body = "r = floatBitsToUint(vec4(0. / 0., -sqrt(-1. - k), log(-1. * k), uintBitsToFloat(~0u))[k]);"
    assert results(body, kind="uint") == [0x7FC00000] * 4


def test_halves_pack_as_numpy_does():
    shader = compiled("""in vec2 v; flat in uint w; out uint p; out vec2 u;
        void main() { p = packHalf2x16(v); u = unpackHalf2x16(w); }""")
    halves = np.arange(2**16, dtype=np.uint16)
    exact = np.nan_to_num(halves.view(np.float16).astype(np.float32), nan=7e4, posinf=INF, neginf=-INF)
    ties = np.stack([exact, exact / 2 + np.roll(np.minimum(exact, 6e4), 1) / 2], 1)
    found = run(shader, "compiled", 2**16, {"v": ties, "w": halves.astype(np.uint32) * 0x10001})
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(found["p"], ties.astype(np.float16).view(np.uint32))
    np.testing.assert_array_equal(found["u"][:, 1], halves.view(np.float16))


def test_normalised_numbers_pack():
    body = "r = uvec4(packUnorm2x16(vec2(.5, 2)), packSnorm2x16(vec2(-1, .5)), packUnorm4x8(vec4(0, 1, .2, -1)), unpackSnorm2x16(0x8000u).x == -1.)[k];"  # noqa: E501
    assert results(body, kind="uint") == [0xFFFF8000, 0x40008001, 0x0033FF00, 1]


def test_later_versions_bring_their_additions():
    body = """int a[2][2] = {{1, 2}, {bitCount(-k), findMSB(k * 6)}}; const uint n = k;
        r = ivec4(a[1][0], a[n & 1][1].x, bitfieldExtract(0x1F0 << k, 4, 5),
            bitfieldReverse(bitfieldInsert(0, k, 30, 2)));"""
    assert results(body, kind="ivec4", version=430) == [
        [0, 2, -1, 0],
        [32, 2, -2, 2],
        [31, 2, -4, 1],
        [31, 4, -8, 3],
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_derivatives_are_differences_within_a_quad_and_outlive_a_discard(engine):
    text = """out vec3 c; void main() { vec2 p = floor(gl_FragCoord.xy); if (p == vec2(0)) discard;
        c = vec3(dFdx(p.x * p.x * p.y), dFdy(p.x * p.y), fwidth(p.x - 3. * p.y)); }"""
    picture = draw(compiled(text), engine, (4, 2))
    assert picture[..., 0].tolist() == [[0, 0, 0, 0], [1, 1, 5, 5]]
    assert picture[..., 1].tolist() == [[0, 1, 2, 3]] * 2
    assert picture[..., 2].tolist() == [[0, 4, 4, 4], [4] * 4]


def _levels():
    """Each texel holds its column, its row and its level."""
    grids = (np.mgrid[: 16 >> level, : 16 >> level] for level in range(5))
    return Texture(tuple(np.dstack([x, y, 0 * x + level, 0 * x]) for level, (y, x) in enumerate(grids)))


@pytest.mark.parametrize(
    ("lookup", "expected"),
    [
        ("texture(t, p / 16.)", (1, 1, 0)),
        ("texture2D(t, p / 4.)", (1, 1, 2)),
        ("texture(t, p / 8., 1.)", (0.25, 0.25, 2)),
        ("textureProj(t, vec4(p, 9, 8))", (1, 1, 1)),
        ("textureLod(t, vec2(.5), 1.5)", (2.5, 2.5, 1.5)),
        ("textureGrad(t, vec2(.5), vec2(0, .25), vec2(.1, 0))", (1.5, 1.5, 2)),
        ("textureLodOffset(t, p / 16., 0., ivec2(2, -1))", (3, 0, 0)),
        ("texelFetchOffset(t, ivec2(p), 1, ivec2(3, 0))", (4, 1, 1)),
        ("texelFetch(t, ivec2(p) * ivec2(99, -99), 2)", (3, 0, 2)),
        ("vec4(textureSize(t, 1).x, textureSize(t, 99 * int(p.x)).y, texelFetch(t, ivec2(0), -5).z, 0)", (8, 1, 0)),
    ],
)
def test_a_lookup_finds_its_level_and_texel(lookup, expected):
    shader = compiled(f"uniform sampler2D t; void main() {{ vec2 p = gl_FragCoord.xy; gl_FragColor = {lookup}; }}")
    np.testing.assert_allclose(draw(shader, "numpy", (2, 2), textures={"t": _levels()})[1, 1, :3], expected, atol=1e-6)


def test_samplers_pass_through_structs_arrays_and_functions():
    shader = compiled("""struct Map { float gain; sampler2D t; }; uniform Map maps[2]; out float r;
        float read(Map map) { return map.gain * texture(map.t, vec2(0)).r; }
        void main() { for (int i = 0; i < 2; i++) r += read(maps[i]); }""")
    textures = {f"maps[{k}].t": Texture((np.full((1, 1, 4), k + 1),)) for k in range(2)}
    assert run(shader, "numpy", 4, {}, {"maps[0].gain": 10, "maps[1].gain": 100}, textures)["r"][0] == 210


def test_reflection_says_what_can_run():
    shader = compiled("""uniform float spare, dead; uniform bvec2 flags[2] = bvec2[](bvec2(true), bvec2(false));
        uniform Lamp { vec3 tint; } lamp; noperspective in vec2 uv; layout(location = 3) flat in int id;
        float never() { discard; return dFdx(dead); }
        void main() { if (1 > 2) never();
            else if (true) gl_FragData[0] = vec4(lamp.tint, flags[id].x); else discard; }""")
    assert {name: port.used for name, port in shader.uniforms.items()} == {
        "spare": False, "dead": False, "flags": True, "Lamp.tint": True,
    }  # fmt: skip
    assert shader.uniforms["flags"].default == (1, 1, 0, 0)
    uv, number = shader.inputs.values()
    assert (uv.noperspective, uv.used, number.flat, number.location, number.line) == (True, False, True, 3, 2)
    assert [(name, str(port.type)) for name, port in shader.outputs.items()] == [("gl_FragColor", "vec4")]
    assert not shader.discards and not shader.uses_derivatives


def test_stages_link_by_name_block_or_location():
    vertex = compiled("varying vec2 a; layout(location = 1) out vec3 b; out V { float c; } v; void main() {}", "vertex")

    def linked(declarations, value):
        return glsl.link(vertex, compiled(f"{declarations}\nvoid main() {{ gl_FragColor.x = {value}; }}"))

    pairs = linked("in vec2 a, unused; layout(location = 1) in vec3 z; in V { float c; } w;", "a.x + z.x + w.c")
    assert pairs == {"a": "a", "z": "b", "V.c": "V.c"}
    with pytest.raises(InputError, match="line 1: 'a' is vec3 here, and vec2 in the vertex shader"):
        linked("in vec3 a;", "a.x")
    with pytest.raises(InputError, match="line 2: the vertex shader has no output 'aa'"):
        linked("\nin vec2 aa;", "aa.x")
