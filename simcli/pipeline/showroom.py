"""The scenes that show a model file alone: on a turntable, and in the shots that its golden checks."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3, quietly, vec3
from simcli.model.geometry import Model
from simcli.model.rig import Pose
from simcli.model.scene import Event, Scene
from simcli.model.spec.entities import AnimationSpec, Keyframe

_HEADING, _PITCH = 198.0, -15.0
_ROUND = 12
_VIEWS = (
    *((_HEADING + 360 / _ROUND * step, _PITCH) for step in range(_ROUND)),
    (180.0, -90.0),
    (180.0, 90.0),
)
_POSED_HEADING = 235.0
_POSES = 4
_STRIDE = 0.23
"""The share of a clip from one pose to the next. Quarters would meet a cycle where it passes through rest."""
_CLIPS_PICTURED = 6
_TICK_RATE = 4
_MARGIN = 1.06


class _Shot(NamedTuple):
    position: Vec3
    heading: float
    pitch: float
    distance: float


def turntable(model: Path) -> dict[str, Any]:
    """One turn in 60 frames, starting near the front, with lights that go round with the camera."""
    return {
        "time": {"tick_rate": 15, "frames": 60},
        "render": {"ambient": 0.3},
        "light": [
            {"direction": [-0.35, -0.7, 0.62], "intensity": 0.75, "parent": "camera"},
            {"direction": [0.8, 0.15, 0.3], "intensity": 0.15, "parent": "camera"},
        ],
        "camera": {
            "frame": True,
            "heading": _HEADING,
            "pitch": _PITCH,
            "fov": 35,
            "controller": {"type": "turntable", "speed": 90},
        },
        "object": [{"model": model.name}],
    }


def studio(model: Path, clips: int) -> dict[str, Any]:
    """A frame for each view and each pose. `directed` finishes it, once the model is loaded."""
    pictured = [*range(0, _ROUND, 3), *range(_ROUND, len(_VIEWS))]
    pictured += [len(_VIEWS) + _POSES * clip + 1 for clip in range(min(clips, _CLIPS_PICTURED))]
    return turntable(model) | {
        "time": {"tick_rate": _TICK_RATE, "frames": len(_VIEWS) + _POSES * clips},
        "render": {"ambient": 0.3, "size": [512, 512], "shading": "pbr"},
        "camera": {"frame": True, "fov": 35},
        "golden": {"key_frames": pictured},
    }


@quietly
def directed(scene: Scene) -> Scene:
    """Cuts from shot to shot. Each clip is framed apart, so that one that travels does not shrink the others.

    Clips come in the order of their names, since their order in the file is no part of its content.
    """
    from simcli.assets.posing import posed

    spec, name = scene.spec, scene.spec.object[0].name
    model = scene.shapes[name].model
    shots, events = list(_shots([model], _VIEWS, spec.camera.fov)), []
    for index, clip in sorted(enumerate(model.rig.clips if model.rig else ()), key=lambda pair: pair[1].name):
        tick, stride = (len(shots) - 1) * spec.time.ticks_per_frame, clip.duration * _STRIDE
        speed = stride / spec.time.seconds(spec.time.ticks_per_frame)
        events.append(
            Event(tick, "clip", name, (float(index), speed, 0.0), text=f"{tick} clip {name} {clip.name or index}")
        )
        poses = [posed(model, Pose(index, stride * step)) for step in range(1, _POSES + 1)]
        shots += _shots(poses, [(_POSED_HEADING, _PITCH)] * _POSES, spec.camera.fov)

    times = [spec.time.seconds(frame * spec.time.ticks_per_frame) for frame in range(len(shots))]
    cuts = tuple(
        AnimationSpec(
            property=field,
            ease="step",
            keys=tuple(
                Keyframe(time=time, value=getattr(shot, field)) for time, shot in zip(times, shots, strict=True)
            ),
        )
        for field in ("position", "heading", "pitch")
    )
    distances = [shot.distance for shot in shots]
    camera = dataclasses.replace(spec.camera, animate=cuts, near=min(distances) / 100, far=max(distances) * 100)
    return dataclasses.replace(scene, spec=dataclasses.replace(spec, camera=camera), events=tuple(events))


def _shots(models: list[Model], views: Any, fov: float) -> Iterator[_Shot]:
    centre, radius = _sphere_around([part.mesh.positions for model in models for part in model.parts])
    distance = radius * _MARGIN / maths.sin_cos_degrees(fov / 2)[0]
    for heading, pitch in views:
        yield _Shot(vec3(centre - maths.orientation(heading, pitch)[:, 2] * distance), heading, pitch, distance)


def _sphere_around(clouds: list[F64]) -> tuple[F64, float]:
    """On a coarse grid, so that the last digits of a re-export do not move the camera."""
    low, high = np.min([c.min(axis=0) for c in clouds], axis=0), np.max([c.max(axis=0) for c in clouds], axis=0)
    step = math.ldexp(1.0, math.frexp(float((high - low).max()) * 1.1)[1] - 7)
    centre = np.floor((low + high) / 2 / step + 0.43) * step
    radius = max(float(maths.length(cloud - centre).max()) for cloud in clouds)
    return centre, math.floor(radius / step + 1.43) * step
