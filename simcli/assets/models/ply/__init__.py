"""PLY: ASCII and binary in both byte orders."""

from dataclasses import replace

import numpy as np

from simcli.assets.models.faces import Attribute, Faces, build_meshes
from simcli.assets.models.files import ModelFiles
from simcli.assets.models.ply.body import Column, Columns, read_body
from simcli.assets.models.ply.header import read_header
from simcli.assets.models.surfaces import Surface, finite_f32, full_scale, in_range, linear_rgba
from simcli.base.arrays import F32, F64, I64, joined_ranges
from simcli.formats.text import decode_text
from simcli.model.geometry import Material, Texture

_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLOR_NAMES = ("red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
_ALPHA_NAMES = ("alpha", "a", "diffuse_alpha")


def read_ply(source: ModelFiles) -> list[Surface]:
    data = source.read()
    if not data.startswith(b"ply") or data.startswith(b"\0", 3):
        data = _as_plain_text(source, data)
    header = read_header(source, data)
    tables = read_body(source, header, data)
    if "edge" in tables:
        source.not_drawn.add("lines")
    if "face" not in tables and "tristrips" not in tables:
        source.not_drawn.update(["points"] if "vertex" in tables else [])
        return []

    surfaces = []
    for number, mesh in build_meshes(_faces(source, tables), source.path).items():
        texture = None
        if mesh.uvs is not None and header.textures and number >= 0:
            if number >= len(header.textures):
                raise source.fault(
                    "texnumber", f"texture {number} is used, but the header names {len(header.textures)}"
                )
            texture = Texture(source.image_file(*header.textures[number]))
        clear = mesh.colors is not None and mesh.colors[:, 3].min() < 1
        surfaces.append(Surface(mesh, Material(texture=texture, alpha_mode="blend" if clear else "opaque")))
    return surfaces


def _as_plain_text(source: ModelFiles, data: bytes) -> bytes:
    """An editor may have saved an ASCII file with a byte order mark, or as UTF-16."""
    is_ascii = b"ascii" in data[:400].replace(b"\0", b"").lower()
    return decode_text(data, source.path).encode() if is_ascii else data


def _faces(source: ModelFiles, tables: dict[str, Columns]) -> Faces:
    vertices, polygons = tables.get("vertex", {}), tables.get("face", {})
    if (positions := _stack(vertices, "x y z")) is None:
        raise source.fault("header", "there are no vertices with the properties x, y and z")
    if polygons:
        index, sizes = _indices(source, polygons, "face", len(positions))
    else:
        index, sizes = _unroll_strips(*_indices(source, tables["tristrips"], "tristrips", len(positions)))
    # Scanners mark the points that they missed with NaN, and no face uses those.
    x, y, z = in_range(positions).T
    if not (fine := (x & y & z)[index]).all():
        raise source.fault(f"vertex {index[fine.argmin()]}", "a coordinate is not finite, or too large")

    kept = np.flatnonzero(sizes >= 3)
    if len(kept) < len(sizes):
        source.not_drawn.add("lines")
    corners = joined_ranges((np.cumsum(sizes) - sizes)[kept], sizes[kept])
    index = index[corners]
    normals, uvs = _stack(vertices, "nx ny nz", "normal_x normal_y normal_z"), _stack(vertices, *_UV_NAMES)
    faces = Faces(
        sizes[kept],
        Attribute(positions, index),
        normals=None if normals is None else Attribute(finite_f32(normals), index),
        uvs=None if uvs is None else Attribute(_top_down(uvs), index),
        smoothing=np.ones(len(kept), np.int64),
        keep_creases=True,
    )
    if (colors := _colors(vertices)) is not None:
        faces = replace(faces, colors=Attribute(colors, index))
    # MeshLab writes both, and leaves the kind that is not in use all one colour.
    if (by_face := _colors(polygons)) is not None and (colors is None or (colors == colors[0]).all()):
        faces = replace(faces, colors=Attribute(by_face, np.repeat(kept, sizes[kept])))
    if "texcoord" in polygons:
        faces = replace(faces, uvs=Attribute(_corner_uvs(source, polygons["texcoord"], sizes), corners))
    if (numbers := _stack(polygons, "texnumber")) is not None:
        faces = replace(faces, materials=np.clip(finite_f32(numbers[kept, 0]), -1, 1 << 30).astype(np.int64))
    return faces


def _stack(table: Columns, *spellings: str) -> F64 | None:
    for spelling in spellings:
        if all(name in table and table[name].sizes is None for name in spelling.split()):
            return np.stack([table[name].values.astype(np.float64) for name in spelling.split()], axis=1)
    return None


def _indices(source: ModelFiles, table: Columns, element: str, vertices: int) -> tuple[I64, I64]:
    column = table.get("vertex_indices") or table.get("vertex_index")
    if column is None or column.sizes is None:
        raise source.fault("header", f"the element '{element}' has no list named vertex_indices")
    values, lowest = column.values, -1 if element == "tristrips" else 0
    if not (fine := (values >= lowest) & (values < vertices) & (values % 1 == 0)).all():
        record = np.searchsorted(np.cumsum(column.sizes), fine.argmin(), side="right")
        problem = f"vertex index {values[fine.argmin()]:.12g} is out of range: the file has {vertices}, counted from 0"
        raise source.fault(f"{element} {record}", problem)
    return values.astype(np.int64), column.sizes


def _unroll_strips(index: I64, sizes: I64) -> tuple[I64, I64]:
    """-1 starts a new strip."""
    index = np.insert(index, np.cumsum(sizes) - sizes, -1)
    places = np.arange(len(index))
    along = places - np.maximum.accumulate(np.where(index < 0, places, 0))
    last, odd = places[along >= 3], 1 - along[along >= 3] % 2
    return index[np.stack([last - 2 + odd, last - 1 - odd, last], axis=1).ravel()], np.full(len(last), 3)


def _top_down(uvs: F64) -> F32:
    return finite_f32(uvs * (1, -1) + (0, 1))


def _corner_uvs(source: ModelFiles, column: Column, sizes: I64) -> F32:
    """A face without a texture may have an empty list."""
    if column.sizes is None:
        raise source.fault("header", "the property texcoord of a face must be a list")
    if (wrong := (column.sizes != 2 * sizes) & (column.sizes > 0)).any():
        raise source.fault(f"face {wrong.argmax()}", "texcoord must hold two numbers for each corner")
    uvs = np.zeros((np.cumsum(sizes)[-1], 2))
    uvs[np.repeat(column.sizes > 0, sizes)] = column.values.reshape(-1, 2)
    return _top_down(uvs)


def _colors(table: Columns) -> F32 | None:
    for spelling in _COLOR_NAMES:
        if (channels := _stack(table, spelling)) is not None:
            channels = _as_shares(channels, table[spelling.split()[0]].type)
            for name in _ALPHA_NAMES:
                # An alpha of 0 throughout was never filled in.
                if (alpha := _stack(table, name)) is not None and alpha.any():
                    return linear_rgba(np.hstack([channels, _as_shares(alpha, table[name].type)]))
            return linear_rgba(channels)
    return None


def _as_shares(channels: F64, kind: str) -> F64:
    if kind.startswith("f"):
        return channels / full_scale(channels)
    return channels / (65535 if kind == "u2" and channels.max() > 255 else 255)
