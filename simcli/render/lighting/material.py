"""Gives lit batches the shader in `material.glsl`, with the frame's lights as its uniforms."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from typing import Any

import numpy as np

from simcli.model.drawlist import Batch, DrawList, Light
from simcli.model.geometry import Pbr, Shader
from simcli.render.lighting.environment import BLURRED, BLURS, SHARP, Environment
from simcli.render.lighting.shadows import CASCADES, MARGIN, Casters, Shadow

Defines = tuple[tuple[str, object], ...]

_MAPS = ("metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map")
_FACTORS = ("metallic", "roughness", "normal_scale", "occlusion_strength", "emissive_tint")
_CONSTANTS: Defines = (
    *(("SHARP", float(SHARP)), ("BLURRED", float(BLURRED)), ("BLURS", float(BLURS))),
    *(("CASCADES", CASCADES), ("MARGIN", float(MARGIN))),
)
_NO_CASCADE = (0.0, 0.0, 0.0)


def lit(draw_list: DrawList, environment: Environment | None, casters: Casters | None) -> DrawList:
    """With an environment the shading is PBR, and without one diffuse."""
    view, lights = draw_list.view, draw_list.lights
    shadows = [casters.shadow_of(light) if casters and light.shadows else None for light in lights]
    shadowed = [light for light, shadow in zip(lights, shadows, strict=True) if shadow]
    defines: Defines = (
        ("PBR", int(environment is not None)),
        ("LIGHTS", len(lights)),
        ("LAMPS", int(any(light.towards is None for light in lights))),
        ("SUN_SHADOWS", int(any(light.towards is not None for light in shadowed))),
        ("LAMP_SHADOWS", int(any(light.towards is None for light in shadowed))),
    )
    uniforms: dict[str, Any] = {"eye": (0.0, 0.0, 0.0, 1.0) if view.half_height is None else (*view.rotation[2], 0.0)}
    rows = [_light_row(light, view.position) for light in lights]
    columns = iter(range(len(shadowed)))
    rows += [_shadow_row(shadow, next(columns) if shadow else -1) for shadow in shadows]
    for row in rows:
        for name, numbers in row.items():
            uniforms[name] = (*uniforms.get(name, ()), *numbers)
    maps = tuple(shadow.maps for shadow in shadows if shadow)
    if maps:
        uniforms["shadow_size"] = maps[0][0].size[0]
    if environment:
        uniforms["environment_peak"] = environment.peak
    shared = tuple(uniforms.items())
    batches = (
        _shaded(batch, defines, shared, environment) if batch.is_lit and not batch.material.shader else batch
        for batch in draw_list.batches
    )
    return replace(draw_list, batches=tuple(batches), shadow_maps=maps)


def tone_mapping_pass(curve: str, exposure: float) -> Shader:
    defines = tuple((name.upper(), int(name == curve)) for name in ("neutral", "aces"))
    text = _text("tone_mapping.glsl", defines)
    return Shader(text, "tone_mapping.glsl", uniforms=(("exposure", exposure),), hdr=True)


def _shaded(
    batch: Batch, defines: Defines, shared: tuple[tuple[str, Any], ...], environment: Environment | None
) -> Batch:
    material, instances = batch.material, batch.instances
    pbr = (environment and material.pbr) or Pbr()
    maps = {name: found for name in _MAPS if (found := getattr(pbr, name))}
    defines += (
        ("COLORED", int(batch.mesh.colors is not None or (instances is not None and instances.colors is not None))),
        ("TEXTURED", int(material.texture is not None)),
        *((name.upper(), f"UV{found.uv_set}") for name, found in maps.items()),
    )
    textures = [(name, found.texture) for name, found in maps.items()]
    shader = Shader(
        _text("material.glsl", defines),
        "material.glsl",
        uniforms=(*shared, ("emissive", material.emissive), *((name, getattr(pbr, name)) for name in _FACTORS)),
        textures=(*textures, *([("environment", environment.texture)] if environment else [])),
        about_eye=True,
    )
    return replace(batch, material=replace(material, shader=shader))


def _light_row(light: Light, eye: Sequence[float]) -> dict[str, Any]:
    cone = np.array([0.0, 0.0, 0.0, 1.0])
    if light.cone:
        cone = -np.array([*light.cone.axis, light.cone.outer]) / max(light.cone.inner - light.cone.outer, 0.001)
    place = (*light.towards, 0.0) if light.towards else (*np.subtract(light.position or 0, eye), 1.0)
    return {
        "light_color": light.color,
        "light_place": place,
        "light_falloff": (1 / light.range / light.range, float(light.inverse_square)),
        "light_cone": cone,
    }


def _shadow_row(shadow: Shadow | None, column: int) -> dict[str, Any]:
    maps, axes, focal, start, cascades = shadow or Shadow((), np.eye(3))
    return {
        "shadow_axes": axes.flat,
        "shadow_maps": (column, len(maps), focal, start),
        "cascades": np.ravel((*cascades, *[_NO_CASCADE] * (CASCADES - len(cascades)))),
    }


@functools.lru_cache(256)
def _text(file: str, defines: Defines) -> str:
    lines = "".join(f"#define {name} {value}\n" for name, value in (*_CONSTANTS, *defines))
    return lines + (resources.files("simcli.render.lighting") / file).read_text(encoding="utf-8")
