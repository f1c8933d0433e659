import pytest
from numpy.testing import assert_allclose
from PIL import Image

from simcli.base.errors import InputError, SimcliWarning
from tests.support.models import MID_GREY, OBJ_SQUARE, corners, load, png

pytestmark = pytest.mark.filterwarnings("error")

FACE = "f 1/1 2/2 3/3\n"
RED = [[[200, 50, 50, 255]]]


def dressed(folder, statements, **images):
    files = {"a.obj": f"mtllib a.mtl\n{OBJ_SQUARE}usemtl m\n{FACE}", "a.mtl": f"newmtl m\n{statements}\n"}
    return load(folder, files | {f"{name}.png": image for name, image in {"my red": png(), **images}.items()})


def test_faces_take_the_material_in_force_from_any_library(tmp_path):
    uses = "".join(f"usemtl {name}\n{FACE}" for name in ("Material #25", "rosé  RED", "Material #25", "Material #26"))
    files = {
        "a.obj": f"mtllib my one.mtl two.mtl\n{OBJ_SQUARE}{FACE}{uses}mtllib three.mtl\n",
        "my one.mtl": "newmtl Material #25\n\tKd 0.5 # grey\n",
        "two.mtl": "NEWMTL Rosé red\r\nkd 1,0 0 0\r\n".encode("cp1252"),
        "three.mtl": "newmtl Material #26\nKd 0 0 255\n".encode("utf-16"),
    }
    parts = load(tmp_path, files).parts
    assert [len(part.mesh.triangles) for part in parts] == [1, 2, 1, 1]
    assert_allclose([part.material.color[:3] for part in parts], [(1, 1, 1), [MID_GREY] * 3, (1, 0, 0), (0, 0, 1)])


def test_a_material_without_a_name_does_not_change_the_one_before(tmp_path):
    assert dressed(tmp_path, "Kd 1 0 0\nnewmtl\nKd 0 1 0").parts[0].material.color == (1, 0, 0, 1)


@pytest.mark.parametrize(
    ("statements", "alpha"),
    [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("Tr 1.0", 1), ("d 1\nTr 0.5", 1), ("d 0\nTr 0", 1), ("d -halo 0.5", 0.5)],
)
def test_opacity(tmp_path, statements, alpha):
    material = dressed(tmp_path, statements).parts[0].material
    assert (material.color[3], material.alpha_mode) == (alpha, "opaque" if alpha == 1 else "blend")


@pytest.mark.parametrize(("kd", "level"), [("", 1), ("Kd 0 0 0", 1), ("Kd 0.5 0.5 0.5", MID_GREY)])
def test_a_map_is_tinted_by_kd_unless_that_is_black(tmp_path, kd, level):
    material = dressed(tmp_path, f"{kd}\nmap_Kd my red.png").parts[0].material
    assert material.color == pytest.approx((level, level, level, 1))
    assert material.texture.image.pixels.tolist() == RED
    assert (material.texture.minify, material.texture.mipmap, material.texture.wrap_u) == ("linear", "linear", "repeat")


def test_map_options_act_on_the_coordinates_of_the_file(tmp_path):
    model = dressed(tmp_path, "map_Kd -blendu on -s 2 3 -mm 0 1 -o -0.5 0.25 0 -clamp on 2 red.png", **{"2 red": png()})
    in_file = [(-0.5, 0.25), (1.5, 0.25), (1.5, 3.25)]
    assert corners(model, "uvs")[0].tolist() == [[u, 1 - v] for u, v in in_file]
    assert model.parts[0].material.texture.wrap_v == "clamp"


@pytest.mark.parametrize(
    ("mask", "alphas", "mode"),
    [
        ([(0, 0, 0, 255), (255, 255, 255, 255)], [0, 255], "mask"),
        ([(9, 9, 9, 100), (9, 9, 9, 255)], [100, 255], "blend"),
    ],
)
def test_map_d_becomes_the_alpha_of_the_texture(tmp_path, mask, alphas, mode):
    material = dressed(tmp_path, "map_Kd my red.png\nmap_d mask.png", mask=png(mask)).parts[0].material
    assert material.texture.image.pixels.tolist() == [[[200, 50, 50, alpha] for alpha in alphas]]
    assert material.alpha_mode == mode


def test_emission(tmp_path):
    assert dressed(tmp_path, "Ke 17 0.5 0").parts[0].material.emissive == pytest.approx((1, MID_GREY, 0))
    model = dressed(tmp_path, "Ke 0 0 0\nmap_Kd my red.png\nmap_Ke copy.png", copy=png())
    (part,), (glow,) = model.parts, model.glow
    assert (glow.material.color, glow.material.alpha_mode, glow.material.unlit) == ((1, 1, 1, 1), "add", True)
    assert glow.material.texture.image is part.material.texture.image


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("mtllib gone.mtl\nusemtl m", r"line 1: the material library 'gone.mtl' is missing"),
        ("mtllib b.mtl\nusemtl other", "line 2: no MTL file defines the material 'other'"),
        ("mtllib https://example.invalid/b.mtl\nusemtl m", "never fetches"),
    ],
)
def test_an_untidy_library_is_one_warning(tmp_path, start, message):
    with pytest.warns(SimcliWarning, match=message) as caught:
        model = load(tmp_path, {"a.obj": f"{start}\n{OBJ_SQUARE}{FACE}", "b.mtl": "newmtl m\nKd 1 0 0"})
    assert len(caught) == 1
    assert model.parts[0].material.color == (1, 1, 1, 1)


def test_a_library_renamed_with_its_model_is_found(tmp_path):
    with pytest.warns(SimcliWarning, match="Using a.mtl instead"):
        model = load(
            tmp_path, {"a.obj": f"mtllib old.mtl\nusemtl m\n{OBJ_SQUARE}{FACE}", "a.mtl": "newmtl m\nKd 1 0 0"}
        )
    assert model.parts[0].material.color == (1, 0, 0, 1)


def test_images_that_are_not_drawn_need_not_exist(tmp_path):
    with pytest.warns(SimcliWarning, match="not drawn: bump maps"):
        dressed(tmp_path, "map_Kd .\nmap_Bump gone.png\nnewmtl unused\nmap_Kd gone.png")


@pytest.mark.parametrize("statement", ["Kd red", "Kd 1 0", "d nan", "map_Kd gone.png"])
def test_faults_name_the_library_and_the_line(tmp_path, statement):
    with pytest.raises(InputError, match=r"a\.mtl: line 2: "):
        dressed(tmp_path, statement)


def test_a_missing_mask_is_only_a_warning(tmp_path):
    with pytest.warns(SimcliWarning, match="'gone.png' is missing"):
        assert dressed(tmp_path, "map_d gone.png").parts[0].material.alpha_mode == "opaque"


@pytest.mark.parametrize("suffix", ["bmp", "gif", "tga", "tif", "webp"])
def test_other_image_formats(tmp_path, suffix):
    Image.new("RGB", (1, 1), (200, 50, 50)).save(tmp_path / f"red.{suffix}", lossless=True)
    assert dressed(tmp_path, f"map_Kd red.{suffix}").parts[0].material.texture.image.pixels.tolist() == RED
