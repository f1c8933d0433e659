import json
import tomllib

import jsonschema
import numpy as np
import pytest
from PIL import Image

from simcli.base.errors import InputError, SimcliWarning
from simcli.pipeline.loading import bundled_folder, find_scene, load_scene, scene_files
from tests.support.worlds import scene_of

SCENE = '''[[object]]
name = "café crème"
shape = "cube"
[input]
script = """
0\tpress w   # née
1.5s velocity "café crème" 1 2 3
"""
'''


def test_defaults():
    spec = scene_of("[camera]\n[[object]]\n[[light]]").spec
    assert (spec.time.step, spec.time.last_tick, spec.render.size, str(spec.render.background)) == (
        1 / 60,
        119,
        (640, 360),
        "#203040",
    )
    assert (spec.camera.position, spec.camera.fov, spec.camera.near, spec.camera.far) == ((0, 0, 0), 60, 0.1, 1000)
    assert (spec.gravity.G, spec.gravity.integrator, spec.gravity.substeps, spec.object[0].mass) == (
        1,
        "leapfrog",
        1,
        None,
    )


@pytest.mark.parametrize(
    ("clock", "time", "tick"),
    [
        ("", "1.5s", 90),
        ("tick_rate = 10", "0.25s", 3),
        ("tick_rate = 100", "1.005s", 101),
        ("dt = 0.1", ".35s", 4),
        ("", "0.008s", 0),
    ],
)
def test_seconds_round_to_the_nearest_tick_halves_up(clock, time, tick):
    assert scene_of(f"[time]\n{clock}", f"{time} press W").events[0].tick == tick


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_scene_as_windows_editors_save_it(tmp_path, encoding, newline):
    (tmp_path / "ma scène.toml").write_text(SCENE, encoding=encoding, newline=newline)
    events = load_scene(tmp_path / "ma scène.toml").events
    assert [(e.tick, e.verb, e.subject, e.line) for e in events] == [
        (0, "press", "W", 6),
        (90, "velocity", "café crème", 7),
    ]


def test_overrides_reach_any_key():
    overrides = ["camera.fov=40", "object.crate.color=#00ff00", "object[0].position.1=-3", "time.dt=0.5", "sky.stars=9"]
    spec = load_scene("walk", overrides=overrides).spec
    assert (spec.camera.fov, str(spec.object[1].color), spec.object[0].position) == (40, "#00ff00", (0, -3, 0))
    assert (spec.time.step, spec.sky.stars) == (0.5, 9)


def test_a_path_comes_before_a_local_scene_and_that_before_a_bundled_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_scene("walk") == bundled_folder() / "walk.toml"
    (tmp_path / "scenes").mkdir()
    for name in ("scenes/walk.toml", "walk"):
        (tmp_path / name).touch()
        assert find_scene("walk").as_posix() == name


def test_unnamed_objects_get_free_names():
    names = scene_of('[[object]]\nshape = "cube"\n[[object]]\nname = "cube"\n[[object]]').names
    assert names == ("camera", "cube_2", "cube", "object")


@pytest.mark.parametrize(("kind", "white"), [(np.uint8, 255), (np.uint16, 65535)])
def test_a_heightmap_keeps_all_its_bits_and_is_found_in_another_case(tmp_path, kind, white):
    (tmp_path / "Maps").mkdir()
    Image.fromarray(np.array([[0, 1, 2], [3, 4, white]], kind)).save(tmp_path / "Maps/Hills.png")
    with pytest.warns(SimcliWarning, match="is spelled"):
        scene = scene_of(
            "[[object]]\nshape = 'terrain'\nheightmap = 'maps\\hills.PNG'\nsize = [4, 2, 6]", folder=tmp_path
        )
    positions = scene.shapes["terrain"].model.parts[0].mesh.positions
    assert positions[[0, 1, 5]].tolist() == [[-2, 0, -3], [0, 2 / white, -3], [2, 2, 3]]


def test_a_block_field_has_no_gaps_in_its_cliffs(tmp_path):
    (tmp_path / "h.csv").write_text("1;1;1\r\n1;4;1\r\n1;1;-1\r\n")
    shape = scene_of('[[object]]\nshape = "blocks"\nheightmap = "h.csv"', folder=tmp_path).shapes["blocks"]
    centres = shape.model.parts[0].instances.transforms[:, :, 3].tolist()
    assert sorted(y for x, y, z in centres if x == z == 0) == [2, 3, 4]
    assert len(centres) == 3 + 7 * 2


def bodies(folder, text, extra=""):
    (folder / "b.csv").write_text(text, encoding="utf-16")
    return scene_of(f'[[bodies]]\nfile = "b.csv"\n{extra}', folder=folder).body_sets[0]


def test_bodies_from_a_spreadsheet_are_turned_and_moved(tmp_path):
    text = "My cluster;;\r\n\r\nName;Mass;X;Y;Z;VX;VY;VZ\r\nÉtoile;1,500;0;0;2,5;0;0;1\r\n;;;;;;;\r\n;2;0;0;0;0;0;0\r\n"
    found = bodies(tmp_path, text, "heading = 90\nposition = [0, 1, 0]")
    assert (found.name, found.names, found.mass.tolist()) == ("b", ("Étoile", "b.1"), [1.5, 2])
    assert (found.position[0].tolist(), found.velocity[0].tolist()) == ([2.5, 1, 0], [1, 0, 0])


def test_names_from_a_csv_are_mended(tmp_path):
    rows = "".join(f"{name},1,{i},0,0,0,0,0\n" for i, name in enumerate(["=cmd()", "camera", "a", "a", "@"]))
    with pytest.warns(SimcliWarning, match=r"renamed '=cmd\(\)' to 'cmd\(\)'"):
        found = bodies(tmp_path, "name,mass,x,y,z,vx,vy,vz\n" + rows)
    assert found.names == ("cmd()", "camera_2", "a", "a_2", "body")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mas,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0", "no column 'mass'. Did you mean 'mas'"),
        ("mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n-1,0,0,0,0,0,0", "line 3, column mass: the mass is negative"),
        ("mass,x,y,z,vx,vy,vz\n", "no bodies"),
        (
            "name,mass,x,y,z,vx,vy,vz\na,1,0,0,0,0,0,0\nb,2,1,0,0,0,0,0\nTotal,3,1,0,0,0,0,0",
            "line 4: 'Total' looks like",
        ),
    ],
)
def test_bad_bodies(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        bodies(tmp_path, text)


def test_the_schema_takes_the_bundled_scenes_and_refuses_mistakes(simcli):
    schema = json.loads(simcli("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in scene_files(bundled_folder()):
        validator.validate(tomllib.loads(path.read_text(encoding="utf-8")))
    assert validator.is_valid({"camera": {"controller": {"type": "mine.py:Mine", "anything": 1}}})
    for camera in ({"fov": 180}, {"fvo": 1}, {"position": [1, 2]}, {"controller": {"type": "fly", "sped": 1}}):
        assert not validator.is_valid({"camera": camera})


TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.mark.parametrize("space", ["\u202f", "\u3000", "\xa0"])
def test_a_file_name_may_hold_any_kind_of_space(tmp_path, space):
    (tmp_path / f"scan 9.41{space}AM.obj").write_text(TRIANGLE)
    assert load_scene(tmp_path / f"scan 9.41{space}AM.obj").names[1] == f"scan 9.41{space}AM"


def test_a_texture_that_cannot_show_is_warned_of(tmp_path):
    (tmp_path / "bare.obj").write_text(TRIANGLE)
    with pytest.warns(SimcliWarning, match="bare.obj has no texture coordinates"):
        scene_of('[[object]]\nmodel = "bare.obj"\ntexture = { pattern = "checker" }', folder=tmp_path)
