"""Checked access to glTF's JSON."""

import reprlib
from typing import Any, TypeVar

from simcli.assets.models.files import EXPORT_AGAIN, ModelFiles
from simcli.assets.models.surfaces import LARGEST
from simcli.base.errors import InputError

T = TypeVar("T")


class Item:
    """A JSON object that knows its place in the file. A key that is null counts as absent."""

    def __init__(self, source: ModelFiles, value: object, place: str = "") -> None:
        self.source, self.place = source, place
        if not isinstance(value, dict):
            raise source.fault(place, f"this must be an object, not {reprlib.repr(value)}")
        self.fields: dict[str, Any] = value

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    @property
    def name(self) -> str:
        name = self.fields.get("name")
        return name.encode(errors="replace").decode() if isinstance(name, str) else ""

    def fault(self, key: str, problem: str, remedy: str = EXPORT_AGAIN) -> InputError:
        return self.source.fault(self._place_of(key), problem, remedy)

    def child(self, key: str) -> "Item":
        """An absent object reads as an empty one."""
        return Item(self.source, self._get(key, {}), self._place_of(key))

    def extension(self, name: str) -> "Item":
        return self.child("extensions").child(name)

    def array(self, key: str) -> list[Any]:
        value = self._get(key, [])
        if not isinstance(value, list):
            raise self._wrong(key, "an array")
        return value

    def children(self, key: str) -> list["Item"]:
        return [Item(self.source, value, self._place_of(f"{key}[{i}]")) for i, value in enumerate(self.array(key))]

    def integer(self, key: str, default: int | None = None) -> int:
        if not _is_count(value := self._get(key, default)):
            raise self._wrong(key, "a whole number, 0 or more")
        return int(value)

    def integers(self, key: str) -> list[int]:
        if not all(map(_is_count, values := self.array(key))):
            raise self._wrong(key, "an array of indices")
        return [int(value) for value in values]

    def number(self, key: str, default: float) -> float:
        if not _is_number(value := self._get(key, default)):
            raise self._wrong(key, "a finite number")
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...] | None = None) -> list[float]:
        """As many as the default has, if there is one."""
        values = self.array(key) if key in self or default is None else default
        if not all(map(_is_number, values)) or (default is not None and len(values) != len(default)):
            raise self._wrong(key, f"an array of {f'{len(default)} ' if default else ''}finite numbers")
        return [float(value) for value in values]

    def flag(self, key: str, default: bool = False) -> bool:
        if (value := self._get(key, default)) not in (True, False):
            raise self._wrong(key, "true or false")
        return bool(value)

    def text(self, key: str) -> str:
        if not isinstance(value := self._get(key, None), str):
            raise self._wrong(key, "a string")
        return value

    def choice(self, key: str, choices: dict[Any, T], default: object = None) -> T:
        value = self._get(key, default)
        if isinstance(value, list | dict) or value not in choices:
            raise self._wrong(key, f"one of {', '.join(map(str, choices))}")
        return choices[value]

    def _get(self, key: str, default: object) -> Any:
        if key in self:
            return self.fields[key]
        if default is None:
            raise self.fault(key, "this is missing")
        return default

    def _wrong(self, key: str, wanted: str) -> InputError:
        return self.fault(key, f"this must be {wanted}, not {reprlib.repr(self.fields[key])}")

    def _place_of(self, key: str) -> str:
        return ".".join(part for part in (self.place, key) if part)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -LARGEST <= value <= LARGEST


def _is_count(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value == int(value)
