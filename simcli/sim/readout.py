"""A state as named fields of named entities: what goldens digest and what `dump` writes."""

from collections.abc import Mapping

import numpy as np

from simcli.base.arrays import F64
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE
from simcli.model.state import Entity, State
from simcli.sim.hosting import flatten

POSE_FIELDS = ("x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll")


def entity_fields(scene: Scene, state: State) -> dict[str, dict[str, float]]:
    """The camera, objects and spawned copies with their controllers' state, then the forces that have state."""
    return fields_of(scene, state, state.entities)


def fields_of(scene: Scene, state: State, entities: Mapping[str, Entity]) -> dict[str, dict[str, float]]:
    """The same for some of the state's entities."""
    fields = {
        name: dict(zip(POSE_FIELDS, [value + 0.0 for value in (*e.position, *e.velocity, *e.angles)], strict=True))
        for name, e in entities.items()
    }
    fields.get(CAMERA, {})["zoom"] = state.zoom
    for name, entity in entities.items():
        if entity.playback:
            fields[name].update(
                clip=-1.0 if entity.pose.clip is None else float(entity.pose.clip), clip_time=entity.pose.time
            )
    for (name, mode), saved in state.plugin_states.items():
        if saved and (name in fields or name in scene.forces):
            fields.setdefault(name, {}).update(state_fields(saved, mode))
    return fields


def state_fields(saved: dict[str, object], mode: str) -> dict[str, float]:
    """A camera mode's fields start with its name, and any that would hide one of simcli's own with `state.`."""
    fields = flatten(saved, "" if mode == DEFAULT_MODE else f"{mode}.")
    taken = (*POSE_FIELDS, "zoom", "tick", "time", "name", "mass", "energy")
    return {f"state.{name}" if name in taken else name: value for name, value in fields.items()}


def set_fields(scene: Scene, state: State) -> dict[str, dict[str, F64]]:
    """For each `[[bodies]]` set, which of its members are left (`index`), and their positions and velocities."""
    fields = {}
    for body_set in scene.body_sets:
        rows = body_set.rows_in(state.bodies.ids)
        columns = np.concatenate([state.bodies.position[rows].T, state.bodies.velocity[rows].T]) + 0.0
        index = (state.bodies.ids[rows] - body_set.first_id).astype(np.float64)
        fields[body_set.name] = {"index": index, **dict(zip(POSE_FIELDS, np.ascontiguousarray(columns), strict=False))}
    return fields
