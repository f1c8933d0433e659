"""glTF materials, reduced to base colour, emission and alpha. Their factors are linear already."""

from dataclasses import dataclass, replace

import numpy as np

from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.surfaces import tidy
from simcli.assets.models.textures import glow_material
from simcli.base.arrays import F32, F64
from simcli.maths import sin_cos
from simcli.model.geometry import AlphaMode, Filter, Material, Texture, Wrap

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


@dataclass(frozen=True)
class Mapping:
    """Which coordinates a texture uses, and KHR_texture_transform."""

    attribute: str
    scale: list[float]
    rotation: float
    offset: list[float]

    def apply(self, uvs: F64) -> F32:
        sine, cosine = sin_cos(self.rotation)
        u, v = uvs[:, 0] * self.scale[0], uvs[:, 1] * self.scale[1]
        return tidy(np.stack([cosine * u + sine * v, cosine * v - sine * u], axis=1) + self.offset)


@dataclass(frozen=True)
class Look:
    material: Material = Material()  # noqa: RUF009 (it is frozen)
    mapping: Mapping | None = None
    glow: Material | None = None
    glow_mapping: Mapping | None = None


def read_look(document: Document, item: Item) -> Look:
    extensions = item.child("extensions")
    unlit = "KHR_materials_unlit" in extensions
    if "KHR_materials_pbrSpecularGlossiness" in extensions:
        surface, base = extensions.child("KHR_materials_pbrSpecularGlossiness"), "diffuse"
    else:
        surface, base = item.child("pbrMetallicRoughness"), "baseColor"
        if not unlit and surface.number("metallicFactor", 1.0) > 0:
            document.source.not_drawn.add("metalness")
    document.source.not_drawn.update(what for key, what in _NOT_DRAWN.items() if key in item)

    red, green, blue, alpha = (min(max(0.0, value), 1.0) for value in surface.numbers(f"{base}Factor", (1, 1, 1, 1)))
    texture, mapping = _texture(document, surface, f"{base}Texture")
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
    if unlit or not (red or green or blue):
        return Look(material, mapping)
    glow, glow_mapping = _texture(document, item, "emissiveTexture")
    if glow is None:
        return Look(replace(material, emissive=(red, green, blue)), mapping)
    emission = glow_material(document.source, glow, (red, green, blue), material, aligned=mapping == glow_mapping)
    return Look(material, mapping, emission, glow_mapping)


def _texture(document: Document, owner: Item, key: str) -> tuple[Texture | None, Mapping | None]:
    if key not in owner:
        return None, None
    use = owner.child(key)
    item = document.follow(use, "index", "textures")
    holder = item if "source" in item else item.extension("EXT_texture_webp")
    if "source" not in holder:
        if formats := ", ".join(item.child("extensions").fields):
            raise item.fault("", f"its only image needs {formats}", "Export the textures as PNG, JPEG or WebP.")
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
    return texture, Mapping(
        f"TEXCOORD_{transform.integer('texCoord', use.integer('texCoord', 0))}",
        transform.numbers("scale", (1, 1)),
        transform.number("rotation", 0.0),
        transform.numbers("offset", (0, 0)),
    )
