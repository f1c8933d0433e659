"""The lights and cameras in a model file."""

import json

import numpy as np
import pytest

from simcli.base.errors import InputError, SimcliWarning
from tests.support import worlds
from tests.support.raycast import to_levels

DOWN = [-(0.5**0.5), 0, 0, 0.5**0.5]
TRIANGLE = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"
RIG = {
    "asset": {"version": "2.0"},
    "extensionsUsed": ["KHR_lights_punctual"],
    "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 2 * np.pi}]}},
    "buffers": [{"uri": TRIANGLE, "byteLength": 36}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "cameras": [{"name": "above", "type": "perspective", "perspective": {"yfov": np.pi / 2, "znear": 0.1}}],
    "nodes": [
        {"mesh": 0, "translation": [0, -5, 0]},
        {"name": "above", "camera": 0, "translation": [0, 3, 0], "rotation": DOWN},
        {"translation": [0, 2, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ],
    "scenes": [{"nodes": [0, 1, 2]}],
}


@pytest.fixture
def scene_with(tmp_path):
    (tmp_path / "rig.gltf").write_text(json.dumps(RIG))
    text = """
    render = {{ size = [9, 9], ambient = 0, shading = "{shading}" }}
    camera = {{ parent = "rig", from_model = {camera} }}
    object = [
        {{ model = "rig.gltf", position = [4, 0, 0], lights = {lights} }},
        {{ shape = "plane", position = [4, 0, 0], scale = 3.5 }},
    ]
    """
    return lambda shading="pbr", camera="0", lights=1: worlds.scene_of(
        text.format(shading=shading, camera=camera, lights=lights), folder=tmp_path
    )


def test_a_files_camera_and_lamp(scene_with):
    frame = worlds.draw(scene_with(camera='"above"'))
    assert frame.depth[4, 4] == pytest.approx(3)
    assert (frame.ids == 2).sum() == 25
    # 2π candela give π / 2 lux at 2 units. Head on, π times the BRDF of rough white is 0.96 + 0.04 / 4.
    assert abs(frame.color[4, 4, 0] - to_levels(0.5 * 0.97)) <= 1


@pytest.mark.parametrize(("keys", "problem"), [({"camera": "1"}, "has no camera 1"), ({"shading": "diffuse"}, "PBR")])
@pytest.mark.filterwarnings("ignore:.*not drawn")
def test_a_camera_that_cannot_be_had(scene_with, keys, problem):
    with pytest.raises(InputError, match=problem):
        scene_with(**keys)


def test_keys_that_need_pbr_say_so():
    with pytest.warns(SimcliWarning, match="roughness has no effect"):
        worlds.scene_of('object = [{ shape = "cube", roughness = 0 }]')
