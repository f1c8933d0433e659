"""An inventory as text for people."""

from collections.abc import Iterator

from simcli.model.inventory import DIGEST, Fact, Facts, Inventory, quoted

_MOST_LINES = 40
"""Of one kind of thing. The JSON has them all."""
_ORDER = ("scenes", "nodes", "meshes", "materials", "skins", "morph_targets", "clips", "lights", "cameras")
_USUAL: Facts = {
    "translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "mesh": "none", "skin": "none",
    "visible": True, "materials": "none", "vertices without weight": 0, "emissive": [0, 0, 0],
    "alpha mode": '"OPAQUE"', "double sided": False,
}  # fmt: skip
_USUAL_OF_MAPS: Facts = {
    "wrapping": "repeat/repeat", "filters": "linear/linear/linear", "coordinates": "TEXCOORD_0",
    "transform": [0, 0, 0, 1, 1], "scale": 1, "strength": 1,
}  # fmt: skip


def listing(inventory: Inventory) -> Iterator[str]:
    """Digests and usual values are left out."""
    for kind in (kind for kind in _ORDER if kind in inventory):
        section: dict[str, Facts] = inventory[kind]
        yield f"\n{kind.replace('_', ' ')} ({len(section):,})"
        depths: dict[Fact, int] = {}
        for name, facts in list(section.items())[:_MOST_LINES]:
            depths[quoted(name)] = depth = depths.get(facts.get("parent", ""), 0) + 1
            if kind == "clips" and "duration" in facts:
                words = [f"{facts['duration']:.4g} s", f"{len(facts) - 1:,} curve{'s' * (len(facts) != 2)}"]
            else:
                words = list(_words(facts))
            yield f"{'  ' * min(depth, 12)}{quoted(name)[1:-1]}  {', '.join(words)}".rstrip()
        if len(section) > _MOST_LINES:
            yield f"  and {len(section) - _MOST_LINES:,} more, which --json lists"


def _words(facts: Facts) -> Iterator[str]:
    for key, value in facts.items():
        owner, _, aspect = key.rpartition(" ")
        usual = _USUAL_OF_MAPS.get(aspect) if f"{owner} size" in facts else _USUAL.get(key)
        if value == usual or key in ("parent", "arrangement") or f"{key} size" in facts:
            continue
        name = quoted(owner if aspect == "size" else key)[1:-1]
        is_bare = value is True or (isinstance(value, str) and value.startswith(DIGEST))
        yield name if is_bare else f"{name} {_spelled(value)}"


def _spelled(value: Fact) -> str:
    if isinstance(value, list):
        return f"[{' '.join(map(_spelled, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)
