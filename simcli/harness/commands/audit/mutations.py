"""The small changes that an audit makes to a scene."""

import dataclasses
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from simcli.harness.sources.inputs import line_of
from simcli.harness.sources.inspector import hidden, with_objects
from simcli.model.scene import Event, Scene
from simcli.model.values import Color

MOST_DROPS = 50
TINT_LEVELS = 16
NUDGE_DEGREES = 0.1


Restyling = Literal["hide", "tint"]


@dataclass(frozen=True)
class Mutation:
    kind: Literal["nudge", "drop"]
    subject: str
    """`camera`, or the event."""
    scene: Scene
    tick: int = 0
    """The states up to this tick are the original's. At 0, even the first state may differ."""


def drawn_objects(scene: Scene) -> list[str]:
    objects = [item.name for item in scene.spec.object if item.visible and item.name in scene.shapes]
    return objects + [each.name for item, each in zip(scene.spec.bodies, scene.body_sets, strict=True) if item.visible]


def restyle(scene: Scene, kind: Restyling, names: Container[str]) -> Scene:
    return with_objects(scene, names, _tinted if kind == "tint" else hidden)


def nudge(scene: Scene) -> Mutation:
    """Of the three angles, only roll is not overruled by `look_at`; a controller may overrule any."""
    camera = scene.spec.camera
    turned = dataclasses.replace(camera, heading=camera.heading + NUDGE_DEGREES, roll=camera.roll + NUDGE_DEGREES)
    return Mutation("nudge", "camera", dataclasses.replace(scene, spec=dataclasses.replace(scene.spec, camera=turned)))


def _tinted(item: Any) -> Any:
    changes: dict[str, Any] = {"color": _tint(item.color)}
    if hasattr(item, "animate"):  # keyframes replace the colour
        changes["animate"] = tuple(
            dataclasses.replace(
                animation,
                keys=tuple(
                    dataclasses.replace(key, value=_tint(key.value)) if isinstance(key.value, Color) else key
                    for key in animation.keys
                ),
            )
            for animation in item.animate
        )
    return dataclasses.replace(item, **changes)


def _tint(color: Color) -> Color:
    red, green, blue = (level - TINT_LEVELS if level >= 128 else level + TINT_LEVELS for level in color[:3])
    return Color(red, green, blue, color.alpha)


def drops(scene: Scene) -> Iterator[Mutation]:
    """Each line of the script in turn, or as many as `MOST_DROPS`, evenly spread."""
    lines: dict[object, list[Event]] = {}
    for index, event in enumerate(scene.events):
        lines.setdefault(event.line or -1 - index, []).append(event)
    for dropped in list(lines.values())[:: -(-len(lines) // MOST_DROPS) or 1]:
        first, identities = dropped[0], set(map(id, dropped))
        rest = tuple(event for event in scene.events if id(event) not in identities)
        yield Mutation("drop", line_of(first), dataclasses.replace(scene, events=rest), first.tick)
