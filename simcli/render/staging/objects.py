"""An object's batches: its shape, dressed as its scene table says."""

import dataclasses
import functools
from collections.abc import Iterator

import numpy as np

from simcli import maths
from simcli.base.arrays import F32, F64
from simcli.base.cores import core_count
from simcli.model.drawlist import Batch, Light
from simcli.model.geometry import Material, Model, Part, Pbr
from simcli.model.rig import AT_REST, Pose
from simcli.model.scene import Shape
from simcli.model.spec.entities import ObjectSpec
from simcli.model.state import Entity
from simcli.render.staging.lens import Lens
from simcli.render.staging.lights import model_light
from simcli.render.staging.lines import segment_quads, unique_edges


class Prop:
    """What is worked out once for an object and shared by all its frames and copies."""

    def __init__(self, spec: ObjectSpec, shape: Shape) -> None:
        self._spec = spec
        self._shape = shape
        self._is_lines = spec.wireframe or spec.shape == "lines"
        self._edges = [_edge_ends(part) for part in shape.model.parts] if self._is_lines else []
        self._dressed: tuple[object, list[Material]] = (None, [])
        # One pose for each thread that may be drawing, so that a frame's parts and their glow are posed once.
        self._posed = functools.lru_cache(core_count())(
            functools.partial(in_pose, shape.model, instances=not self._is_lines)
        )
        self.casts_shadow = spec.casts_shadow and not self._is_lines
        self.is_box = spec.shape in ("cube", "plane") and shape.shader is None and spec.alpha != "mask"
        low, high = shape.bounds
        self.middle = (low + high) / 2
        # Lines have a width in pixels, and a vertex shader may move anything anywhere.
        unbounded = self._is_lines or (shape.shader is not None and shape.shader.vertex is not None)
        self.half_size = np.full(3, np.inf) if unbounded else (high - low) / 2

    def batches(self, entity: Entity, lens: Lens) -> Iterator[Batch]:
        materials, transform = self._materials(entity), entity.transform
        if self._is_lines:
            yield from self._lines(entity, materials, lens)
            return
        if self._spec.shape == "disc":
            linear = lens.view.rotation.T * maths.length(transform[:, :3].T)
            transform = maths.affine(linear, entity.position)
        for part, material in zip(self._posed(entity.pose).parts, materials, strict=True):
            yield Batch(part.mesh, material, transform, part.instances, entity.object_id)

    def glow(self, entity: Entity) -> Iterator[Batch]:
        for part in () if self._is_lines or self._shape.shader else self._posed(entity.pose).glow:
            material = dataclasses.replace(
                part.material, double_sided=part.material.double_sided or self._spec.double_sided
            )
            yield Batch(part.mesh, material, entity.transform, part.instances)

    def lights(self, entity: Entity) -> list[Light]:
        scale = self._spec.lights
        return (
            [model_light(light, entity.transform, scale) for light in self._posed(entity.pose).lights] if scale else []
        )

    def _materials(self, entity: Entity) -> list[Material]:
        color, materials = self._dressed
        if color != entity.color:
            materials = [self._dress(part.material, entity) for part in self._shape.model.parts]
            self._dressed = entity.color, materials
        return materials

    def _dress(self, material: Material, entity: Entity) -> Material:
        spec = self._spec
        red, green, blue, alpha = np.multiply(material.color, entity.color).tolist()
        glow_red, glow_green, glow_blue = np.add(material.emissive, spec.emissive.light()).tolist()
        finish = {key: value for key in ("metallic", "roughness") if (value := getattr(spec, key)) is not None}
        return dataclasses.replace(
            material,
            color=(red, green, blue, alpha),
            emissive=(glow_red, glow_green, glow_blue),
            unlit=material.unlit or spec.unlit,
            double_sided=material.double_sided or spec.double_sided,
            alpha_mode=spec.alpha or ("blend" if entity.color[3] < 1 else material.alpha_mode),
            alpha_cutoff=spec.alpha_cutoff if spec.alpha == "mask" else material.alpha_cutoff,
            shader=self._shape.shader,
            pbr=dataclasses.replace(material.pbr or Pbr(), **finish) if finish else material.pbr,
        )

    def _lines(self, entity: Entity, materials: list[Material], lens: Lens) -> Iterator[Batch]:
        edges = self._edges if entity.pose == AT_REST else list(map(_edge_ends, self._posed(entity.pose).parts))
        for (ends, colors), dressed in zip(edges, materials, strict=True):
            mesh = segment_quads(lens, maths.transform_points(entity.transform, ends), colors, self._spec.line_width)
            material = Material(dressed.color, None, dressed.emissive, True, True, dressed.alpha_mode)
            if len(mesh.triangles):
                yield Batch(mesh, material, object_id=entity.object_id, space="view")


def in_pose(model: Model, pose: Pose, *, instances: bool = False) -> Model:
    if pose == AT_REST:
        return model
    from simcli.assets.posing import posed

    return posed(model, pose, instances=instances)


def _edge_ends(part: Part) -> tuple[F64, F32 | None]:
    """(n, 2, 3) ends and their colours, for all instances."""
    edges = unique_edges(part.mesh)
    ends, colors = part.mesh.positions[edges], None if part.mesh.colors is None else part.mesh.colors[edges]
    if (instances := part.instances) is None:
        return ends, colors
    tints = None if instances.colors is None else np.repeat(instances.colors, 2 * len(edges), axis=0).reshape(-1, 2, 4)
    return maths.transform_points(instances.transforms[:, None, None], ends).reshape(-1, 2, 3), tints
