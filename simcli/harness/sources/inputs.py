"""What a scene is made from: its keys, its script, and digests of its decoded assets and its code."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from simcli.base.paths import paths_in
from simcli.formats.text import read_bytes, read_text
from simcli.harness.record.digests import digest_bytes, digest_numbers, digest_pixels, digest_text
from simcli.harness.record.inputs import Inputs, flatten, spell
from simcli.model.geometry import Model, Part, Shader, Texture, include_name
from simcli.model.scene import Engine, Event, Plugin, Scene, Shape
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE, ObjectSpec
from simcli.model.spec.looks import ShaderSpec
from simcli.pipeline.fingerprints import fingerprint
from simcli.scene.user_code import imported_from

_NOT_SETTINGS = ("format", "description", "expect", "object", "bodies")


def inputs_of(scene: Scene) -> Inputs:
    spec = scene.spec
    settings = dict(flatten("", spec, skip=_NOT_SETTINGS))
    for key in ("input.script", "input.file", "engine.timeout", "engine.log"):
        settings.pop(key, None)
    objects = {item.name: dict(flatten("", item, skip=("name",))) for item in spec.object}
    for table, bodies in zip(spec.bodies, scene.body_sets, strict=True):
        objects[bodies.name] = dict(flatten("", table, skip=("name",)))
    for owner, kind, key, value in _used_files(scene):
        (objects[owner] if owner else settings)[f"{kind}:{key}"] = value
    script: dict[str, list[str]] = {}
    for event in scene.events:
        script.setdefault(str(event.tick), []).append(spell_event(event))
    shaders = {f"pass.{number}": shader for number, shader in enumerate(scene.passes)}
    shaders |= {f"{name}.shader": shape.shader for name, shape in scene.shapes.items() if shape.shader}
    files = {key: _file_digests(shader) for key, shader in shaders.items() if shader.vertex or shader.includes}
    return Inputs(settings, objects, {tick: "; ".join(events) for tick, events in script.items()}, files)


def _file_digests(shader: Shader) -> dict[str, str]:
    stages = ((shader.fragment_file, shader.fragment), (shader.vertex_file, shader.vertex))
    texts = {include_name(file, shader.fragment_file): text for file, text in stages if text is not None}
    return {name: digest_text(text) for name, text in (texts | dict(shader.includes)).items()}


def spell_event(event: Event) -> str:
    if event.verb == "clip":
        index, speed, loop = event.numbers
        return (
            f"clip {event.subject} {'none' if index < 0 else spell(index)} {spell(speed)} {'loop' if loop else 'once'}"
        )
    return " ".join(filter(None, (event.verb, event.subject, *map(spell, event.numbers))))


def line_of(event: Event) -> str:
    return event.text or f"{event.tick} {spell_event(event)}"


class _Used(NamedTuple):
    owner: str
    """An object or a set of bodies; empty for the rest of the scene."""
    kind: Literal["asset", "code"]
    key: str
    value: str
    """The digest, then the names of the files."""


def _used_files(scene: Scene) -> Iterator[_Used]:
    """What simcli generates is left out, since the scene's keys already say all about it."""
    spec = scene.spec
    if scene.sky and (files := paths_in(spec.sky)):
        yield _Used("", "asset", "sky", _value(_image_digests(_textures(scene.sky)), files))
    if scene.environment and spec.render.environment:
        yield _Used(
            "", "asset", "environment", _value([digest_pixels(scene.environment.pixels)], [spec.render.environment])
        )
    for number, (table, shader) in enumerate(zip(spec.pass_, scene.passes, strict=True)):
        yield from _shader_files("", f"pass.{number}", table, shader)
    for item in spec.object:
        if shape := scene.shapes.get(item.name):
            yield from _shape_files(item, shape, scene)
    for given, bodies in zip(spec.bodies, scene.body_sets, strict=True):
        if given.file:
            columns = (bodies.mass, bodies.position, bodies.velocity, bodies.radius)
            yield _Used(bodies.name, "asset", "bodies", _value(map(digest_numbers, columns), [given.file]))
    # Many controllers may replay one log.
    digest_of = functools.cache(lambda file: digest_bytes(read_bytes(file).replace(b"\r\n", b"\n")))
    for (name, mode), plugin in scene.controllers.items():
        owner, key = ("", f"camera.{mode}") if name == CAMERA else (name, "controller")
        yield from _plugin_files(owner, key, plugin, digest_of)
    for name, plugin in scene.forces.items():
        yield from _plugin_files("", f"force.{name}", plugin, digest_of)
    if scene.engine:
        yield from _engine_files(scene.engine)


def _engine_files(engine: Engine) -> Iterator[_Used]:
    """A compiled program is left out: each machine builds other bytes from the same source."""
    for file in engine.files:
        if file.suffix == ".py":
            source = read_text(file)
            for name, text in {file.name: source, **dict(sorted(imported_from(file.parent, source).items()))}.items():
                yield _Used("", "code", f"engine.{name}", f"{digest_text(text)} {name}")
        elif b"\0" not in (data := read_bytes(file)) or not engine.spec.command:
            digest = digest_bytes(data.replace(b"\r\n", b"\n"))
            yield _Used("", "asset", f"engine.{file.name}", f"{digest} {file.name}")


def _shape_files(item: ObjectSpec, shape: Shape, scene: Scene) -> Iterator[_Used]:
    parts, textures = (*shape.model.parts, *shape.model.glow), _textures(shape.model)
    if files := paths_in([item.model, item.heightmap]):
        meshes = [(p.mesh.positions, p.mesh.triangles, p.mesh.normals, p.mesh.uvs, p.mesh.colors) for p in parts]
        copies = [(part.instances.transforms, part.instances.colors) for part in parts if part.instances]
        arrays = (array for arrays in (*meshes, *copies) for array in arrays if array is not None)
        yield _Used(item.name, "asset", "meshes", _value(map(digest_numbers, arrays), files))
    if textures and (files := paths_in([item.texture or item.model, item.normal_map])):
        yield _Used(item.name, "asset", "textures", _value(_image_digests(textures), files))
    if item.model:
        materials = [[*flatten("", part.material, skip=("texture", "shader", "pbr")), *_pbr(part)] for part in parts]
        samplers = [list(flatten("", texture, skip=("image",))) for texture in textures]
        yield _Used(item.name, "asset", "materials", _value([json.dumps([materials, samplers])], [item.model]))
    if item.model and (rig := shape.model.rig) and _is_rigged(item, scene):
        yield _Used(item.name, "asset", "rig", _value([fingerprint(rig, [p.binding for p in parts])], [item.model]))
    if item.shader and shape.shader:
        yield from _shader_files(item.name, "shader", item.shader, shape.shader)


def _pbr(part: Part) -> Iterator[tuple[str, str]]:
    if pbr := part.material.pbr:
        yield from flatten("pbr", pbr, skip=("metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map"))


def _is_rigged(item: ObjectSpec, scene: Scene) -> bool:
    """Whether the scene may pose the model, or hangs something on it."""
    by_script = any(
        event.verb == "clip" and item.name in (event.subject, event.subject.rpartition(".")[0])
        for event in scene.events
    )
    by_code = (plugin := scene.controllers.get((item.name, DEFAULT_MODE))) is not None and "clip" in (
        plugin.source or ""
    )
    carries = any(spec.joint and spec.parent == item.name for spec in scene.entity_specs)
    return item.clip is not None or by_script or by_code or carries


def _shader_files(owner: str, key: str, table: ShaderSpec, shader: Shader) -> Iterator[_Used]:
    texts = (shader.fragment, shader.vertex or "", *(text for _, text in shader.includes))
    yield _Used(owner, "code", key, _value(texts, paths_in([table.fragment, table.vertex])))
    # A Shadertoy file may name its own channels.
    if files := paths_in(table.textures) or [table.fragment] * (len(shader.textures) > len(table.textures)):
        yield _Used(owner, "asset", f"{key}.textures", _value(_image_digests(t for _, t in shader.textures), files))


def _plugin_files(owner: str, key: str, plugin: Plugin, digest_of: Callable[[Path], str]) -> Iterator[_Used]:
    if plugin.source is not None:
        yield _Used(owner, "code", key, f"{digest_text(plugin.source)} {plugin.cls.__name__}")
    for file, text in sorted(plugin.neighbours.items()):
        yield _Used(owner, "code", f"{key}.{file}", f"{digest_text(text)} {file}")
    if files := paths_in(plugin.options):
        yield _Used(owner, "asset", key, _value(map(digest_of, files), files))


def _value(texts: Iterable[str], files: list[Path]) -> str:
    digest = digest_text("\0".join(texts))
    return f"{digest} {', '.join(file.name for file in files)}"


def _textures(model: Model) -> list[Texture]:
    return [texture for part in (*model.parts, *model.glow) for texture in part.material.textures]


def _image_digests(textures: Iterable[Texture]) -> list[str]:
    images = [texture.image for texture in textures]
    digests = {image: digest_pixels(image.pixels) for image in set(images)}
    return [digests[image] for image in images]
