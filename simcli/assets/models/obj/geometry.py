"""The vertices and faces of an OBJ file."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.faces import Attribute, Faces
from simcli.assets.models.files import ModelFiles
from simcli.assets.models.lines import Lines, blocks, read_statements
from simcli.assets.models.surfaces import finite_f32, full_scale, in_range, linear_rgba
from simcli.base.arrays import I64
from simcli.base.errors import InputError, warn
from simcli.base.limits import TRIANGLES

_NOT_DRAWN = {b"p": "points", b"l": "lines", b"curv": "curves", b"curv2": "curves", b"surf": "free-form surfaces"}
_KINDS = {"v": "vertex", "vt": "texture coordinate", "vn": "normal"}
_SLASH = ord("/")


@dataclass(frozen=True)
class Geometry:
    faces: Faces
    materials: list[tuple[str, int]]
    """The name of each material and the line that first uses it. The first is for faces before any `usemtl`."""
    libraries: list[tuple[int, str]]
    lacking_uvs: InputError | None = None
    """The faces name texture coordinates, and the file has none. That is a fault only if a texture needs them."""


def read_geometry(source: ModelFiles) -> Geometry:
    reader = _Reader(source)
    for block in blocks(read_statements(source, source.path), source.path):
        reader.add(block)
    return reader.finish()


class _Reader:
    def __init__(self, source: ModelFiles) -> None:
        self.source = source
        self.pieces: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self.statements: dict[bytes, list[tuple[int, str]]] = {b"usemtl": [], b"s": [], b"mtllib": []}
        self.triangles = 0

    def add(self, block: Lines) -> None:
        self._add_vertices(block.after(b"v"))
        for kind, least, most in (("vt", 1, 2), ("vn", 3, 3)):
            lines = block.after(kind.encode())
            self._keep(kind, lines, lines.columns(least, most, f"a {_KINDS[kind]}"))
        self._add_faces(block.after(b"f"))
        for keyword, found in self.statements.items():
            found.extend(block.texts(block.keywords == keyword))
        self.source.not_drawn.update(what for keyword, what in _NOT_DRAWN.items() if keyword in block.keywords)
        self._warn_of_run_on_keywords(block)

    def finish(self) -> Geometry:
        if not self.triangles:
            nothing = np.zeros(0, np.int64)
            return Geometry(Faces(nothing, Attribute(np.zeros((0, 3)), nothing)), [], [])
        sizes, face_lines, corners = self._whole("sizes"), self._whole("f lines"), self._whole("f")
        lacking_uvs = None
        if corners[:, 1].any() and not any(map(len, self.pieces["vt"])):
            line = face_lines[np.searchsorted(np.cumsum(sizes), (corners[:, 1] != 0).argmax(), side="right")]
            problem = "the faces name texture coordinates, but the file has no `vt` lines"
            lacking_uvs = self.source.fault(f"line {line}", problem, "Export it with its texture coordinates.")
            corners[:, 1] = 0
        indices = {kind: self._resolve(kind, corners[:, i], sizes, face_lines) for i, kind in enumerate(_KINDS)}
        del corners
        vertices, uvs = self._whole("v"), self._whole("vt")
        uvs[:, 1] = 1 - np.nan_to_num(uvs[:, 1])

        def optional(values: NDArray[Any], index: I64) -> Attribute | None:
            """Row 0 stands in for the corners that name none."""
            return Attribute(np.insert(finite_f32(values), 0, 0, axis=0), index) if index.any() else None

        positions = Attribute(np.ascontiguousarray(vertices[:, :3]), indices["v"] - 1)
        materials, material_of_face = _in_force(self.statements[b"usemtl"], face_lines)
        groups = [(line, _smoothing_group(text)) for line, text in self.statements[b"s"]]
        faces = Faces(
            sizes,
            positions,
            normals=optional(self._whole("vn"), indices["vn"]),
            uvs=optional(uvs, indices["vt"]),
            colors=_colors(vertices[:, 3:], positions.index),
            materials=material_of_face,
            smoothing=_in_force(groups, face_lines)[1],
        )
        return Geometry(faces, materials, self.statements[b"mtllib"], lacking_uvs)

    def _keep(self, kind: str, lines: Lines, values: NDArray[Any]) -> None:
        self.pieces[kind].append(values)
        self.pieces[f"{kind} lines"].append(lines.numbers)

    def _whole(self, name: str) -> NDArray[Any]:
        return np.concatenate(self.pieces.pop(name))

    def _add_vertices(self, lines: Lines) -> None:
        """After x, y and z comes a weight, which only curves use, or a colour."""
        vertices = lines.columns(3, 6, "a vertex")
        if not (fine := in_range(vertices[:, :3])).all():
            raise lines.fault(fine.argmin() // 3, "a coordinate is not finite, or too large")
        self._keep("v", lines, vertices)

    def _add_faces(self, lines: Lines) -> None:
        """Keeps three indices for each corner, with 0 for one that is left out."""
        sizes = lines.counts
        if (short := sizes < 3).any():
            raise lines.fault(short.argmax(), f"a face needs 3 corners, and this one has {sizes[short.argmax()]}")
        self.triangles += len(lines.word_starts) - 2 * len(sizes)
        TRIANGLES.check(self.triangles, file=lines.file)

        slashes = np.flatnonzero(lines.codes == _SLASH)
        widths = np.diff(np.searchsorted(slashes, lines.word_starts), append=len(slashes)) + 1
        spelled_out = lines.data
        if len(slashes):
            for gap, filled in ((b"//", b"/0/"), (b" /", b" 0/"), (b"/ ", b"/0 "), (b"/\n", b"/0\n")):
                spelled_out = spelled_out.replace(gap, filled)
        if (wrong := (widths > 3) | (widths != np.repeat(widths[lines.first_words], sizes))).any():
            problem = "the corners of a face must all have one of the forms v, v/vt, v//vn and v/vt/vn"
            raise lines.fault(lines.row_of(wrong.argmax()), problem)
        indices = lines.rewritten(spelled_out.replace(b"/", b" "))
        values = indices.values()
        if not (whole := (values == np.rint(values)) & (np.abs(values) < 1 << 31)).all():
            raise indices.fault(indices.row_of(whole.argmin()), f"{values[whole.argmin()]:g} cannot be an index")
        corners = np.zeros((len(widths), 3), np.int32)
        corners[np.arange(3) < widths[:, None]] = values
        self._keep("f", lines, corners)
        self.pieces["sizes"].append(sizes)

    def _warn_of_run_on_keywords(self, block: Lines) -> None:
        """Other unknown lines are harmless, but a skipped `v1.0 2 3` shifts every later index."""
        letters = block.keywords.view(np.uint8).reshape(len(block.keywords), -1)
        run_on = np.isin(letters[:, 0], list(b"vf")) & np.isin(letters[:, 1], list(b"+-.0123456789"))
        if (run_on := run_on & (block.counts >= 3)).any():
            warn(str(block.fault(run_on.argmax(), "skipped, as no space follows the keyword", "")))

    def _resolve(self, kind: str, written: NDArray[np.int32], sizes: I64, face_lines: I64) -> I64:
        """Indices from 1. A negative one counts back from the line that holds it."""
        defined = self._whole(f"{kind} lines")
        index = written.astype(np.int64)
        backwards = written < 0
        if backwards.any():
            index[backwards] += np.repeat(np.searchsorted(defined, face_lines), sizes)[backwards] + 1
        wrong = (index > len(defined)) | ((index < 1) & (backwards | (kind == "v")))
        if wrong.any():
            corner = wrong.argmax()
            line = face_lines[np.searchsorted(np.cumsum(sizes), corner, side="right")]
            there = f"{np.searchsorted(defined, line)} before this line" if backwards[corner] else f"{len(defined)}"
            problem = f"{_KINDS[kind]} index {written[corner]} is out of range: the file has {there}, counted from 1"
            raise self.source.fault(f"line {line}", problem)
        return index


def _smoothing_group(text: str) -> str:
    group = text.partition("#")[0].strip().lower()
    return "" if group in ("off", "0", "null") else group


def _in_force(statements: list[tuple[int, str]], face_lines: I64) -> tuple[list[tuple[str, int]], I64]:
    """The distinct names with their first lines, the empty one first, and which of them holds for each face."""
    first_lines = {"": 0}
    for line, name in statements:
        first_lines.setdefault(name, line)
    numbers = {name: number for number, name in enumerate(first_lines)}
    in_turn = np.array([0, *(numbers[name] for _, name in statements)])
    return list(first_lines.items()), in_turn[np.searchsorted([line for line, _ in statements], face_lines)]


def _colors(channels: NDArray[np.float64], index: I64) -> Attribute | None:
    colored = ~np.isnan(channels[:, 2:])
    if not colored.any():
        return None
    return Attribute(linear_rgba(np.where(colored, channels / full_scale(np.where(colored, channels, 0)), 1)), index)
