import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.assets.models import lines
from simcli.base.errors import InputError, SimcliWarning
from tests.support.models import MID_GREY, OBJ_SQUARE, corners, fronts, load

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "v 0 0 0\nv 1.5 0 0\nv 1.5 -2.25 0\nf 1 2 3\n"
ROOF = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        ("# Modèle\n" + CLEAN).encode("cp1252"),
        CLEAN.replace(" ", "\t ").replace("\n", " \n\n  "),
        CLEAN.replace(" ", "\u00a0").replace("-", "\u2212"),
        CLEAN.replace(".", ","),
        CLEAN.upper(),
        CLEAN.replace("\n", " # 1/2, v 3\n"),
        "File produced by Modeller 3.1\nversion 2\n" + CLEAN,
        "# from C:\\models\\\n" + CLEAN.replace("f 1 2", "f 1 \\\n 2\\ \n"),
        "f 1 2 3\nv 0 0 0 1\nv +15e-1 0. .0 1\nv 1.5 -2.25E+000 0 1\n",
        CLEAN.replace("1 2 3", "1// 2// 3//"),
        CLEAN.replace("1 2 3", "1/0/0 2/0/0 3/0/0"),
    ],
)
def test_ordinary_spellings_read_like_the_clean_file(tmp_path, content):
    assert corners(load(tmp_path, {"a b.OBJ": content})).tolist() == [[[0, 0, 0], [1.5, 0, 0], [1.5, -2.25, 0]]]


@pytest.mark.parametrize("block", [1, 20, 1 << 20])
def test_negative_indices_count_back_from_their_own_line(tmp_path, monkeypatch, block):
    monkeypatch.setattr(lines, "_BLOCK", block)
    text = "".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nvt 0.{z} 0\nf -3/-1 -2/-1 -1/-1\n" for z in (1, 2, 3))
    model = load(tmp_path, {"a.obj": text})
    assert corners(model)[..., 2].tolist() == [[1] * 3, [2] * 3, [3] * 3]
    assert_allclose(corners(model, "uvs")[:, 0], [[0.1, 1], [0.2, 1], [0.3, 1]])
    with pytest.raises(InputError, match="line 16: 'x' is not a number"):
        load(tmp_path, {"a.obj": text + "v 1 x 1"})


def test_a_vertex_is_split_only_where_its_corners_differ(tmp_path):
    model = load(tmp_path, {"a.obj": OBJ_SQUARE + "v 9 9 9\nvn 0 0 5\nf 1/1/1 2/2/1 3/3/1\nf 1/1/1 3/2/1 4/4/1\n"})
    assert len(model.parts[0].mesh.positions) == 5
    assert corners(model, "uvs").tolist() == [[[0, 1], [1, 1], [1, 0]], [[0, 1], [1, 1], [0, 0]]]
    assert (corners(model, "normals") == (0, 0, 1)).all()


@pytest.mark.parametrize(
    ("first", "second", "smooth"),
    [("", "", False), ("s off", "", False), ("s 0", "", False), ("s 1", "", True), ("s 1", "s 2", False)],
)
def test_smoothing_groups_decide_whether_a_ridge_is_round(tmp_path, first, second, smooth):
    normals = corners(load(tmp_path, {"a.obj": f"{ROOF}{first}\nf 1 2 3\n{second}\nf 2 1 4\n"}), "normals")
    slope = np.sqrt([0.5, 0.5, 0])
    assert_allclose(normals[0], [(0, 1, 0), (0, 1, 0), slope] if smooth else [slope] * 3, atol=1e-7)


@pytest.mark.parametrize("normal", ["0 0 0", "nan nan nan", "-1.#IND00 -1.#IND00 1.#QNAN0", "-nan(ind) 0 0"])
def test_only_missing_and_broken_normals_are_made(tmp_path, normal):
    model = load(tmp_path, {"a.obj": f"{OBJ_SQUARE}vn {normal}\nvn 2 0 0\nf 1//1 2//1 3//2\nf 1 3 4\n"})
    assert corners(model, "normals").tolist() == [[[0, 0, 1], [0, 0, 1], [1, 0, 0]], [[0, 0, 1]] * 3]


@pytest.mark.parametrize("color", ["1 0.5 0", "255 127.5 0"])
def test_vertex_colours_are_srgb(tmp_path, color):
    model = load(tmp_path, {"a.obj": f"v 0 0 0 {color}\nv 1 0 0\nv 0 1 0 1\nf 1 2 3\n"})
    assert_allclose(corners(model, "colors")[0], [(1, MID_GREY, 0, 1), (1, 1, 1, 1), (1, 1, 1, 1)], atol=1e-7)


def test_what_is_not_drawn_is_said_once(tmp_path):
    with pytest.warns(SimcliWarning, match="not drawn: lines, points$") as caught:
        model = load(tmp_path, {"a.obj": OBJ_SQUARE + "l 1 2\nl 2 3\np 1\nf 1 2 3 4\n"})
    assert len(caught) == 1
    assert fronts(model).tolist() == [[0, 0, 0.5]] * 2


def test_a_vertex_that_is_skipped_is_mentioned(tmp_path):
    with pytest.warns(SimcliWarning, match="line 1: skipped"):
        load(tmp_path, {"a.obj": "v1.0 2 3\n" + CLEAN})


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("f 1 2 5", "line 9: vertex index 5 is out of range: the file has 4"),
        ("f 0 1 2", "line 9: vertex index 0"),
        ("f 1 2 -5\nv 0 0 0", "line 9: vertex index -5 .* 4 before this line"),
        ("f 1/1 2/2 3/7", "line 9: texture coordinate index 7"),
        ("f 1//1 2//1 3//1", "line 9: normal index 1"),
        ("f 1 \\\n2 3\nf 1 2", "line 11: a face needs 3 corners"),
        ("f 1/1 2/2 3", "line 9: the corners"),
        ("f 1 2 2.5", "line 9: 2.5 cannot be an index"),
        ("f 1 2 99999999999999999999", "line 9: 1e.20 cannot be an index"),
        ("v 1 2", "line 9: a vertex needs at least 3"),
        ("v", "line 9: a vertex needs at least 3"),
        ("v 1 2 nan", "line 9: a coordinate is not finite"),
        ("v 1 2 1_0", "line 9: '1_0' is not a number"),
        ("v 1,234 2.5 3", "line 9: '1,234' is not a number. Write decimal points"),
        ("p 1", r"no faces \(not drawn: points\)"),
    ],
)
def test_faults_name_the_file_and_the_line(tmp_path, ending, message):
    with pytest.raises(InputError, match=rf"a\.obj: .*{message}"):
        load(tmp_path, {"a.obj": OBJ_SQUARE + ending})
