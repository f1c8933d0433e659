"""Puts a model into a pose of its clips, with the same bits on every machine."""

import dataclasses
from typing import TypeVar

import numpy as np

from simcli import maths
from simcli.assets.posing.clips import Posture, posture_of
from simcli.assets.posing.meshes import deformed, rigid_transforms
from simcli.base.arrays import F64, quietly
from simcli.base.errors import InputError
from simcli.model.geometry import Attachment, Instances, Model, Part
from simcli.model.rig import AT_REST, Pose, Rig

__all__ = ["attachments_at", "posed", "posture_of"]

F = TypeVar("F", bound=Attachment)

_FARTHEST = 1e30
_TOO_FAR = f"a clip takes the model past {_FARTHEST:g} units"
_REMEDY = "Look for a huge scale or translation among its keyframes."


@quietly
def posed(model: Model, pose: Pose, *, instances: bool = False) -> Model:
    """With `instances`, a part that moves rigidly keeps its mesh, and back ends keep what they made of that."""
    if (rig := model.rig) is None or pose == AT_REST:
        return model
    posture = posture_of(rig, pose)
    if not (np.abs(posture.transforms) <= _FARTHEST).all():
        raise InputError(_TOO_FAR, remedy=_REMEDY)
    return Model(
        tuple(_posed_part(part, rig, posture, instances) for part in model.parts),
        tuple(_posed_part(part, rig, posture, instances) for part in model.glow),
        lights=attachments_at(model.lights, posture.transforms),
        cameras=attachments_at(model.cameras, posture.transforms),
    )


def attachments_at(attachments: tuple[F, ...], transforms: F64) -> tuple[F, ...]:
    return tuple(dataclasses.replace(attachment, transform=transforms[attachment.node]) for attachment in attachments)


def _posed_part(part: Part, rig: Rig, posture: Posture, instances: bool) -> Part:
    if (binding := part.binding) is None:
        return part
    if instances and not binding.see_through:
        transforms = rigid_transforms(binding, posture)
        if transforms is not None and np.all(maths.determinant(transforms) > 0):
            return Part(binding.mesh, part.material, Instances(transforms))
    mesh = deformed(binding, rig, posture)
    if not (np.abs(mesh.bounds) <= _FARTHEST).all():
        raise InputError(_TOO_FAR, remedy=_REMEDY)
    return Part(mesh, part.material)
