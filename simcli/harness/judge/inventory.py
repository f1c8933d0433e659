"""Says how the inventories of two model files differ."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simcli import maths
from simcli.harness.wording import some_of
from simcli.model.inventory import ARRANGEMENT, DIGEST, INVERTED, KINDS, Fact, Facts, Inventory, quoted

_ROUNDING = 2e-6
"""Exporters pass numbers through single precision, and matrices through their factors."""
_MOST_THINGS, _MOST_FACTS = 6, 4
_REARRANGED = {"mesh": "faces are rearranged or turned over", "morph target": "other vertices move"}
_CHANNELS = ("red", "green", "blue", "alpha")


def changes_between(old: Inventory | None, new: Inventory | None) -> list[str]:
    """Short phrases, the most serious first. None if the files hold the same, or only one has an inventory."""
    if old is None or new is None:
        return []
    size = float(np.abs(old["bounds"]).max())
    # Morph targets are laid out over a mesh's vertices, so any change to those rearranges them too.
    same_meshes = old.get("meshes") == new.get("meshes")
    sections = [
        _Section(kind, old.get(kind, {}), new.get(kind, {}), size, same_meshes or kind != "morph_targets")
        for kind in KINDS
    ]
    return [
        *(phrase for section in sections for phrase in section.added_and_removed()),
        *_extent(old, new),
        *(phrase for section in sections for phrase in section.alterations()),
    ]


def _extent(old: Inventory, new: Inventory) -> Iterator[str]:
    before, after = np.array(old["bounds"]), np.array(new["bounds"])
    was, now = before[1] - before[0], after[1] - after[0]
    slack = 4 * _ROUNDING * max(np.abs(before).max(), np.abs(after).max())
    resized = np.abs(now - was).max() > slack
    ratio = now.max() / was.max() if was.max() and now.max() else 1.0
    if resized and abs(ratio - 1) > 0.005 and np.abs(now - was * ratio).max() <= 1e-3 * now.max():
        yield f"{ratio:.3g}× larger" if ratio > 1 else f"{1 / ratio:.3g}× smaller"
    elif resized:
        yield "size " + " -> ".join(" × ".join(sides) for sides in _distinguishable(was.tolist(), now.tolist()))
    elif np.abs(after - before).max() > slack:
        steps = [0.0 if abs(step) <= slack else step for step in (after[0] - before[0]).tolist()]
        yield f"moved by {_spelled(steps)} from the origin"


class _Section:
    def __init__(self, kind: str, old: dict[str, Facts], new: dict[str, Facts], size: float, arranged: bool) -> None:
        self._kinds, self._kind, self._old, self._new = kind.replace("_", " "), KINDS[kind], old, new
        self._size, self._arranged = size, arranged

    def added_and_removed(self) -> Iterator[str]:
        gone, added = (
            [name for name in self._old if name not in self._new],
            [name for name in self._new if name not in self._old],
        )
        for old in gone[:_MOST_THINGS]:
            twins = (new for new in added[:100] if not any(self._differences(self._old[old], self._new[new])))
            if (twin := next(twins, None)) is not None:
                gone.remove(old)
                added.remove(twin)
                yield f"{self._kind} {quoted(old)} is now called {quoted(twin)}"
        for names, fate in ((gone, "gone"), (added, "new")):
            if len(names) > _MOST_THINGS:
                yield f"{len(names):,} {self._kinds} are {fate} ({some_of(list(map(quoted, names)), 3)})"
            else:
                yield from (f"{self._kind} {quoted(name)} is {fate}" for name in names)

    def alterations(self) -> Iterator[str]:
        pairs = ((name, facts, self._new[name]) for name, facts in self._old.items() if name in self._new)
        found = [(name, words) for name, old, new in pairs if old != new and (words := self._differences(old, new))]
        for name, words in found[:_MOST_THINGS]:
            yield f"{some_of(words, _MOST_FACTS)} in {self._kind} {quoted(name)}"
        if rest := found[_MOST_THINGS:]:
            yield f"also changed: {self._kinds} {some_of([quoted(name) for name, _ in rest], 3)}"

    def _differences(self, old: Facts, new: Facts) -> list[str]:
        keys = [key for key in {**old, **new} if key != ARRANGEMENT]
        one_sided = [key for key in keys if (key in old) != (key in new)]
        words = []
        for key in keys:
            if key not in one_sided:
                words += [] if self._same(key, old[key], new[key]) else [_alteration(key, old[key], new[key])]
            # Of a map that is gone, the size and the sampler are not listed too.
            elif not any(key.startswith(f"{other} ") for other in one_sided[:100]):
                value = old.get(key, new.get(key))
                shown = f" ({_spelled(value)})" if type(value) in (int, float, list) else ""
                words.append(f"{_subject(key)} {'gone' if key in old else 'new'}{shown}")
        if not words and self._arranged and old.get(ARRANGEMENT) != new.get(ARRANGEMENT):
            return [_REARRANGED.get(self._kind, "the layout changed")]
        return words

    def _same(self, key: str, old: Any, new: Any) -> bool:
        if (
            old == new
            or not all(type(value) in (int, float, list) for value in (old, new))
            or np.shape(old) != np.shape(new)
        ):
            return bool(old == new)
        if type(old) is int and type(new) is int:
            return False
        scale = max(np.abs(old).max(), np.abs(new).max(), self._size if key == "translation" else 0.0)
        gap = np.abs(np.subtract(old, new)).max()
        return bool((min(gap, np.abs(np.add(old, new)).max()) if key == "rotation" else gap) <= _ROUNDING * scale)


def _subject(key: str) -> str:
    return f"{_printable(key)} {'are' if key.split(' of ')[0].endswith('s') and not key.endswith('ss') else 'is'}"


def _printable(text: str) -> str:
    return quoted(text)[1:-1]


def _alteration(key: str, old: Any, new: Any) -> str:
    if isinstance(old, str) and isinstance(new, str) and old.startswith(DIGEST) and new.startswith(DIGEST):
        return _image_alteration(key, old, new) if "/" in old and "/" in new else f"{_printable(key)} changed"
    if key == "rotation" and np.shape(old) == np.shape(new) == (4,):
        apart = min(maths.length(np.subtract(old, new)), maths.length(np.add(old, new)))
        return f"turned by {maths.degrees(4 * maths.asin(min(apart / 2, 1.0))):.3g}°"
    if type(old) is float and type(new) is float:
        (before,), (after,) = _distinguishable([old], [new])
        return f"{_printable(key)} {before} -> {after}"
    if isinstance(old, list) and isinstance(new, list):
        return f"{_printable(key)} " + " -> ".join(f"[{', '.join(each)}]" for each in _distinguishable(old, new))
    return f"{_printable(key)} {_spelled(old)} -> {_spelled(new)}"


def _image_alteration(key: str, old: str, new: str) -> str:
    channels = zip(_CHANNELS, old[1:].split("/"), new[1:].split("/"), strict=False)
    changed = {
        name: before.lstrip(INVERTED) == after.lstrip(INVERTED) for name, before, after in channels if before != after
    }
    if all(changed.values()):
        return f"{_printable(key)} has its {' and '.join(changed)} flipped"
    return f"{_printable(key)} changed" + (f" in its {' and '.join(changed)}" if len(changed) < 3 else "")


def _distinguishable(old: list[float], new: list[float]) -> tuple[list[str], list[str]]:
    for digits in range(3, 9):
        before, after = ([f"{float(f'{value:.{digits}g}'):.8g}" for value in values] for values in (old, new))
        if before != after:
            break
    return before, after


def _spelled(value: Fact | None) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, str):
        return "an image" if value.startswith(DIGEST) else _printable(value if len(value) <= 80 else f"{value[:80]}…")
    return str(value).lower() if isinstance(value, bool) else f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
