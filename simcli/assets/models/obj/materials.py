"""Makes materials from the MTL libraries of an OBJ file."""

import math
import re
from dataclasses import replace

import numpy as np

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.obj.mtl import Definition, MapStatement, Statement, parse_map, read_mtl, without_comment
from simcli.assets.models.surfaces import Surface, finite_f32
from simcli.assets.models.textures import glow_material, with_alpha
from simcli.base.arrays import F32, U8, Vec3
from simcli.base.errors import InputError, warn
from simcli.maths import srgb_to_linear
from simcli.model import geometry
from simcli.model.geometry import AlphaMode, Image, Material, Mesh, Pbr, Texture, Wrap

_WHITE: Vec3 = (1.0, 1.0, 1.0)
_BLACK: Vec3 = (0.0, 0.0, 0.0)
_NO_MATERIAL = ("", "(null)", "none")
_NOT_DRAWN = {
    "bump maps": ("bump", "map_bump", "norm", "disp"),
    "specular maps": ("map_ks", "map_ns"),
    "reflection maps": ("refl", "map_refl"),
    "metalness maps": ("map_pm",),
    "roughness maps": ("map_pr",),
}
_BETWEEN_LIBRARIES = re.compile(r"(?<=\.mtl)\"? +", re.IGNORECASE)


class Library:
    def __init__(self, source: ModelFiles, statements: list[tuple[int, str]]) -> None:
        self.source = source
        self.definitions: dict[str, Definition] = {}
        self.complete = True
        self.masked: dict[tuple[Image | None, Image, str], Image] = {}
        lines = {name: line for line, text in statements for name in _BETWEEN_LIBRARIES.split(without_comment(text))}
        for name, line in lines.items():
            self._add(name, f"line {line}")
        self.by_loose_name = {_loose(name): definition for name, definition in self.definitions.items()}

    def surface_of(self, mesh: Mesh, name: str, line: int) -> Surface:
        definition = self.definitions.get(name, self.by_loose_name.get(_loose(name)))
        if definition is None:
            if self.complete and name.lower() not in _NO_MATERIAL:
                warn(f"{self.source.path}: line {line}: no MTL file defines the material {name!r}, so it is white")
            return Surface(mesh, Material(), name=name)
        unused = definition.keys() - (("norm",) if self.source.pbr else ())
        self.source.not_drawn.update(what for what, keys in _NOT_DRAWN.items() if unused & set(keys))

        base, base_map = self._texture(definition.get("map_kd"))
        glow, glow_map = self._texture(definition.get("map_ke"))
        try:
            mask, mask_map = self._texture(definition.get("map_d"))
        except InputError as error:
            warn(str(error))
            mask, mask_map = None, MapStatement("")
        if mesh.uvs is None and (base or glow or mask):
            warn(f"{self.source.path}: line {line}: the faces of {name!r} have a texture but no texture coordinates")
        color, emissive = _color(definition.get("kd"), _WHITE), _color(definition.get("ke"), _BLACK)
        # Exporters write black where a map replaces the colour.
        color = _WHITE if base and color == _BLACK else color
        alpha = _opacity(definition)
        mode: AlphaMode = "blend" if alpha < 1 else "opaque"
        if mask:
            image = self._with_mask(base.image if base else None, mask.image, mask_map.switches.get("imfchan", ""))
            base, base_map = (replace(base, image=image), base_map) if base else (replace(mask, image=image), mask_map)
            mode = "blend" if alpha < 1 else _alpha_mode(image.pixels[..., 3])

        material = Material((*color, alpha), base, _BLACK if glow else emissive, alpha_mode=mode)
        surface = Surface(replace(mesh, uvs=_mapped(mesh.uvs, base_map)), material, name=name, statements=definition)
        if self.source.pbr:
            surface = self._with_pbr(surface, definition, mesh.uvs)
        if glow is None:
            return surface
        aligned = (base_map.scale, base_map.offset) == (glow_map.scale, glow_map.offset)
        tint = _WHITE if emissive == _BLACK else emissive
        emission = glow_material(self.source, glow, tint, material, aligned=aligned)
        return replace(surface, glow=emission, glow_uvs=_mapped(mesh.uvs, glow_map))

    def _with_pbr(self, surface: Surface, definition: Definition, uvs: F32 | None) -> Surface:
        """Without `Pr`, roughness comes from the shininess `Ns`, by the rule with which Blender writes that."""
        metallic, roughness, shininess = (
            definition[keyword].numbers()[0] if keyword in definition else None for keyword in ("pm", "pr", "ns")
        )
        if roughness is None:
            roughness = 1 - math.sqrt(max(0.0, shininess or 0.0) / 1000)
        pbr, mesh = Pbr(min(max(0.0, metallic or 0.0), 1.0), min(max(0.0, roughness), 1.0)), surface.mesh
        normals, spec = self._texture(definition.get("norm"))
        if normals and (own_uvs := _mapped(uvs, spec)) is not None:
            pbr = replace(pbr, normal_map=geometry.Map(replace(normals, image=self.source.as_data(normals.image)), 1))
            mesh = replace(mesh, more_uvs=(own_uvs,))
        return replace(surface, mesh=mesh, material=replace(surface.material, pbr=pbr))

    def _add(self, name: str, place: str) -> None:
        """A model that was renamed together with its library still finds it."""
        problems = []
        for candidate in (name, self.source.path.with_suffix(".mtl").name):
            try:
                path = self.source.find(candidate, "material library", place)
            except InputError as error:
                problems.append(f"{error.file}: {error.place}: {error.problem}")
                continue
            self.definitions = read_mtl(self.source, path) | self.definitions
            if problems:
                warn(f"{problems[0]}. Using {path.name} instead.")
            return
        self.complete = False
        warn(f"{problems[0]}. Its materials are white.")

    def _texture(self, statement: Statement | None) -> tuple[Texture | None, MapStatement]:
        spec = parse_map(statement) if statement else MapStatement("")
        # Blender writes a lone dot for a texture slot without an image.
        if statement is None or spec.name in ("", "."):
            return None, spec
        wrap: Wrap = "clamp" if spec.switches.get("clamp") == "on" else "repeat"
        image = self.source.image_file(spec.name, statement.place, statement.file)
        return Texture(image, wrap_u=wrap, wrap_v=wrap), spec

    def _with_mask(self, base: Image | None, mask: Image, channel: str) -> Image:
        """The base image with the mask as its alpha: the mask's own alpha if it has one, or else its grey level."""
        if (base, mask, channel) not in self.masked:
            has_alpha = mask.pixels[..., 3].min() < 255
            alpha = mask.pixels[..., {"r": 0, "g": 1, "b": 2, "l": 1}.get(channel, 3 if has_alpha else 1)]
            self.masked[base, mask, channel] = with_alpha(self.source, base, alpha)
        return self.masked[base, mask, channel]


def _loose(name: str) -> str:
    return " ".join(without_comment(name).casefold().split())


def _color(statement: Statement | None, default: Vec3) -> Vec3:
    if statement is None or statement.text.lower().startswith(("spectral", "xyz")):
        return default
    values = statement.numbers()
    if len(values) == 2:
        raise InputError("a colour has 1 or 3 numbers, not 2", file=statement.file, place=statement.place)
    channels = np.array(values[:3] if len(values) > 1 else values * 3)
    # Lamps are written brighter than 1, as in `Ke 17 12 4`, so only far higher levels are taken as bytes.
    white = 255 if 64 <= channels.max() <= 255 else 1
    red, green, blue = (srgb_to_linear(np.clip(channels / white, 0, 1)) + 0.0).tolist()
    return red, green, blue


def _opacity(definition: Definition) -> float:
    """`d` is opacity and `Tr` its opposite, but some tools mean opaque by `Tr 1`, and some by `d 0` with `Tr 0`."""
    dissolve, clear = definition.get("d"), definition.get("tr")
    transparency = clear.numbers()[0] if clear else None
    if dissolve is None:
        alpha = 1.0 - transparency if transparency and transparency < 1 else 1.0
    elif (alpha := dissolve.numbers(dissolve.text.removeprefix("-halo"))[0]) == 0:
        if transparency == 0:
            return 1.0
        warn(f"{dissolve.file}: {dissolve.place}: `d 0` makes this material invisible; `d 1` is opaque")
    return min(max(0.0, alpha), 1.0)


def _alpha_mode(alpha: U8) -> AlphaMode:
    if alpha.min() == 255:
        return "opaque"
    return "blend" if ((alpha > 0) & (alpha < 255)).any() else "mask"


def _mapped(uvs: F32 | None, spec: MapStatement) -> F32 | None:
    """The options act on the file's coordinates, whose v runs upwards."""
    if uvs is None or (spec.scale, spec.offset) == ((1, 1), (0, 0)):
        return uvs
    return finite_f32(uvs * np.array(spec.scale) + (spec.offset[0], 1 - spec.scale[1] - spec.offset[1]))
