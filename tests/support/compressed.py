"""A wavy sheet in glTF's two kinds of compression."""

import DracoPy
import meshopt
import numpy as np

from tests.support.models import Gltf

MESHOPT, DRACO = "EXT_meshopt_compression", "KHR_draco_mesh_compression"


def sheet(cells=8):
    """Positions, normals, texture coordinates and triangles."""
    v, u = np.mgrid[: cells + 1, : cells + 1].reshape(2, -1) / cells
    normals = np.stack([-0.7 * np.cos(7 * u), 0.5 * np.sin(5 * v), np.ones_like(u)], axis=1)
    first = np.arange(len(u)).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    return (
        np.stack([u - 0.3, v + 0.2, (np.sin(7 * u) + np.cos(5 * v)) / 10], axis=1),
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        np.stack([u, v], axis=1),
        (first + np.array([0, 1, cells + 1, 1, cells + 2, cells + 1])).reshape(-1, 3),
    )


def draco_stream(**options):
    positions, normals, uvs, triangles = sheet()
    bits = {"quantization_bits": 14, "normal_quantization_bits": 10, "tex_coord_quantization_bits": 12}
    return DracoPy.encode(positions, triangles, normals=normals, tex_coord=uvs, **bits, **options)


def in_draco(gltf=None, spoil=lambda data: data, **options):
    gltf, data, (positions, _, _, triangles) = gltf or Gltf(), draco_stream(**options), sheet()
    ids = {each["attribute_type"]: each["unique_id"] for each in DracoPy.decode(data).attributes}
    kinds = {"POSITION": (0, "VEC3"), "NORMAL": (1, "VEC3"), "TEXCOORD_0": (3, "VEC2")}
    primitive = {
        "attributes": {
            name: gltf.add("accessors", componentType=5126, count=len(positions), type=kind)
            for name, (_, kind) in kinds.items()
        },
        "indices": gltf.add("accessors", componentType=5123, count=triangles.size, type="SCALAR"),
        "extensions": {
            DRACO: {"bufferView": gltf.view(spoil(data)), "attributes": {n: ids[k] for n, (k, _) in kinds.items()}}
        },
    }
    gltf.add("meshes", primitives=[primitive])
    gltf.json.setdefault("extensionsRequired", []).append(DRACO)
    return gltf


def in_meshopt(gltf=None, spoil=lambda data: data):
    gltf, (positions, normals, _, triangles) = gltf or Gltf(), sheet()

    def accessor(rows, mode, filter="NONE", **layout):
        data, stride = spoil(meshopt.encode_gltf_buffer(rows, mode)), rows.nbytes // len(rows)
        view = gltf.view(data)
        stored = gltf.json["bufferViews"][view]
        compression = stored | {"byteStride": stride, "count": len(rows), "mode": mode, "filter": filter}
        stored.update(
            buffer=1, byteOffset=0, byteLength=rows.nbytes, byteStride=stride, extensions={MESHOPT: compression}
        )
        return gltf.add("accessors", bufferView=view, count=len(rows), **layout)

    packed = meshopt.encode_filter_oct(np.column_stack([normals, np.ones(len(normals))]).astype(np.float32), 4, 8)
    attributes = {
        "POSITION": accessor(positions.astype("<f4"), "ATTRIBUTES", componentType=5126, type="VEC3"),
        "NORMAL": accessor(packed, "ATTRIBUTES", "OCTAHEDRAL", componentType=5120, type="VEC3", normalized=True),
    }
    indices = accessor(triangles.astype("<u2").ravel(), "TRIANGLES", componentType=5123, type="SCALAR")
    gltf.add("meshes", primitives=[{"attributes": attributes, "indices": indices}])
    gltf.json["buffers"] = [
        {"byteLength": len(gltf.buffer)},
        {"byteLength": 9999, "extensions": {MESHOPT: {"fallback": True}}},
    ]
    gltf.json.setdefault("extensionsRequired", []).append(MESHOPT)
    return gltf
