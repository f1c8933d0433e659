"""The lens flare, and whether anything hides it."""

from collections.abc import Iterator, Sequence

import numpy as np

from simcli import maths
from simcli.assets.primitives import disc
from simcli.base.arrays import F64
from simcli.model.drawlist import Batch
from simcli.model.geometry import Instances, Material, Mesh
from simcli.model.scene import Scene
from simcli.model.spec.looks import FlareSpec
from simcli.model.state import Entity
from simcli.render.staging.lens import Lens
from simcli.render.staging.objects import in_pose

_DISC = disc()
_GLARE = Material(unlit=True, double_sided=True, alpha_mode="add", disc_rim=1.0)
_GHOST = Material(unlit=True, double_sided=True, alpha_mode="add", disc_rim=0.25)
# Width and height as shares of the flare's size, and strength: nested glows and a streak.
_GLARES = np.array([(1.0, 1.0, 0.05), (0.55, 0.55, 0.14), (0.28, 0.28, 0.5), (2.0, 0.022, 0.35)])
_GHOST_TINTS = np.array([(1.0, 0.6, 0.3), (0.3, 0.8, 0.6), (0.4, 0.5, 1.0), (0.9, 0.4, 0.8)])
_GHOST_SIZES = np.array([0.10, 0.22, 0.06, 0.15, 0.36, 0.09, 0.27])


def flare_batches(scene: Scene, in_view: Sequence[Entity], sources: Sequence[Entity], lens: Lens) -> Iterator[Batch]:
    for source in sources:
        flare = scene.spec.object[source.object_id - 1].flare
        if flare is None or (spot := _on_screen(lens, source)) is None:
            continue
        start = _on_near_plane(lens, source)
        # What the source carries, such as a corona, does not hide it.
        others = (e for e in in_view if e is not source and scene.entity_specs[e.object_id].parent != source.name)
        if not any(_blocks(scene, entity, start, np.array(source.position)) for entity in others):
            yield from _sprites(flare, spot, lens)


def _on_screen(lens: Lens, source: Entity) -> F64 | None:
    """In pixels from the principal point, with Y up."""
    point = lens.to_view(source.position)
    if not lens.view.near <= -point[2] <= lens.view.far:
        return None
    spot = point[:2] / lens.pixel_sides(-point[2:])
    return spot if (np.abs(spot + lens.gaze) <= np.array(lens.size) / 2).all() else None


def _on_near_plane(lens: Lens, source: Entity) -> F64:
    """Where the line of sight starts. What lies before that point is not drawn, so it hides nothing."""
    depth, eye = lens.depth(source.position), np.array(lens.view.position)
    if lens.view.half_height:
        return source.position + lens.view.rotation[2] * (depth - lens.view.near)
    return eye + (source.position - eye) * (lens.view.near / depth)


def _blocks(scene: Scene, entity: Entity, start: F64, end: F64) -> bool:
    spec = scene.spec.object[entity.object_id - 1]
    if spec.wireframe or spec.shape == "lines" or spec.alpha == "add" or entity.color[3] < 1:
        return False
    if maths.determinant(entity.transform) == 0:
        return False
    start, end = maths.transform_points(maths.invert(entity.transform), [start, end])
    way = end - start
    if spec.shape in ("sphere", "disc"):
        share = min(max(-maths.dot(start, way) / maths.dot(way, way), 0.0), 1.0)
        return bool(maths.length(start + way * share) < 1.0 <= maths.length([start, end]).max())
    for part in in_pose(scene.shapes[spec.name].model, entity.pose).parts:
        if part.instances is not None:
            if _crosses_box(part.mesh.bounds[:, None] + part.instances.transforms[:, :, 3], start, way):
                return True
        elif part.material.alpha_mode in ("opaque", "mask") and _crosses_mesh(part.mesh, start, way):
            return True
    return False


def _crosses_box(bounds: F64, start: F64, way: F64) -> bool:
    """`bounds` is (2, n, 3)."""
    shares = (bounds - start) / np.where(way == 0, 1e-200, way)
    enter, leave = shares.min(axis=0).max(axis=-1), shares.max(axis=0).min(axis=-1)
    return bool(((enter <= leave) & (enter < 1) & (leave > 0)).any())


def _crosses_mesh(mesh: Mesh, start: F64, way: F64) -> bool:
    """A line passes through a triangle where it passes all three edges on the same side."""
    if not _crosses_box(mesh.bounds[:, None], start, way):
        return False
    a, b, c = (mesh.positions[mesh.triangles[:, corner]] - start for corner in range(3))
    sides = np.stack([maths.dot(way, maths.cross(p, q)) for p, q in ((a, b), (b, c), (c, a))])
    through = (sides >= 0).all(axis=0) != (sides <= 0).all(axis=0)
    share = maths.dot(a[through], maths.cross(b[through], c[through])) / maths.total(sides[:, through])
    return bool(((share > 0) & (share < 1)).any())


def _sprites(flare: FlareSpec, spot: F64, lens: Lens) -> Iterator[Batch]:
    radius, color = flare.size * lens.size[1] / 2, np.array(flare.color.light())
    yield _batch(_GLARE, np.tile(spot, (len(_GLARES), 1)), _GLARES[:, :2] * radius, color * _GLARES[:, 2:], lens)
    if flare.ghosts:
        index = np.arange(flare.ghosts)
        places = spot * (0.55 - 1.75 * index / flare.ghosts)[:, None]
        sizes = _GHOST_SIZES[index % len(_GHOST_SIZES), None]
        tints = color * _GHOST_TINTS[index % len(_GHOST_TINTS)] * (0.004 / sizes)
        yield _batch(_GHOST, places, sizes * (radius, radius), tints, lens)


def _batch(material: Material, places: F64, radii: F64, colors: F64, lens: Lens) -> Batch:
    depth = min(2 * lens.view.near, (lens.view.near + lens.view.far) / 2)
    pixel = lens.pixel_sides(np.array(depth))
    transforms = np.zeros((len(places), 3, 4))
    transforms[:, [0, 1], [0, 1]], transforms[:, :2, 3], transforms[:, 2, 2:] = (
        radii * pixel,
        places * pixel,
        (1, -depth),
    )
    instances = Instances(transforms, np.concatenate([colors, np.ones((len(colors), 1))], axis=1).astype(np.float32))
    return Batch(_DISC, material, instances=instances, space="view", depth_test=False)
