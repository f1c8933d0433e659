"""A set of bodies as one instanced batch."""

import numpy as np

from simcli import maths
from simcli.assets.primitives import disc, sphere
from simcli.model.drawlist import Batch
from simcli.model.geometry import Instances, Material
from simcli.model.gravity import Bodies
from simcli.model.scene import BodySet
from simcli.model.spec.entities import BodiesSpec
from simcli.render.staging.lens import Lens

_MESHES = {"disc": disc(), "sphere": sphere(12)}
_RIM = 0.3


def swarm_batch(spec: BodiesSpec, body_set: BodySet, bodies: Bodies, object_id: int, lens: Lens) -> Batch | None:
    rows = body_set.rows_in(bodies.ids)
    position = bodies.position[rows]
    if not spec.visible or not len(position):
        return None
    radii = np.maximum(
        bodies.radius[rows], lens.pixel_at(np.maximum(lens.depth(position), 0.0)) * (spec.min_pixels / 2)
    )
    colors = None if body_set.colors is None else body_set.colors[bodies.ids[rows] - body_set.first_id]
    if spec.shape == "sphere":
        material = Material(spec.color.linear, alpha_mode="blend" if spec.color.alpha < 255 else "opaque")
        transforms = maths.affine(np.eye(3) * radii[:, None, None], position)
    else:
        material = Material(
            spec.color.linear,
            unlit=True,
            alpha_mode="add" if spec.glow else "blend",
            disc_rim=1.0 if spec.glow else _RIM,
        )
        transforms = lens.facing(position, radii)
    return Batch(_MESHES[spec.shape], material, instances=Instances(transforms, colors), object_id=object_id)
