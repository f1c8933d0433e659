import base64
import io
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from simcli.base.errors import InputError
from simcli.model.geometry import Material
from tests.support.models import Gltf, corners, load, png

pytestmark = pytest.mark.filterwarnings("ignore:.*not drawn")

UVS = [[0, 0], [1, 0], [0, 1]]


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def dress(tmp_path, gltf):
    def run(**material):
        sets = {"TEXCOORD_0": gltf.accessor(UVS), "TEXCOORD_1": gltf.accessor(np.add(UVS, 5))}
        gltf.mesh(attributes=sets, material=gltf.add("materials", **material))
        return load(tmp_path, {"a.glb": gltf.glb()})

    return run


def base(index, **use):
    return {"baseColorTexture": {"index": index, **use}}


def test_factors_are_linear_already(dress):
    model = dress(
        pbrMetallicRoughness={"baseColorFactor": [0.5, 0.25, 1, 0.75]},
        emissiveFactor=[0.1, 0, 0],
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
        alphaMode="MASK",
        alphaCutoff=0.3,
        doubleSided=True,
    )
    expected = Material((0.5, 0.25, 1, 0.75), None, (0.2, 0, 0), double_sided=True, alpha_mode="mask", alpha_cutoff=0.3)
    assert model.parts[0].material == expected


def test_unlit_ignores_emission(dress):
    assert dress(emissiveFactor=[1, 1, 1], extensions={"KHR_materials_unlit": {}}).parts[0].material == Material(
        unlit=True
    )


def test_specular_glossiness_gives_its_diffuse_part(gltf, dress):
    extension = {"diffuseFactor": [0, 1, 0, 1], "diffuseTexture": {"index": gltf.texture()}}
    material = dress(extensions={"KHR_materials_pbrSpecularGlossiness": extension}).parts[0].material
    assert material.color == (0, 1, 0, 1) and material.texture.image.pixels[0, 0, 0] == 200


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({}, ("linear", "linear", "linear", "repeat", "repeat")),
        ({"magFilter": 9728, "minFilter": 9729, "wrapS": 33071}, ("nearest", "linear", None, "clamp", "repeat")),
        ({"minFilter": 9986, "wrapT": 33648}, ("linear", "nearest", "linear", "repeat", "mirror")),
    ],
)
def test_samplers(gltf, dress, sampler, expected):
    index = gltf.texture(sampler=gltf.add("samplers", **sampler))
    texture = dress(pbrMetallicRoughness=base(index)).parts[0].material.texture
    assert (texture.magnify, texture.minify, texture.mipmap, texture.wrap_u, texture.wrap_v) == expected


def test_a_texture_transform_scales_then_turns_then_moves_the_chosen_set(gltf, dress):
    transform = {"scale": [2, 3], "rotation": math.pi / 2, "offset": [10, 20], "texCoord": 0}
    model = dress(
        pbrMetallicRoughness=base(gltf.texture(), texCoord=1, extensions={"KHR_texture_transform": transform})
    )
    assert_allclose(corners(model, "uvs")[0], [(10, 20), (10, 18), (13, 20)])


def test_an_emissive_texture_glows_on_its_own_coordinates(gltf, dress):
    emission = {"emissiveFactor": [1, 0.5, 0], "emissiveTexture": {"index": gltf.texture(), "texCoord": 1}}
    model = dress(pbrMetallicRoughness=base(gltf.texture()), **emission)
    (part,), (glow,) = model.parts, model.glow
    assert glow.mesh.positions is part.mesh.positions and glow.mesh.triangles is part.mesh.triangles
    assert part.mesh.uvs.tolist() == UVS and (glow.mesh.uvs == part.mesh.uvs + 5).all()
    assert glow.material == Material((1, 0.5, 0, 1), part.material.texture, unlit=True, alpha_mode="add")
    assert part.material.emissive == (0, 0, 0)


@pytest.mark.parametrize(("mode", "alphas"), [("OPAQUE", [255]), ("MASK", [0, 255]), ("BLEND", [100, 200])])
def test_a_glow_takes_the_alpha_of_its_surface(gltf, dress, mode, alphas):
    model = dress(
        pbrMetallicRoughness=base(gltf.texture(png([(0, 0, 0, 100), (0, 0, 0, 200)]))),
        emissiveTexture={"index": gltf.texture(png([(1, 2, 3, 4)]))},
        emissiveFactor=[1, 1, 1],
        alphaMode=mode,
    )
    assert model.glow[0].material.texture.image.pixels.tolist() == [[[1, 2, 3, alpha] for alpha in alphas]]


def test_webp_in_a_data_uri(gltf, dress):
    Image.new("RGB", (2, 1), (9, 8, 7)).save(file := io.BytesIO(), "WEBP", lossless=True)
    image = gltf.add("images", uri="data:image/webp;base64," + base64.b64encode(file.getvalue()).decode())
    gltf.json["extensionsRequired"] = ["EXT_texture_webp"]
    model = dress(pbrMetallicRoughness=base(gltf.add("textures", extensions={"EXT_texture_webp": {"source": image}})))
    assert model.parts[0].material.texture.image.pixels.tolist() == [[[9, 8, 7, 255]] * 2]


def test_see_through_copies_stay_apart_for_sorting(gltf, dress):
    gltf.json["nodes"] = [{"mesh": 0, "translation": [0, 0, z]} for z in range(3)]
    assert len(dress(alphaMode="BLEND").parts) == 3


def test_a_broken_image_is_named(gltf, dress):
    with pytest.raises(InputError, match=r"a\.glb: images\[0\]: "):
        dress(pbrMetallicRoughness=base(gltf.texture(png()[:40])))


def test_a_mesh_without_a_texture_keeps_its_first_coordinates(dress):
    assert corners(dress(), "uvs").tolist() == [UVS]
