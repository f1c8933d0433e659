import random
import re
from pathlib import Path

import pytest

from tests.support.goldens import (
    SHADED,
    edit,
    edit_manifest,
    hide_the_inputs,
    scene_with_golden,
    sets,
    verdict_of,
    write_scene,
)
from tests.support.projects import run_pytest, write_tests

SMALL = "time.frames = 2\nrender.size = [48, 32]\n"
GLASS = f"""{SMALL}camera.position = [0, 0, -5]
object = [
  {{ name = "crate", shape = "cube", color = "red" }},
  {{ name = "window", shape = "cube", position = [0, 0, -2], scale = [3, 2, 0.05], color = "#88ccff20" }},
  {{ name = "ghost", shape = "cube", position = [0, 0, -50] }},
]
"""
FRAMED = f"""{SMALL}
object = [{{ name = "a", shape = "cube" }}, {{ name = "b", shape = "sphere", position = [3, 0, 0] }}]
"""


@pytest.mark.parametrize(("color", "visible"), [("#88ccff20", "true"), ("#88ccff", "false")])
def test_an_object_is_visible_through_glass_but_not_through_a_wall(simcli, color, visible):
    write_scene(f'golden.enabled = false\n{GLASS}[[expect]]\nobject = "crate"\nvisible = {visible}\n')
    simcli("test", *sets(f"object.window.color={color}"))


@pytest.mark.parametrize(
    ("override", "name", "kind"),
    [
        ("crate.color=blue", "crate", "recoloured"),
        ("crate.visible=false", "crate", "gone"),
        ("crate.scale=0.5", "crate", "moved"),
        ("window.color=#ff880020", "window", "recoloured"),
    ],
)
def test_an_object_behind_glass_takes_its_own_blame(simcli, override, name, kind):
    scene_with_golden(simcli, GLASS)
    verdict = verdict_of(simcli, *sets(f"object.{override}", "object.ghost.color=blue"))
    assert [(change["name"], change["kind"]) for change in verdict["object_changes"]] == [(name, kind)]


def test_an_object_that_is_deleted_behind_glass_is_gone(simcli):
    edit(scene_with_golden(simcli, GLASS), '{ name = "crate", shape = "cube", color = "red" },', "")
    assert verdict_of(simcli)["summary"].startswith("same state; crate is gone")


@pytest.mark.parametrize(
    ("overrides", "cause", "objects", "keys"),
    [
        (["object.b.scale=1.2"], "rendering", ["b"], ["b.scale"]),
        (["object.b.position=[4, 0, 0]"], "simulation", ["b"], ["b.position"]),
        (["object.b.scale=1.2", "camera.far=900"], "rendering", ["b"], ["camera.far", "b.scale"]),
        (["camera.fov=40"], "rendering", ["a", "b"], ["camera.fov"]),
        (["camera.heading=30"], "simulation", ["camera"], ["camera.heading"]),
    ],
)
def test_a_camera_is_not_blamed_for_being_framed(simcli, overrides, cause, objects, keys):
    scene_with_golden(simcli, FRAMED)
    verdict = verdict_of(simcli, *sets(*overrides))
    assert (verdict["cause"], verdict["objects"]) == (cause, objects)
    assert [change["key"] for change in verdict["input_changes"]] == keys
    assert verdict["summary"].startswith("the lens" if "camera.fov" in keys else objects[0])


@pytest.mark.gl
def test_another_driver_is_not_blamed_on_an_object(simcli):
    path = write_scene(SHADED)
    # Only a driver draws what software cannot; the golden is then made to look as if another had drawn it brighter.
    Path("scenes/glow.frag").write_text("out vec4 c; void main() { c = vec4(0.9, 0.4, 0.2, 1); }")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("simcli.harness.commands.check._needs_driver", lambda _: True)
        simcli("test", path, "--update")
    Path("scenes/glow.frag").write_text("out vec4 c; void main() { c = vec4(0.2, 0.4, 0.2, 1); }")
    edit_manifest(driver="another")
    assert verdict_of(simcli)["objects"] == ["box"]
    hide_the_inputs(simcli)
    verdict = verdict_of(simcli)
    assert (verdict["objects"], verdict["summary"][:30]) == ([], "same state; the driver changed")


def generated(rng):
    """A row of things on a floor, in any order. One drives and carries another, and one stands behind glass."""
    places = rng.sample([-3, -1, 1, 3], 4)
    shapes = [
        f'shape = "{rng.choice(["cube", "sphere"])}", color = "#{rng.randrange(0x40, 0xC0):02x}8060"' for _ in range(5)
    ]
    objects = [
        'name = "floor", shape = "plane", scale = 14, position = [0, -0.5, 0]',
        f'name = "crate", {shapes[0]}, position = [{places[0]}, 0, {rng.random():.2f}]',
        f'name = "cart", {shapes[1]}, position = [{places[1]}, 0, 0], '
        'controller = { type = "drive", bindings = { forward = "I" } }',
        f'name = "load", {shapes[2]}, parent = "cart", position = [0, 0.9, 0], scale = 0.6',
        f'name = "jar", {shapes[3]}, position = [{places[2]}, 0.3, 0], scale = 0.7',
        f'name = "pane", shape = "cube", position = [{places[2] * 0.85}, 0.6, -1], '
        "scale = [1.6, 1.6, 0.05], opacity = 0.3",
        f'name = "ghost", {shapes[4]}, position = [0, 0, -40]',
    ]
    rng.shuffle(objects)
    return f"""
        time.frames = 7
        render = {{ size = [80, 48], antialias = {rng.choice([1, 2])} }}
        camera = {{ position = [0, 2, -7], look_at = [0, 0, 0], controller = {{ type = "fly" }} }}
        object = [{", ".join(f"{{ {each} }}" for each in objects)}]
        input.script = "{SCRIPT}"
    """


SCRIPT = "2 press I\\n4 press W"
REAL = {
    "object.crate.color=blue": "same state; crate is recoloured",
    "object.crate.scale=1.4": "same state; crate moved or changed shape",
    "object.crate.visible=false": "same state; crate is gone",
    "object.jar.color=blue": "same state; jar is recoloured",
    "object.floor.color=#409040": "same state; floor is recoloured",
    "object.crate.heading=30": "crate.heading differs from tick 0",
    "object.cart.scale=1.3": "cart changed, so its child load.y differs",
    "object.cart.controller.forward_speed=9": "cart.z differs from tick 3 .*after `2 press I`;",
    "camera.controller.speed=9": "camera.* differs from tick 5 .*after `4 press W`;",
    "render.ambient=0.5": "same state; the light changed in frames 0-6$",
    "render.background=#402010": "same state; the background changed in frames 0-6$",
    "camera.fov=50": "same state; the lens changed",
}
HARMLESS = [
    "camera.far=900",
    "camera.half_height=3",
    "object.ghost.color=red",
    "object.ghost.scale=2",
    "object.floor.solid=false",
    "object.load.alpha_cutoff=0.3",
    "render.cull=false",
    f'input.script="1 tap Q\\n{SCRIPT}"',
    f'input.script="{SCRIPT}\\n2 press Q"',
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_one_real_change_fails_and_is_named_with_or_without_a_harmless_one(simcli, seed):
    rng = random.Random(seed)
    write_scene(generated(rng))
    simcli("test", "--update")
    simcli("test", *sets(*HARMLESS))
    for real, headline in list(REAL.items())[seed % 3 :: 3]:
        for beside in ([], rng.sample(HARMLESS, 3)):
            verdict = verdict_of(simcli, *sets(real, *beside))
            assert re.match(headline, verdict["summary"]), (real, beside, verdict["summary"])
            if real.startswith("object."):
                assert set(verdict["objects"]) - {"load"} == {real.split(".")[1]}, (real, beside)


def test_without_inputs_the_most_changed_object_leads_and_a_soft_outline_is_excused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tests("""
        def test_ball(golden):
            color, ids = np.full((40, 40, 3), 90, np.uint8), np.ones((40, 40), int)
            ids[5:15, 15:25], ids[5:15, 5:15] = 3, 2
            color[5:15, 5:16] = color[25:30, 5:15] = (200 - 100 * SHIFT, 0, 0)  # the ball, and its reflection
            with golden.record() as run:
                run.frame(color, ids=ids, names={1: "floor", 2: "ball", 3: "stand"})
    """)
    run_pytest("--regen-all")
    clauses = "ball is recoloured in frame 0 (100 px in frame 0); floor is recoloured in frame 0 (50 of 1,400 px in"
    assert f"{clauses} frame 0)\n" in run_pytest(shift=1).failed["test_ball"]
