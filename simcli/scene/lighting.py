"""Checks what a scene asks of PBR and of its models' lights."""

from collections.abc import Iterator, Mapping

from simcli.base import limits
from simcli.base.errors import warn
from simcli.model.scene import Shape
from simcli.model.spec.document import SceneSpec
from simcli.scene.places import Place


def check_lighting(spec: SceneSpec, shapes: Mapping[str, Shape], root: Place) -> None:
    if spec.render.shading != "pbr":
        if unused := next(_pbr_keys(spec, root), None):
            warn(f'{root.source.file}: {unused} has no effect without render.shading = "pbr"')
        return
    count = len(spec.light)
    for index, item in enumerate(spec.object):
        if item.lights:
            place, own = root / "object" / index / "lights", shapes[item.name].model.lights
            if not own:
                warn(f"{root.source.file}: {place}: the model has no lights")
            count += len(own)
            place.within(limits.LIGHTS, count)


def _pbr_keys(spec: SceneSpec, root: Place) -> Iterator[Place]:
    if spec.render.environment:
        yield root / "render" / "environment"
    for index, item in enumerate(spec.object):
        for key in ("metallic", "roughness", "normal_map", "lights"):
            if getattr(item, key) is not None and (key != "lights" or item.lights):
                yield root / "object" / index / key
