import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli import Controller, Simulation, build_scene
from simcli.base.errors import InputError, SimulationError
from simcli.model.rig import Pose
from tests.support.models import arm
from tests.support.worlds import draw, scene_of, states_of

pytestmark = pytest.mark.filterwarnings("ignore:.*not drawn")

HAND = '[[object]]\nname = "hand"\nparent = "arm"\njoint = "elbow"\nposition = [0, 1, 0]\n'


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "arm.glb").write_bytes(arm().glb())

    def make(keys="", script="", more=HAND):
        head = "time.tick_rate = 4\nrender.size = [64, 32]\n"
        camera = 'camera = { projection = "orthographic", half_height = 1, position = [3, 1, 5], heading = 180 }\n'
        return scene_of(f'{head}{camera}[[object]]\nmodel = "arm.glb"\n{keys}\n{more}', script, tmp_path)

    return make


def moments(scene, ticks):
    return [(state["arm"].pose.clip, state["arm"].pose.time) for state in states_of(scene, ticks)]


@pytest.mark.parametrize(
    ("keys", "times"),
    [
        ("", [0, 0.25, 0.5, 0.75, 0, 0.25]),
        ("clip_speed = 1.5\nclip_loop = false", [0, 0.375, 0.75, 1, 1, 1]),
        ("clip_speed = -1\nclip_loop = false", [1, 0.75, 0.5, 0.25, 0, 0]),
        ("clip_speed = -1\nclip_time = 0.25", [0.25, 0, 0.75, 0.5, 0.25, 0]),
    ],
)
def test_speed_and_looping(scene, keys, times):
    assert moments(scene(f'clip = "Bend"\n{keys}'), 5) == [(0, time) for time in times]


def test_the_script_switches_clips_whether_ticks_are_stepped_or_skipped(scene):
    played = scene(script="1 clip arm Slide 2; 3 clip arm 0 3 once; 60 clip arm none")
    assert moments(played, 5) == [(None, 0), (None, 0), (1, 0.5), (1, 1), (0, 0.75), (0, 1)]
    simulation = Simulation(played)
    assert [state["arm"].pose for state in simulation.states([50, 99])] == [Pose(0, 1), Pose()]


def test_one_clip_fades_into_the_next(scene):
    states = states_of(scene("clip = 1\nclip_fade = 1", "2 clip arm Puff"), 7)
    # Slide alone would be at 1, 1.5, 2, 2.5 and 3.
    assert [state["hand"].position[0] - 1 for state in states[2:]] == [1, 1.5 * 0.75, 1, 2.5 * 0.25, 0, 0]


def test_a_child_moves_and_turns_with_its_joint(scene):
    state = states_of(scene('clip = "Bend"\nclip_loop = false\nscale = 2\nposition = [0, 0, 1]'), 4)[-1]
    assert_allclose(state["hand"].position, (4, 0, 1), atol=1e-6)
    assert_allclose(state["hand"].rotation[:, 1], (1, 0, 0), atol=1e-6)


@pytest.mark.parametrize("backend", ["numpy", "compiled"])
def test_a_pose_is_drawn_though_the_model_at_rest_is_out_of_view(scene, backend):
    ids = draw(scene('clip = "Slide"\nposition = [-1, 0, 0]'), 7, backend).ids
    assert np.array_equal(np.argwhere(ids)[[0, -1]], [(16, 24), (31, 39)]) and ids.sum() == 256


class Chooser(Controller):
    wanted = "Slide"

    def step(self, me, input, world):
        me.clip = "Bend" if world.tick < 2 else self.wanted
        me.clip_speed = 2 if me.clip_time >= 0.5 and world.tick > 2 else 1


def test_a_controller_switches_clips_and_changes_their_speed(scene, tmp_path, monkeypatch):
    played = build_scene(
        {"time": {"tick_rate": 4}, "object": [{"model": "arm.glb", "controller": {"type": Chooser}}]}, folder=tmp_path
    )
    assert moments(played, 5) == [(None, 0), (0, 0.25), (0, 0.5), (1, 0.25), (1, 0.5), (1, 1)]
    monkeypatch.setattr(Chooser, "wanted", "Slid")
    with pytest.raises(SimulationError, match=r"tick 2.* no clip 'Slid'. Did you mean 'Slide'"):
        moments(played, 5)


@pytest.mark.parametrize(
    ("keys", "script", "more", "message"),
    [
        ('clip = "bent"', "", "", r"object\[0\].clip: the model has no clip 'bent'. Did you mean 'Bend'"),
        ("clip = 3", "", "", "no clip 3. Choose from: Bend, Slide, Puff"),
        ("", "0 clip arm Run", "", "line 1: the model has no clip 'Run'"),
        ("", "0 clip hand Bend", HAND, "'hand' has no clips"),
        ("", "", HAND.replace("elbow", "elbo"), r"object\[1\].joint: .* Did you mean 'elbow'"),
        ("", "", '[[object]]\njoint = "elbow"', "'joint' does nothing without 'parent'"),
        ("", "", '[[object]]\nshape = "cube"\nclip = 0', "'clip' does nothing without 'model'"),
    ],
)
def test_wrong_names_are_refused_as_the_scene_loads(scene, keys, script, more, message):
    with pytest.raises(InputError, match=message):
        scene(keys, script, more)
