"""Declares the keys of scene tables. Validation, the JSON Schema and the reference page all read these declarations."""

import dataclasses
from typing import Any, TypeVar, cast

T = TypeVar("T")

REQUIRED: Any = dataclasses.MISSING


@dataclasses.dataclass(frozen=True)
class Rules:
    help: str = ""
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None
    below: float | None = None


def option(
    default: T,
    help: str = "",
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> T:
    """A dataclass field with a description and bounds. The bounds hold for each number in a list."""
    metadata = {"rules": Rules(help, minimum, maximum, above, below)}
    if isinstance(default, dict):
        return cast(T, dataclasses.field(default_factory=default.copy, metadata=metadata))
    return dataclasses.field(default=default, metadata=metadata)


def rules_of(field: "dataclasses.Field[Any]") -> Rules:
    return cast(Rules, field.metadata.get("rules", Rules()))
