"""What the adapters share: checked options, optional libraries, and drawing without a display."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simcli.base.errors import SetupError
from simcli.model.spec.looks import RenderSpec
from simcli.scene.hints import declared_keys
from simcli.scene.places import Place, Source
from simcli.scene.user_code import UserCode
from simcli.scene.validation import read_value

OPTIONS = Place(Source("", Path()), ("engine", "options"))


@dataclass(eq=False)
class Adapter:
    """A subclass declares its options as keyword-only fields, which are read as a scene's keys are."""

    dt: float
    size: tuple[int, int] | None

    def __post_init__(self) -> None:
        cls: type = type(self)
        for key, declared in declared_keys(cls).items():
            if key not in ("dt", "size") and (value := getattr(self, key)) is not None:
                setattr(self, key, read_value(value, declared.hint, OPTIONS / key, declared.rules))
        self._start()

    @property
    def scene_size(self) -> tuple[int, int]:
        return self.size or RenderSpec().size

    def _start(self) -> None:
        raise NotImplementedError


def require(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ModuleNotFoundError as error:
        if error.name != library:
            raise
        raise SetupError(f"this engine needs {library}", remedy=f"Install it: pip install {library}") from None


def users_function(reference: str, place: Place) -> Callable[..., Any]:
    if ":" not in reference.strip(":"):
        raise place.error(f"{reference!r} does not name a function", 'Write "file.py:name" or "module:name".')
    found, _ = UserCode().find(reference, place)
    if not callable(found):
        raise place.error(f"{reference} is not a function")
    return found


def go_headless() -> None:
    """SDL and MuJoCo read these as they are imported. A user's own MUJOCO_GL stands."""
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
        os.environ["MUJOCO_GL"] = "egl" if _loads("libEGL.so.1") or not _loads("libOSMesa.so.8") else "osmesa"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
