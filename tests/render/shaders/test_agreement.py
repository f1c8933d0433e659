"""With users' shaders, the software back ends give the same bytes, and OpenGL gives nearly those."""

from dataclasses import replace

import numpy as np
import pytest

from simcli.assets.tangents import with_tangents
from simcli.base.errors import InputError
from simcli.glsl import limits
from simcli.model.drawlist import Batch
from simcli.model.geometry import Image, Material, Texture
from simcli.render.software import NumpyBackend
from simcli.render.software.compiled import CompiledBackend
from tests.support.drawing import draw, flat, perspective, quad, rectangle, share_within, wall
from tests.support.random_draw_lists import random_draw_list, wrecked_draw_list
from tests.support.shaders import CENTRES, WHITE, assert_rgb, giving, shader

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]

RAMP = np.add.outer(np.arange(12) * 9, np.arange(10) * 12)
TEXTURES = {"map": Texture(Image(np.dstack([RAMP, RAMP[::-1], 255 - RAMP, RAMP + 40]).astype(np.uint8)), mipmap=None)}
WAVING = """
uniform mat4 u_model, u_view, u_projection;
in vec3 a_position, a_normal; in vec2 a_uv; in vec4 a_color, a_tangent, a_instance_color; in mat4 a_instance;
out vec2 uv; out vec2 side; flat out int number; flat out vec3 tint;
void main() {
    vec4 world = u_model * a_instance * vec4(a_position + 0.1 * a_normal * a_uv.x, 1);
    gl_Position = u_projection * u_view * world;
    uv = a_uv; side = a_tangent.xy; number = 1000003 * gl_InstanceID - gl_VertexID;
    tint = a_color.rgb * a_instance_color.rgb;
}"""
MATERIALS = [
    giving(
        "in vec3 v_position, v_normal; in vec4 v_color, v_tangent; uniform vec4 u_color;",
        "0.5 + 0.1 * (v_normal + sin(v_position) + v_tangent.xyz * v_tangent.w), u_color.a * v_color.a",
    ),
    shader(
        """in vec3 v_position; in vec2 v_uv; uniform sampler2D map; uniform vec3 u_camera_position; out vec4 c;
        void main() {
            vec3 away = v_position - u_camera_position, facet = normalize(cross(dFdx(away), dFdy(away)));
            c = vec4(0.5 + 0.25 * facet, 1) * (0.5 + 0.5 * texture(map, v_uv * 0.2 + 0.4));
            if (fract(v_position.x) < 0.3) discard;
        }""",
        textures=TEXTURES,
    ),
    giving("", "gl_FragCoord.z + 0.2, 0.2 + min(gl_FragCoord.w, 0.7), gl_FrontFacing ? 0.8 : 0.2, 0.7"),
    giving(
        "in vec2 uv; in vec2 side; flat in int number; flat in vec3 tint;",
        "0.3 + 0.1 * sin(uv) + 0.3 * tint.rg, 0.3 + 0.05 * float(number & 7) + fwidth(side.x) * 0.01, 0.8",
        vertex=WAVING,
    ),
]
PASSES = (
    giving("uniform sampler2D u_picture; in vec2 v_uv;", "texture(u_picture, v_uv * 1.02) * 3.0", hdr=True, name="a"),
    shader("out vec4 c; void main() { if (gl_FragCoord.x > 9.0) discard; c = vec4(dFdy(gl_FragCoord.y) * 0.3); }"),
    giving(
        "uniform sampler2D u_picture, u_a, u_depth; in vec2 v_uv;",
        "0.2 * textureOffset(u_a, v_uv, ivec2(1, -2)) + 0.2 * texture(u_picture, v_uv)"
        "+ 0.02 * min(texture(u_depth, v_uv).r, 5.0)",
    ),
)


def with_shaders(draw_list, seed):
    rng = np.random.default_rng([seed, 2])

    def shaded(batch):
        if batch.space != "world" or rng.random() < 0.15:
            return batch
        mesh = batch.mesh
        if np.abs(mesh.positions).max() < 1e6 and np.abs(mesh.normals).max() < 2:
            mesh = with_tangents(mesh)
        return replace(batch, mesh=mesh, material=replace(batch.material, shader=MATERIALS[rng.integers(4)]))

    return replace(draw_list, batches=tuple(map(shaded, draw_list.batches)), passes=PASSES * (seed % 3 == 0))


def assert_same(first, second):
    assert np.array_equal(first.ids, second.ids)
    assert np.array_equal(first.depth.view(np.uint32), second.depth.view(np.uint32))
    assert np.array_equal(first.color, second.color)


def drawn_alike(draw_list):
    expected = draw("numpy", draw_list)
    assert_same(draw("compiled", draw_list), expected)
    assert_same(draw("compiled", replace(draw_list, cull=False)), expected)
    return expected


@pytest.mark.parametrize("seed", range(24))
def test_both_engines_give_the_same_bytes(seed):
    drawn_alike(with_shaders(random_draw_list(seed), seed))


@pytest.mark.parametrize("seed", range(16))
def test_degenerate_and_huge_geometry(seed):
    assert not np.isnan(drawn_alike(with_shaders(wrecked_draw_list(seed), seed)).depth).any()


@pytest.mark.parametrize("kind", [NumpyBackend, CompiledBackend])
def test_the_number_of_jobs_changes_nothing(kind):
    draw_list, backend = replace(with_shaders(random_draw_list(3), 3), size=(401, 333), antialias=1), kind(3)
    assert_same(backend.draw(draw_list, depth=True, ids=True), draw("compiled", draw_list))
    backend.close()


@pytest.mark.gl
@pytest.mark.parametrize("seed", range(12))
def test_opengl_agrees(seed):
    draw_list = replace(with_shaders(random_draw_list(seed), seed), size=(160, 120))
    # Which of two copies of a mesh shows is down to rounding, once a shader has placed one of them.
    draw_list = replace(draw_list, batches=tuple(batch for batch in draw_list.batches if batch.object_id != 99))
    ours, theirs = draw("compiled", draw_list), draw("gl", draw_list)
    assert share_within(ours.color, theirs.color, 2) > 0.98
    assert (ours.ids == theirs.ids).mean() > 0.995
    assert np.isclose(ours.depth, theirs.depth, rtol=1e-3).mean() > 0.995


@pytest.mark.gl
@pytest.mark.parametrize(
    "filtering",
    [
        ("linear", "linear", "linear", "repeat", "mirror"),
        ("nearest", "linear", "nearest", "clamp", "repeat"),
        ("nearest", "nearest", None, "mirror", "clamp"),
    ],
)
def test_opengl_samples_textures_alike(filtering):
    image = Image(np.random.default_rng(0).integers(60, 200, (32, 16, 4), np.uint8))
    looks = shader(
        """uniform sampler2D map; in vec2 v_uv; out vec4 c;
        void main() {
            vec2 uv = v_uv * vec2(3.1, 7.3) - 1.03;
            int way = int(v_uv.y * 5.0);
            c = texture(map, uv * 8.0);
            if (way == 1) c = textureLod(map, uv, floor(v_uv.x * 20.0) * 0.35 - 1.0);
            if (way == 2) c = textureLodOffset(map, uv, 1.2, ivec2(-3, 2));
            if (way == 3) c = textureGrad(map, uv, vec2(0.25, 0), vec2(0, 0.01));
            if (way == 4) c = texelFetch(map, ivec2(v_uv * vec2(textureSize(map, 0))), 0);
        }""",
        textures={"map": Texture(image, *filtering)},
    )
    draw_list = perspective(size=(100, 100), passes=(looks,))
    assert share_within(drawn_alike(draw_list).color, draw("gl", draw_list).color, 3) > 0.98


@pytest.mark.gl
@pytest.mark.parametrize("view", [perspective, flat])
@pytest.mark.parametrize("z", ["0.0", "0.5", "1.0", "2.0 * a_uv.x - 0.5"])
def test_a_vertex_shader_may_make_its_own_clip_space(view, z):
    vertex = f"in vec2 a_uv; out vec2 uv; void main() {{ uv = a_uv; gl_Position = vec4(a_uv * 2.0 - 1.0, {z}, 1); }}"
    draw_list = view(Batch(rectangle(), Material(shader=giving("in vec2 uv;", "uv, 1, 1", vertex=vertex))))
    ours, theirs = drawn_alike(draw_list), draw("gl", draw_list)
    assert (ours.color[..., 2] == 255).mean() == (0.5 if "a_uv" in z else 1)
    assert share_within(ours.color, theirs.color, 1) == 1
    np.testing.assert_allclose(ours.depth, theirs.depth, rtol=1e-3)


@pytest.mark.gl
def test_noperspective_is_linear_on_the_screen():
    vertex = """uniform mat4 u_projection; in vec4 a_position; in vec2 a_uv; noperspective out vec2 uv;
        void main() { uv = a_uv; gl_Position = u_projection * a_position; }"""
    slanted = quad([(-1, 1, -1), (9, 9, -9), (-1, -1, -1), (9, -9, -9)])
    material = Material(shader=giving("noperspective in vec2 uv;", "uv, 0, 1", vertex=vertex))
    for backend in ("numpy", "compiled", "gl"):
        assert_rgb(draw(backend, perspective(Batch(slanted, material))), CENTRES / 16, CENTRES[:, None] / 16, 0)


SPINNING = "uniform float u_time;\nfloat spin() {\n float x = 0.0;\n while (x >= u_time) x += 1.0;\n return x;\n}\n"


@pytest.mark.parametrize("backend", ["numpy", "compiled"])
@pytest.mark.parametrize("stage", ["pass", "fragment", "vertex"])
def test_a_loop_that_never_ends_stops_the_run_at_its_line(backend, stage, monkeypatch):
    if backend == "numpy":
        monkeypatch.setattr(limits, "ITERATIONS", replace(limits.ITERATIONS, most=1000))
    spinning = giving(SPINNING, "spin()")
    if stage == "vertex":
        spinning = shader(WHITE, SPINNING + "void main() { gl_Position = vec4(spin()); }")
    harmless = Batch(rectangle(), Material(shader=MATERIALS[2]))
    batches = () if stage == "pass" else (Batch(wall(2), Material(shader=spinning)),)
    with pytest.raises(InputError, match=rf"my.{'vert' if stage == 'vertex' else 'frag'}: line 4: stopped"):
        draw(backend, perspective(harmless, *batches, passes=(spinning,) * (stage == "pass")))
