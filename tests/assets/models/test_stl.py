import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.base.errors import InputError, SimcliWarning
from tests.support.models import TRIANGLE, ascii_stl, binary_stl, corners, load

pytestmark = pytest.mark.filterwarnings("error")

FLOOR = [[0, 0, 0], [0, 0, 2.5], [1, 0, 0]]
TEXT, BINARY = ascii_stl(TRIANGLE, FLOOR), binary_stl(TRIANGLE, FLOOR)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.upper().replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace(".", ",").replace(" ", "\t"),
        ascii_stl(TRIANGLE) + ascii_stl() + ascii_stl(FLOOR),
        BINARY,
        BINARY + b"\r\n",
        BINARY[:80] + bytes(4) + BINARY[84:],
        binary_stl(TRIANGLE, FLOOR, header=b"solid facet vertex endsolid\n"),
        binary_stl(TRIANGLE, FLOOR, header=b"solid part", words=[0x2020] * 2) + b"\0",
    ],
)
def test_every_form_gives_the_same_flat_facets(tmp_path, content):
    model = load(tmp_path, {"a.stl": content})
    assert corners(model).tolist() == [TRIANGLE, FLOOR]
    assert corners(model, "normals").tolist() == [[[0, 0, 1]] * 3, [[0, 1, 0]] * 3]
    assert model.parts[0].mesh.colors is None


@pytest.mark.parametrize(
    ("header", "words", "colors"),
    [
        (b"", [0x8000 | 31, 0], [(0, 0, 1), (1, 1, 1)]),
        (b"COLOR=\x00\xff\x00\xff", [31, 0x8000], [(1, 0, 0), (0, 1, 0)]),
        (b"COLOR=\x00\xff\x00\xff", [0, 0], [(0, 1, 0), (0, 1, 0)]),
    ],
)
def test_both_colour_conventions(tmp_path, header, words, colors):
    model = load(tmp_path, {"a.stl": binary_stl(TRIANGLE, FLOOR, header=header, words=words)})
    assert_allclose(corners(model, "colors")[:, 0, :3], colors)


def test_facets_beyond_the_count_are_mentioned(tmp_path):
    with pytest.warns(SimcliWarning, match="after the 2 triangles"):
        load(tmp_path, {"a.stl": BINARY + BINARY[84:]})


@pytest.mark.parametrize("whole", [BINARY, TEXT.rstrip().encode()[:-5]])
def test_a_file_cut_anywhere_is_refused(tmp_path, whole):
    for size in range(len(whole)):
        with pytest.raises(InputError):
            load(tmp_path, {"a.stl": whole[:size]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            BINARY[:80] + b"\xff" * 4 + BINARY[84:],
            "triangle 3: the file ends here, but its header counts 4,294,967,295",
        ),
        (binary_stl(TRIANGLE, np.full((3, 3), np.nan)), "triangle 2: a coordinate is not finite"),
        (ascii_stl(TRIANGLE, FLOOR[:2]), "line 9: this facet has 2 vertices"),
        (TEXT.replace("2.5", "2.5.1"), "line 12: '2.5.1' is not a number"),
    ],
)
def test_faults_name_the_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, {"a.stl": content})
