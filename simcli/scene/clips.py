"""Checks the clips and joints that a scene names against its models."""

from collections.abc import Mapping

from simcli.base.errors import InputError, suggest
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
