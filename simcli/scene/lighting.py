"""Checks what a scene asks of PBR and of its models' lights and cameras."""

from collections.abc import Iterator, Mapping

from simcli.base import limits
from simcli.base.errors import warn
from simcli.model.scene import Shape
from simcli.model.spec.document import SceneSpec
from simcli.scene.places import Place


def check_lighting(spec: SceneSpec, shapes: Mapping[str, Shape], root: Place) -> None:
    if spec.camera.from_model is not None:
        _check_camera(spec, shapes, root / "camera" / "from_model")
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


def _check_camera(spec: SceneSpec, shapes: Mapping[str, Shape], place: Place) -> None:
    wanted, parent = spec.camera.from_model, spec.camera.parent
    if spec.render.shading != "pbr":
        raise place.error("a model's cameras are read only for PBR", 'Set render.shading = "pbr".')
    if parent is None or parent not in shapes:
        raise place.error("the camera has no model as its parent", "Name the object in `parent`.")
    model = shapes[parent].model
    if model.camera(wanted) is None:
        known = ", ".join(repr(camera.name or index) for index, camera in enumerate(model.cameras))
        raise place.error(f"the model of {parent!r} has no camera {wanted!r}", f"It has {known or 'none'}.")


def _pbr_keys(spec: SceneSpec, root: Place) -> Iterator[Place]:
    if spec.render.environment:
        yield root / "render" / "environment"
    for index, item in enumerate(spec.object):
        for key in ("metallic", "roughness", "normal_map", "lights"):
            if getattr(item, key) is not None and (key != "lights" or item.lights):
                yield root / "object" / index / key
