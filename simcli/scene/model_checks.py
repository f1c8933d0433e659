"""Checks the clips, joints, lights and cameras that a scene names against its models, once those are loaded."""

from collections.abc import Iterator, Mapping

from simcli.base import limits
from simcli.base.errors import InputError, suggest, warn
from simcli.model.rig import Rig, find_clip
from simcli.model.scene import Shape
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import EntitySpec
from simcli.scene.places import Place


def check_clips_and_joints(spec: SceneSpec, shapes: Mapping[str, Shape], root: Place) -> None:
    _check_joint(spec.camera, shapes, root / "camera" / "joint")
    for index, item in enumerate(spec.object):
        _check_joint(item, shapes, root / "object" / index / "joint")
        if item.clip is not None:
            try:
                find_clip(rig_of(shapes, item.name), item.clip)
            except InputError as error:
                raise (root / "object" / index / "clip").error(error.problem, error.remedy) from None


def rig_of(shapes: Mapping[str, Shape], name: str) -> Rig | None:
    return shapes[name].model.rig if name in shapes else None


def _check_joint(entity: EntitySpec, shapes: Mapping[str, Shape], place: Place) -> None:
    if entity.joint is None:
        return
    if entity.parent is None:
        raise place.error("'joint' does nothing without 'parent'", "Add the object that has the joint as its parent.")
    if (rig := rig_of(shapes, entity.parent)) is None:
        raise place.error(f"the parent {entity.parent!r} has no joints", "Only a glTF or GLB model has any.")
    if not entity.joint or entity.joint not in rig.names:
        problem = f"the model of {entity.parent!r} has no joint or node {entity.joint!r}"
        raise place.error(problem, suggest(entity.joint, filter(None, rig.names)))


def check_lighting(spec: SceneSpec, shapes: Mapping[str, Shape], root: Place) -> None:
    if spec.camera.from_model is not None:
        _check_model_camera(spec, shapes, root / "camera" / "from_model")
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


def _check_model_camera(spec: SceneSpec, shapes: Mapping[str, Shape], place: Place) -> None:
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
