"""The rules for names: unique, and safe in a terminal and a spreadsheet."""

import unicodedata

from simcli.model.spec.entities import CAMERA

_UNSAFE_START = "=+-@ "
_CONTROL = {"Cc", "Cs", "Zl", "Zp"}


def name_problem(name: str) -> str | None:
    if not name:
        return "is empty"
    if not name.isprintable() and any(unicodedata.category(letter) in _CONTROL for letter in name):
        return "holds a control character"
    if name[0] in _UNSAFE_START:
        return f"starts with {name[0]!r}, which is not safe in a spreadsheet"
    return "is reserved" if name == CAMERA else None


class NameBook:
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
