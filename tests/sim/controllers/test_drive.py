"""`drive`, `chase`, and the ground that they stand on."""

import math

import numpy as np
import pytest

from simcli.base.errors import SimulationError
from simcli.sim.world import World
from tests.support.worlds import path_of, run, scene_of, states_of

HEIGHTS = np.random.default_rng(5).uniform(size=(5, 5)).round(3).tolist()
GROUND = (
    f'[[object]]\nname = "ground"\nshape = "terrain"\nsize = [5, 1, 4]\nheights = {HEIGHTS}\nposition = [0.2, 1, 0]\n'
)
TANK = '[[object]]\nname = "tank"\ncontroller = { type = "drive", forward_speed = 2, turn_left = 50 }\n'


def under(scene, state, x, z):
    """The height and normal of the drawn triangle at a point, by solving for its barycentric weights."""
    mesh, transform = scene.shapes["ground"].model.parts[0].mesh, state["ground"].transform
    for corners in (mesh.positions @ transform[:, :3].T + transform[:, 3])[mesh.triangles]:
        weights = np.linalg.solve([corners[:, 0], corners[:, 2], [1, 1, 1]], [x, z, 1])
        if weights.min() >= -1e-9:
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            return weights @ corners[:, 1], normal / np.linalg.norm(normal)
    return None, None


@pytest.mark.parametrize("placing", ["", "heading = 25\nscale = [1.5, 0.5, 0.8]\n"])
def test_height_queries_return_the_drawn_surface(placing):
    scene = scene_of(GROUND + placing)
    (state,) = states_of(scene, 0)
    world = World(scene, state.entities, 0)
    for x, z in np.random.default_rng(1).uniform(-3, 3, (60, 2)):
        height, normal = under(scene, state, x, z)
        assert world.ground_height(x, z) == pytest.approx(height)
        assert world.ground_normal(x, z) == pytest.approx(normal)


def test_a_cell_is_split_from_its_lowest_x_and_z_to_its_highest():
    scene = scene_of('[[object]]\nshape = "terrain"\nsize = [2, 3, 2]\nheights = [[1, 0], [0, 1]]')
    world = World(scene, states_of(scene, 0)[0].entities, 0)
    assert [world.ground_height(x, z) for x, z in [(-1, -1), (0, 0), (1, -1), (0.5, -0.5)]] == [3, 3, 0, 1.5]


def test_the_tank_follows_its_formula_on_the_surface_and_along_its_normal():
    scene = scene_of(
        GROUND + TANK + "position = [-0.9, 7, -1.31]", "0..70 hold W; 10..60 hold A; 50..80 hold D; 70 press S"
    )
    x, z, heading = -0.9, -1.31, 0.0
    for tick, state in enumerate(states_of(scene, 90)):
        height, normal = under(scene, state, x, z)
        assert state["tank"].position == pytest.approx((x, height, z), abs=1e-12)
        assert state["tank"].angles[0] == pytest.approx(heading)
        assert state["tank"].rotation[:, 1] == pytest.approx(normal)
        heading += (50 * (10 <= tick < 60) - 11.46 * (50 <= tick < 80)) / 60
        stride = (2 if tick < 70 else -0.05) / 60
        x, z = x + stride * math.sin(math.radians(heading)), z + stride * math.cos(math.radians(heading))


def test_the_tank_stays_inside_the_edge():
    assert path_of(run(GROUND + TANK + "heading = 45", "0 press W", 200), "tank")[-1, ::2] == pytest.approx((2.7, 2))


def test_select_keys_hand_over_the_keys():
    scene = '[camera]\ncontroller = "fly"\n' + "".join(
        f'[[object]]\nname = "{name}"\ncontroller = "drive"\n{key}\n'
        for name, key in [("a", 'select_key = "1"'), ("b", "select_key = 2"), ("always", "")]
    )
    states = run(scene, "0 press W; 1 tap 1; 2 tap 2; 3 tap Backquote", 4)
    moving = [{name for name, entity in state.entities.items() if any(entity.velocity)} for state in states[1:]]
    assert moving == [{"always", owner} for owner in ("camera", "a", "b", "camera")]


def test_tilted_ground_is_refused():
    with pytest.raises(SimulationError, match="'ground' is tilted"):
        run(GROUND + "pitch = 10\n" + TANK)


def test_the_chase_camera_stays_above_the_ground_and_faces_its_target():
    camera = (
        '[camera]\ncontroller = { type = "chase", target = "tank", distance = 0.8, height = 0, clearance = 0.05 }\n'
    )
    scene = scene_of(camera + GROUND + TANK + "position = [-1, 0, -1]", "0 press W A")
    lifted = 0
    for state in states_of(scene, 80):
        eye, target = np.array(state["camera"].position), np.array(state["tank"].position)
        assert eye[1] >= under(scene, state, eye[0], eye[2])[0] + 0.05 - 1e-12
        assert state["camera"].rotation[:, 2] == pytest.approx((target - eye) / math.dist(target, eye))
        lifted += eye[1] > target[1] + 0.1
    assert lifted


def test_the_mouse_stays_with_the_camera_unless_the_selected_object_can_use_it():
    scene = '[camera]\ncontroller = { type = "fly", mouse_sensitivity = 1 }\n' + "".join(
        f'[[object]]\nname = "{name}"\ncontroller = {controller}\nselect_key = {key}\n'
        for name, controller, key in [("tank", '"drive"', 1), ("drone", '{ type = "fly", mouse_sensitivity = 1 }', 2)]
    )
    script = "0 tap 1; 1 mouse 1 0; 2 mouse 2 0; 2 tap 2; 2 mouse 4 0; 3 mouse 8 0; 3 tap Backquote; 3 mouse 16 0"
    headings = [(state["camera"].angles[0], state["drone"].angles[0]) for state in run(scene, script, 4)[2:]]
    assert headings == [(-1, 0), (-3, -4), (-19, -12)]
