"""The small changes that an audit makes to a scene."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from simcli.harness.sources.inputs import line_of
from simcli.model.scene import Event, Scene
from simcli.model.values import Color

MOST_DROPS = 50
TINT_LEVELS = 16
NUDGE_DEGREES = 0.1


@dataclass(frozen=True)
class Mutation:
    kind: Literal["hide", "tint", "nudge", "drop"]
    subject: str
    """The object, `camera`, or the event."""
    scene: Scene
    tick: int = 0
    """The states up to this tick are the original's. 0 is no such promise."""


def mutations(scene: Scene, has_scenery: bool = True) -> Iterator[Mutation]:
    yield from _restagings(scene) if has_scenery else ()
    yield from _drops(scene)


def _restagings(scene: Scene) -> Iterator[Mutation]:
    spec = scene.spec
    for table in ("object", "bodies"):
        items = getattr(spec, table)
        for index, item in enumerate(items):
            name = item.name if table == "object" else scene.body_sets[index].name
            if item.visible and (table == "bodies" or name in scene.shapes):
                hidden = dataclasses.replace(item, visible=False)
                yield Mutation("hide", name, _with(scene, **{table: (*items[:index], hidden, *items[index + 1 :])}))
                tinted = _tinted(item)
                yield Mutation("tint", name, _with(scene, **{table: (*items[:index], tinted, *items[index + 1 :])}))
    # Of the three angles, only roll is not overruled by `look_at`; a controller may overrule any.
    camera = spec.camera
    turned = dataclasses.replace(camera, heading=camera.heading + NUDGE_DEGREES, roll=camera.roll + NUDGE_DEGREES)
    yield Mutation("nudge", "camera", _with(scene, camera=turned))


def _with(scene: Scene, **tables: Any) -> Scene:
    return dataclasses.replace(scene, spec=dataclasses.replace(scene.spec, **tables))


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


def _drops(scene: Scene) -> Iterator[Mutation]:
    """Each line of the script in turn, or as many as `MOST_DROPS`, evenly spread."""
    lines: dict[object, list[Event]] = {}
    for index, event in enumerate(scene.events):
        lines.setdefault(event.line or -1 - index, []).append(event)
    for dropped in list(lines.values())[:: -(-len(lines) // MOST_DROPS) or 1]:
        first, identities = dropped[0], set(map(id, dropped))
        rest = tuple(event for event in scene.events if id(event) not in identities)
        yield Mutation("drop", line_of(first), dataclasses.replace(scene, events=rest), first.tick)
