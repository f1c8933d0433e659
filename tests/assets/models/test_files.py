import os
from pathlib import Path

import pytest

from simcli.assets.models import load_model
from simcli.base.errors import InputError
from tests.support.models import OBJ_SQUARE, Gltf, load, png


def textured(folder, name, files):
    model = f"mtllib mats/a.mtl\nusemtl m\n{OBJ_SQUARE}f 1/1 2/2 3/3\n"
    return load(folder, {"model/a.obj": model, "model/mats/a.mtl": f"newmtl m\nmap_Kd {name}\n", **files})


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("wood.png", "model/mats/wood.png"),
        ("wood.png", "model/wood.png"),
        ("wood.png", "model/Textures/wood.png"),
        ("wood.png", "textures/wood.png"),
        (r"..\MAPS\\Old Wood.PNG", "model/maps/old wood.png"),
        ('"old wood#2.png" # oak', "model/old wood#2.png"),
        (r"C:\Users\someone\maps\wood.png", "model/maps/wood.png"),
        ("file:///C:/maps/wood.png", "model/wood.png"),
        ("/no/such/folder/wood.png", "model/wood.png"),
        ("che\u0302ne.png", "model/CH\u00caNE.png"),
        ("{folder}/far/away/wood.png", "far/away/wood.png"),
    ],
)
def test_textures_are_found_as_exporters_name_them(tmp_path, written, stored):
    model = textured(tmp_path, written.format(folder=tmp_path), {stored: png()})
    assert model.parts[0].material.texture.image.pixels.tolist() == [[[200, 50, 50, 255]]]


def test_a_missing_texture_lists_where_simcli_looked(tmp_path):
    with pytest.raises(InputError) as caught:
        textured(tmp_path, "maps/wood.png", {})
    for place in ("mats/maps/wood.png", "maps/wood.png", "wood.png", "textures/wood.png"):
        assert str(tmp_path / "model" / place) in str(caught.value)


@pytest.mark.parametrize(
    "uri",
    [
        "http://example.invalid/a.bin",
        "file://example.invalid/a.bin",
        "file:////example.invalid/a.bin",
        "//example.invalid/share/a.bin",
        r"\\example.invalid\share\a.bin",
        "%5C%5Cexample.invalid/a.bin",
    ],
)
def test_network_addresses_are_refused_before_any_look_at_them(tmp_path, monkeypatch, uri):
    gltf, looked_at = Gltf(), []
    gltf.mesh()
    gltf.add("buffers", uri=uri)
    monkeypatch.setattr("simcli.assets.models.files.spelled_on_disk", lambda path, **_: looked_at.append(path))
    with pytest.raises(InputError, match=r"buffers\[0\]: .* never fetches"):
        load(tmp_path, {"a.gltf": gltf.text()})
    assert not looked_at


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(tmp_path):
    for name in ("pipe.png", "pipe.obj"):
        os.mkfifo(tmp_path / name)
    with pytest.raises(InputError, match="missing or empty"):
        textured(tmp_path, "../pipe.png", {})
    with pytest.raises(InputError, match="a device or a pipe"):
        load_model(tmp_path / "pipe.obj")


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".gltf", ".stl", ".ply"])
def test_files_that_hold_no_model(tmp_path, suffix):
    with pytest.raises(InputError, match="git lfs pull"):
        load(tmp_path, {f"a{suffix}": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"})
    for content in ("", "<html>Not found</html>", png()):
        with pytest.raises(InputError, match=rf"a\{suffix}: "):
            load(tmp_path, {f"a{suffix}": content})


def test_another_format_is_told_the_choices():
    with pytest.raises(InputError, match=r"\.obj, \.gltf, \.glb, \.stl, \.ply"):
        load_model(Path("a.fbx"))
