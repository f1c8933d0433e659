"""Faults put into the bundled scenes, shortened and shrunk, must be traced to their cause, tick and object."""

import functools

import pytest

from simcli.harness.commands.check import check_scene
from simcli.harness.commands.settings import Settings
from simcli.pipeline.loading import bundled_folder, load_scene

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*never played")]


@functools.cache
def bundled(name):
    return load_scene(bundled_folder() / f"{name}.toml")


def verdict_on(folder, name, fault, last_tick):
    path = bundled_folder() / f"{name}.toml"
    frames = last_tick // bundled(name).spec.time.ticks_per_frame + 2
    short = [f"time.frames={frames}", "render.size=[160, 90]", "golden.key_frames=[0]", "expect=[]"]
    folders = {"golden": folder / "golden", "results": folder / "results"}
    check_scene(load_scene(path, overrides=short), Settings(update=True, **folders))
    return check_scene(load_scene(path, overrides=[*short, fault]), Settings(**folders))


@pytest.mark.parametrize(
    ("name", "fault", "trigger", "entity"),
    [
        ("walk", "camera.controller.speed=30.001", ("press", "W"), "camera"),
        ("walk", "camera.controller.mouse_sensitivity=0.06", ("mouse", ""), "camera"),
        ("cubes", "camera.controller.turn_rate=100", ("press", "Up"), "camera"),
        ("jump", "camera.controller.speed=4.4", ("press", "W"), "camera"),
        ("tank", "object.tank.controller.forward_speed=0.21", ("press", "W"), "tank"),
        ("tank", "object.tank.controller.turn_left=5", ("press", "A"), "tank"),
        ("space", "object.shot.spawn.speed=1", ("press", "Space"), "shot.1"),
    ],
)
def test_a_changed_controller_shows_one_tick_after_the_input_that_uses_it(tmp_path, name, fault, trigger, entity):
    events = bundled(name).events
    event = next(event for event in events if (event.verb, event.subject) == trigger)
    verdict = verdict_on(tmp_path, name, fault, event.tick + 1)
    assert (verdict.cause, verdict.first_tick, verdict.divergence.entity) == ("simulation", event.tick + 1, entity)
    assert set(verdict.objects) - {"camera"} == {entity} - {"camera"}
    assert event.text in verdict.divergence.after


@pytest.mark.parametrize(
    ("name", "fault", "tick", "objects"),
    [
        ("orbit", "object.outer.velocity=[0, -1.4, 0]", 0, {"outer"}),
        ("figure-eight", "object.amber.mass=1.000001", 1, {"amber", "rose", "azure"}),
        ("galaxy", "gravity.integrator=symplectic-euler", 1, {"stars"}),
    ],
)
def test_changed_physics_shows_at_once(tmp_path, name, fault, tick, objects):
    verdict = verdict_on(tmp_path, name, fault, tick)
    assert (verdict.cause, verdict.first_tick) == ("simulation", tick)
    assert objects <= set(verdict.objects) - {"camera"}
    assert tick or set(verdict.objects) == objects


@pytest.mark.parametrize(
    ("name", "fault", "change"),
    [
        ("walk", "object.crate.visible=false", ("crate", "gone")),
        ("cubes", "object.second.color=#f0ffff", ("second", "recoloured")),
        ("tank", "object.tank.scale=1.1", ("tank", "moved")),
        ("orbit", "object.companion.color=#00ff00", ("companion", "recoloured")),
        ("space", "object.moon.visible=false", ("moon", "gone")),
    ],
)
def test_a_changed_look_is_traced_to_its_object_alone(tmp_path, name, fault, change):
    verdict = verdict_on(tmp_path, name, fault, 1)
    assert (verdict.cause, verdict.first_tick, verdict.first_frame) == ("rendering", None, 0)
    assert [(each.name, each.kind) for each in verdict.object_changes] == [change]
