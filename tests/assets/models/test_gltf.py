import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.base.errors import InputError, SimcliWarning
from tests.support.models import SQUARE, TRIANGLE, Gltf, corners, fronts, load

pytestmark = pytest.mark.filterwarnings("error")

QUARTER_ABOUT_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def read(tmp_path, gltf):
    return lambda: load(tmp_path, {"a.glb": gltf.glb()})


def test_buffers_embedded_beside_and_in_a_glb(tmp_path, gltf):
    gltf.mesh()
    forms = [{"a.glb": gltf.glb()}, {"a.gltf": gltf.text()}, {"a.gltf": gltf.text().decode().encode("utf-16")}]
    gltf.add("buffers", uri="my%20data/%C3%A9.bin")
    for files in [*forms, {"a.gltf": gltf.text(), "my data/é.bin": gltf.buffer}]:
        model = load(tmp_path, files)
        assert corners(model).tolist() == [TRIANGLE]
        assert (corners(model, "normals") == (0, 0, 1)).all()


def test_nodes_scale_then_turn_then_move_inside_their_parents(gltf, read):
    child = gltf.add("nodes", mesh=gltf.mesh(), scale=[2, 3, 1], rotation=QUARTER_ABOUT_Z, translation=[1, 0, 0])
    gltf.add("nodes", children=[child], matrix=[0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 10, 20, 30, 1])
    assert_allclose(corners(read()), [[(10, 20, 29), (10, 22, 29), (10, 20, 32)]])


def test_mirrored_and_stretched_copies_keep_their_fronts_and_normals(gltf, read):
    mesh = gltf.mesh(np.eye(3), {"NORMAL": gltf.accessor(np.ones((3, 3)))})
    for scale in ([1, 2, 4], [-1, 2, 4], [-1, -1, 1]):
        gltf.add("nodes", mesh=mesh, scale=scale)
    model = read()
    outwards = np.array([(4, 2, 1), (-4, 2, 1), (-1, -1, 1)])
    outwards = outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    assert_allclose(corners(model, "normals")[:, 0], outwards, rtol=1e-6)
    assert_allclose(fronts(model) / np.linalg.norm(fronts(model), axis=1, keepdims=True), outwards)


def test_only_what_the_default_scene_shows_is_drawn(gltf, read):
    nodes = [gltf.add("nodes", mesh=gltf.mesh(), translation=[0, 0, z]) for z in range(3)]
    gltf.json["nodes"][2]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    gltf.json |= {"scenes": [{"nodes": nodes[:1]}, {"nodes": nodes[1:]}], "scene": 1}
    with pytest.warns(SimcliWarning, match="the other scenes"):
        assert corners(read())[:, 0, 2].tolist() == [1]


def test_gpu_instances(gltf, read):
    attributes = {"TRANSLATION": [(0, 0, 1), (0, 0, 2)], "ROTATION": [(0, 0, 0, 1), QUARTER_ABOUT_Z]}
    extension = {"attributes": {name: gltf.accessor(values) for name, values in attributes.items()}}
    gltf.add("nodes", mesh=gltf.mesh(), scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": extension})
    assert_allclose(corners(read())[:, 1], [(2, 0, 2), (0, 2, 4)], atol=1e-6)


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
@pytest.mark.parametrize("kind", ["u1", "u2", "u4", None])
def test_lists_strips_and_fans_all_face_forwards(gltf, read, mode, order, kind):
    if kind:
        gltf.mesh([*SQUARE, (9, 9, 9)], mode=mode, indices=gltf.accessor(order, kind))
    else:
        gltf.mesh(np.array(SQUARE)[order], mode=mode)
    model = read()
    assert fronts(model).tolist() == [[0, 0, 0.5]] * 2
    assert_allclose(corners(model).mean(axis=(0, 1)), (0.5, 0.5, 0))
    assert model.parts[0].mesh.bounds.tolist() == [[0, 0, 0], [1, 1, 0]]


def test_interleaved_quantised_and_normalised_attributes(gltf, read):
    vertices = np.zeros(3, [("position", "<i2", 4), ("normal", "i1", 4), ("color", "u1", 4)])
    vertices["position"][:, :3] = np.array(TRIANGLE) * -300
    vertices["normal"], vertices["color"] = (-128, 127, 0, 0), (255, 51, 0, 102)
    shared = {"bufferView": gltf.view(vertices.tobytes(), byteStride=16), "count": 3}
    attributes = {
        "POSITION": gltf.add("accessors", **shared, componentType=5122, type="VEC3"),
        "NORMAL": gltf.add("accessors", **shared, componentType=5120, type="VEC3", byteOffset=8, normalized=True),
        "COLOR_0": gltf.add("accessors", **shared, componentType=5121, type="VEC4", byteOffset=12, normalized=True),
    }
    gltf.add("meshes", primitives=[{"attributes": attributes}])
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    mesh = read().parts[0].mesh
    assert (mesh.positions == np.array(TRIANGLE) * -300).all()
    assert_allclose(mesh.normals[0], (-math.sqrt(0.5), math.sqrt(0.5), 0))
    assert_allclose(mesh.colors[0], (1, 0.2, 0, 0.4))


@pytest.mark.parametrize(("node", "height"), [({}, 4), ({"weights": [0.25]}, 2)])
def test_a_sparse_morph_target_at_its_default_weight(gltf, read, node, height):
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([0, 0, 8], "<f4").tobytes())},
    }
    target = gltf.add("accessors", componentType=5126, type="VEC3", count=3, sparse=sparse)
    gltf.add("nodes", mesh=gltf.mesh(targets=[{"POSITION": target}]), **node)
    gltf.json["meshes"][0]["weights"] = [0.5]
    assert corners(read())[0, :, 2].tolist() == [0, 0, height]


def test_what_is_not_drawn_is_said_once(gltf, read):
    for mode in (0, 1, 3, 4, 4):
        gltf.add("nodes", mesh=gltf.mesh(mode=mode, material=gltf.add("materials")))
    with pytest.warns(SimcliWarning, match="not drawn: lines, metalness, points$") as caught:
        assert len(corners(read())) == 2
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("extensionsRequired", ["EXT_mesh_unheard_of"], "needs EXT_mesh_unheard_of"),
        ("asset.version", "1.0", "this is glTF 1.0"),
        ("nodes.0.mesh", 7, r"nodes\[0\].mesh: index 7 is out of range: the file has 1 meshes"),
        ("nodes.0.mesh", -1, r"nodes\[0\].mesh: this must be a whole number"),
        ("nodes.0.scale", [1, 1], r"nodes\[0\].scale: this must be an array of 3 finite numbers"),
        ("nodes.0.children", [0], r"nodes\[0\].children: node 0 .* its own ancestor"),
        ("nodes.0.scale", [1e30, 1, 1], "grows past"),
        ("accessors.0.count", 2, r"accessors\[0\].count: 2 corners"),
        ("accessors.1.count", 2, r"accessors\[0\]: index 2 at element 2 is out of range"),
        ("accessors.1.count", 4, r"accessors\[1\]: its 4 elements end at byte 48"),
        ("accessors.1.type", "VEC2", r"accessors\[1\].type: this must be one of VEC3"),
        ("accessors.1", {"componentType": 5126, "type": "VEC3", "count": 1 << 40}, "far more than the file has"),
        ("accessors.0.count", 3 << 40, "triangles is over the limit"),
        ("bufferViews.1.byteLength", 99, r"bufferViews\[1\]: the view ends at byte 103"),
        ("bufferViews.1.byteStride", 4, "byteStride of 4 is too small"),
        ("buffers", [{"byteLength": 99}], r"buffers\[0\]: the buffer has 40 bytes"),
    ],
)
def test_faults_name_the_place(gltf, read, path, value, message):
    gltf.add("nodes", mesh=gltf.mesh(np.eye(3) * 2, indices=gltf.accessor([0, 1, 2], "u1")))
    gltf.put(path, value)
    with pytest.raises(InputError, match=message):
        read()


def test_a_glb_cut_anywhere_is_refused(tmp_path, gltf):
    gltf.mesh()
    whole = gltf.glb()
    for size in range(len(whole)):
        with pytest.raises(InputError):
            load(tmp_path, {"a.glb": whole[:size]})


@pytest.mark.parametrize(("levels", "children", "message"), [(60, 2, "second parent"), (300, 1, "levels of nesting")])
def test_node_trees_that_double_or_run_deep_are_refused(gltf, read, levels, children, message):
    node = gltf.add("nodes", mesh=gltf.mesh())
    for _ in range(levels):
        node = gltf.add("nodes", children=[node] * children)
    with pytest.raises(InputError, match=message):
        read()


def test_copies_are_counted_before_they_are_made(gltf, read):
    mesh = gltf.mesh(indices=gltf.accessor(np.arange(300_000) % 3, "u1"))
    gltf.json["nodes"] = [{"mesh": mesh}] * 501
    with pytest.raises(InputError, match="50,100,000 triangles is over the limit"):
        read()


def test_deep_json_is_refused(tmp_path):
    with pytest.raises(InputError, match="levels of nesting"):
        load(tmp_path, {"a.gltf": '{"extras": ' + "[" * 100_000})
