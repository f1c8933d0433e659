"""What may differ from a golden."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from simcli.harness.judge.images import ImageRule
from simcli.model.spec.checks import GoldenSpec, Tolerance

_REST = "*"


@dataclass(frozen=True)
class Policy:
    """By default nothing may."""

    image: ImageRule = field(default_factory=lambda: ImageRule(exact=True))
    depth_tolerance: float | None = None
    absolute: Mapping[str, float] = field(default_factory=dict)
    relative: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, keys: GoldenSpec, tolerant: bool = False) -> Self:
        """`tolerant` overrules the keys, for pictures that GL drew."""
        levels = ImageRule.tolerance_levels if keys.tolerance_levels is None else keys.tolerance_levels
        exact = not (tolerant or keys.tolerant)
        rule = ImageRule(
            exact=exact,
            allow_pixels=keys.allow_pixels or 0,
            ignore_regions=keys.ignore_regions,
            tolerance_levels=levels,
        )
        return cls(rule, keys.depth_tolerance, dict(_by_key(keys.abs_tolerance)), dict(_by_key(keys.rel_tolerance)))

    def allows(self, entity: str, name: str, expected: Any, actual: Any) -> bool:
        """Whether two values of a field count as the same. Flags and text have no tolerance."""
        if expected == actual or (expected != expected and actual != actual):
            return True
        if not (self.absolute or self.relative) or not {type(expected), type(actual)} <= {int, float}:
            return False
        keys = _keys_for(entity, name)
        absolute, relative = (next((by[key] for key in keys if key in by), 0) for by in (self.absolute, self.relative))
        return math.isfinite(expected) and abs(actual - expected) <= absolute + relative * abs(expected)

    def unused_keys(self, fields: Iterable[tuple[str, str]]) -> list[str]:
        """The tolerances that are for none of these entities and fields."""
        unused = dict.fromkeys(key for key in (*self.absolute, *self.relative) if key != _REST)
        for entity, name in fields if unused else ():
            for key in _keys_for(entity, name):
                unused.pop(key, None)
            if not unused:
                break
        return list(unused)


def _by_key(tolerance: Tolerance) -> Iterator[tuple[str, float]]:
    """TOML reads `hero.x = 0.1` as a table in a table."""
    if not isinstance(tolerance, Mapping):
        yield from [(_REST, tolerance)] if tolerance else []
        return
    for key, value in tolerance.items():
        yield from ((f"{key}.{k}", v) for k, v in value.items()) if isinstance(value, Mapping) else [(key, value)]


def _keys_for(entity: str, name: str) -> list[str]:
    """The most particular first: `arm.qpos[2]`, `arm.qpos`, `qpos[2]`, `qpos`, `arm`, `*`."""
    fields, owners = (name, name.partition("[")[0], name.partition(".")[0]), (entity, entity.partition("[")[0])
    return [*(f"{owner}.{each}" for owner in owners for each in fields), *fields, *owners, _REST]
