import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.assets.models import load_model
from simcli.assets.models.summary import summarise
from simcli.assets.posing import posed
from simcli.base.errors import InputError, SimcliWarning
from simcli.model.rig import Pose
from tests.support.models import SQUARE, TRIANGLE, Gltf, about_z, arm, check_invariants, corners, fronts, load

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*not drawn")


@pytest.fixture
def pose(tmp_path):
    def run(gltf, clip=None, time=0.0, **options):
        model = posed(load(tmp_path, {"a.glb": gltf.glb()}, **options), Pose(clip, time))
        check_invariants(model)
        return model

    return run


def points(model):
    return model.parts[0].mesh.positions


def moving(path, times, values, how="LINEAR", **node):
    gltf = Gltf()
    gltf.clip("", (gltf.add("nodes", mesh=gltf.mesh(), **node), path, times, values, how))
    return gltf


@pytest.mark.parametrize(
    ("how", "time", "x"),
    [("LINEAR", 0, 2), ("LINEAR", 1.5, 3), ("LINEAR", 4, 3), ("LINEAR", 9, 0), ("STEP", 2.9, 2), ("STEP", 3, 6)],
)
def test_keys_are_joined_and_held_at_both_ends(pose, how, time, x):
    gltf = moving("translation", [1, 3, 5], [(2, 0, 0), (6, 0, 0), (0, 0, 0)], how)
    assert points(pose(gltf, 0, time))[0].tolist() == [x, 0, 0]


def test_a_cubic_spline_with_the_slopes_of_a_cubic_is_that_cubic(pose):
    keys = [(value, 0, 0) for t in (1, 3) for value in (3 * t * t, t**3, 3 * t * t)]
    gltf = moving("translation", [1, 3], keys, "CUBICSPLINE")
    assert [points(pose(gltf, 0, time))[0, 0] for time in (0, 1.5, 2.25, 4)] == pytest.approx([1, 1.5**3, 2.25**3, 27])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_turn_is_steady_and_takes_the_short_way(pose, sign):
    gltf = moving("rotation", [0, 4], [about_z(0), np.multiply(about_z(120), sign)])
    assert_allclose(points(pose(gltf, 0, 1))[1], (3**0.5 / 2, 0.5, 0), atol=1e-7)


def test_a_clip_keeps_what_it_does_not_name_even_from_a_matrix(pose):
    matrix = [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 7, 7, 7, 1]
    assert_allclose(points(pose(moving("translation", [0], [(0, 0, 5)], matrix=matrix), 0))[1], (0, 2, 5), atol=1e-12)


def test_a_node_that_rests_at_no_size_can_grow_and_mirror(pose):
    model = pose(moving("scale", [0], [(-1, 1, 1)], scale=[0, 0, 0]), 0)
    assert fronts(model).tolist() == [[0, 0, 0.5]] and points(model)[1].tolist() == [-1, 0, 0]


def test_a_skin_blends_its_joints_by_weights_that_need_not_add_up(pose):
    model = pose(arm(weights=[(1, 0), (0, 1), (0, 1), (0.2, 0.2)]), 0, 1)
    assert_allclose(points(model), [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)], atol=1e-7)


def test_eight_joints_to_a_vertex(pose):
    gltf = Gltf()
    joints = [gltf.add("nodes", translation=[0, 0, z]) for z in range(8)]
    attributes = {f"JOINTS_{n}": gltf.accessor([range(4 * n, 4 * n + 4)] * 3, "u2") for n in (0, 1)}
    attributes |= {f"WEIGHTS_{n}": gltf.accessor(np.full((3, 4), 32), "u1", normalized=True) for n in (0, 1)}
    gltf.add("nodes", mesh=gltf.mesh(attributes=attributes), skin=gltf.skin(joints))
    assert points(pose(gltf))[:, 2].tolist() == [3.5] * 3


def test_a_skinned_mesh_stands_where_its_joints_are_and_not_at_its_node(pose):
    gltf = arm()
    gltf.json["nodes"][2] |= {"scale": [0.01] * 3, "rotation": about_z(90)}
    assert_allclose(points(pose(gltf)), SQUARE)
    gltf.put("scenes", [{"nodes": [2]}])  # the joints need not be in the scene
    assert_allclose(points(pose(gltf, 1, 1)), np.add(SQUARE, (2, 0, 0)))


def test_a_skin_in_its_bind_pose_keeps_the_bits_of_the_file(pose):
    gltf = arm()
    gltf.put("nodes.1.translation", [1.000001, 0, 0])
    assert points(pose(gltf)).tolist() == SQUARE


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("scale", [(1, 3, 0.5), (-1, 3, 0.5)])
def test_normals_stay_square_to_a_stretched_or_mirrored_skin(pose, flat, scale):
    gltf = arm()
    gltf.put("nodes.0.rotation", [0.5, 0.1, 0.2, 0.8])
    gltf.add("nodes", children=[0], scale=scale)
    if flat:
        del gltf.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"]
    model = pose(gltf, 1, 1)
    outwards = fronts(model) / np.linalg.norm(fronts(model), axis=1, keepdims=True)
    assert_allclose(corners(model, "normals")[:, 0], outwards, atol=1e-6)
    assert outwards[0, 2] > 0


def test_morphs_come_before_the_skin_and_replace_the_weights_at_rest(pose):
    gltf = arm()
    gltf.put("meshes.0.weights", [0.5])
    gltf.put("nodes.1.scale", [1, 1, 4])
    assert [points(pose(gltf, *moment))[2, 2] for moment in ((), (2, 0), (2, 0.25), (0, 0))] == [2, 0, 1, 2]


def test_each_node_morphs_its_own_copy_and_its_normals(pose):
    gltf = Gltf()
    targets = [{"NORMAL": gltf.accessor([(1, 0, 0)] * 3)}, {"POSITION": gltf.accessor([(0, 0, 1)] * 3)}]
    mesh = gltf.mesh(attributes={"NORMAL": gltf.accessor([(0, 0, 1)] * 3)}, targets=targets)
    gltf.json["nodes"] = [{"mesh": mesh, "weights": [1, 0]} for _ in range(2)]
    gltf.clip("", (1, "weights", [0], [0.75, 2]))
    model = pose(gltf, 0)
    assert corners(model)[:, 0, 2].tolist() == [0, 2]
    assert_allclose(corners(model, "normals")[:, 0], [(0.5**0.5, 0, 0.5**0.5), (0.6, 0, 0.8)], atol=1e-6)


def test_import_options_and_the_glow_follow_a_pose(pose):
    gltf = arm()
    gltf.json["materials"][0] |= {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}
    model = pose(gltf, 1, 1, up="z", scale=2, origin="center", flip_winding=True)
    assert_allclose(model.parts[0].mesh.bounds, [(3, 0, -1), (5, 0, 1)], atol=1e-12)
    assert (fronts(model)[:, 1] < 0).all() and (corners(model, "normals")[..., 1] == -1).all()
    assert np.array_equal(model.glow[0].mesh.positions, points(model))


def test_a_rigid_part_keeps_its_mesh_for_the_back_ends(tmp_path):
    model = load(tmp_path, {"a.glb": moving("translation", [0, 1], [(0, 0, 0), (2, 0, 0)]).glb()})
    early, late = (posed(model, Pose(0, time), instances=True).parts[0] for time in (0.25, 0.5))
    assert early.mesh is late.mesh and late.mesh.positions.tolist() == TRIANGLE
    assert late.instances.transforms[0, :, 3].tolist() == [1, 0, 0]


def test_vertices_without_weight_are_said_to_follow_the_first_joint(pose):
    with pytest.warns(SimcliWarning, match="4 vertices have no weight"):
        assert points(pose(arm(weights=[(0, 0)] * 4), 0, 1)).tolist() == SQUARE


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("skins.0.joints", [0, 9], r"skins\[0\].joints: index 9 is out of range"),
        ("skins.0.joints", [], r"skins\[0\].joints: the skin has no joints"),
        ("skins.0.joints", [0], r"accessors\[2\]: element 1 names joint 1, but the skin has 1"),
        ("skins.0.joints", [0, 1, 2], r"accessors\[7\].count: there are 2 elements where 3"),
        ("nodes.2.skin", 1, r"nodes\[2\].skin: index 1 is out of range"),
        ("meshes.0.primitives.0.attributes.WEIGHTS_0", None, r"attributes.WEIGHTS_0: this is missing"),
        ("meshes.0.primitives.0.attributes.WEIGHTS_0", lambda g: g.accessor(np.full((4, 4), np.nan)), "not finite"),
        ("animations.0.channels.0.sampler", 1, r"animations\[0\].channels\[0\].sampler: index 1"),
        ("animations.0.channels.0.target.node", 3, r"channels\[0\].target.node: index 3"),
        ("animations.0.channels.0.target.path", "spin", r"channels\[0\].target.path: this must be one of"),
        ("animations.0.samplers.0.interpolation", "CUBICSPLINE", r"samplers\[0\].output: .* 2 keyframes need 6"),
        ("animations.0.samplers.0.input", lambda g: g.accessor([1, 0]), r"samplers\[0\].input: .* run backwards"),
        ("animations.0.samplers.0.input", lambda g: g.accessor([0, np.inf]), r"accessors\[\d+\]: element 1 is not"),
        ("animations.1.samplers.0.output", 9, r"accessors\[9\].type: this must be one of VEC3"),
    ],
)
def test_damaged_skins_and_clips_name_their_place(pose, path, value, message):
    gltf = arm()
    gltf.put(path, value(gltf) if callable(value) else value)
    with pytest.raises(InputError, match=message):
        pose(gltf)


def test_keyframes_are_counted_before_they_are_read(pose):
    gltf = arm()
    for accessor in (8, 9):
        gltf.put(f"accessors.{accessor}.count", 1 << 30)
    with pytest.raises(InputError, match=r"animations\[0\].samplers\[0\]: .* over the limit"):
        pose(gltf)


def test_poses_agree_with_three_js(outside_data):
    models = json.loads((outside_data / "gltf/posed.json").read_text())["models"]
    assert models
    for name, poses in models.items():
        model = load_model(outside_data / "gltf" / name)
        for expected in poses:
            summary, bounds = (
                summarise(posed(model, Pose(expected["clip"], expected["time"]))),
                [expected["min"], expected["max"]],
            )
            assert_allclose(summary.bounds, bounds, atol=1e-5 * np.linalg.norm(np.ptp(bounds, axis=0)), err_msg=name)
            assert summary.area == pytest.approx(expected["area"], rel=1e-5), name
