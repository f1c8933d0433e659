"""The rules that span several keys of a scene. They are checked before any asset is loaded or made."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from simcli.assets.patterns import pattern_size
from simcli.base import limits
from simcli.base.errors import suggest, warn
from simcli.model.spec.document import InputSpec, SceneSpec, TimeSpec
from simcli.model.spec.entities import (
    CAMERA,
    DEFAULT_MODE,
    AnimationSpec,
    BodiesSpec,
    CameraSpec,
    EntitySpec,
    ObjectSpec,
    Pinhole,
)
from simcli.model.spec.looks import LightSpec, TextureSpec
from simcli.model.values import Color
from simcli.scene.names import name_problem
from simcli.scene.places import Place

EXCLUSIVE_KEYS: dict[type, tuple[tuple[str, ...], ...]] = {
    TimeSpec: (("tick_rate", "dt"),),
    InputSpec: (("script", "file"),),
    LightSpec: (("direction", "position"),),
    TextureSpec: (("file", "pattern"),),
    BodiesSpec: (("file", "disc", "plummer"),),
    CameraSpec: (("look_at", "heading"), ("look_at", "pitch"), ("fov", "fx"), ("fov", "fy")),
    ObjectSpec: (
        ("shape", "model"),
        ("heightmap", "heights", "noise"),
        ("heightmap", "heights", "cells"),
        ("model", "normal_map"),
    ),
}
"""A table takes at most one key of each group."""

_GROUNDS = ("terrain", "blocks")
_ONLY_FOR_SHAPES = {
    "segments": ("sphere", "cylinder", "capsule", "cone"),
    "rim": ("disc",), "points": ("lines",), "vertex_colors": ("cube", "plane", "lines"),
    "heightmap": _GROUNDS, "heights": _GROUNDS, "noise": _GROUNDS, "cells": _GROUNDS, "height_colors": _GROUNDS,
    "size": ("terrain",), "faceted": ("terrain",), "levels": ("blocks",),
}  # fmt: skip
_NEED_A_MODEL = ("import", "clip", "clip_speed", "clip_loop", "clip_fade", "lights")
_NEEDS = {**dict.fromkeys(_NEED_A_MODEL, "model"), "clip_time": "clip", "select_key": "controller"}
_VECTOR_PROPERTIES = ("position", "rotation")
_MOVING_PROPERTIES = ("position", "x", "y", "z")


def check_scene(spec: SceneSpec, document: Mapping[str, Any], root: Place) -> None:
    _at_most_one(document.get("time"), root / "time", TimeSpec)
    _at_most_one(document.get("input"), root / "input", InputSpec)
    (root / "time" / "frames").within(limits.FRAMES, spec.time.frames)
    (root / "time").within(limits.TICKS, spec.time.last_tick)
    (root / "light").within(limits.LIGHTS, len(spec.light))
    width, height = (side * spec.render.antialias for side in spec.render.size)
    (root / "render" / "size").within(limits.FRAME_SIDE, max(width, height))
    (root / "render" / "size").within(limits.FRAME_SAMPLES, width * height)
    for index, light in enumerate(spec.light):
        place = root / "light" / index
        if light.cone is None:
            _at_most_one(document["light"][index], place, LightSpec)
        elif light.position is None:
            raise (place / "cone").error("only a spot has a cone", "Give the light a position.")
        elif isinstance(light.cone, tuple) and light.cone[0] > light.cone[1]:
            raise (place / "cone").error("the spot starts to fade beyond its edge", "Give the smaller angle first.")
        if not any(light.direction):
            raise (place / "direction").error("the direction is zero", "Give the way that the light travels.")
        if light.range is not None and light.position is None:
            raise (place / "range").error("only a point light has a range", "Give the light a position.")
    for index, table in enumerate(spec.bodies):
        place = root / "bodies" / index
        _at_most_one(document["bodies"][index], place, BodiesSpec)
        if table.trail and table.trail.future:
            remedy = "Leave out `future`, or make the body an [[object]] with a mass."
            raise (place / "trail" / "future").error("the paths of [[bodies]] are not predicted", remedy)
    _check_camera(spec.camera, document.get("camera"), root / "camera")
    for index, item in enumerate(spec.object):
        _check_object(item, document["object"][index], root / "object" / index)
    _check_parents(spec, root)
    _check_gravity(spec, document.get("gravity"), root)


def _check_gravity(spec: SceneSpec, table: Any, root: Place) -> None:
    file, gravity = root.source.file, spec.gravity
    if any(gravity.field) and "G" not in table and (spec.bodies or any(item.mass for item in spec.object)):
        warn(f"{file}: gravity.G is 1 by default, so masses also pull each other. Set G = 0 for the field alone.")
    for index, item in enumerate(spec.object):
        if item.trigger and (item.spawn or not (item.shape or item.model)):
            raise (root / "object" / index / "trigger").error(
                "this has no volume of its own", "Give it a shape, and no spawn."
            )
        if (item.friction or item.restitution is not None) and not (gravity.solids and item.is_solid):
            warn(f"{file}: {item.name}: friction and restitution need gravity.solids = true, and a solid object")


def check_references(spec: SceneSpec, root: Place) -> None:
    names = {CAMERA, *(item.name for item in spec.object)}
    for place, name in root.source.references:
        if name not in names:
            raise place.error(f"there is no object named {name!r}", suggest(name, sorted(names)))


def _at_most_one(table: Any, place: Place, kind: type) -> None:
    for keys in EXCLUSIVE_KEYS[kind]:
        given = [key for key in keys if isinstance(table, Mapping) and table.get(key) is not None]
        if len(given) > 1:
            raise (place / given[1]).error(f"{given[0]!r} and {given[1]!r} exclude each other", "Keep one of them.")


def _check_camera(camera: CameraSpec, table: Any, place: Place) -> None:
    _at_most_one(table, place, CameraSpec)
    if camera.far <= camera.near:
        raise (place / "far").error(f"far ({camera.far:g}) is not beyond near ({camera.near:g})", "Raise it.")
    for key in Pinhole._fields:
        if camera.projection == "orthographic" and getattr(camera, key) is not None:
            raise (place / key).error(f"{key!r} is for a perspective camera", "Leave it out, and use half_height.")
    seen = {DEFAULT_MODE}
    for index, mode in enumerate(camera.mode):
        if problem := "is taken" if mode.name in seen else name_problem(mode.name):
            raise (place / "mode" / index / "name").error(f"the name {mode.name!r} {problem}", "Choose another.")
        seen.add(mode.name)
    _check_animations(camera, place)


def _check_object(item: ObjectSpec, table: Any, place: Place) -> None:
    table = table if isinstance(table, Mapping) else {}
    _at_most_one(table, place, ObjectSpec)
    for key, shapes in _ONLY_FOR_SHAPES.items():
        if key in table and item.shape not in shapes:
            remedy = "Use `scale` to size other shapes." if key == "size" else "Remove it, or change the shape."
            raise (place / key).error(f"{key!r} is only for shape {' or '.join(map(repr, shapes))}", remedy)
    for key, needed in _NEEDS.items():
        if key in table and needed not in table:
            raise (place / key).error(f"{key!r} does nothing without {needed!r}", f"Add {needed!r}, or remove it.")
    if item.parent and (item.mass is not None or item.spawn):
        raise (place / "parent").error("a mass or a template cannot have a parent", "Remove one of the keys.")
    if item.spawn and item.controller:
        raise (place / "controller").error("a template cannot have a controller", "Steer its copies with a [[force]].")
    if item.trail and item.trail.future and item.mass is None:
        raise (place / "trail").error("only the path of a mass can be predicted", "Give it a mass, which may be 0.")
    _check_animations(item, place)


def _check_animations(entity: EntitySpec, place: Place) -> None:
    for index, animation in enumerate(entity.animate):
        if problem := _animation_problem(animation, entity):
            raise (place / "animate" / index).error(*problem)


def _animation_problem(animation: AnimationSpec, entity: EntitySpec) -> tuple[str, str] | None:
    name = animation.property
    if (animation.wave is None) == (not animation.keys):
        return "an animation needs either `wave` or `keys`", "Give one of them."
    if not isinstance(entity, ObjectSpec):
        if name not in (*_MOVING_PROPERTIES, "heading", "pitch", "roll"):
            return f"the camera has no {name!r}", "Animate its position, heading, pitch or roll."
    elif entity.mass is not None and name in _MOVING_PROPERTIES:
        return "gravity moves a mass, so its position cannot be animated", "Remove the mass or the animation."
    if any(early.time >= late.time for early, late in itertools.pairwise(animation.keys)):
        return "the keyframes are not in order of time", "Give each a later time than the one before."
    for value in [key.value for key in animation.keys] or [animation.amplitude]:
        kind = "a colour" if isinstance(value, Color) else "3 numbers" if isinstance(value, tuple) else "a number"
        if name == "scale" or (name == "color" and animation.wave):
            allowed = ["a number", "3 numbers"]
        else:
            allowed = ["a colour" if name == "color" else "3 numbers" if name in _VECTOR_PROPERTIES else "a number"]
        if kind not in allowed:
            return f"{name!r} is given {kind}", f"Give it {' or '.join(allowed)}."
    return None


def _check_parents(spec: SceneSpec, root: Place) -> None:
    parents = {CAMERA: spec.camera.parent, **{item.name: item.parent for item in spec.object}}
    places = {CAMERA: root / "camera", **{item.name: root / "object" / i for i, item in enumerate(spec.object)}}
    templates = {item.name for item in spec.object if item.spawn}
    for name, place in places.items():
        stem, _, number = name.rpartition(".")
        if stem in templates and number.isdecimal():
            raise (place / "name").error(f"the name {name!r} is kept for a copy of {stem!r}", "Choose another.")
        chain = [name]
        while (parent := parents.get(chain[-1])) is not None:
            if parent in templates:
                raise (place / "parent").error(f"{parent!r} is a template", "Choose a parent that is in the world.")
            if parent in chain:
                raise (place / "parent").error(f"the parents form a cycle: {' → '.join([*chain, parent])}", "Break it.")
            chain.append(parent)
            (place / "parent").within(limits.NESTING, len(chain))


def check_totals(spec: SceneSpec, root: Place) -> None:
    """Holds generated bodies, triangles and texels to their limits. Those of files are counted as each is read."""
    bodies = triangles = texels = 0
    for index, table in enumerate(spec.bodies):
        if generator := table.disc or table.plummer:
            bodies += generator.count
            (root / "bodies" / index).within(limits.BODIES, bodies)
    for index, item in enumerate(spec.object):
        place = root / "object" / index / ("cells" if item.shape in ("terrain", "blocks") else "segments")
        triangles += _fewest_triangles(item, place)
        place.within(limits.TRIANGLES, triangles)
    patterns = {texture.picture: place for texture, place in _textures(spec, root) if texture.pattern}
    for pattern, place in patterns.items():
        width, height = pattern_size(pattern)
        texels += width * height
        place.within(limits.TEXELS_IN_ALL, texels)


def _fewest_triangles(item: ObjectSpec, place: Place) -> int:
    if item.shape in ("sphere", "capsule"):
        return item.segments * (item.segments - 3)
    if item.shape in ("cylinder", "cone"):
        return 2 * item.segments
    if item.shape not in ("terrain", "blocks") or item.heightmap or item.heights:
        return 0
    columns, rows = item.cells
    edge = item.shape == "terrain"
    place.within(limits.HEIGHTS, (columns + edge) * (rows + edge))
    return (2 if edge else 12) * columns * rows


def _textures(spec: SceneSpec, root: Place) -> Iterator[tuple[TextureSpec, Place]]:
    shaders = [(shader, root / "pass" / index) for index, shader in enumerate(spec.pass_)]
    for index, item in enumerate(spec.object):
        if item.texture:
            yield item.texture, root / "object" / index / "texture"
        if item.normal_map:
            yield item.normal_map, root / "object" / index / "normal_map"
        if item.shader:
            shaders.append((item.shader, root / "object" / index / "shader"))
    for shader, place in shaders:
        yield from ((texture, place / "textures" / name) for name, texture in shader.textures.items())
