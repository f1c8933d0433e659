import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.base.errors import InputError
from tests.support.models import MID_GREY, SQUARE, corners, fronts, load, ply, png

pytestmark = pytest.mark.filterwarnings("error")
each_encoding = pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])

XYZ = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
INDICES = "property list uchar int vertex_indices"
VERTICES = [("3f", *point) for point in SQUARE]
HALVES = [("B3i", 3, 0, 1, 2), ("B3i", 3, 0, 2, 3)]
TWO_FACES = f"{XYZ}element face 2\n{INDICES}"


@each_encoding
def test_mixed_polygons_among_other_properties_and_elements(tmp_path, encoding):
    header = (
        "Created by a modeller\nelement camera 1\nproperty double focal\nelement nothing 0\nproperty int n\n"
        "element vertex 4\nproperty short z\nproperty double y\nproperty uchar quality\nproperty float32 x\n"
        "element face 3\nproperty uchar flags\nproperty list ushort uint vertex_index\nproperty float weight"
    )
    vertices = [("hdBf", -2, y, 7, x) for x, y, _ in SQUARE]
    faces = [("BH3If", 9, 3, 0, 1, 2, 0.5), ("BH4If", 9, 4, 3, 2, 1, 0, 0.5), ("BH3If", 9, 3, 1, 2, 3, 0.5)]
    model = load(tmp_path, {"a.ply": ply(encoding, header, ("d", 35.0), *vertices, *faces)})
    assert (corners(model) == np.add(SQUARE, (0, 0, -2))[[(0, 1, 2), (3, 2, 1), (3, 1, 0), (1, 2, 3)], :]).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ascii_as_editors_save_it(tmp_path, encoding):
    text = ply("ascii", f"comment Modèle\n{TWO_FACES}", *VERTICES, *HALVES).decode().replace("\n", " \r\n\r\n")
    assert fronts(load(tmp_path, {"a.ply": text.encode(encoding)})).tolist() == [[0, 0, 0.5]] * 2


@each_encoding
@pytest.mark.parametrize(("kind", "code", "white"), [("uchar", "B", 255), ("float", "f", 1.0), ("ushort", "H", 65535)])
def test_vertex_colours_normals_and_coordinates(tmp_path, encoding, kind, code, white):
    extra = "".join(f"property float {name}\n" for name in ("nx", "ny", "nz", "s", "t"))
    extra += "".join(f"property {kind} {name}\n" for name in ("red", "green", "blue", "alpha"))
    half = 0.5 if kind == "float" else white // 2
    vertices = [(f"8f4{code}", *point, 3, 0, 0, 0.5, 0.25, white, half, 0, half) for point in SQUARE]
    model = load(tmp_path, {"a.ply": ply(encoding, f"{XYZ}{extra}element face 2\n{INDICES}", *vertices, *HALVES)})
    (part,) = model.parts
    assert_allclose(part.mesh.colors, [(1, MID_GREY, 0, 0.5)] * 4, atol=0.002)
    assert (part.mesh.normals == (1, 0, 0)).all() and (part.mesh.uvs == (0.5, 0.75)).all()
    assert part.material.alpha_mode == "blend"


@each_encoding
def test_coordinates_textures_and_colours_of_faces(tmp_path, encoding):
    header = f"comment TextureFile Old Wood.png\ncomment TextureFile b.png\n{TWO_FACES}\n"
    header += "property list uchar float texcoord\nproperty int texnumber\nproperty uchar r\nproperty uchar g\n"
    faces = [
        ("B3iB6fi3B", 3, 0, 1, 2, 6, 0, 0, 1, 0, 1, 1, 0, 255, 0, 0),
        ("B3iB6fi3B", 3, 0, 2, 3, 6, 2, 0, 3, 0, 4, 0, 1, 0, 0, 255),
    ]
    content = ply(encoding, header + "property uchar b", *VERTICES, *faces)
    model = load(tmp_path, {"a.ply": content, "Old Wood.png": png(), "b.png": png([(1, 2, 3, 255)])})
    assert corners(model, "uvs").tolist() == [[[0, 1], [1, 1], [1, 0]], [[2, 1], [3, 1], [4, 1]]]
    assert corners(model, "colors").tolist() == [[[1, 0, 0, 1]] * 3, [[0, 0, 1, 1]] * 3]
    assert [part.material.texture.image.pixels[0, 0, 0] for part in model.parts] == [200, 1]


def test_strips_restart_and_keep_their_winding(tmp_path):
    header = f"{XYZ}element tristrips 1\nproperty list int int vertex_indices"
    model = load(
        tmp_path, {"a.ply": ply("binary_little_endian", header, *VERTICES, ("9i", 8, 0, 1, 3, 2, -1, 2, 1, 0))}
    )
    assert fronts(model)[:, 2].tolist() == [0.5, 0.5, -0.5]


@pytest.mark.parametrize(("height", "vertices"), [(0.1, 4), (5, 6)])
def test_made_normals_are_smooth_except_at_creases(tmp_path, height, vertices):
    content = ply("ascii", TWO_FACES, *VERTICES[:3], ("", 0, 1, height), *HALVES)
    assert len(load(tmp_path, {"a.ply": content}).parts[0].mesh.positions) == vertices


@each_encoding
def test_a_file_cut_anywhere_is_refused(tmp_path, encoding):
    whole = ply(encoding, TWO_FACES, *VERTICES, *HALVES).removesuffix(b"\n")
    for size in range(len(whole)):
        with pytest.raises(InputError):
            load(tmp_path, {"a.ply": whole[:size]})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 0 2 3", "3 0 2 4", "face 1: vertex index 4 is out of range"),
        ("3 0 2 3", "-3 0 2 3", "face 1: -3 cannot be the length"),
        ("1 1 0", "1 1", "line 12: vertex 2 does not have the numbers"),
        ("1 1 0", "1 nan 0", "vertex 2: a coordinate is not finite"),
        ("face 2", "face 1", "line 15: the file holds more data"),
        ("face 2", "face 99999999999", "face 2: the file ends here"),
        ("float y", "real y", "line 5: cannot make sense"),
        ("float y", "float w", "no vertices with the properties x, y and z"),
        ("element face", "element thing", r"no faces \(not drawn: points\)"),
    ],
)
def test_faults_name_the_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, {"a.ply": ply("ascii", TWO_FACES, *VERTICES, *HALVES).decode().replace(old, new)})
