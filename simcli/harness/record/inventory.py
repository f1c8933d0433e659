"""A model's inventory as a file of its golden."""

import json
from typing import Any

from simcli.model.inventory import KINDS, Inventory


def inventory_json(inventory: Inventory) -> str:
    """A line for each thing, so that a diff names it."""

    def spelled(value: Any) -> str:
        if not isinstance(value, dict):
            return json.dumps(value)
        return (
            "{\n"
            + ",\n".join(f"    {json.dumps(name)}: {json.dumps(facts)}" for name, facts in value.items())
            + "\n  }"
        )

    return "{\n" + ",\n".join(f"  {json.dumps(key)}: {spelled(value)}" for key, value in inventory.items()) + "\n}\n"


def checked_inventory(plain: Any) -> Inventory:
    """Raises ValueError."""
    bounds = plain.get("bounds") if isinstance(plain, dict) else None
    is_box = isinstance(bounds, list) and len(bounds) == 2 and all(_is_list(row) and len(row) == 3 for row in bounds)
    if not (is_box and all(_is_section(plain.get(kind, {})) for kind in KINDS)):
        raise ValueError("it holds values of the wrong kind")
    return plain


def _is_section(section: Any) -> bool:
    if not (isinstance(section, dict) and all(isinstance(facts, dict) for facts in section.values())):
        return False
    values = (value for facts in section.values() for value in facts.values())
    return all(type(value) in (float, int, bool, str) or _is_list(value) for value in values)


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) is float for item in value)
