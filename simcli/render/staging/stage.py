"""Gathers a frame's view, lights and batches."""

from dataclasses import replace

import numpy as np

from simcli import maths
from simcli.base import limits
from simcli.base.arrays import Vec4, quietly, vec3
from simcli.model.drawlist import Batch, DrawList
from simcli.model.rig import AT_REST
from simcli.model.scene import Scene
from simcli.model.spec.looks import LightSpec
from simcli.model.state import Entity, Snapshot, State
from simcli.render.staging.flare import flare_batches
from simcli.render.staging.lens import Lens
from simcli.render.staging.lights import scene_light
from simcli.render.staging.objects import Prop, in_pose
from simcli.render.staging.ordering import back_to_front, is_blended
from simcli.render.staging.swarms import swarm_batch
from simcli.render.staging.trails import trail_batches


def checked_size(scene: Scene, size: tuple[int, int] | None) -> tuple[int, int]:
    """The size asked for, or the scene's own. One past the limits is refused."""
    size = size or scene.spec.render.size
    width, height = (side * scene.spec.render.antialias for side in size)
    limits.FRAME_SIDE.check(max(width, height), place="size")
    limits.FRAME_SAMPLES.check(width * height, place="size")
    return size


def lens_of(scene: Scene, state: State, size: tuple[int, int]) -> Lens:
    camera, own_size = scene.spec.camera, scene.spec.render.size
    holder = state.entities.get(camera.parent or "") if camera.from_model is not None else None
    if not holder or not (own := in_pose(scene.shapes[holder.name].model, holder.pose).camera(camera.from_model)):
        return Lens.of(camera, state, size, own_size)
    camera = replace(
        camera, near=own.near or camera.near, far=own.far or camera.far, fx=None, fy=None, cx=None, cy=None
    )
    if own.half_height:
        camera = replace(camera, projection="orthographic", half_height=own.half_height)
    else:
        camera = replace(camera, projection="perspective", fov=own.fov or camera.fov)
    _, up, back, position = maths.compose(holder.transform, own.transform).T
    right, back = maths.normalize(maths.cross(up, back)), maths.normalize(back)
    lens = Lens.of(camera, state, size, own_size)
    rotation = np.array([right, maths.cross(back, right), back]) + 0.0
    return replace(lens, view=replace(lens.view, position=vec3(position), rotation=rotation))


class Stage:
    """Makes draw lists of one scene. Any thread may ask for any frame, in any order."""

    def __init__(self, scene: Scene, size: tuple[int, int] | None = None) -> None:
        self._scene = scene
        self.size = checked_size(scene, size)
        self._props = {
            object_id: Prop(spec, scene.shapes[spec.name])
            for object_id, spec in enumerate(scene.spec.object, 1)
            if spec.visible and spec.name in scene.shapes
        }
        self._sky = [Batch(part.mesh, part.material, space="sky") for part in (scene.sky.parts if scene.sky else ())]

    def lens(self, state: State) -> Lens:
        return lens_of(self._scene, state, self.size)

    @quietly
    def draw_list(self, snapshot: Snapshot) -> DrawList:
        spec, state = self._scene.spec, snapshot.state
        lens = self.lens(state)
        drawn = [entity for entity in state.entities.values() if entity.object_id in self._props]
        own = [light for entity in drawn for light in self._props[entity.object_id].lights(entity)]
        given = spec.light or (() if own else (LightSpec(),))
        lights = (*filter(None, (scene_light(light, state) for light in given)), *own)
        limits.LIGHTS.check(len(lights))
        draw_list = DrawList(
            self.size,
            lens.view,
            tuple(self._batches(snapshot, drawn, lens)),
            lights,
            spec.render.ambient_color.light(spec.render.ambient),
            spec.render.background.light(),
            spec.render.antialias,
            spec.render.cull,
            spec.time.seconds(state.tick),
            state.tick // spec.time.ticks_per_frame,
            self._scene.passes,
            spec.time.seconds(spec.time.ticks_per_frame),
            self._mouse(state),
        )
        if spec.render.shading == "pbr" or any(light.cone or light.shadows for light in lights):
            draw_list = self._lit(draw_list, state, drawn, lens)
        if spec.render.tone_mapping != "none" or spec.render.exposure != 1:
            from simcli.render.lighting.material import tone_mapping_pass

            last = tone_mapping_pass(spec.render.tone_mapping, spec.render.exposure)
            draw_list = replace(draw_list, passes=(*draw_list.passes, last))
        return draw_list

    def _lit(self, draw_list: DrawList, state: State, drawn: list[Entity], lens: Lens) -> DrawList:
        from simcli.render.lighting.environment import environment_of
        from simcli.render.lighting.material import lit
        from simcli.render.lighting.shadows import Casters

        render, casters = self._scene.spec.render, None
        if any(light.shadows for light in draw_list.lights):
            casting = [entity for entity in drawn if self._props[entity.object_id].casts_shadow]
            solid = [batch for batch in self._objects(state, casting, lens) if not is_blended(batch)]
            boxes = {object_id for object_id, prop in self._props.items() if prop.is_box}
            casters = Casters(solid, boxes, draw_list, render.shadow_size)
        return lit(draw_list, environment_of(self._scene.environment) if render.shading == "pbr" else None, casters)

    def _mouse(self, state: State) -> Vec4:
        """Where the cursor last was with the button down, then where it went down. Signs say: still down, just down."""
        spec, drag = self._scene.spec, state.controls.drag
        if drag is None:
            return 0.0, 0.0, 0.0, 0.0
        (width, height), (own_width, own_height) = self.size, spec.render.size
        (x, y), (start_x, start_y) = (
            (across * width / own_width, height - down * height / own_height) for across, down in (drag.end, drag.start)
        )
        is_down, is_new = "MouseLeft" in state.controls.held, state.tick - drag.tick <= spec.time.ticks_per_frame
        return x, y, start_x if is_down else -start_x, start_y if is_new else -start_y

    def _batches(self, snapshot: Snapshot, drawn: list[Entity], lens: Lens) -> list[Batch]:
        scene, state = self._scene, snapshot.state
        in_view = self._in_view(drawn, lens)
        drawn = in_view if scene.spec.render.cull else drawn
        batches = self._objects(state, drawn, lens)
        objects = scene.spec.object
        flaring = [e for e in state.entities.values() if e.object_id and objects[e.object_id - 1].visible]
        return [
            *(batch for batch in batches if not is_blended(batch)),
            *self._sky,
            *(batch for entity in drawn for batch in self._props[entity.object_id].glow(entity)),
            *trail_batches(scene, snapshot, lens),
            *back_to_front(filter(is_blended, batches), lens),
            *flare_batches(scene, in_view, flaring, lens),
        ]

    def _objects(self, state: State, entities: list[Entity], lens: Lens) -> list[Batch]:
        """Of these entities, and of all sets of bodies."""
        scene = self._scene
        batches = [batch for entity in entities for batch in self._props[entity.object_id].batches(entity, lens)]
        for index, (spec, body_set) in enumerate(zip(scene.spec.bodies, scene.body_sets, strict=True)):
            batches += filter(None, [swarm_batch(spec, body_set, state.bodies, len(scene.entity_specs) + index, lens)])
        return batches

    def _in_view(self, entities: list[Entity], lens: Lens) -> list[Entity]:
        if not entities:
            return []
        transforms = np.array([entity.transform for entity in entities])
        props = [self._props[entity.object_id] for entity in entities]
        centres = maths.transform_points(transforms, [prop.middle for prop in props])
        radii = maths.dot(maths.length(transforms[:, :, :3].swapaxes(1, 2)), [prop.half_size for prop in props])
        radii[[entity.pose != AT_REST for entity in entities]] = np.inf  # a clip may move a model anywhere
        return [entity for entity, seen in zip(entities, lens.sees(centres, radii), strict=True) if seen]
