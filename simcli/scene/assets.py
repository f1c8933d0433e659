"""Loads or builds the geometry, textures and shaders that a scene names."""

import dataclasses
import functools
import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from simcli import maths
from simcli.assets import primitives
from simcli.assets.ground import block_instances, exposed_blocks, noise_heights, read_heightmap, terrain_mesh
from simcli.assets.patterns import generate_pattern
from simcli.assets.sky import sky_model
from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.errors import warn
from simcli.formats.images import read_rgba8
from simcli.model.geometry import Filter, Image, Map, Material, Mesh, Model, Part, Pbr, Shader, Texture
from simcli.model.scene import Ground, Shape
from simcli.model.spec.entities import ObjectSpec
from simcli.model.spec.looks import ShaderSpec, SkySpec, TextureSpec
from simcli.scene.places import Place
from simcli.scene.shaders import ShaderLoader

T = TypeVar("T")

_FILTERS: dict[str, tuple[Filter, Filter, Filter | None]] = {
    "trilinear": ("linear", "linear", "linear"),
    "bilinear": ("linear", "linear", None),
    "nearest": ("nearest", "nearest", None),
    "crisp": ("nearest", "linear", "linear"),
}
_CORNER_AXES = {"cube": (0, 1, 2), "plane": (0, 2)}
_DISC_BOUNDS = np.array([(-1.0, -1.0, -1.0), (1.0, 1.0, 1.0)])


class AssetLoader:
    """Objects that use the same asset share one copy of it, and so do the back ends."""

    def __init__(self, *, pbr: bool = False) -> None:
        self._pbr = pbr
        self._made: dict[Hashable, Any] = {}
        self._images: set[Image] = set()
        self._triangles = self._texels = 0
        self._shaders = ShaderLoader(self.texture)

    def shape(self, spec: ObjectSpec, place: Place) -> Shape:
        shader = self._shaders.material(spec.shader, place / "shader") if spec.shader else None
        model, ground = self._geometry(spec, place, tangents=shader is not None and _reads_tangents(shader))
        for part in model.parts:
            self._triangles += len(part.mesh.triangles) * (len(part.instances.transforms) if part.instances else 1)
            for texture in part.material.textures:
                self._count_texels(texture.image, place)
        place.within(limits.TRIANGLES, self._triangles)
        if self._pbr and spec.normal_map:
            bumps = self.texture(dataclasses.replace(spec.normal_map, color_space="linear"), place / "normal_map")
            model = Model(tuple(self._bumped(part, bumps, spec.normal_map) for part in model.parts))
        if spec.texture:
            texture = self.texture(spec.texture, place / "texture")
            if spec.model and all(part.mesh.uvs is None for part in model.parts):
                warn(f"{place.source.file}: {place / 'texture'}: {spec.model.name} has no texture coordinates")
            parts = tuple(self._textured(part, texture, spec.texture) for part in model.parts)
            model = dataclasses.replace(model, parts=parts)
        if shader and _reads_tangents(shader) and not spec.model and not (self._pbr and spec.normal_map):
            model = Model(tuple(map(self._with_tangents, model.parts)))
        return Shape(model, _DISC_BOUNDS if spec.shape == "disc" else _bounds(model), ground, shader)

    def texture(self, spec: TextureSpec, place: Place) -> Texture:
        if (spec.file is None) == (spec.pattern is None):
            raise place.error("a texture needs either `file` or `pattern`", "Give one of them.")
        if not spec.colors:
            raise (place / "colors").error("there are no colours", "Give at least one.")
        image = self._once(spec.picture, lambda: Image(_pixels(spec), spec.color_space == "linear"))
        self._count_texels(image, place)
        return Texture(image, *_FILTERS[spec.filter], spec.wrap, spec.wrap)

    def sky(self, spec: SkySpec, place: Place) -> Model:
        outer = self.texture(spec.outer, place / "outer") if spec.outer else None
        inner = self.texture(spec.inner, place / "inner") if spec.inner else None
        return sky_model(spec, outer, inner)

    def screen_pass(self, spec: ShaderSpec, place: Place) -> Shader:
        return self._shaders.screen_pass(spec, place)

    def _geometry(self, spec: ObjectSpec, place: Place, *, tangents: bool) -> tuple[Model, Ground | None]:
        if spec.model is not None:
            from simcli.assets.models import load_model

            read = place.source.models.get(spec.model)
            if read and (read.source.pbr, read.source.tangents) == (self._pbr, tangents):
                return read.model(spec.import_), None
            load = functools.partial(load_model, spec.model, spec.import_, pbr=self._pbr, tangents=tangents)
            return self._once((spec.model, spec.import_, tangents), load), None
        if spec.shape in ("terrain", "blocks"):
            part, ground = _ground(spec, place)
            return Model((part,)), ground
        mesh = self._once((spec.shape, spec.segments, spec.points, spec.vertex_colors), lambda: _primitive(spec, place))
        material = Material(unlit=spec.shape == "lines")
        if spec.shape == "disc":
            material = Material(unlit=True, double_sided=True, alpha_mode="blend", disc_rim=spec.rim)
        return Model((Part(mesh, material),)), None

    def _textured(self, part: Part, texture: Texture, spec: TextureSpec) -> Part:
        part = dataclasses.replace(part, material=dataclasses.replace(part.material, texture=texture))
        if spec.repeat == 1.0 or part.mesh.uvs is None or part.material.disc_rim is not None:
            return part

        def repeating(mesh: Mesh) -> Mesh:
            uvs: Any = mesh.uvs
            repeat = np.array(spec.repeat, np.float32)
            return self._once((mesh, spec.repeat), lambda: dataclasses.replace(mesh, uvs=uvs * repeat))

        binding = part.binding and dataclasses.replace(part.binding, mesh=repeating(part.binding.mesh))
        return dataclasses.replace(part, mesh=repeating(part.mesh), binding=binding)

    def _bumped(self, part: Part, texture: Texture, spec: TextureSpec) -> Part:
        mesh = self._with_tangents(part).mesh
        uvs = np.zeros((len(mesh.positions), 2), np.float32) if mesh.uvs is None else mesh.uvs
        more = (uvs * np.array(spec.repeat, np.float32),)
        own = self._once((mesh, "bumps", spec.repeat), lambda: dataclasses.replace(mesh, more_uvs=more))
        material = dataclasses.replace(part.material, pbr=Pbr(normal_map=Map(texture, 1)))
        return dataclasses.replace(part, mesh=own, material=material)

    def _with_tangents(self, part: Part) -> Part:
        from simcli.assets.tangents import with_tangents

        return dataclasses.replace(part, mesh=self._once((part.mesh, "tangents"), lambda: with_tangents(part.mesh)))

    def _count_texels(self, image: Image, place: Place) -> None:
        if image not in self._images:
            self._images.add(image)
            self._texels += image.pixels.shape[0] * image.pixels.shape[1]
            place.within(limits.TEXELS_IN_ALL, self._texels)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def _reads_tangents(shader: Shader) -> bool:
    texts = (shader.fragment, shader.vertex or "", *(text for _, text in shader.includes))
    return any(name in text for text in texts for name in ("a_tangent", "v_tangent"))


def _pixels(spec: TextureSpec) -> Any:
    return read_rgba8(spec.file, limit=limits.TEXELS) if spec.file else generate_pattern(spec)


def _primitive(spec: ObjectSpec, place: Place) -> Mesh:
    if spec.shape == "sphere":
        return primitives.sphere(spec.segments)
    if spec.shape in ("cylinder", "capsule", "cone"):
        return getattr(primitives, spec.shape)(spec.segments)
    if spec.shape == "disc":
        return primitives.disc()
    if spec.shape == "lines":
        if len(spec.points) < 2:
            raise (place / "points").error("lines need two points or more", "Add `points = [[0, 0, 0], [1, 0, 0]]`.")
        mesh, corners = primitives.polyline(np.array(spec.points)), np.arange(len(spec.points))
    else:
        mesh = primitives.cube() if spec.shape == "cube" else primitives.plane()
        on_high_side = mesh.positions[:, _CORNER_AXES[str(spec.shape)]] > 0
        corners = np.packbits(on_high_side, axis=1, bitorder="little").ravel().astype(int)
    if not spec.vertex_colors:
        return mesh
    if len(spec.vertex_colors) != (needed := corners.max() + 1):
        raise (place / "vertex_colors").error(f"there are {len(spec.vertex_colors)} colours", f"Give {needed}.")
    return dataclasses.replace(
        mesh, colors=np.array([color.linear for color in spec.vertex_colors], np.float32)[corners]
    )


def _bounds(model: Model) -> F64:
    boxes = []
    for part in model.parts:
        if part.instances is None:
            boxes.append(part.mesh.bounds)
        elif len(part.instances.transforms):
            boxes.extend(maths.transform_points(part.instances.transforms, corner) for corner in part.mesh.bounds)
    corners = np.concatenate(boxes or [np.zeros((1, 3))])
    return np.array([corners.min(axis=0), corners.max(axis=0)]) + 0.0


def _ground(spec: ObjectSpec, place: Place) -> tuple[Part, Ground]:
    heights = _heights(spec, place)
    return _terrain(spec, heights, place) if spec.shape == "terrain" else _blocks(spec, heights, place)


def _heights(spec: ObjectSpec, place: Place) -> F64:
    if spec.heightmap:
        return read_heightmap(spec.heightmap)
    if spec.heights:
        for index, row in enumerate(spec.heights):
            if not row or len(row) != len(spec.heights[0]):
                problem = f"this row has {len(row)} heights and the first has {len(spec.heights[0])}"
                raise (place / "heights" / index).error(problem, "Give every row the same number.")
        return np.array(spec.heights)
    columns, rows = (cells + (spec.shape == "terrain") for cells in spec.cells)
    return noise_heights(spec.noise, rows, columns) if spec.noise else np.zeros((rows, columns))


def _terrain(spec: ObjectSpec, heights: F64, place: Place) -> tuple[Part, Ground]:
    rows, columns = heights.shape
    if min(rows, columns) < 2:
        raise place.error(f"the height grid is {columns} × {rows}", "A terrain needs at least 2 × 2 heights.")
    width, height, depth = spec.size or (columns - 1.0, 1.0, rows - 1.0)
    if min(width, depth) < 1e-100:
        raise (place / "size").error("the terrain has no extent", "Give X and Z sizes above 0.")
    if max(width, depth, float(np.abs(heights).max()) * abs(height)) > 1e100:
        raise place.error("the terrain is too large to draw", "Keep its size and heights below 1e100.")
    ground = Ground("terrain", heights * height, (width, depth))
    return Part(terrain_mesh(ground, spec.height_colors, spec.faceted)), ground


def _blocks(spec: ObjectSpec, heights: F64, place: Place) -> tuple[Part, Ground]:
    place.within(limits.TRIANGLES, float(np.abs(heights).max()) * spec.levels)
    rows, columns = heights.shape
    ground = Ground("blocks", np.floor(heights * spec.levels + 0.5), (float(columns), float(rows)))
    place.within(limits.TRIANGLES, 12 * math.fsum(exposed_blocks(ground).ravel().tolist()))
    return Part(primitives.cube(), instances=block_instances(ground, spec.height_colors)), ground
