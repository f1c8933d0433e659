"""STL, binary and ASCII. Stored normals are often wrong, so the winding alone says where a facet's front is."""

import numpy as np

from simcli.assets.models.faces import Attribute, Faces, build_meshes
from simcli.assets.models.files import ModelFiles
from simcli.assets.models.lines import blocks
from simcli.assets.models.surfaces import Surface, in_range, linear_rgba
from simcli.base.arrays import U16
from simcli.base.errors import warn
from simcli.base.limits import TRIANGLES
from simcli.formats.text import decode_text
from simcli.model.geometry import Material

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_PART_COLOR = b"COLOR="


def read_stl(source: ModelFiles) -> list[Surface]:
    data = source.read()
    faces = _read_ascii(source, decode_text(data, source.path)) if _is_ascii(data) else _read_binary(source, data)
    return [Surface(mesh, Material()) for mesh in build_meshes(faces, source.path).values()]


def _stated_count(data: bytes) -> int:
    return int.from_bytes(data[_HEADER - 4 : _HEADER], "little")


def _is_ascii(data: bytes) -> bool:
    """Many binary files start with "solid" too, so the size and the words that follow decide."""
    if len(data) == _HEADER + _stated_count(data) * _FACET.itemsize:
        return False
    start = data[:8192].replace(b"\0", b"").lower()
    return b"endsolid" in start or (b"facet" in start and b"vertex" in start)


def _read_binary(source: ModelFiles, data: bytes) -> Faces:
    if len(data) < _HEADER:
        raise source.fault(f"byte {len(data)}", "the file ends inside the 84 bytes of an STL header")
    held, spare = divmod(len(data) - _HEADER, _FACET.itemsize)
    # A program that writes to a pipe cannot go back to fill in the count.
    count = _stated_count(data) or (0 if spare else held)
    if count > held:
        raise source.fault(f"triangle {held + 1}", f"the file ends here, but its header counts {count:,} triangles")
    if 0 < count < held:
        warn(f"{source.path}: the data after the {count:,} triangles that the header counts is left out")
    TRIANGLES.check(count, file=source.path)
    facets = np.frombuffer(data, _FACET, count, _HEADER)
    positions = facets["corners"].reshape(-1, 3)
    if not (fine := in_range(positions)).all():
        raise source.fault(f"triangle {fine.argmin() // 9 + 1}", "a coordinate is not finite, or too large")
    corners = Attribute(positions.astype(np.float64), np.arange(3 * count))
    return Faces(np.full(count, 3), corners, colors=_colors(data[: _HEADER - 4], facets["color"]))


def _colors(header: bytes, words: U16) -> Attribute | None:
    """Two conventions put five bits a channel in a facet's spare word, with opposite orders and opposite flags."""
    if not (words.any() or _PART_COLOR in header):
        return None
    distinct, facet_color = np.unique(words, return_inverse=True)
    channels = ((distinct[:, None] >> np.array([0, 5, 10])) & 31) / 31
    flagged = (distinct >= 0x8000)[:, None]
    part_color = header.partition(_PART_COLOR)[2][:3]
    if len(part_color) == 3:  # Materialise Magics
        colors = np.where(flagged | ~distinct.any(), np.frombuffer(part_color, np.uint8) / 255, channels)
    elif flagged.any():  # VisCAM and SolidView
        colors = np.where(flagged, channels[:, ::-1], 1.0)
    else:
        return None
    return Attribute(linear_rgba(colors), np.repeat(facet_color, 3))


def _read_ascii(source: ModelFiles, text: str) -> Faces:
    none = np.zeros(0, np.int64)
    positions, vertex_lines, facet_lines, last_end = [np.zeros((0, 3))], [none], [none], 0
    for block in blocks(text, source.path):
        vertices = block.after(b"vertex")
        positions.append(vertices.columns(3, 3, "a vertex"))
        if not (fine := in_range(positions[-1])).all():
            raise vertices.fault(fine.argmin() // 3, "a coordinate is not finite, or too large")
        vertex_lines.append(vertices.numbers)
        facet_lines.append(block.numbers[block.keywords == b"facet"])
        ends = (block.keywords == b"endsolid") | ((block.keywords == b"end") & (block.counts > 1))
        last_end = block.numbers[ends].max(initial=last_end)
    corners, facets = np.concatenate(vertex_lines), np.concatenate(facet_lines)
    if (last := max(corners.max(initial=0), facets.max(initial=0))) > last_end:
        raise source.fault(f"line {last}", "the file ends without 'endsolid'")
    starts = np.searchsorted(corners, facets)
    if len(corners) and not (len(starts) and starts[0] == 0):
        raise source.fault(f"line {corners[0]}", "this vertex is outside any facet")
    sizes = np.diff(starts, append=len(corners))
    # A few tools write quads. Any other count is a lost line.
    if (wrong := (sizes < 3) | (sizes > 4)).any():
        raise source.fault(f"line {facets[wrong.argmax()]}", f"this facet has {sizes[wrong.argmax()]} vertices, not 3")
    return Faces(sizes, Attribute(np.concatenate(positions), np.arange(len(corners))))
