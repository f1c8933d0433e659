"""Small model files, and ways to look at what was loaded from them."""

import base64
import json
import math
import struct
from pathlib import Path

import numpy as np

from simcli.assets.models import load_model
from simcli.formats.png import encode_png
from simcli.model.spec.imports import ImportOptions

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
OBJ_SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
MID_GREY = 0.21404114  # sRGB 0.5 in linear light

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


def png(*rows):
    return encode_png(np.array(rows or [[(200, 50, 50, 255)]], np.uint8))


def load(folder, files, **options):
    """Writes the files and loads the first."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_model(Path(folder, next(iter(files))), ImportOptions(**options))


def corners(model, attribute="positions"):
    """(triangles, 3, width) over all parts."""
    return np.concatenate([getattr(part.mesh, attribute)[part.mesh.triangles] for part in model.parts])


def fronts(model):
    """For each triangle, its area times the direction that its winding faces."""
    a, b, c = corners(model).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def check_invariants(model):
    """What the back ends rely on."""
    assert model.parts
    for part in (*model.parts, *model.glow):
        mesh = part.mesh
        assert mesh.triangles.dtype == np.int32 and mesh.triangles.flags.c_contiguous
        assert 0 <= mesh.triangles.min() <= mesh.triangles.max() < len(mesh.positions)
        arrays = ((mesh.positions, 3, "f8"), (mesh.normals, 3, "f4"), (mesh.uvs, 2, "f4"), (mesh.colors, 4, "f4"))
        for array, width, kind in arrays:
            if array is not None:
                assert (array.shape, array.dtype) == ((len(mesh.positions), width), kind)
                assert array.flags.c_contiguous and np.isfinite(array).all()
        assert np.isfinite([*part.material.color, *part.material.emissive]).all()
    for part in model.parts:
        assert np.abs(np.linalg.norm(part.mesh.normals, axis=1) - 1).max() < 1e-6


class Gltf:
    """Builds a glTF file. `json` is there to be changed."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.buffer = b""

    def add(self, array, **fields):
        self.json.setdefault(array, []).append(fields)
        return len(self.json[array]) - 1

    def view(self, data, **fields):
        start = len(self.buffer)
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values, kind="f4", **fields):
        array = np.array(values, f"<{kind}")
        shape = "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}"
        layout = {"componentType": _COMPONENTS[kind], "count": len(array), "type": shape}
        return self.add("accessors", bufferView=self.view(array.tobytes()), **layout, **fields)

    def texture(self, image=None, **fields):
        return self.add("textures", source=self.add("images", bufferView=self.view(image or png())), **fields)

    def mesh(self, positions=TRIANGLE, attributes=None, **fields):
        attributes = {"POSITION": self.accessor(positions), **(attributes or {})}
        return self.add("meshes", primitives=[{"attributes": attributes, **fields}])

    def skin(self, joints, binds=None):
        """`binds` are 4 × 4 matrices as they are written on paper."""
        if binds is None:
            return self.add("skins", joints=joints)
        matrices = self.accessor(np.swapaxes(binds, 1, 2).reshape(-1, 16))
        self.json["accessors"][matrices]["type"] = "MAT4"
        return self.add("skins", joints=joints, inverseBindMatrices=matrices)

    def clip(self, name, *curves):
        """Each curve is a node, a path, times, values, and optionally an interpolation."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values), "interpolation": (*how, "LINEAR")[0]}
            for _, _, times, values, *how in curves
        ]
        channels = [{"sampler": i, "target": {"node": curve[0], "path": curve[1]}} for i, curve in enumerate(curves)]
        return self.add("animations", name=name, samplers=samplers, channels=channels)

    def put(self, path, value):
        """Sets the JSON at a dotted path."""
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        owner = self.json
        for step in steps:
            owner = owner[step]
        owner[last] = value

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
        return json.dumps({"buffers": [{"uri": uri, "byteLength": len(self.buffer)}], **self.json}).encode()

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.buffer)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.buffer), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.buffer)) + chunks + self.buffer


def about_z(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


def arm(weights=((1, 0), (0, 1), (0, 1), (1, 0)), normal_map=(128, 200, 230, 255), size=1):
    """A square whose right edge follows an elbow at (1, 0, 0). Its clips bend that, slide it all, and puff it up."""
    gltf = Gltf()
    surface = {"metallicFactor": 0, "roughnessFactor": 0.58}
    normals = {"index": gltf.texture(png([normal_map]))}
    gltf.add("materials", name="skin", pbrMetallicRoughness=surface, normalTexture=normals, doubleSided=True)
    attributes = {
        "NORMAL": gltf.accessor([(0, 0, 1)] * 4),
        "TEXCOORD_0": gltf.accessor(np.array(SQUARE)[:, :2]),
        "JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 4, "u1"),
        "WEIGHTS_0": gltf.accessor([(*pair, 0, 0) for pair in weights]),
    }
    targets = [{"POSITION": gltf.accessor([(0, 0, 0), (0, 0, 0), (0, 0, 1), (0, 0, 0)])}]
    indices = gltf.accessor([0, 1, 2, 0, 2, 3], "u1")
    mesh = gltf.mesh(np.array(SQUARE) * size, attributes, indices=indices, material=0, targets=targets)
    gltf.json["meshes"][mesh] |= {"name": "arm", "extras": {"targetNames": ["puff"]}}
    gltf.add("nodes", name="shoulder", children=[1])
    gltf.add("nodes", name="elbow", translation=[1, 0, 0])
    binds = np.array([np.eye(4), np.eye(4)])
    binds[1, 0, 3] = -1
    gltf.add("nodes", name="body", mesh=mesh, skin=gltf.skin([0, 1], binds))
    gltf.clip("Bend", (1, "rotation", [0, 1], [about_z(0), about_z(-90)]))
    gltf.clip("Slide", (0, "translation", [0, 2], [(0, 0, 0), (4, 0, 0)]))
    gltf.clip("Puff", (2, "weights", [0, 1], [0, 1]))
    return gltf


def ascii_stl(*facets):
    text = "solid a vertex test\n"
    for facet in facets:
        vertices = "".join(f"   vertex {x} {y} {z}\n" for x, y, z in facet)
        text += f" facet normal 0 0 0\n  outer loop\n{vertices}  endloop\n endfacet\n"
    return text + "endsolid\n"


def binary_stl(*facets, header=b"", words=None):
    data = header.ljust(80) + struct.pack("<I", len(facets))
    for facet, word in zip(facets, words or [0] * len(facets), strict=True):
        data += struct.pack("<12fH", 0, 0, 0, *np.ravel(facet), word)
    return data


def ply(encoding, header, *records):
    """Each record is a struct format, then its values."""
    data = f"ply\nformat {encoding} 1.0\n{header}\nend_header\n".encode()
    for layout, *values in records:
        if encoding == "ascii":
            data += " ".join(map(str, values)).encode() + b"\n"
        else:
            data += struct.pack((">" if "big" in encoding else "<") + layout, *values)
    return data
