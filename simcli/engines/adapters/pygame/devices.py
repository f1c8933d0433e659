"""The script's keys and mouse, as events and as the state that a program polls."""

import math
import string
from typing import Any

import pygame
from pygame.event import Event

from simcli.base.errors import warn
from simcli.engines.adapters.pygame.clock import MILLISECOND, VirtualClock, post, replace
from simcli.sim.input import Input, first_controls

_BUTTONS = {"MouseLeft": 1, "MouseMiddle": 2, "MouseRight": 3}
_MODIFIERS = {"Shift": pygame.KMOD_LSHIFT, "Ctrl": pygame.KMOD_LCTRL, "Alt": pygame.KMOD_LALT, "Meta": pygame.KMOD_LGUI}
_CONSTANTS = {
    "Enter": "RETURN", "Ctrl": "LCTRL", "Shift": "LSHIFT", "Alt": "LALT", "Meta": "LGUI", "Equal": "EQUALS",
    "BracketLeft": "LEFTBRACKET", "BracketRight": "RIGHTBRACKET",
    **{letter: letter.lower() for letter in string.ascii_uppercase},
    **{f"Numpad{digit}": f"KP_{digit}" for digit in string.digits},
}  # fmt: skip
_SCANCODES = {"Backquote": "GRAVE", "Quote": "APOSTROPHE", "Plus": "KP_PLUS"}
_SHIFTED = str.maketrans("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?')
_FREE_POLLS = 200
"""Past so many in a tick, each look at an empty queue takes a millisecond, so that a busy wait for a key ends."""


class Devices:
    """A US keyboard and a mouse."""

    def __init__(self, clock: VirtualClock, size: tuple[int, int]) -> None:
        self._clock = clock
        self._down: list[str] = []
        self._went_down: list[str] = []
        self._went_up: list[str] = []
        self._cursor = self._scripted = first_controls(size).cursor
        self._unread = (0, 0)
        self._polls = 0
        self._repeat, self._repeating = (0, 0), ""
        self._replace_polling()
        self._replace_queue()

    def feed(self, input: Input) -> None:
        self._went_down, self._went_up, self._polls = [], [], 0
        self._move(input)
        for key in [key for key in self._down if key not in input.keys or key in input.new_keys]:
            self._release(key)
        for key in input.new_keys:
            self._press(key)
            if key not in input.keys:
                self._release(key)
        for _ in range(2 * input.double_click):
            self._press("MouseLeft")
            self._release("MouseLeft")
        if input.wheel:
            notches = int(input.wheel)
            post(
                Event(
                    pygame.MOUSEWHEEL, x=0, y=notches, precise_x=0.0, precise_y=input.wheel, flipped=False, touch=False
                )
            )
            for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) * min(abs(notches), 100):
                post(Event(kind, pos=self._position(), button=4 if notches > 0 else 5, touch=False))

    def _move(self, input: Input) -> None:
        """The program may have moved the cursor away from the script's, which only a `cursor` line undoes."""
        before, (dx, dy) = self._position(), input.mouse
        placed = math.dist((self._scripted[0] + dx, self._scripted[1] + dy), input.cursor) > 1e-6
        self._scripted = input.cursor
        self._cursor = input.cursor if placed else (self._cursor[0] + dx, self._cursor[1] + dy)
        after = self._position()
        if any(rel := (after[0] - before[0], after[1] - before[1])):
            self._unread = self._unread[0] + rel[0], self._unread[1] + rel[1]
            post(Event(pygame.MOUSEMOTION, pos=after, rel=rel, buttons=_buttons(self._down), touch=False))

    def _position(self) -> tuple[int, int]:
        return math.floor(self._cursor[0]), math.floor(self._cursor[1])

    def _press(self, key: str) -> None:
        if key not in self._down:
            self._down.append(key)
        self._went_down.append(key)
        if key in _BUTTONS:
            post(Event(pygame.MOUSEBUTTONDOWN, pos=self._position(), button=_BUTTONS[key], touch=False))
            return
        if not _keycode(key):
            warn(f"pygame has no key {key}, so the program gets K_UNKNOWN.")
        events = [self._key_event(pygame.KEYDOWN, key)]
        if (text := events[0].unicode) and text.isprintable() and not {"Ctrl", "Alt", "Meta"} & set(self._down):
            events.append(Event(pygame.TEXTINPUT, text=text))
        for event in events:
            post(event)
        self._repeating = key
        self._clock.set_timer("repeat", events, *self._repeat)

    def _release(self, key: str) -> None:
        self._down = [other for other in self._down if other != key]
        self._went_up.append(key)
        if key in _BUTTONS:
            post(Event(pygame.MOUSEBUTTONUP, pos=self._position(), button=_BUTTONS[key], touch=False))
        else:
            post(self._key_event(pygame.KEYUP, key))
        if key == self._repeating:
            self._clock.set_timer("repeat", [], 0, 0)

    def _key_event(self, kind: int, key: str) -> Event:
        code = _keycode(key)
        text = key[-1] if key.startswith("Numpad") else chr(code) if 0 < code < 0x110000 else ""
        text = text.upper().translate(_SHIFTED) if "Shift" in self._down else text
        return Event(kind, key=code, scancode=_scancode(key), mod=self._modifiers(), unicode=text, window=None)

    def _modifiers(self) -> int:
        return sum(_MODIFIERS.get(key, 0) for key in self._down)

    def _replace_polling(self) -> None:
        def get_rel() -> tuple[int, int]:
            moved, self._unread = self._unread, (0, 0)
            return moved

        def set_pos(*position: Any) -> None:
            x, y = position if len(position) == 2 else position[0]
            self._cursor = x, y

        def set_repeat(delay: int = 0, interval: int = 0) -> None:
            self._repeat = delay, delay and (interval or delay)

        key, mouse = pygame.key, pygame.mouse
        replace(key, get_pressed=lambda: _Keys(self._down), get_mods=self._modifiers, get_focused=lambda: True)
        replace(key, set_repeat=set_repeat, get_repeat=lambda: self._repeat)
        replace(mouse, get_pressed=lambda num_buttons=3, desktop=False: _buttons(self._down, num_buttons))
        replace(mouse, get_pos=lambda desktop=False: self._position(), set_pos=set_pos, get_rel=get_rel)
        replace(mouse, get_focused=lambda: True)
        replace(pygame.joystick, get_count=lambda: 0)  # not even one that is plugged in
        if hasattr(key, "get_just_pressed"):  # pygame-ce
            replace(key, get_just_pressed=lambda: _Keys(self._went_down))
            replace(key, get_just_released=lambda: _Keys(self._went_up))
            replace(mouse, get_just_pressed=lambda: _buttons(self._went_down, 5))
            replace(mouse, get_just_released=lambda: _buttons(self._went_up, 5))

    def _replace_queue(self) -> None:
        poll = pygame.event.poll

        def counted(look: Any) -> Any:
            def counting(*arguments: Any, **keywords: Any) -> Any:
                if not (found := look(*arguments, **keywords)):
                    self._polls += 1
                    if self._polls > _FREE_POLLS:
                        self._clock.sleep(MILLISECOND)
                return found

            return counting

        def wait(timeout: int = 0) -> Event:
            deadline = self._clock.now + timeout * MILLISECOND if timeout > 0 else math.inf
            while not (event := poll()) and self._clock.now < deadline:
                self._clock.sleep(MILLISECOND)
            return event

        looks = {name: counted(getattr(pygame.event, name)) for name in ("get", "poll", "peek", "pump")}
        replace(pygame.event, wait=wait, **looks)


class _Keys(tuple[bool, ...]):
    """As pygame's own: a tuple by scancode, which is indexed by keycode."""

    _codes: set[int]

    def __new__(cls, keys: list[str]) -> "_Keys":
        keys = [key for key in keys if key not in _BUTTONS]
        flags = [False] * 512
        for key in keys:
            flags[_scancode(key)] = True
        made = super().__new__(cls, flags)
        made._codes = set(map(_keycode, keys))
        return made

    def __getitem__(self, code: Any) -> Any:
        return code in self._codes


def _keycode(key: str) -> int:
    letter = ord(key.lower()[0]) if len(key) == 1 else pygame.K_UNKNOWN
    return getattr(pygame, f"K_{_CONSTANTS.get(key, key.upper())}", letter)


def _scancode(key: str) -> int:
    return getattr(pygame, f"KSCAN_{(_SCANCODES.get(key) or _CONSTANTS.get(key, key)).upper()}", 0)


def _buttons(keys: list[str], count: int = 3) -> tuple[bool, ...]:
    return (*(name in keys for name in _BUTTONS), False, False)[:count]
