"""Tries many objects in one run, since a run for each would take time as the square of their number."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from simcli.harness.judge.images import ImageRule, compare_images
from simcli.harness.record.stills import Planes

T = TypeVar("T")


class GroupTest:
    """What changing each of some objects alone does to its own pixels in one frame.

    The objects are changed in a few overlapping groups, such that for any two, some group has the first and not the
    second. So a pixel that changes with every group of its object does not owe that to another.
    """

    def __init__(self, original: Planes, names: Sequence[str], draw: Callable[[set[str]], Planes]) -> None:
        assert original.ids is not None
        self._original, self._numbers = original, {name: id for id, name in enumerate(original.names) if id}
        self._owners, self._changed = np.where(self._pixels_of(set(names)), original.ids, 0), original.color.copy()
        for group in _groups(names):
            color, inside = draw(group).color, self._pixels_of(group)
            self._owners[inside & (color == original.color).all(axis=2)] = 0
            self._changed[inside] = color[inside]
        self._counts = np.bincount(self._owners.ravel(), minlength=len(original.names))

    def shows(self, name: str, rule: ImageRule, expected: Planes | None = None) -> bool:
        """Whether the change fails the rule in the object's own pixels. If not, it may still show elsewhere."""
        if rule.exact or not self._counts[self._numbers[name]]:
            return bool(self._counts[self._numbers[name]])
        picture = np.where((self._owners == self._numbers[name])[..., None], self._changed, self._original.color)
        return not compare_images((expected or self._original).color, picture, rule).passed

    def _pixels_of(self, names: set[str]) -> np.ndarray:
        chosen = np.array([bool(id) and name in names for id, name in enumerate(self._original.names)])
        return np.asarray(chosen[self._original.ids])


def _groups(names: Sequence[str]) -> list[set[str]]:
    """Each name is in half of them, so no name's groups include another's (Sperner). Twelve serve 924 names."""
    count = next(count for count in itertools.count(1) if math.comb(count, (count + 1) // 2) >= len(names))
    groups: list[set[str]] = [set() for _ in range(count)]
    for name, places in zip(names, itertools.combinations(range(count), (count + 1) // 2), strict=False):
        for place in places:
            groups[place].add(name)
    return groups


def by_halves(names: Sequence[str], catch: Callable[[set[str]], T | None]) -> Iterator[tuple[str, T | None]]:
    """What catches each name. Those that go unnoticed together would each go unnoticed alone."""
    if not names:
        return
    if (caught := catch(set(names))) is None or len(names) == 1:
        yield from ((name, caught) for name in names)
    else:
        yield from by_halves(names[: len(names) // 2], catch)
        yield from by_halves(names[len(names) // 2 :], catch)
