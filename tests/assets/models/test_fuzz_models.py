import contextlib
import json
import random
import tracemalloc

import numpy as np
import pytest

from simcli.assets.models import ModelFile
from simcli.assets.models.inventory import inventory_of
from simcli.assets.posing import posed
from simcli.base.errors import InputError
from simcli.model.rig import Pose
from tests.support.compressed import in_draco, in_meshopt
from tests.support.fuzz import cases, mutations
from tests.support.models import SQUARE, TRIANGLE, Gltf, arm, ascii_stl, binary_stl, check_invariants, ply, png

pytestmark = pytest.mark.filterwarnings("error", "ignore::simcli.base.errors.SimcliWarning")

OBJ = b"""mtllib a.mtl
v 0 0 0 1 0 0\nv 2 0 0\nv 2 2.5 0\nv 1 1 0\nv 0 2 0
vt 0 0\nvt 1 0.5\nvn 0 0 1
s 1\nusemtl m\nf 1/1/1 2/2/1 \\\n 3/1/1
s off\nf -1//1 -5//1 -4//1 -3//1 -2//1\nl 1 2
"""
MTL = b"newmtl m\nKd 0.5 1 0\nKe 1\nd 0.5\nTr 0.5\nmap_Kd -s 2 2 -o 1 -clamp on t.png\nmap_d t.png\nmap_Ke t.png\n"
ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 0.5, 5121, 5126, 65535, 1 << 31, 1 << 64, 1e30, 1e308, float("nan")]
ODD_VALUES += ["", "VEC2", "data:,", "\0", "\ud800", [], [0], [0, 0], [[]], [{}], {}, {"index": 0}]


def ply_seeds():
    header = "comment TextureFile t.png\nelement vertex 4\n" + "".join(f"property float {name}\n" for name in "xyzst")
    faces = "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n"
    faces += "".join(f"property uchar {name}\n" for name in ("texnumber", "red", "green", "blue"))
    vertices = [("5f", *point, 0.5, 1) for point in SQUARE]
    records = [("B3iB6f4B", 3, 0, 1, 2, 6, *range(6), 0, 9, 8, 7), ("B4iB4B", 4, 0, 1, 2, 3, 0, 0, 1, 2, 3)]
    seeds = [ply(kind, header + faces, *vertices, *records) for kind in ("ascii", "binary_big_endian")]
    strips = "element tristrips 1\nproperty list int int vertex_indices"
    return [*seeds, ply("ascii", header + strips, *vertices, ("", 5, 0, 1, 3, 2, -1))]


def gltf_seed():
    gltf = Gltf()
    use = {"index": gltf.texture(sampler=gltf.add("samplers", minFilter=9729, wrapS=33071)), "texCoord": 0}
    use["extensions"] = {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2]}}
    surface = {"baseColorTexture": use, "baseColorFactor": [1, 1, 1, 1]}
    gltf.add("materials", pbrMetallicRoughness=surface, emissiveTexture=use, emissiveFactor=[1, 0, 0], alphaMode="MASK")
    places = {"bufferView": gltf.view(bytes([1])), "componentType": 5121}
    sparse = {"count": 1, "indices": places, "values": {"bufferView": gltf.view(bytes(12))}}
    vectors = gltf.accessor(np.ones((4, 3)), sparse=sparse)
    attributes = {"NORMAL": vectors, "COLOR_0": vectors}
    attributes["TEXCOORD_0"] = gltf.accessor(np.ones((4, 2)), "u1", normalized=True)
    indices = gltf.accessor([0, 1, 3, 2], "u2")
    mesh = gltf.mesh(SQUARE, attributes, indices=indices, mode=5, material=0, targets=[{"POSITION": vectors}])
    gltf.json["bufferViews"][-1]["byteStride"] = 12
    instances = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": vectors}}}
    child = gltf.add("nodes", mesh=mesh, rotation=[0, 1, 0, 0], scale=[-1, 1, 1], weights=[1], extensions=instances)
    gltf.add("scenes", nodes=[gltf.add("nodes", children=[child], matrix=np.eye(4).ravel().tolist())])
    return gltf


def structural_mutations(text, count):
    def slots(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from slots(value[key])

    chance = random.Random(0)
    for _ in range(count):
        document = json.loads(text)
        for owner, key in chance.sample(list(slots(document)), chance.choice((1, 1, 2))):
            owner[key] = chance.choice(ODD_VALUES)
        yield json.dumps(document).encode()


SEEDS = {
    "a.obj": [OBJ],
    "a.mtl": [MTL],
    "a.stl": [ascii_stl(TRIANGLE, SQUARE).encode(), binary_stl(TRIANGLE, TRIANGLE, header=b"COLOR=abcd")],
    "a.ply": ply_seeds(),
    "a.glb": [gltf_seed().glb(), gltf_seed().text()],
    "a.gltf": [gltf_seed().text()],
    "rig.gltf": [arm().text()],
    "packed.glb": [in_draco().glb(), in_meshopt().glb()],
}


def fuzz(folder, name, count):
    for support, content in (("a.obj", OBJ), ("a.mtl", MTL), ("t.png", png())):
        (folder / support).write_bytes(content)
    seeds, loaded = SEEDS[name], 0
    changed = structural_mutations(seeds[0], count) if name.endswith(".gltf") else mutations(seeds, count)
    for content in [*seeds, *changed]:
        (folder / name).write_bytes(content)
        with contextlib.nullcontext() if content in seeds else contextlib.suppress(InputError):
            file = ModelFile(folder / name.replace("mtl", "obj"), pbr=loaded % 2 == 1)
            check_invariants(model := file.model())
            if loaded % 4 < 2:  # under both kinds of shading
                json.dumps(inventory_of(file), allow_nan=False)
            for clip in range(len(model.rig.clips) if model.rig else 0):
                check_invariants(posed(model, Pose(clip, 0.4)))
            loaded += 1
    assert count / 50 < loaded < count


@pytest.mark.parametrize("count", [30, pytest.param(cases(500), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files_give_a_sound_model_or_a_message(tmp_path, name, count):
    fuzz(tmp_path, name, count)


@pytest.mark.slow
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files_take_little_memory(tmp_path, name):
    tracemalloc.start()
    try:
        fuzz(tmp_path, name, cases(100))
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
