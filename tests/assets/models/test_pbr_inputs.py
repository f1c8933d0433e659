"""What is read only for PBR."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.assets.models import load_model
from simcli.assets.posing import posed
from simcli.base.errors import InputError, SimcliWarning
from simcli.model.rig import Pose
from tests.support.models import OBJ_SQUARE, Gltf, arm, load, png

pytestmark = pytest.mark.filterwarnings("error")

UVS = [[0, 1], [1, 1], [0, 0]]


@pytest.fixture
def read(tmp_path):
    def run(gltf):
        (tmp_path / "a.glb").write_bytes(gltf.glb())
        return load_model(tmp_path / "a.glb", pbr=True)

    return run


def test_each_map_has_its_own_coordinates_sampler_and_colour_space(read):
    gltf = Gltf()
    plain, clamped = gltf.texture(), gltf.texture(sampler=gltf.add("samplers", wrapS=33071))
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"roughnessFactor": 0.25, "metallicRoughnessTexture": {"index": plain}},
        normalTexture={"index": plain, "scale": 2, "extensions": {"KHR_texture_transform": {"scale": [3, 3]}}},
        occlusionTexture={"index": clamped, "texCoord": 1, "strength": 0.5},
        emissiveTexture={"index": plain, "texCoord": 1},
        emissiveFactor=[1, 0.5, 0],
    )
    gltf.mesh(
        attributes={"TEXCOORD_0": gltf.accessor(UVS), "TEXCOORD_1": gltf.accessor(np.add(UVS, 5))}, material=material
    )
    model = read(gltf)
    mesh, pbr = model.parts[0].mesh, model.parts[0].material.pbr
    maps = pbr.metallic_roughness_map, pbr.normal_map, pbr.occlusion_map, pbr.emissive_map
    assert (pbr.metallic, pbr.roughness, pbr.normal_scale, pbr.occlusion_strength) == (1, 0.25, 2, 0.5)
    assert [(mesh.uvs, *mesh.more_uvs)[each.uv_set][1].tolist() for each in maps] == [[1, 1], [3, 3], [6, 6], [6, 6]]
    assert [each.texture.image.linear for each in maps] == [True, True, True, False]
    assert pbr.occlusion_map.texture.wrap_u == "clamp" and pbr.emissive_tint == (1, 0.5, 0) and not model.glow
    assert mesh.tangents.tolist() == [[1, 0, 0, 1]] * 3


def test_the_files_tangents_turn_with_the_skin(read):
    gltf = arm()
    gltf.put("meshes.0.primitives.0.attributes.TANGENT", gltf.accessor([(0, 1, 0, -1)] * 4))
    tangents = posed(read(gltf), Pose(0, 1)).parts[0].mesh.tangents
    assert_allclose(tangents[:2], [(0, 1, 0, -1), (1, 0, 0, -1)], atol=1e-6)


def test_lights_and_cameras_move_with_their_nodes(read):
    gltf = arm()
    spot = {"type": "spot", "intensity": 20, "spot": {"outerConeAngle": math.pi / 6}}
    gltf.put("extensions", {"KHR_lights_punctual": {"lights": [spot]}})
    gltf.put("nodes.1.extensions", {"KHR_lights_punctual": {"light": 0}})
    gltf.put("nodes.0.camera", gltf.add("cameras", type="perspective", perspective={"yfov": math.pi / 4, "znear": 0.5}))
    model = posed(read(gltf), Pose(1, 1))
    (light,), (camera,) = model.lights, model.cameras
    assert (light.kind, light.intensity, light.range, light.cone) == ("spot", 20, None, pytest.approx((0, 30)))
    assert (camera.fov, camera.near, camera.far) == (pytest.approx(45), 0.5, None)
    assert (light.transform[0, 3], camera.transform[0, 3]) == (3, 2)


def test_a_required_refinement_of_a_material_is_only_a_warning(read):
    gltf = arm()
    gltf.put("extensionsRequired", ["KHR_materials_sheen"])
    with pytest.warns(SimcliWarning, match="not drawn: KHR_materials_sheen$"):
        assert read(gltf).parts


def test_an_mtl_gives_metalness_roughness_and_a_normal_map(tmp_path):
    faces = "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1 3/3 4/4\n"
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{OBJ_SQUARE}{faces}")
    (tmp_path / "a.mtl").write_text("newmtl a\nPm 1\nPr 0.3\nnorm n.png\nnewmtl b\nNs 250\n")
    (tmp_path / "n.png").write_bytes(png())
    first, second = load_model(tmp_path / "a.obj", pbr=True).parts
    assert (first.material.pbr.metallic, first.material.pbr.roughness, second.material.pbr.roughness) == (1, 0.3, 0.5)
    assert first.material.pbr.normal_map and first.mesh.tangents.tolist() == [[1, 0, 0, 1]] * 3


def test_an_obj_may_name_texture_coordinates_that_it_lacks_and_does_not_need(tmp_path):
    obj = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1/1 2/2 3/3\n"
    with pytest.warns(SimcliWarning, match="line 6: the faces name texture coordinates"):
        assert load(tmp_path, {"a.obj": obj, "a.mtl": "newmtl m\nKd 1 0 0"}).parts[0].mesh.uvs is None
    with pytest.raises(InputError, match="line 6: the faces name texture coordinates"), pytest.warns(SimcliWarning):
        load(tmp_path, {"a.obj": obj, "a.mtl": "newmtl m\nmap_Kd t.png", "t.png": png()})


@pytest.mark.filterwarnings("ignore:.*not drawn")
def test_generated_tangents_agree_with_those_that_blender_made_by_mikktspace(outside_data, tmp_path):
    path = outside_data / "gltf/NormalTangentMirrorTest/glTF-Binary/NormalTangentMirrorTest.glb"
    (tmp_path / "a.glb").write_bytes(path.read_bytes().replace(b'"TANGENT"', b'"_UNUSED"'))
    theirs, ours = (load_model(file, pbr=True).parts[0].mesh for file in (path, tmp_path / "a.glb"))
    assert_allclose(ours.tangents[ours.triangles], theirs.tangents[theirs.triangles], atol=2e-3)
