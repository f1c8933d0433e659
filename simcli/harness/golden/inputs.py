"""What a golden was made from: parsed values and decoded assets. This explains failures, and never causes one."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simcli.formats.text import read_bytes
from simcli.harness.golden.digests import digest_bytes, digest_numbers, digest_pixels, digest_text
from simcli.harness.verdict import InputChange, InputKind
from simcli.model.geometry import Model, Shader
from simcli.model.scene import Event, Plugin, Scene
from simcli.model.values import Color

Keys = dict[str, str]
ORDER = "the order of the objects"
PRESENT = "present"
"""The value of an object that only one side has."""

_ASSET, _CODE = "asset:", "code:"
_LONGEST_VALUE = 72
_NOT_SETTINGS = ("format", "description", "expect", "object", "bodies")


@dataclass(frozen=True)
class Inputs:
    """Keys at their defaults are left out, so a release that adds a key changes nothing here."""

    settings: dict[str, str]
    objects: dict[str, dict[str, str]]
    script: dict[str, str]
    """The events of each tick."""


def inputs_of(scene: Scene) -> Inputs:
    spec = scene.spec
    settings = dict(_flatten("", spec, skip=_NOT_SETTINGS))
    settings.pop("input.script", None)
    settings.pop("input.file", None)
    if scene.sky and _names_a_file(spec.sky):
        settings[f"{_ASSET}sky"] = _model_digests(scene.sky)[f"{_ASSET}textures"]
    for number, shader in enumerate(scene.passes):
        settings |= _shader_digests(f"pass.{number}", shader)
    for name, plugin in scene.forces.items():
        settings |= _plugin_digests(f"force.{name}", plugin)

    objects = {item.name: dict(_flatten("", item, skip=("name",))) for item in spec.object}
    for item in spec.object:
        if shape := scene.shapes.get(item.name):
            objects[item.name] |= _model_digests(shape.model, item.model is not None) if _names_a_file(item) else {}
            objects[item.name] |= _shader_digests("shader", shape.shader) if shape.shader else {}
    for table, bodies in zip(spec.bodies, scene.body_sets, strict=True):
        objects[bodies.name] = dict(_flatten("", table, skip=("name",)))
        if table.file:
            columns = (bodies.mass, bodies.position, bodies.velocity, bodies.radius)
            objects[bodies.name][f"{_ASSET}bodies"] = digest_text(" ".join(map(digest_numbers, columns)))
    for (name, mode), plugin in scene.controllers.items():
        owner, key = (objects[name], "controller") if name in objects else (settings, f"{name}.{mode}")
        owner.update(_plugin_digests(key, plugin))

    script: dict[str, list[str]] = {}
    for event in scene.events:
        script.setdefault(str(event.tick), []).append(spell_event(event))
    return Inputs(settings, objects, {tick: "; ".join(events) for tick, events in script.items()})


def spell_event(event: Event) -> str:
    return " ".join(filter(None, (event.verb, event.subject, *map(_spell, event.numbers))))


def changed_keys(expected: Keys, actual: Keys) -> list[str]:
    return [key for key in expected | actual if expected.get(key) != actual.get(key)]


def input_changes(expected: Inputs, actual: Inputs) -> list[InputChange]:
    changes = list(_changes("", expected.settings, actual.settings))
    for name in expected.objects | actual.objects:
        before, after = expected.objects.get(name), actual.objects.get(name)
        if before is None or after is None:
            changes.append(InputChange("scene", name, *((None, PRESENT) if before is None else (PRESENT, None))))
        else:
            changes.extend(_changes(f"{name}.", before, after))
    if [name for name in expected.objects if name in actual.objects] != [
        name for name in actual.objects if name in expected.objects
    ]:
        changes.append(InputChange("scene", ORDER, None, None))
    for tick in sorted(changed_keys(expected.script, actual.script), key=lambda tick: (len(tick), tick)):
        changes.append(InputChange("script", tick, expected.script.get(tick), actual.script.get(tick)))
    return changes


def bare_key(key: str) -> str:
    return key.removeprefix(_ASSET).removeprefix(_CODE)


def _changes(prefix: str, expected: Keys, actual: Keys) -> Iterator[InputChange]:
    for key in changed_keys(expected, actual):
        kind: InputKind = "asset" if key.startswith(_ASSET) else "code" if key.startswith(_CODE) else "scene"
        yield InputChange(kind, prefix + bare_key(key), expected.get(key), actual.get(key))


def _flatten(path: str, value: Any, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if dataclasses.is_dataclass(value):
        given = {
            field.name.rstrip("_"): getattr(value, field.name)
            for field in dataclasses.fields(value)
            if field.name not in skip and getattr(value, field.name) not in (field.default, {})
        }
        yield from _flatten(path, given)
    elif isinstance(value, Mapping):
        if path and not value:
            yield path, "{}"
        for key in sorted(value):
            yield from _flatten(f"{path}.{key}" if path else key, value[key])
    elif isinstance(value, tuple | list) and any(dataclasses.is_dataclass(v) or isinstance(v, Mapping) for v in value):
        for number, item in enumerate(value):
            yield from _flatten(f"{path}.{number}", item)
    else:
        text = _spell(value)
        yield path, text if len(text) <= _LONGEST_VALUE else digest_text(text)


def _spell(value: Any) -> str:
    if isinstance(value, Color):
        return str(value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, Path):
        return value.name  # the folder differs from one checkout to the next
    if isinstance(value, type):
        return value.__qualname__
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _leaves(value: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value


def _names_a_file(spec: Any) -> bool:
    return any(isinstance(leaf, Path) for leaf in _leaves(spec))


def _model_digests(model: Model, own_materials: bool = False) -> Keys:
    parts = (*model.parts, *model.glow)
    arrays = [
        array
        for part in parts
        for array in (
            *(part.mesh.positions, part.mesh.triangles, part.mesh.normals, part.mesh.uvs, part.mesh.colors),
            *((part.instances.transforms, part.instances.colors) if part.instances else ()),
        )
        if isinstance(array, np.ndarray)
    ]
    textures = [part.material.texture for part in parts if part.material.texture]
    images = {image: digest_pixels(image.pixels) for image in {texture.image for texture in textures}}
    texts = {"meshes": map(digest_numbers, arrays), "textures": (images[texture.image] for texture in textures)}
    digests = {f"{_ASSET}{name}": digest_text(" ".join(words)) for name, words in texts.items()}
    if own_materials:
        materials = [list(_flatten("", part.material, skip=("texture", "shader"))) for part in parts]
        samplers = [list(_flatten("", texture, skip=("image",))) for texture in textures]
        digests[f"{_ASSET}materials"] = digest_text(json.dumps([materials, samplers]))
    return digests


def _shader_digests(key: str, shader: Shader) -> Keys:
    textures = {f"{_ASSET}{key}.{name}": digest_pixels(texture.image.pixels) for name, texture in shader.textures}
    return {f"{_CODE}{key}": digest_text(f"{shader.fragment}\0{shader.vertex or ''}")} | textures


def _plugin_digests(key: str, plugin: Plugin) -> Keys:
    digests = {} if plugin.source is None else {f"{_CODE}{key}": digest_text(plugin.source)}
    if files := [leaf for leaf in _leaves(plugin.options) if isinstance(leaf, Path)]:
        digests[f"{_ASSET}{key}"] = digest_bytes(*(read_bytes(file).replace(b"\r\n", b"\n") for file in files))
    return digests
