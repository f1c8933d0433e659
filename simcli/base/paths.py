"""Compares file names as Windows and macOS do, and finds the paths in nested values."""

import dataclasses
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def folded(name: str) -> str:
    """Equal for names that are one file on Windows or macOS, which ignore letter case and how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def paths_in(value: Any) -> list[Path]:
    """Those in dataclasses, sequences and mappings, the last in the order of their keys."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, tuple | list):
        return [path for item in value for path in paths_in(item)]
    return [value] if isinstance(value, Path) else []


def spelled_on_disk(path: Path, *, first_of_several: bool = False) -> Path | None:
    """The file that Windows or macOS would open. Elsewhere several names may differ only in letter case."""
    found = Path(path.anchor)
    try:
        for part in path.parts[bool(path.anchor) :]:
            if not (found / part).exists():
                matches = [entry.name for entry in found.iterdir() if folded(entry.name) == folded(part)]
                if not matches or (len(matches) > 1 and not first_of_several):
                    return None
                part = min(matches)
            found /= part
        return found if found.is_file() else None
    except (OSError, ValueError):
        return None
