"""Stands in for pygame's window."""

from typing import Any

import numpy as np
import pygame

from simcli.base.errors import InputError
from simcli.engines.adapters.pygame.clock import VirtualClock, replace


class Display:
    """Keeps what the last flip showed. `desktop` is the size of a window that asks for the whole screen."""

    def __init__(self, clock: VirtualClock, desktop: tuple[int, int]) -> None:
        self.flips = 0
        self._clock = clock
        self._shown: pygame.Surface | None = None
        real_set_mode = pygame.display.set_mode

        def set_mode(size: Any = (0, 0), flags: int = 0, depth: int = 0, display: int = 0, vsync: int = 0) -> Any:
            if flags & pygame.OPENGL:
                remedy = "Drive it from a Python class, or from pytest with golden.record()."
                raise InputError("the pygame adapter cannot open an OpenGL window", remedy=remedy)
            return real_set_mode(size if any(size) else desktop, 0, depth)

        def flip(*rectangles: Any, **keywords: Any) -> None:
            self._flip(pygame.display.get_surface())

        replace(pygame.display, set_mode=set_mode, flip=flip, update=flip, toggle_fullscreen=lambda: 1)
        if window := getattr(pygame, "Window", None):  # pygame-ce
            replace(pygame, Window=type("Window", (window,), {"flip": lambda own: self._flip(own.get_surface())}))
        clock.has_window = self._has_window

    def color(self) -> Any:
        if self._shown is None:
            return None
        width, height = self._shown.get_size()
        return np.frombuffer(pygame.image.tobytes(self._shown, "RGB"), np.uint8).reshape(height, width, 3)

    def _flip(self, surface: pygame.Surface | None) -> None:
        if surface is None:
            raise pygame.error("Display mode not set")
        self._shown, self.flips = surface.copy(), self.flips + 1
        self._clock.end_tick()

    def _has_window(self) -> bool:
        """A window that was never flipped counts, and is black."""
        if self._shown is None and (surface := pygame.display.get_surface()):
            self._shown = pygame.Surface(surface.get_size())
        return self._shown is not None
