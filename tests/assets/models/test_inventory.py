import io

import numpy as np
import pytest
from PIL import Image

from simcli.assets.models import ModelFile
from simcli.assets.models.inventory import inventory_of
from simcli.harness.judge.inventory import changes_between
from tests.support.models import OBJ_SQUARE, SQUARE, Gltf, about_z, arm, png

pytestmark = pytest.mark.filterwarnings("ignore::simcli.base.errors.SimcliWarning")


@pytest.fixture
def changes(tmp_path):
    def listed(content, name):
        (tmp_path / name).write_bytes(content.glb() if isinstance(content, Gltf) else content)
        return inventory_of(ModelFile(tmp_path / name))

    return lambda old, new, name="a.glb": changes_between(listed(old, name), listed(new, name))


def edited(path, value):
    gltf = arm()
    gltf.put(path, value(gltf) if callable(value) else value)
    return gltf


PRIMITIVE = "meshes.0.primitives.0"


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (edited("animations", lambda g: g.json["animations"][1:]), 'clip "Bend" is gone'),
        (edited("animations.0.name", "Flex"), 'clip "Bend" is now called "Flex"'),
        (edited("animations.0.samplers.0.interpolation", "STEP"), 'rotation of "elbow" changed in clip "Bend"'),
        (edited("materials.0.pbrMetallicRoughness.roughnessFactor", 0.05), 'roughness 0.58 -> 0.05 in material "skin"'),
        (edited("materials.0.normalTexture", None), 'normal map is gone in material "skin"'),
        (edited("materials.0.normalTexture.texCoord", 1), "normal map coordinates TEXCOORD_0 -> TEXCOORD_1"),
        (
            edited("materials.0.extensions", {"KHR_materials_ior": {"ior": 2}}),
            "KHR_materials_ior is new, ior is new (2)",
        ),
        (edited("materials.0.extensions", {"ACME_glitter": {"flakes": 3}}), "ACME_glitter is new"),
        (arm(normal_map=(128, 55, 230, 255)), 'normal map has its green flipped in material "skin"'),
        (arm(normal_map=(128, 201, 230, 255)), "normal map changed in its green"),
        (arm(weights=[(0, 0)] * 4), 'vertices without weight 0 -> 4, skin weights changed in mesh "arm"'),
        (arm(weights=[(0, 1), (1, 0), (0, 1), (1, 0)]), 'skin weights changed in mesh "arm"'),
        (arm(size=2), "2× larger"),
        (edited(f"{PRIMITIVE}.targets", []), 'morph target "arm/puff" is gone'),
        (edited(f"{PRIMITIVE}.indices", lambda g: g.accessor([0, 2, 1, 0, 3, 2], "u1")), "turned over"),
        (edited(f"{PRIMITIVE}.indices", lambda g: g.accessor([0, 1, 2], "u1")), "triangles 2 -> 1"),
        (edited("nodes.0.translation", [0, 3, 0]), "moved by [0, 3, 0] from the origin"),
        (edited("nodes.1.rotation", about_z(30)), 'turned by 30° in node "elbow"'),
        (edited("nodes.1.name", "\x1b[2J"), r'node "elbow" is now called "\x1b[2J"'),
        (edited("skins.0.inverseBindMatrices", None), 'bind pose changed in skin "#0"'),
    ],
)
def test_a_change_is_put_in_words(changes, new, words):
    assert words in "; ".join(changes(arm(), new))


def test_a_re_export_has_no_changes(changes):
    """Another order of nodes, joints, clips and triangles; unshared vertices; other types; defaults spelled out."""
    gltf, order = Gltf(), [2, 3, 0, 1, 2, 0]
    Image.new("RGB", (1, 1), (128, 200, 230)).save(image := io.BytesIO(), "WEBP", lossless=True)
    gltf.add(
        "materials",
        name="skin",
        pbrMetallicRoughness={
            "metallicFactor": 0,
            "roughnessFactor": float(np.float32(0.58)),
            "baseColorFactor": [1] * 4,
        },
        normalTexture={"index": gltf.texture(image.getvalue(), sampler=gltf.add("samplers", wrapS=10497)), "scale": 1},
        doubleSided=True,
        alphaMode="OPAQUE",
        extensions={"KHR_materials_ior": {"ior": 1.5}},
    )
    attributes = {
        "WEIGHTS_0": gltf.accessor([(255, 0, 0, 0)] * 6, "u1", normalized=True),
        "JOINTS_0": gltf.accessor([(int(corner in (0, 3)), 1, 1, 1) for corner in order], "u2"),
        "TEXCOORD_0": gltf.accessor(np.array(SQUARE)[order, :2] * 255, "u1", normalized=True),
        "NORMAL": gltf.accessor([(-0.0, 0, 1)] * 6),
    }
    targets = [{"POSITION": gltf.accessor([(0, 0, corner == 2) for corner in order])}]
    mesh = gltf.mesh(np.array(SQUARE)[order], attributes, material=0, targets=targets)
    gltf.json["meshes"][mesh] |= {"name": "arm", "weights": [0], "extras": {"targetNames": ["puff"]}}
    binds = np.array([np.eye(4), np.eye(4)])
    binds[0, 0, 3] = -1
    gltf.add("nodes", name="body", mesh=mesh, skin=gltf.skin([1, 2], binds))
    gltf.add("nodes", name="elbow", matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1.0000001, 0, 0, 1])
    gltf.add("nodes", name="shoulder", children=[1], rotation=[0, 0, 0, -1])
    gltf.add("scenes", name="Scene", nodes=[2, 0])
    gltf.clip("Puff", (0, "weights", [0, 1], [0, 1]))
    gltf.clip("Slide", (2, "translation", [0, 2], [(0, 0, 0), (4, 0, 0)]))
    gltf.clip("Bend", (1, "rotation", [0, 1], [about_z(0), np.negative(about_z(-90))]))
    assert changes(arm(), gltf) == []


def test_what_an_mtl_holds_is_guarded_though_it_is_not_drawn(tmp_path):
    def listed(shininess, bump):
        (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{OBJ_SQUARE}usemtl m\nf 1/1 2/2 3/3\n")
        (tmp_path / "a.mtl").write_text(f"newmtl m\nNi {shininess}\nmap_Bump b.png\n")
        (tmp_path / "b.png").write_bytes(png([(bump,) * 3]))
        return inventory_of(ModelFile(tmp_path / "a.obj"))

    assert changes_between(listed("1.5", 9), listed("1.500  # glass", 9)) == []
    assert changes_between(listed(1.5, 9), listed(2, 8)) == ['map_bump changed, Ni 1.5 -> 2 in material "m"']
