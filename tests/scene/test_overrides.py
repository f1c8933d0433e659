import pytest

from simcli.base.errors import InputError
from simcli.pipeline.loading import load_scene

SCENE = """
[camera]
look_at = [0, 0, 5]
controller = "fly"
[[light]]
direction = [0, -1, 0]
[[object]]
name = "box.1"
shape = "cube"
texture = { pattern = "checker" }
[[object]]
shape = "sphere"
shader = "a.frag"
flare = true
[[object]]
shape = "sphere"
"""


@pytest.fixture
def changed(tmp_path):
    (tmp_path / "s.toml").write_text(SCENE)
    (tmp_path / "a.frag").touch()
    return lambda *overrides: load_scene(tmp_path / "s.toml", overrides=overrides)


def test_a_key_replaces_those_that_it_excludes(changed):
    spec = changed("camera.heading=10", "light.0.position=[0, 1, 0]").spec
    assert (spec.camera.heading, spec.camera.look_at, spec.light[0].position) == (10, None, (0, 1, 0))


def test_a_shorthand_opens_into_its_table(changed):
    scene = changed("camera.controller.speed=3", "object.1.shader.uniforms.gain=2", "object.1.flare.ghosts=1")
    ball = scene.spec.object[1]
    assert scene.controllers["camera", "default"].options.speed == 3
    assert (ball.shader.fragment.name, ball.shader.uniforms, ball.flare.ghosts) == ("a.frag", {"gain": 2}, 1)


def test_one_number_of_a_default_can_be_set(changed):
    spec = changed("object.box.1.position.1=2", "render.size[0]=64", "object.0.texture.colors.1=red").spec
    assert [str(color) for color in spec.object[0].texture.colors] == ["#000000", "#ff0000"]
    assert (spec.object[0].position, spec.render.size) == ((0, 2, 0), (64, 360))


def test_an_object_goes_by_the_name_that_it_will_get(changed):
    assert [item.scale for item in changed("object.sphere_2.scale=3", "object.sphere.scale=2").spec.object] == [1, 2, 3]


def test_a_value_is_read_as_its_key_needs(changed):
    spec = changed("description=1.50", "camera.position=1,2,3", "render.size=32x20", 'object.0.name="a b"').spec
    assert (spec.description, spec.object[0].name) == ("1.50", "a b")
    assert (spec.camera.position, spec.render.size) == ((1, 2, 3), (32, 20))


def test_a_list_without_an_index_says_how_to_give_one(changed):
    with pytest.raises(InputError, match=r"such as light\.0"):
        changed("light.intensity=1")
