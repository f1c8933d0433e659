"""The window, its keys and its mouse, through pygame."""

import math
import os
import sys
import time
from typing import Any, Self

import numpy as np

from simcli.base.arrays import U8
from simcli.base.errors import SetupError, warn
from simcli.base.terminal import printable
from simcli.model.keys import canonical_key
from simcli.model.scene import Scene
from simcli.play.live_input import LiveInput
from simcli.play.session import Command

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
try:
    import pygame
except ImportError:
    raise SetupError("`play` needs the play extra", remedy="Install it: pip install 'simcli[play]'") from None

_COMMANDS: dict[str, Command] = {"F5": "pause", "F6": "step", "F7": "step back", "F8": "rewind", "F9": "take over"}
_REPEATING, _GRAB = ("F6", "F7"), "F10"
_LEGEND = "F5 pause    F6 step    F7 step back    F8 rewind    F9 take over    F10 {} the mouse"
_BUTTONS = {1: "MouseLeft", 2: "MouseMiddle", 3: "MouseRight"}
_OTHER_NAMES = {
    "left meta": "Meta", "right meta": "Meta", "break": "Pause", "[+]": "Plus", "[-]": "Minus", "[/]": "Slash",
    "[.]": "Period", **{f"[{digit}]": f"Numpad{digit}" for digit in range(10)},
}  # fmt: skip
_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_BAR, _LEAST_WIDTH = 40, 640
_REPEAT_AFTER, _REPEAT_EVERY = 0.4, 0.1
_DOUBLE_CLICK_SECONDS, _DOUBLE_CLICK_PIXELS = 0.4, 4


class Window:
    """Use it in a `with` block. It opens with the first picture's size, and the picture then follows the window's."""

    def __init__(self, scene: Scene, grab: bool = False) -> None:
        self._size, self._grab = scene.spec.render.size, grab
        try:
            if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
                raise pygame.error  # before Wayland prints a complaint of its own
            pygame.display.init()
            if pygame.display.get_driver() in _UNSEEN_DRIVERS:
                raise pygame.error
            pygame.display.set_caption(f"{printable(scene.name)} - simcli")
            self._desktop = pygame.display.get_desktop_sizes()[0]
            self._open()
        except pygame.error as error:
            pygame.quit()
            problem = "there is no display to open a window on" + f" ({error})" * bool(error.args)
            remedy = "Run it on a desktop, or set DISPLAY and unset SDL_VIDEODRIVER. `simcli render` needs no display."
            raise SetupError(problem, remedy=remedy) from None
        pygame.font.init()
        self._font = pygame.font.Font(None, 19)
        self._picture: pygame.Surface | None = None
        self._status: str | None = None
        self._repeat_at: dict[str, float] = {}
        self._last_click = (-math.inf, (0, 0))
        # A pygame program sees the two clicks themselves, and would take `doubleclick` for two more.
        self._double_clicks = not (scene.engine and scene.engine.spec.type == "pygame")
        self._hold_mouse(grab)
        for key in sorted({*_COMMANDS, _GRAB}.intersection(_keys_of(scene))):
            warn(f"{scene.name}: the window keeps {key} for itself, so the scene does not get it")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pygame.quit()

    def poll(self, live: LiveInput) -> list[Command]:
        commands: list[Command] = []
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                commands.append("quit")
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                commands += self._on_key(event, live)
            elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
                self._status = None
            else:
                self._on_mouse(event, live)
        # pygame's own repeats would pile up while an engine restarts, and each would forget more of the game.
        for key in [key for key, due in self._repeat_at.items() if due < time.monotonic()]:
            self._repeat_at[key] = time.monotonic() + _REPEAT_EVERY
            commands.append(_COMMANDS[key])
        return commands

    def show(self, picture: U8 | None, status: str) -> None:
        if picture is None and status == self._status:
            return
        if picture is not None:
            size = picture.shape[1], picture.shape[0]
            if size != self._size:
                self._size = size
                self._open()
            pixels = np.ascontiguousarray(picture).tobytes()
            self._picture = pygame.image.frombuffer(pixels, size, "RGBX" if picture.shape[2] == 4 else "RGB").convert()
        self._status = status
        surface, area = self._surface(), self._area()
        surface.fill("#16181d")
        if self._picture:
            scale = pygame.transform.smoothscale if area.width < self._size[0] else pygame.transform.scale
            surface.blit(self._picture if area.size == self._size else scale(self._picture, area.size), area)
        legend = _LEGEND.format("free" if self._grab else "grab")
        for row, (text, color) in enumerate([(printable(status[:300]), "#f2f2f2"), (legend, "#9aa1ad")]):
            surface.blit(self._font.render(text, True, color), (8, surface.get_height() - _BAR + 5 + 17 * row))
        pygame.display.flip()

    def _open(self) -> None:
        """A small picture is enlarged by a whole factor, and a large one fitted to the desktop."""
        (width, height), (across, down) = self._size, self._desktop
        scale = min(max(1, _LEAST_WIDTH // width), 0.95 * across / width, (0.9 * down - _BAR) / height)
        size = max(round(width * scale), _LEAST_WIDTH), round(height * scale) + _BAR
        pygame.display.set_mode(size, pygame.RESIZABLE)

    def _surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface
        return surface

    def _area(self) -> pygame.Rect:
        """Where the picture stands."""
        (across, down), (width, height) = self._surface().get_size(), self._size
        scale = min(across / width, (down - _BAR) / height)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return pygame.Rect(((across - size[0]) // 2, (down - _BAR - size[1]) // 2), size)

    def _hold_mouse(self, grab: bool) -> None:
        """Grabbed and hidden, it moves without end."""
        self._grab, self._status = grab, None
        pygame.event.set_grab(grab)
        pygame.mouse.set_visible(not grab)

    def _on_key(self, event: Any, live: LiveInput) -> list[Command]:
        key = key_name(event.key)
        if event.type == pygame.KEYUP:
            live.release(event.scancode)
            self._repeat_at.pop(key or "", None)
        elif key is None:
            warn(f"scripts have no name for the key {pygame.key.name(event.key) or event.key!r}, so it does nothing")
        elif key in _COMMANDS:
            if key in _REPEATING:
                self._repeat_at[key] = time.monotonic() + _REPEAT_AFTER
            return [_COMMANDS[key]]
        elif key == _GRAB or (key == "Escape" and self._grab):
            self._hold_mouse(not self._grab)
            live.leave()
        else:
            live.press(event.scancode, key)
        return []

    def _on_mouse(self, event: Any, live: LiveInput) -> None:
        if event.type == pygame.MOUSEMOTION and self._grab:
            live.move(*event.rel)
        elif event.type == pygame.MOUSEMOTION:
            live.point(*self._pixel_at(event.pos))
        elif event.type == pygame.WINDOWLEAVE:
            live.leave()
        elif event.type == pygame.MOUSEWHEEL:
            live.wheel += event.y
        elif event.type == pygame.MOUSEBUTTONUP and event.button in _BUTTONS:
            live.release(_BUTTONS[event.button])
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button in _BUTTONS:
            if not self._grab:
                live.point(*self._pixel_at(event.pos))
            live.press(_BUTTONS[event.button], _BUTTONS[event.button])
            if event.button == 1 and self._double_clicks:
                (then, there), now = self._last_click, time.monotonic()
                is_second = now - then < _DOUBLE_CLICK_SECONDS and math.dist(there, event.pos) <= _DOUBLE_CLICK_PIXELS
                live.double_click |= is_second
                self._last_click = (-math.inf if is_second else now, event.pos)

    def _pixel_at(self, position: tuple[int, int]) -> tuple[int, int]:
        area, (width, height) = self._area(), self._size
        return (position[0] - area.x) * width // area.width, (position[1] - area.y) * height // area.height


def key_name(code: int) -> str | None:
    """As scripts spell it. The capital of a letter such as ß is two letters, which would not read back."""
    name = pygame.key.name(code) or (chr(code) if 0xA0 < code < 0xD800 else "")
    key = canonical_key(_OTHER_NAMES.get(name, name.replace(" ", "")))
    return key if key and canonical_key(key) == key else None


def _keys_of(scene: Scene) -> set[str | None]:
    spec, plugins = scene.spec, (*scene.controllers.values(), *scene.forces.values())
    bound = [*spec.input.bindings.values(), *(keys for plugin in plugins for keys in plugin.bindings.values())]
    return {
        spec.input.pause_key,
        *(mode.key for mode in spec.camera.mode),
        *(key for item in spec.object for key in (item.select_key, item.spawn.key if item.spawn else None)),
        *(key for keys in bound for key in ((keys,) if isinstance(keys, str) else keys)),
    }
