import ctypes.util
import math
import os
from pathlib import Path

import numpy as np
import pytest

from simcli import InputError, SetupError
from simcli.maths.transforms import rotation_from_quaternion
from tests.support import missing
from tests.support.adapters import drive
from tests.support.projects import write

MODEL = """
<mujoco>
  <option timestep="0.002"/>
  <visual><quality shadowsize="0"/></visual>
  <worldbody>
    <camera name="above" pos="0 0 5" fovy="60"/>
    <geom name="floor" type="plane" size="2 2 1"/>
    <body name="ball" pos="0.5 0.25 2" euler="0 0 90"><freejoint/><geom size="0.5" rgba="1 0 0 1"/></body>
    <body name="cart" pos="-1 -1 0.2">
      <joint name="x" type="slide" axis="1 0 0"/><geom name="box" type="box" size="0.3 0.3 0.1" mass="2"/>
    </body>
  </worldbody>
  <actuator><motor name="cart/push" joint="x"/></actuator>
  <sensor><jointvel name="speed" joint="x"/></sensor>
  <keyframe><key name="away" qpos="0 0 9 1 0 0 0 0.5" ctrl="4"/></keyframe>
</mujoco>
"""


def play(script="", ticks=0, text=MODEL, **options):
    write("model.xml", text)
    return drive("mujoco", script, ticks, **{"model": "model.xml", "render": False, **options})


def test_a_run_equals_a_plain_loop_and_poses_are_not_a_step_behind():
    state = play("0 value cart/push 3", 61).states[-1]
    import mujoco

    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    data.ctrl[0] = 3
    mujoco.mj_step(model, data, nstep=508)  # the nearest to 61 / 60 s
    assert [*state["ball"]["qpos"], state["cart"]["x.qpos"]] == data.qpos.tolist()
    assert state["ball"]["z"] == data.qpos[2] and state["sensors"]["speed"] == data.qvel[6]
    assert state["world"]["contacts"] == 1


@pytest.mark.parametrize(
    ("script", "options", "impulse"),
    [
        ("0..5 hold D\n0..2 hold A", {"keys": {"D": {"cart/push": 6}, "A": {"cart/push": -1}}}, 30 - 2),
        ("5 value cart/push 1\n9 tap D", {"keys": {"D": {"cart/push": 6}}, "keyframe": "away"}, 20 + 5 + 6),
        ("4 value gain 3", {"control": "mine.py:push"}, 18),
    ],
)
def test_the_cart_gains_the_impulse_over_its_mass(script, options, impulse):
    write("mine.py", "def push(model, data, input): data.ctrl[0] = input.values.get('gain', 0)")
    run = play(script, 10, dt=0.02, **options)
    assert run.states[-1]["cart"]["x.qvel"] == pytest.approx(impulse * 0.02 / 2) and not run.warnings


def test_y_up_turns_the_whole_pose():
    ball = play(y_up=True).states[0]["ball"]
    assert (ball["x"], ball["y"], ball["z"]) == (0.5, 2, -0.25)
    turned = rotation_from_quaternion(*(ball[f"q{axis}"] for axis in "xyzw")) @ (1, 0, 0)
    assert turned == pytest.approx((0, 0, -1))  # MuJoCo's +Y


def test_a_blow_up_shows_and_leaves_no_log_file():
    run = play("", 20, MODEL.replace('type="slide"', 'type="slide" stiffness="1e9" springref="1"'))
    assert not abs(run.states[-1]["cart"]["x"]) < 1e9 and "unstable" in run.warnings[0]
    assert [path.name for path in Path().iterdir()] == ["model.xml"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "modle.xml"}, "options.model: .*modle.xml"),
        ({"text": MODEL.replace("<freejoint", "<frejoint")}, "model.xml: .*frejoint.*line 8"),
        ({"keyframe": "awya"}, "Did you mean 'away'"),
        ({"camera": 1}, "no camera 1"),
        ({"camera": {"track": "bal"}}, "camera.track: .*Did you mean 'ball'"),
        ({"camera": {"azimut": 1}}, "Did you mean 'azimuth'"),
        ({"keys": {"D": {"push": 1}}}, "keys.D: .*cart/push"),
        ({"keys": {"D": 1}}, "keys.D: expected a table"),
        ({"script": "0 value push 1"}, "no actuator.*cart/push"),
    ],
)
def test_what_is_wrong_is_named(options, message):
    with pytest.raises(InputError, match=message):
        play(ticks=1, **options)


@pytest.mark.parametrize(
    "through", [pytest.param("", marks=pytest.mark.gl), pytest.param("osmesa", marks=pytest.mark.slow)]
)
def test_depth_and_ids_agree_with_a_ray_caster(through):
    if through and not ctypes.util.find_library("OSMesa"):
        missing("there is no OSMesa")
    os.environ["MUJOCO_GL"] = through
    (picture,) = play(render=True, camera="above", size=(700, 100), apart=True).pictures
    y, x = (np.mgrid[:100, :700] - np.reshape((49.5, 349.5), (2, 1, 1))) * math.tan(math.pi / 6) / 50
    y = -y
    lengths, middle = x * x + y * y + 1, 0.5 * x + 0.25 * y + 3
    half = middle**2 - lengths * (0.25 + 0.0625 + 9 - 0.25)
    ball = (middle - np.sqrt(np.abs(half))) / lengths
    box = (np.abs(4.7 * x + 1) < 0.3) & (np.abs(4.7 * y + 1) < 0.3)
    hits = [half > 0, box, (np.abs(5 * x) < 2) & (np.abs(5 * y) < 2)]
    names = np.vectorize(lambda label: picture["names"].get(label, ""))(picture["ids"])
    right = names == np.select(hits, ["ball", "box", "floor"], "")
    assert (~right).sum() < 150 and set(names.flat) == {"ball", "box", "floor", ""}
    depth = np.select(hits, [ball, 4.7, 5], np.inf)
    assert np.isclose(picture["depth"], depth, rtol=0, atol=0.02)[right].mean() > 0.997
    assert picture["color"][names == "ball"].mean(axis=0).argmax() == 0


def test_without_gl_there_is_a_remedy():
    os.environ["MUJOCO_GL"] = "disable"
    with pytest.raises(SetupError, match=r"MuJoCo cannot draw.*render = false"):
        play(render=True, apart=True)
