"""The rules for names: unique, and safe in a terminal and a spreadsheet."""

import dataclasses
import unicodedata

from simcli.base.errors import warn
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import CAMERA, ObjectSpec
from simcli.scene.places import Place

_UNSAFE_START = "=+-@ "
_CONTROL = {"Cc", "Cs", "Zl", "Zp"}


def holds_control_character(text: str) -> bool:
    return not text.isprintable() and any(unicodedata.category(letter) in _CONTROL for letter in text)


def name_problem(name: str) -> str | None:
    if not name:
        return "is empty"
    if holds_control_character(name):
        return "holds a control character"
    if name[0] in _UNSAFE_START:
        return f"starts with {name[0]!r}, which is not safe in a spreadsheet"
    return "is reserved" if name == CAMERA else None


class UniqueNames:
    """Hands out names that are valid and not yet taken."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = {CAMERA, *taken}
        self._last_number: dict[str, int] = {}

    def claim(self, wish: str, fallback: str = "object") -> str:
        if name_problem(wish):
            spaced = "".join(" " if unicodedata.category(letter) in _CONTROL else letter for letter in wish)
            wish = spaced.lstrip(_UNSAFE_START).rstrip() or fallback
        name = wish
        while name in self._taken:
            self._last_number[wish] = self._last_number.get(wish, 1) + 1
            name = f"{wish}_{self._last_number[wish]}"
        self._taken.add(name)
        return name


def name_objects(spec: SceneSpec, root: Place) -> tuple[SceneSpec, UniqueNames]:
    """Checks the names that were given, and makes up the rest."""
    given: set[str] = set()
    for table, names in (("object", [o.name for o in spec.object]), ("bodies", [b.name for b in spec.bodies])):
        for index, name in enumerate(names):
            if name and (problem := "is used twice" if name in given else name_problem(name)):
                raise (root / table / index / "name").error(f"the name {name!r} {problem}", "Choose another.")
            given.add(name)
    unique = UniqueNames(given)
    objects = tuple(item if item.name else _with_a_name(item, unique) for item in spec.object)
    return dataclasses.replace(spec, object=objects), unique


def _with_a_name(item: ObjectSpec, unique: UniqueNames) -> ObjectSpec:
    wish = item.model.stem if item.model else item.shape or ""
    name = unique.claim(wish)
    if item.model and (problem := name_problem(wish)):
        warn(f"{item.model}: the name {wish!r} {problem}, so the object is called {name!r}")
    return dataclasses.replace(item, name=name)
