"""The facts of materials, drawn or not."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.gltf.materials import read_texture
from simcli.assets.models.inventory.digests import image_digest, rounded
from simcli.assets.models.obj.mtl import Statement, parse_map, without_comment
from simcli.assets.models.surfaces import Surface
from simcli.base.errors import InputError, warn
from simcli.model.geometry import Texture
from simcli.model.inventory import Fact, Facts, quoted

_WHITE = [1, 1, 1]
_CORE: dict[str, Any] = {"emissiveFactor": [0, 0, 0], "alphaMode": "OPAQUE", "doubleSided": False}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 1, "roughnessFactor": 1},
    "KHR_materials_anisotropy": {"anisotropyStrength": 0, "anisotropyRotation": 0},
    "KHR_materials_clearcoat": {"clearcoatFactor": 0, "clearcoatRoughnessFactor": 0},
    "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0, "diffuseTransmissionColorFactor": _WHITE},
    "KHR_materials_dispersion": {"dispersion": 0},
    "KHR_materials_emissive_strength": {"emissiveStrength": 1},
    "KHR_materials_ior": {"ior": 1.5},
    "KHR_materials_iridescence": {
        "iridescenceFactor": 0, "iridescenceIor": 1.3,
        "iridescenceThicknessMinimum": 100, "iridescenceThicknessMaximum": 400,
    },
    "KHR_materials_sheen": {"sheenColorFactor": [0, 0, 0], "sheenRoughnessFactor": 0},
    "KHR_materials_specular": {"specularFactor": 1, "specularColorFactor": _WHITE},
    "KHR_materials_transmission": {"transmissionFactor": 0},
    "KHR_materials_volume": {"thicknessFactor": 0, "attenuationColor": _WHITE},
}  # fmt: skip
_GLOSSY = {"diffuseFactor": [1, 1, 1, 1], "specularFactor": _WHITE, "glossinessFactor": 1}
_NOT_FACTS = ("name", "extras", "extensions", "pbrMetallicRoughness")
_DRAWN_STATEMENTS = ("kd", "ke", "d", "tr", "map_kd", "map_ke", "map_d")
_MAP_STATEMENT = re.compile(r"map_.*|bump|norm|disp|decal|refl")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


class MaterialFacts:
    def __init__(self, source: ModelFiles) -> None:
        self._source = source
        self._digest = functools.cache(image_digest)

    def of_gltf(self, document: Document, item: Item) -> Facts:
        """A default counts the same spelled out as left out, and so does an extension that is all defaults."""
        core = {**_CORE, **({"alphaCutoff": 0.5} if item.fields.get("alphaMode") == "MASK" else {})}
        facts = dict(self._fields(document, item.child("pbrMetallicRoughness"), _DEFAULTS["pbrMetallicRoughness"]))
        facts.update(self._fields(document, item, core))
        if "alphaCutoff" not in core:
            facts.pop("alpha cutoff", None)
        for name in sorted(item.child("extensions").fields):
            defaults = _GLOSSY if name == "KHR_materials_pbrSpecularGlossiness" else _DEFAULTS.get(name, {})
            own = dict(self._fields(document, item.extension(name), defaults))
            if name not in _DEFAULTS:
                facts |= {name: True, **{f"{name} {key}": value for key, value in own.items()}}
            elif own != dict(self._fields(document, Item(self._source, {}), defaults)):
                facts |= {name: True, **own}
        return facts

    def of_surface(self, surface: Surface) -> Facts:
        """For OBJ, STL and PLY."""
        material, glow = surface.material, surface.glow
        facts: Facts = {
            "base color": rounded(material.color),
            "emissive": rounded(glow.color[:3] if glow else material.emissive),
        }
        for name, texture in (("base color map", material.texture), ("emissive map", glow and glow.texture)):
            facts.update(self._map(name, texture) if texture else ())
        for keyword, statement in sorted(surface.statements.items()):
            if keyword not in _DRAWN_STATEMENTS and not keyword.startswith("#"):
                facts.update(self._statement(keyword, statement))
        return facts

    def _fields(self, document: Document, item: Item, defaults: dict[str, Any]) -> Iterator[tuple[str, Fact]]:
        for key, value in (defaults | {key: item.fields[key] for key in sorted(item.fields) if key in item}).items():
            if key.endswith("Texture") and isinstance(value, dict):
                yield from self._texture(document, item, key)
            elif key not in _NOT_FACTS:
                yield in_words(key), as_fact(value)

    def _texture(self, document: Document, owner: Item, key: str) -> Iterator[tuple[str, Fact]]:
        name, use = f"{in_words(key.removesuffix('Texture'))} map", owner.child(key)
        try:
            texture, mapping = read_texture(document, owner, key)
        except InputError as error:
            warn(str(error))
            yield name, "unreadable"
            return
        if texture is None or mapping is None:
            return
        yield from self._map(name, texture)
        yield f"{name} coordinates", mapping.attribute
        yield f"{name} transform", rounded([*mapping.offset, mapping.rotation, *mapping.scale])
        if amount := "scale" if key.lower().endswith("normaltexture") else "strength" * (key == "occlusionTexture"):
            yield f"{name} {amount}", rounded(use.number(amount, 1.0))

    def _map(self, name: str, texture: Texture) -> Iterator[tuple[str, Fact]]:
        height, width = texture.image.pixels.shape[:2]
        yield name, self._digest(texture.image)
        yield f"{name} size", f"{width}×{height}"
        yield f"{name} wrapping", f"{texture.wrap_u}/{texture.wrap_v}"
        yield f"{name} filters", f"{texture.magnify}/{texture.minify}/{texture.mipmap or 'no mipmaps'}"

    def _statement(self, keyword: str, statement: Statement) -> Iterator[tuple[str, Fact]]:
        name = keyword if "_" in keyword or _MAP_STATEMENT.fullmatch(keyword) else keyword.capitalize()
        try:
            if not _MAP_STATEMENT.fullmatch(keyword):
                numbers = rounded(statement.numbers())
                yield name, numbers[0] if len(numbers) == 1 else numbers
            elif (spec := parse_map(statement)).name not in ("", "."):
                yield from self._map(name, Texture(self._source.image_file(spec.name, statement.place, statement.file)))
                yield f"{name} options", as_fact([spec.scale, spec.offset, spec.switches])
        except InputError:
            yield name, "unreadable" if _MAP_STATEMENT.fullmatch(keyword) else quoted(without_comment(statement.text))


def in_words(key: str) -> str:
    return _CAPITAL.sub(" ", key.removesuffix("Factor")).lower()


def as_fact(value: Any) -> Fact:
    numbers = value if isinstance(value, list) else [value]
    if numbers and all(type(number) in (int, float) and abs(number) < 1e300 for number in numbers):
        return rounded(value)
    return value if isinstance(value, bool) else json.dumps(value, sort_keys=True)
