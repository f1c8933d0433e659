"""Shaders as users keep them: in files, with includes, or as Shadertoy wrote them."""

from pathlib import Path

import numpy as np
import pytest

from simcli.formats.images import read_rgba8
from simcli.formats.png import write_png
from simcli.model.spec.looks import PASS_UNIFORMS
from simcli.pipeline.backends import software_problem
from simcli.pipeline.loading import load_scene, scene_files
from simcli.render.shaders.inputs import frame_uniforms
from tests.support.drawing import on_every_backend, perspective

RAMP = np.arange(8 * 8 * 3, dtype=np.uint8).reshape(8, 8, 3)


def toy(body, head="", file="sea.glsl"):
    Path(file).write_text(f"{head}\nvoid mainImage(out vec4 c, in vec2 at) {{\n{body}\n}}\n", encoding="utf-8")


@pytest.fixture
def render(simcli, backend):
    def run(*arguments, scene="sea.glsl", frame=0):
        simcli(
            "render", scene, "--backend", backend, "--size", "8x8", "--frames", f"{frame},", "-o", "a.png", *arguments
        )
        return read_rgba8("a.png")[..., :3]

    return run


@on_every_backend
def test_a_shadertoy_file_counts_rows_upwards_and_gives_screen_colours(render):
    toy("c = vec4(at / iResolution.xy, (gl_FragCoord.y * 10.0 + dFdy(at.y)) / 255.0, 0);")
    centres = np.arange(8) + 0.5
    expected = np.broadcast_arrays(centres * 255 / 8, centres[::-1, None] * 255 / 8, centres[::-1, None] * 10 + 1)
    assert (render() == np.rint(np.dstack(expected))).all()


@on_every_backend
def test_a_shadertoy_files_clock(render):
    head = "#version 300 es\nprecision highp float;\nuniform float iTime;\nuniform highp vec3 iResolution;"
    toy("c += vec4(iTime * 100.0, iFrame, iTimeDelta * 600.0 + iFrameRate + iDate.w * 2.0, 0) / 255.0;", head)
    assert (render(frame=30) == (50, 30, 71)).all()


@on_every_backend
def test_the_mouse_is_the_scripts(render):
    toy("c = vec4(vec3(iMouse[int(at.x) & 3] + 100.0) / 255.0, 1);")
    script = "0 cursor 2 4\n1 press MouseLeft\n2 mouse 10 10\n3 release MouseLeft\n4 mouse 2 2\n"
    Path("drag.txt").write_text(script, encoding="utf-8")
    settings = "--set", "input.file=drag.txt", "--set", "render.size=[16, 16]"
    seen = [(render(*settings, frame=frame)[0, :4, 0] - 100.0).tolist() for frame in (1, 2, 3, 5)]
    assert seen == [[0, 0, 0, 0], [1, 6, 1, 6], [6, 1, 1, -6], [6, 1, -1, -6]]


@on_every_backend
def test_a_channel_is_an_image_upright_and_undecoded(render):
    write_png("my ramp.png", RAMP)
    toy("c = texture(iChannel2, at / iChannelResolution[2].xy);", '#iChannel2 "file://my ramp.png"')
    assert (render() == RAMP).all()
    write_png("other.png", RAMP[::-1])
    assert (render("--set", "pass.0.textures.iChannel2=other.png") == RAMP[::-1]).all()


@on_every_backend
def test_channels_read_the_picture_so_far_and_named_passes(render):
    write_png("ramp.png", RAMP)
    toy("c = texelFetch(iChannel0, ivec2(at), 0) * 3.0;", '#iChannel0 "ramp.png"', "a.glsl")
    toy("c = vec4(at.y < 4.0 ? 0.2 : 0.0);", file="b.glsl")
    toy("c = texelFetch(iChannel1, ivec2(at), 0) / 3.0 + texture(iChannel0, at / iChannelResolution[0].xy);")
    passes = 'pass = [{ fragment = "a.glsl", hdr = true, name = "channel1" }, "b.glsl", "sea.glsl"]'
    Path("s.toml").write_text(passes, encoding="utf-8")
    assert (render(scene="s.toml") == RAMP + 51 * (np.arange(8) >= 4)[:, None, None]).all()


@on_every_backend
def test_a_channel_that_nothing_sets_is_black_and_is_reported(simcli, backend):
    toy("c = texture(iChannel0, at);")
    said = simcli("render", "sea.glsl", "--backend", backend, "--size", "8x8", "--frames", "1", "-o", "a.png").stderr
    assert "sea.glsl: line 3: nothing sets iChannel0" in said
    assert not read_rgba8("a.png")[..., :3].any()


@on_every_backend
def test_includes_are_found_from_the_including_file_and_a_change_in_one_is_redrawn(simcli, backend):
    Path("lib").mkdir()
    Path("lib/a.glsl").write_text('#pragma once\n#include "b.glsl"\nfloat a() { return B; }', encoding="utf-8")
    toy("c = vec4(a());", '#include "lib/a.glsl"\n#include "lib/a.glsl"\n#if 0\n#include "gone.glsl"\n#endif')
    for level in (10, 20):
        Path("lib/b.glsl").write_text(f"#define B {level}.0 / 255.0", encoding="utf-8")
        simcli("render", "sea.glsl", "--backend", backend, "--size", "8x8", "--frames", "1", "-o", "frames")
        assert (read_rgba8("frames/frame_00000.png")[..., :3] == level).all()


def test_a_shader_is_the_same_in_any_folder(simcli):
    Path("lib.glsl").write_text("float a;", encoding="utf-8")
    toy("", '#include "lib.glsl"')
    assert load_scene("sea.glsl").passes[0].includes == (("lib.glsl", "float a;"),)
    assert load_scene(Path("sea.glsl").resolve()).passes[0].includes == (("lib.glsl", "float a;"),)


def test_only_shadertoy_files_count_as_a_folders_scenes(simcli):
    toy("")
    Path("library.glsl").write_text("// for mainImage\nfloat a;", encoding="utf-8")
    Path("own.frag").write_text("void mainImage(out vec4 c, vec2 p) {}\nvoid main() {}", encoding="utf-8")
    assert scene_files(Path()) == [Path("sea.glsl")]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('pass = [{ fragment = "sea.glsl", name = "my glow" }]', "u_my glow is not a name"),
        ('pass = [{ fragment = "sea.glsl", name = "depth" }]', "every pass has"),
        ('pass = [{ fragment = "sea.glsl", name = "a" }, { fragment = "sea.glsl", name = "a" }]', "earlier pass"),
        ('object = [{ shape = "cube", shader = { fragment = "sea.glsl", hdr = true } }]', "only a [[pass]]"),
        ('pass = ["lost.glsl"]', "lost.glsl: line 1: iChannel0 cannot be read from 'gone.png'"),
    ],
)
def test_mistakes_in_a_scene(simcli, tables, message):
    toy("")
    toy("", '#iChannel0 "gone.png"', "lost.glsl")
    Path("s.toml").write_text(tables, encoding="utf-8")
    assert message in simcli("render", "s.toml", status=2).stderr


def test_no_pass_name_can_hide_a_uniform():
    draw_list = perspective()
    assert {*frame_uniforms(draw_list, np.eye(4), (1, 1)), "u_picture", "u_depth"} == set(PASS_UNIFORMS)


def test_what_only_a_driver_can_draw_says_so(simcli):
    toy("c = vec4(1);")
    assert software_problem(load_scene("sea.glsl")) is None
    toy("c = texture(sky, vec3(at, 1));", "uniform samplerCube sky;")
    assert "sea.glsl: line 3: " in str(software_problem(load_scene("sea.glsl")))
    assert "--backend gl" in simcli("render", "sea.glsl", status=2).stderr
