"""What a model file holds, as plain JSON values that do not depend on how the file stores it."""

from typing import Any

Fact = float | int | bool | str | list[float]
"""Text that starts with DIGEST stands for data too large to list."""
Facts = dict[str, Fact]
Inventory = dict[str, Any]
"""`bounds` and `origin`, and under each key of KINDS that the file has, the `Facts` of each such thing by name."""

DIGEST = "#"
INVERTED = "-"
"""An image's digest has a part for each channel. A channel and its negative differ by this sign alone."""
ARRANGEMENT = "arrangement"
"""A digest of how a thing's attributes pair up. A change in it is reported only if no other fact changed."""
KINDS = {
    "clips": "clip",
    "morph_targets": "morph target",
    "materials": "material",
    "skins": "skin",
    "meshes": "mesh",
    "lights": "light",
    "cameras": "camera",
    "nodes": "node",
    "scenes": "scene",
}


def quoted(name: str) -> str:
    """Safe to print, whatever the file called it."""
    return '"' + "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name) + '"'
