import struct
import sys

import DracoPy
import meshopt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from simcli.assets.models import load_model
from simcli.assets.models.files import ModelFiles
from simcli.assets.models.gltf import dequantize
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.meshopt import decode
from simcli.base.errors import InputError, SetupError
from tests.support.compressed import DRACO, MESHOPT, draco_stream, in_draco, in_meshopt, sheet
from tests.support.models import Gltf, fronts, load

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*not drawn")


@pytest.mark.parametrize(
    ("make", "options"),
    [(in_meshopt, {}), (in_draco, {}), (in_draco, {"preserve_order": True, "create_metadata": True})],
)
def test_a_compressed_mesh_is_the_plain_one_to_within_its_quantisation(tmp_path, make, options):
    positions, normals, _, triangles = sheet()
    model = load(tmp_path, {"a.glb": make(**options).glb()})
    mesh = model.parts[0].mesh
    nearest = np.linalg.norm(mesh.positions[:, None] - positions, axis=-1).argmin(axis=1)
    assert_allclose(mesh.positions, positions[nearest], atol=1e-4)
    assert_allclose(mesh.normals, normals[nearest], atol=0.02)
    assert len(mesh.triangles) == len(triangles)
    assert_allclose(fronts(model)[:, 2], 1 / 128, rtol=0.01)


def test_dracos_floats_do_not_depend_on_how_the_library_rounded_them():
    """ARM builds fuse a multiply and an add, which moves the last bit."""
    decoded = DracoPy.decode(data := draco_stream())
    for values in (decoded.points, decoded.tex_coord):
        with np.errstate(all="ignore"):
            assert np.array_equal(dequantize.snapped(np.nextafter(np.float32(values), np.float32(9)), data), values)
    normals = np.float32(decoded.normals)
    assert np.array_equal(dequantize.snapped_normals(np.nextafter(normals, 9)), dequantize.snapped_normals(normals))
    assert_allclose(dequantize.snapped_normals(normals), normals, atol=1e-6)
    assert dequantize.snapped_normals(np.float32(sheet()[1])) is None


@pytest.mark.parametrize(
    ("name", "encode", "stride", "bits", "kind", "levels"),
    [
        ("OCTAHEDRAL", meshopt.encode_filter_oct, 4, 8, "i1", 1),
        ("OCTAHEDRAL", meshopt.encode_filter_oct, 8, 12, "<i2", 1),
        ("QUATERNION", meshopt.encode_filter_quat, 8, 12, "<i2", 1),
        ("EXPONENTIAL", meshopt.encode_filter_exp, 16, 15, "<f4", 0),
        ("COLOR", meshopt.encode_filter_color, 4, 6, "u1", 1),
        ("COLOR", meshopt.encode_filter_color, 8, 12, "<u2", 1),
    ],
)
def test_the_filters_agree_with_meshoptimizers(tmp_path, name, encode, stride, bits, kind, levels):
    values = np.random.default_rng(1).normal(size=(500, 4)).astype(np.float32)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    values = np.abs(values) if name == "COLOR" else values
    rows = encode(values, bits) if name == "EXPONENTIAL" else encode(values, stride, bits)
    data = meshopt.encode_gltf_buffer(rows, "ATTRIBUTES")
    fields = {"mode": "ATTRIBUTES", "filter": name, "count": 500, "byteStride": stride}
    ours = np.frombuffer(decode(Item(ModelFiles(tmp_path), fields), memoryview(data)), kind)
    theirs = meshopt.decode_gltf_buffer(data, 500, stride, "ATTRIBUTES", name).view(kind).ravel()
    assert np.abs(ours.astype(float) - theirs).max() <= levels


def _huge(data):
    """An Edgebreaker header that claims 2³¹ − 1 faces."""
    return data[:12] + b"\x03\xff\xff\xff\xff\x07" + data[18:]


@pytest.mark.parametrize(
    ("make", "spoil", "path", "value", "message"),
    [
        (in_draco, lambda data: data[:60], "", 0, rf"primitives\[0\].extensions.{DRACO}: .* does not decode"),
        (in_draco, lambda data: data[1:], "", 0, "bufferView: this is not the start of a Draco mesh"),
        (in_draco, _huge, "", 0, f"{DRACO}: 2,147,483,647 triangles is over the limit"),
        (in_draco, bytes, "accessors.3.count", 3, r"accessors\[3\].count: .* holds 128 triangles"),
        (in_draco, bytes, f"meshes.0.primitives.0.extensions.{DRACO}.attributes.NORMAL", 9, "NORMAL: .* no attribute"),
        (in_meshopt, lambda data: data[:-9], "", 0, rf"bufferViews\[\d\].extensions.{MESHOPT}: .* does not decode"),
        (in_meshopt, bytes, f"bufferViews.0.extensions.{MESHOPT}.count", 1 << 40, "decompressed data is over the"),
        (in_meshopt, bytes, f"bufferViews.0.extensions.{MESHOPT}.count", 1 << 27, "count: .* cannot come from"),
        (in_meshopt, bytes, f"bufferViews.0.extensions.{MESHOPT}.filter", "QUATERNION", "byteStride: 12 does not"),
    ],
)
def test_damage_names_its_place(tmp_path, make, spoil, path, value, message):
    gltf = make(spoil=spoil, **({"compression_level": 7} if make is in_draco else {}))
    if path:
        gltf.put(path, value)
    with pytest.raises(InputError, match=message):
        load(tmp_path, {"a.glb": gltf.glb()})


def _with_ktx2(side):
    gltf = Gltf()
    image = gltf.add("images", bufferView=gltf.view(b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<4I", 0, 1, side, side)))
    texture = gltf.add("textures", extensions={"KHR_texture_basisu": {"source": image}})
    gltf.mesh(material=gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": texture}}))
    return {"a.glb": gltf.glb()}


def test_ktx2_that_is_damaged_too_large_or_without_its_extra(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"images\[0\]: .* over the limit"):
        load(tmp_path, _with_ktx2(1 << 20))
    pytest.importorskip("opengl_basisu")
    with pytest.raises(InputError, match=r"images\[0\]: the KTX2 image does not decode"):
        load(tmp_path, _with_ktx2(4))
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.raises(SetupError, match=r"simcli\[ktx2\]"):
        load(tmp_path, _with_ktx2(4))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simcli.base.errors.SimcliWarning")
def test_every_khronos_sample_loads(outside_data):
    paths = sorted(path for path in (outside_data / "gltf").rglob("*") if path.suffix in (".gltf", ".glb"))
    assert paths
    for path in paths:
        assert load_model(path, pbr=True).parts, path
