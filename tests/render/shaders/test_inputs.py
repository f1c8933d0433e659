from dataclasses import replace

import numpy as np
import pytest

from simcli.assets.tangents import with_tangents
from simcli.base.errors import InputError
from simcli.glsl.source import expand
from simcli.model.drawlist import Batch, Light
from simcli.model.geometry import Instances, Material, Texture
from simcli.render.gl.user_source import UserSource, explain_failure
from tests.support.drawing import (
    cube,
    draw,
    flat,
    grey_image,
    on_every_backend,
    perspective,
    placed,
    random_rotation,
    rectangle,
    share_within,
    unlit,
    wall,
)
from tests.support.raycast import to_linear
from tests.support.shaders import CENTRES, WHITE, assert_rgb, giving, on_wall, shader

LAMBERT = """
uniform vec4 u_color;
uniform vec3 u_ambient, u_light_towards, u_light_color;
uniform sampler2D u_texture;
in vec3 v_normal; in vec2 v_uv; in vec4 v_color;
out vec4 shade;
void main() {
    vec3 light = u_ambient + u_light_color * max(dot(normalize(v_normal), u_light_towards), 0.0);
    shade = u_color * v_color * texture(u_texture, v_uv) * vec4(light, 1.0);
}"""
PLACING = """
uniform mat4 u_model, u_view, u_projection;
uniform mat3 u_normal_matrix;
in vec3 a_position, a_normal; in vec2 a_uv; in vec4 a_color, a_instance_color; in mat4 a_instance;
out vec3 v_normal; out vec2 v_uv; out vec4 v_color;
void main() {
    gl_Position = u_projection * u_view * u_model * a_instance * vec4(a_position, 1.0);
    v_normal = u_normal_matrix * mat3(a_instance) * a_normal;
    v_uv = a_uv;
    v_color = a_color * a_instance_color;
}"""


@on_every_backend
@pytest.mark.parametrize("instanced", [False, True])
@pytest.mark.parametrize("vertex", [None, PLACING], ids=["usual vertex shader", "own vertex shader"])
def test_the_built_in_material_can_be_rebuilt_from_the_documented_inputs(backend, vertex, instanced):
    rng = np.random.default_rng(3)
    rotation, eye = random_rotation(rng), np.array([3.0, -4.0, 5.0])
    transforms = np.array([placed(random_rotation(rng), (x, 0, 0)) for x in (-0.5, 0.5)])
    copies = Instances(transforms, np.float32([(1, 0.5, 1, 1), (0.5, 1, 1, 1)])) if instanced else None
    transform = placed(random_rotation(rng) * (-1, 1.5, 2), eye - 2.5 * rotation[2])
    texture = Texture(grey_image(rng.integers(99, 256, (4, 4))), mipmap=None, wrap_u="mirror", wrap_v="clamp")
    sun = Light((0.7, 0.6, 0.5), towards=tuple(rotation[2]))

    def picture(the_shader):
        batch = Batch(cube(), Material((0.9, 0.8, 0.7, 1), texture, shader=the_shader), transform, copies, 7)
        return draw(backend, perspective(batch, size=(96, 64), position=tuple(eye), rotation=rotation, lights=(sun,)))

    theirs, ours = picture(shader(LAMBERT, vertex)), picture(None)
    assert (ours.ids == 7).mean() > 0.1
    assert share_within(theirs.color, ours.color, 1) > 0.999
    assert (theirs.ids == ours.ids).mean() > 0.999
    assert np.isclose(theirs.depth, ours.depth, rtol=1e-4).mean() > 0.999


@on_every_backend
@pytest.mark.parametrize("antialias", [1, 2])
def test_time_frame_and_resolution(backend, antialias):
    declarations = "uniform float u_time; uniform int u_frame; uniform vec2 u_resolution;"
    frame = on_wall(
        backend,
        giving(declarations, "gl_FragCoord.xy / u_resolution, u_time / float(u_frame), 1"),
        time=1.5,
        frame=6,
        antialias=antialias,
    )
    assert_rgb(frame, CENTRES / 16, CENTRES[:, None] / 16, 0.25)


@on_every_backend
def test_positions_are_in_the_world(backend):
    offset = giving(
        "in vec3 v_position; uniform vec3 u_camera_position;", "(v_position - u_camera_position) / 4 + 0.75, 1"
    )
    batch = Batch(wall(2), Material(shader=offset), placed(at=(10, 20, 30)))
    frame = draw(backend, perspective(batch, position=(10.0, 20.0, 30.0)))
    assert_rgb(frame, CENTRES / 16 + 0.25, 1.25 - CENTRES[:, None] / 16, 0.25)


@on_every_backend
@pytest.mark.parametrize(
    ("declaration", "value", "expression"),
    [
        ("float x", 0.5, "x"),
        ("float x = 0.5", None, "x"),
        ("int x", 2.0, "1.0 / x"),
        ("bool x", 1.0, "x ? 0.5 : 0.0"),
        ("vec2 x", (0.1, 0.5), "x.y"),
        ("vec3 x", (0.1, 0.2, 0.5, 1.0), "x.z"),
        ("float x[4]", (0.1, 0.5, 0.3, 0.4), "x[1]"),
        ("mat2 x", (0.1, 0.5, 0.3, 0.4), "x[0][1]"),
    ],
)
def test_own_uniforms(backend, declaration, value, expression):
    given = {"unheard_of": 1.0} | ({} if value is None else {"x": value})
    assert_rgb(
        on_wall(backend, giving(f"uniform {declaration}; uniform vec3 idle;", expression, **given)), 0.5, 0.5, 0.5
    )


@on_every_backend
def test_own_textures_are_linear_and_mipmapped(backend):
    textures = {
        "a": Texture(grey_image([[100]])),
        "idle": Texture(grey_image([[0]])),
        "b": Texture(grey_image([[0, 255]])),
    }
    both = giving(
        "uniform sampler2D a, b;", "texture(a, vec2(0)).r, textureLod(b, vec2(0.25), 1).r, 0, 1", textures=textures
    )
    assert_rgb(on_wall(backend, both), to_linear(100), 0.5, 0)


@on_every_backend
@pytest.mark.parametrize(
    "head",
    [
        "#version 330\n",
        "#version 150\n",
        "#version 300 es\nprecision highp float;\n",
        "\ufeff// © Zoë\r\n/* out vec4 old;\r\n#version 1 */\r\n  # version 330 core // why\r\n",
        "#version 330 core\n#extension GL_ARB_explicit_attrib_location : enable\nlayout(location = 0) ",
    ],
)
def test_ways_to_begin_a_file(backend, head):
    assert (on_wall(backend, shader(head + WHITE)).color == 255).all()


@on_every_backend
def test_discarding_and_alpha_modes(backend):
    source = """in vec2 v_uv; out vec4 c;
        void main() { if (v_uv.x < 0.25) discard; c = vec4(1, 1, 1, v_uv.x); if (v_uv.x > 0.0) return; c.r = 0.0; }"""
    for mode, seen, level in [("opaque", 4, 1), ("mask", 8, 1), ("blend", 4, CENTRES / 16)]:
        frame = draw(backend, flat(Batch(rectangle(), Material(shader=shader(source), alpha_mode=mode), object_id=3)))
        assert_rgb(frame, *[(seen < CENTRES) * level] * 3)
        assert (frame.ids == 3 * (seen < CENTRES)).all()
        assert (np.isfinite(frame.depth) == ((seen < CENTRES) & (mode != "blend"))).all()


@on_every_backend
def test_a_vertex_shader_may_bring_a_mesh_into_view(backend):
    vertex = "uniform mat4 u_projection; in vec4 a_position; void main() { gl_Position = u_projection * a_position; }"
    batch = Batch(wall(2), Material(shader=shader(WHITE, vertex)), placed(at=(0, 0, 50)))
    assert (draw(backend, perspective(batch)).color == 255).all()


@on_every_backend
@pytest.mark.parametrize("antialias", [1, 3])
def test_passes_run_in_order_and_see_the_picture_and_the_depth(backend, antialias):
    head = "uniform sampler2D u_picture, u_depth; uniform float u_far; in vec2 v_uv;"
    passes = (
        giving(head, "texture(u_picture, v_uv).r, texture(u_depth, v_uv).r / u_far, v_uv.y, 0"),
        giving(head, "texture(u_picture, v_uv) / 2"),
        shader("in vec2 v_uv; out vec4 c; void main() { if (v_uv.x < 0.5) discard; c = vec4(0); }"),
    )
    top = unlit(rectangle(-2, 0, 2, 2, distance=2), (0.8, 0, 0, 1), object_id=1)
    frame = draw(backend, perspective(top, far=10.0, passes=passes, antialias=antialias))
    upper, kept = CENTRES[:, None] < 8, (CENTRES < 8) / 2
    assert_rgb(frame, 0.8 * upper * kept, np.where(upper, 0.2, 1) * kept, CENTRES[:, None] / 16 * kept)
    assert (frame.ids == upper).all()
    assert (np.isposinf(frame.depth) == ~upper).all()


@on_every_backend
@pytest.mark.parametrize(
    "head",
    [
        "",
        "#version 120\n",
        "#ifdef GL_ES\n#extension GL_OES_standard_derivatives : enable\nprecision mediump float;\n#endif\n",
        "#if 1\n#extension GL_ARB_shader_bit_encoding : enable\n#endif\n",
    ],
)
@pytest.mark.parametrize(("sampler", "output"), [("image", "gl_FragColor"), ("texture", "gl_FragData[0]")])
def test_the_older_spellings(backend, head, sampler, output):
    vertex = """attribute vec4 a_position; attribute vec2 a_uv; uniform mat4 u_projection; varying vec2 uv;
        void main() { uv = a_uv; gl_Position = u_projection * a_position; }"""
    fragment = f"""{head}uniform sampler2D {sampler}; varying vec2 uv;
        void main() {{ {output} = vec4(uv, texture2D({sampler}, uv).r, 1.0); }}"""
    frame = on_wall(backend, shader(fragment, vertex, {sampler: Texture(grey_image([[100]]))}))
    assert_rgb(frame, CENTRES / 16, CENTRES[:, None] / 16, to_linear(100))


@on_every_backend
def test_a_linear_texture_gives_its_bytes_as_they_are(backend):
    textures = {"map": Texture(replace(grey_image([[128, 64]]), linear=True))}
    levels = "texelFetch(map, ivec2(0), 0).r, textureLod(map, vec2(0.5, 0), 0.0).r, texelFetch(map, ivec2(0), 1).r, 1"
    assert_rgb(
        on_wall(backend, giving("uniform sampler2D map;", levels, textures=textures)), *np.divide([128, 96, 96], 255)
    )


@on_every_backend
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)], ids=["plain", "mirrored"])
def test_the_tangent_frame_follows_the_texture(backend, scale):
    frame_of = giving(
        "in vec3 v_normal; in vec4 v_tangent;",
        "0.5 + 0.25 * vec3(v_tangent.x, (cross(normalize(v_normal), v_tangent.xyz) * v_tangent.w).yz), 1",
    )
    frame = draw(backend, perspective(Batch(with_tangents(wall(2)), Material(shader=frame_of), placed(scale))))
    assert_rgb(frame, 0.5 + 0.25 * scale[0], 0.75, 0.5)


@on_every_backend
def test_named_passes_and_light_above_one(backend):
    head = "uniform sampler2D u_picture, u_scene, u_bright, u_plain; in vec2 v_uv;"
    passes = (
        giving(head, "texture(u_picture, v_uv)", hdr=True, name="scene"),
        giving(head, "vec3(-3, 40, 0), 0.25", hdr=True, name="bright"),
        giving(head, "7", name="plain"),
        giving(head, "0"),
        giving(head, "0"),
        giving(
            head,
            "texture(u_scene, v_uv).r / 8.0, dot(texture(u_bright, v_uv), vec4(0.1, 0.01, 0, 1)), "
            "texture(u_plain, v_uv).r / 2.0, 1",
        ),
    )
    assert_rgb(on_wall(backend, giving("", "6, 0, 0, 1"), passes=passes), 0.75, 0.35, 0.5)


@on_every_backend
@pytest.mark.parametrize("antialias", [1, 2])
@pytest.mark.parametrize("hdr", [False, True])
def test_the_scene_is_clamped_unless_a_pass_is_hdr(backend, hdr, antialias):
    glowing = Batch(wall(2), Material((0, 0, 0, 1), emissive=(3, 0.5, 0.5), unlit=True))
    added = unlit(wall(1), (0, 0.9, 0, 1), alpha_mode="add")
    quarter = giving("uniform sampler2D u_picture; in vec2 v_uv;", "texture(u_picture, v_uv) / 4.0", hdr=hdr)
    frame = draw(backend, perspective(glowing, added, passes=(quarter,), antialias=antialias))
    assert_rgb(frame, *np.array((3, 1.4, 0.5) if hdr else (1, 1, 0.5)) / 4)


@on_every_backend
def test_a_last_hdr_pass_is_clamped_for_the_screen(backend):
    assert_rgb(draw(backend, perspective(passes=(giving("", "9, -1, 0.5, 1", hdr=True),))), 1, 0, 0.5)


@on_every_backend
def test_an_initial_value_in_one_stage_holds_in_the_other(backend):
    vertex = """uniform mat4 u_projection; uniform vec2 grey = vec2(1, 0.5); in vec4 a_position;
        void main() { gl_Position = u_projection * a_position * grey.x; }"""
    assert_rgb(on_wall(backend, giving("uniform vec2 grey;", "grey.y", vertex=vertex)), 0.5, 0.5, 0.5)


FAULTS = {
    "undeclared": (shader("// one\n\nout vec4 c;\nvoid main() {\n  c = vec4(oops);\n}"), "my.frag: line 5: `oops"),
    "after a version": (
        shader("/*\n*/\n#version 330\nout vec4 c;\nvoid main() { c = 1 +; }"),
        "my.frag: line 5: (syntax|expected)",
    ),
    "unclosed": (shader("out vec4 c;\nvoid main() {\n  c = vec4(1);\n\n"), "my.frag: line [23]: "),
    "vertex": (shader(WHITE, "\nvoid main() { gl_Position = lost; }"), "my.vert: line 2: `lost"),
    "link": (giving("\nin vec3 v_eye;", "v_eye, 1"), "my.frag: line 2: .*v_eye"),
    "input type": (giving("in vec3 v_uv;", "v_uv, 1"), "my.frag: line 1: .*v_uv"),
    "attribute": (
        shader(WHITE, "in vec4 position;\nvoid main() { gl_Position = position; }"),
        "my.vert: line 1.*'a_position'",
    ),
    "attribute type": (
        shader(WHITE, "in ivec2 a_uv;\nvoid main() { gl_Position = vec4(a_uv, 0, 1); }"),
        "line 1.*vec2",
    ),
    "unset": (giving("uniform float sped;", "sped", speed=1.0), "line 1: nothing sets.*Did you mean 'speed'"),
    "size": (giving("uniform vec3 x;", "x, 1", x=(1.0, 2.0)), "line 1: 'x' is given 2 numbers.*vec2"),
    "standard size": (giving("uniform vec3 u_resolution;", "u_resolution, 1"), "line 1: .*vec2"),
    "fraction": (giving("uniform int x;", "x", x=0.5), "line 1: 'x' is an integer"),
    "not a texture": (giving("uniform sampler2D x;", "texture(x, vec2(0))", x=0.0), "line 1: .*`textures`"),
    "not a sampler": (
        giving("uniform float x;", "x", textures={"x": Texture(grey_image([[0]]))}),
        "line 1: .*sampler2D",
    ),
    "no output": (shader("out vec3 c;\nvoid main() { c = vec3(1); }"), "line 1: .*out vec4 color"),
    "empty": (shader(""), "my.frag: the shader has no main"),
    "include": (shader('#include "noise.glsl"\n' + WHITE), "line 1: .*noise.glsl: there is no such file"),
    "in an include": (
        shader('#include "lib/a.glsl"\n' + WHITE, includes={"lib/a.glsl": "\n\nfloat f() { return oops; }"}),
        r"lib.a.glsl: line 3: .*oops",
    ),
    "in a Shadertoy file": (
        shader("void mainImage(out vec4 c, vec2 at) {\n c = vec4(iTme);\n}"),
        "my.frag: line 2: .*iTme",
    ),
    "pasted minus": (giving("", "−1"), "line 3: .*ASCII"),
    "depth": (shader("out vec4 c;\nvoid main() { gl_FragDepth = 0.5; }"), "line 2: .*depth"),
}


@on_every_backend
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_names_the_file_and_line_and_leaves_the_back_end_usable(backend, fault):
    broken, message = FAULTS[fault]
    with pytest.raises(InputError, match=message):
        on_wall(backend, broken)
    assert (on_wall(backend, shader(WHITE)).color == 255).all()


@on_every_backend
def test_faults_show_in_a_pass_and_in_an_object_out_of_sight(backend):
    broken, message = FAULTS["undeclared"]
    for draw_list in (perspective(passes=(broken,)), perspective(Batch(wall(-2), Material(shader=broken)))):
        with pytest.raises(InputError, match=message):
            draw(backend, draw_list)


@pytest.mark.parametrize(
    "log",
    [
        "0:3(1): warning: unused\n0:5(15): error: bad thing",
        "0(3) : warning C7022: unused\n0(5) : error C1008: bad thing",
        "Fragment shader failed to compile with the following errors:\nERROR: 0:5: error(#143) bad thing",
        "WARNING: 0:3: unused\nERROR: 0:5: bad thing\nERROR: 1 compilation errors.  No code generated.",
    ],
    ids=["Mesa", "NVIDIA", "AMD", "Apple"],
)
def test_the_logs_of_other_drivers(log):
    error = explain_failure(
        f"GLSL Compiler failed\n\nfragment_shader\n===\n{log}\n", UserSource(expand(WHITE, "a.frag"), "fragment"), None
    )
    assert str(error) == "a.frag: line 2: bad thing\n  2 | void main() { c = vec4(1.0); }"
