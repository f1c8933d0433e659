import numpy as np
import pytest

from simcli.pipeline.loading import load_scene
from tests.support.worlds import draw, run, scene_of

BALL = '[[object]]\nshape = "sphere"\nposition = [0, 0, 5]\n'


def stays_inside(ids):
    return np.count_nonzero(ids) == np.count_nonzero(ids[1:-1, 1:-1]) > 300


@pytest.mark.parametrize("camera", ["", '[camera]\nframe = true\nprojection = "orthographic"\n'])
def test_a_narrower_size_still_shows_everything(camera):
    ids = draw(scene_of(camera + BALL), size=(40, 160)).ids
    assert stays_inside(ids)
    assert np.array_equal(ids, draw(scene_of(f"[render]\nsize = [40, 160]\n{camera}{BALL}")).ids)


def test_bodies_are_framed_with_their_radius():
    assert stays_inside(draw(scene_of("[[bodies]]\nplummer = { count = 2 }\nradius = 30"), size=(90, 90)).ids)


def test_with_nothing_to_frame_the_camera_has_its_defaults():
    camera = run("")[0]["camera"]
    assert (camera.position, camera.angles) == ((0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize(
    ("overrides", "position", "look_at", "heading"),
    [
        (["camera.position=[0, 0, 0]"], (0, 0, 0), (0, 0, 5), None),
        (["camera.position=[1, 0, 0]", "camera.heading=0"], (1, 0, 0), None, 0),
        (["camera.position=[1, 0, 0]", "camera.look_at=[1, 2, 3]"], (1, 0, 0), (1, 2, 3), None),
    ],
)
def test_what_is_given_is_kept(tmp_path, overrides, position, look_at, heading):
    (tmp_path / "s.toml").write_text(BALL)
    camera = load_scene(tmp_path / "s.toml", overrides=[*overrides, "camera.near=0.1"]).spec.camera
    assert (camera.position, camera.look_at, camera.near) == (position, look_at, 0.1)
    assert heading is None or (camera.heading, camera.pitch) == (heading, 0)
