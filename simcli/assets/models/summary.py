"""The measures of a model that `simcli info` reports."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from simcli.assets.models.surfaces import bounds_of
from simcli.assets.normals import triangle_normals
from simcli.assets.posing import posed
from simcli.base.arrays import in_pieces, quietly
from simcli.base.errors import InputError
from simcli.maths import length, total
from simcli.model.geometry import Model
from simcli.model.rig import Pose, find_clip


@dataclass(frozen=True)
class Summary:
    triangles: int
    bounds: list[list[float]]
    area: float
    textures: int
    """Distinct colour images, base or emissive. Copies that differ only in alpha count once."""


def summarise(model: Model) -> Summary:
    meshes = [part.mesh for part in model.parts]
    areas = [total(in_pieces(length, triangle_normals(mesh.positions, mesh.triangles))) / 2 for mesh in meshes]
    images = {part.material.texture.image for part in (*model.parts, *model.glow) if part.material.texture}
    pictures = {(image.pixels.shape, hashlib.sha256(image.pixels[..., :3].tobytes()).digest()) for image in images}
    triangles = int(total([len(mesh.triangles) for mesh in meshes]))
    return Summary(triangles, bounds_of(meshes).tolist(), float(total(areas)), len(pictures))


@quietly
def summarise_pose(model: Model, clip: str, time: float, file: Path) -> Summary:
    try:
        model = posed(model, Pose(find_clip(model.rig, clip), time))
    except InputError as error:
        raise InputError(error.problem, file=file, place="--clip", remedy=error.remedy) from None
    return summarise(model)
