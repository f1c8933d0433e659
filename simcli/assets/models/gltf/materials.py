"""glTF's materials. Their factors are linear already."""

from dataclasses import dataclass, replace

import numpy as np

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.surfaces import finite_f32
from simcli.assets.models.textures import glow_material
from simcli.base.arrays import F32, F64, Vec3
from simcli.maths import sin_cos
from simcli.model.geometry import AlphaMode, Filter, Map, Material, Pbr, Texture, Wrap

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_NOT_DRAWN = {"normalTexture": "normal maps", "occlusionTexture": "occlusion maps"}
_GLOSSY = "KHR_materials_pbrSpecularGlossiness"
_IMAGE_EXTENSIONS = ("EXT_texture_webp", "KHR_texture_basisu")


@dataclass(frozen=True)
class UvMapping:
    """Which coordinates a texture uses, and KHR_texture_transform."""

    attribute: str
    scale: list[float]
    rotation: float
    offset: list[float]

    def apply(self, uvs: F64) -> F32:
        sine, cosine = sin_cos(self.rotation)
        u, v = uvs[:, 0] * self.scale[0], uvs[:, 1] * self.scale[1]
        return finite_f32(np.stack([cosine * u + sine * v, cosine * v - sine * u], axis=1) + self.offset)


@dataclass(frozen=True)
class MappedMaterial:
    """A material, and how the texture coordinates of a mesh that uses it are made."""

    material: Material = Material()  # noqa: RUF009 (it is frozen)
    mapping: UvMapping | None = None
    glow: Material | None = None
    glow_mapping: UvMapping | None = None
    more_mappings: tuple[UvMapping, ...] = ()
    """Those of a mesh's `more_uvs`."""


_PLAIN = UvMapping("TEXCOORD_0", [1.0, 1.0], 0.0, [0.0, 0.0])


def default_material(source: ModelFiles) -> MappedMaterial:
    """A primitive without a material is a rough white metal."""
    return MappedMaterial(Material(pbr=Pbr(metallic=1.0))) if source.pbr else MappedMaterial()


def read_material(document: Document, item: Item) -> MappedMaterial:
    extensions = item.child("extensions")
    unlit = "KHR_materials_unlit" in extensions
    if _GLOSSY in extensions:
        surface, base = extensions.child(_GLOSSY), "diffuse"
    else:
        surface, base = item.child("pbrMetallicRoughness"), "baseColor"

    red, green, blue, alpha = map(_share, surface.numbers(f"{base}Factor", (1, 1, 1, 1)))
    texture, mapping = read_texture(document, surface, f"{base}Texture")
    mode = item.choice("alphaMode", _ALPHA_MODES, "OPAQUE")
    material = Material(
        (red, green, blue, 1.0 if mode == "opaque" else alpha),
        texture,
        unlit=unlit,
        double_sided=item.flag("doubleSided"),
        alpha_mode=mode,
        alpha_cutoff=item.number("alphaCutoff", 0.5),
    )

    strength = extensions.child("KHR_materials_emissive_strength").number("emissiveStrength", 1.0)
    red, green, blue = (min(max(0.0, value * strength), 1e6) for value in item.numbers("emissiveFactor", (0, 0, 0)))
    if document.source.pbr:
        return (
            MappedMaterial(material, mapping)
            if unlit
            else _with_pbr(document, item, material, mapping, (red, green, blue))
        )
    if not unlit and base == "baseColor" and surface.number("metallicFactor", 1.0) > 0:
        document.source.not_drawn.add("metalness")
    document.source.not_drawn.update(what for key, what in _NOT_DRAWN.items() if key in item)
    if unlit or not (red or green or blue):
        return MappedMaterial(material, mapping)
    glow, glow_mapping = read_texture(document, item, "emissiveTexture")
    if glow is None:
        return MappedMaterial(replace(material, emissive=(red, green, blue)), mapping)
    emission = glow_material(document.source, glow, (red, green, blue), material, aligned=mapping == glow_mapping)
    return MappedMaterial(material, mapping, emission, glow_mapping)


def _with_pbr(
    document: Document, item: Item, material: Material, mapping: UvMapping | None, emission: Vec3
) -> MappedMaterial:
    mappings = [mapping or _PLAIN]

    def read_map(owner: Item, key: str, *, is_color: bool = False) -> Map | None:
        texture, its_mapping = read_texture(document, owner, key)
        if texture is None or its_mapping is None:
            return None
        if its_mapping not in mappings:
            mappings.append(its_mapping)
        image = texture.image if is_color else document.source.as_data(texture.image)
        return Map(replace(texture, image=image), mappings.index(its_mapping))

    if _GLOSSY in item.child("extensions"):
        document.source.not_drawn.add("specular colours and glossiness maps")
        pbr = Pbr(0.0, 1 - _share(item.extension(_GLOSSY).number("glossinessFactor", 1.0)))
    else:
        surface = item.child("pbrMetallicRoughness")
        metallic, roughness = (_share(surface.number(key, 1.0)) for key in ("metallicFactor", "roughnessFactor"))
        pbr = Pbr(metallic, roughness, read_map(surface, "metallicRoughnessTexture"))
    pbr = replace(
        pbr,
        normal_map=read_map(item, "normalTexture"),
        normal_scale=min(max(-1e6, item.child("normalTexture").number("scale", 1.0)), 1e6),
        occlusion_map=read_map(item, "occlusionTexture"),
        occlusion_strength=_share(item.child("occlusionTexture").number("strength", 1.0)),
    )
    if any(emission) and (emissive_map := read_map(item, "emissiveTexture", is_color=True)):
        material = replace(material, pbr=replace(pbr, emissive_map=emissive_map, emissive_tint=emission))
    else:
        material = replace(material, pbr=pbr, emissive=emission)
    return MappedMaterial(material, mapping, more_mappings=tuple(mappings[1:]))


def _share(value: float) -> float:
    return min(max(0.0, value), 1.0)


def read_texture(document: Document, owner: Item, key: str) -> tuple[Texture | None, UvMapping | None]:
    if key not in owner:
        return None, None
    use = owner.child(key)
    item = document.follow(use, "index", "textures")
    holder = next((each for each in (item, *map(item.extension, _IMAGE_EXTENSIONS)) if "source" in each), None)
    if holder is None:
        if formats := ", ".join(item.child("extensions").fields):
            raise item.fault("", f"its only image needs {formats}", "Export the textures as PNG, JPEG, WebP or KTX2.")
        return None, None
    sampler = document.follow(item, "sampler", "samplers") if "sampler" in item else Item(item.source, {})
    minify, mipmap = sampler.choice("minFilter", _FILTERS, 9987)
    texture = Texture(
        document.image(document.follow(holder, "source", "images")),
        sampler.choice("magFilter", _FILTERS, 9729)[0],
        minify,
        mipmap,
        sampler.choice("wrapS", _WRAPS, 10497),
        sampler.choice("wrapT", _WRAPS, 10497),
    )
    transform = use.extension("KHR_texture_transform")
    return texture, UvMapping(
        f"TEXCOORD_{transform.integer('texCoord', use.integer('texCoord', 0))}",
        transform.numbers("scale", (1, 1)),
        transform.number("rotation", 0.0),
        transform.numbers("offset", (0, 0)),
    )
