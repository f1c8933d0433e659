"""Reads a paused program's variables as state, and finds its sprites in the picture."""

import enum
import numbers
import re
import sys
import sysconfig
from collections import ChainMap, deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import pygame

from simcli.base.errors import suggest, warn
from simcli.engines.adapters.adapter import OPTIONS
from simcli.engines.adapters.pygame.program import ProgramThread

_PLACE = OPTIONS / "watch"
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib")), str(Path(__file__).parent))
_NOT_THERE = (NameError, AttributeError, LookupError, TypeError)
_RECTS = (pygame.Rect, getattr(pygame, "FRect", pygame.Rect))
_DEEPEST = 8


class Watcher:
    """Each watch is an expression. While it has no value, as on a title screen, it has no fields."""

    def __init__(self, watch: Sequence[str] | Mapping[str, str], program: ProgramThread) -> None:
        named = watch if isinstance(watch, Mapping) else {text.removeprefix("self."): text for text in watch}
        self._program = program
        self._codes = {name: _compile(text) for name, text in named.items()}
        self._unseen: dict[str, Exception | None] = dict.fromkeys(named)
        self._sprites: dict[str, Any] = {}
        self._ids: dict[str, int] = {}

    def read(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        self._sprites, scopes = {}, list(self._scopes())
        for name, code in self._codes.items():
            for label, value in _members(name, self._evaluate(name, code, scopes)):
                if (plain := _plain(value)) is None and value is not None:
                    raise _PLACE.error(
                        f"{label} is a {type(value).__name__}, which has no fields", "Watch a part of it."
                    )
                if isinstance(getattr(value, "image", None), pygame.Surface) and hasattr(value, "rect"):
                    self._sprites[label] = value
                if plain is not None:
                    _merge(state, label.split(".") if re.fullmatch(r"[\w.\[\]-]+", label) else [label], plain)
        return state

    def segment(self, color: Any) -> dict[str, Any]:
        """A pixel is a sprite's if it shows that sprite's own colour, so one that is covered or not drawn has none."""
        ids = np.zeros(color.shape[:2], np.int32)
        for label, sprite in self._sprites.items():
            number = self._ids.setdefault(label, len(self._ids) + 1)
            whole = sprite.image.get_rect(topleft=(int(sprite.rect[0]), int(sprite.rect[1])))
            if part := whole.clip((0, 0), ids.shape[::-1]):
                image = sprite.image.subsurface(part.move(-whole.x, -whole.y))
                opaque = pygame.mask.from_surface(image, 254).to_surface()
                there = np.s_[part.top : part.bottom, part.left : part.right]
                same = (pygame.surfarray.array3d(image).swapaxes(0, 1) == color[there]).all(axis=2)
                ids[there][same & (pygame.surfarray.array_red(opaque).T > 0)] = number
        return {"ids": ids, "names": {number: label for label, number in self._ids.items()}}

    def refuse_misspellings(self) -> None:
        """A name that the program has yet to make cannot be told from a wrong one, unless its text never has it."""
        missing = {
            name: error.name for name, error in self._unseen.items()
            if isinstance(error, NameError) or (isinstance(error, AttributeError) and error.obj is not None)
        }  # fmt: skip
        if missing:
            modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
            files = {*self._program.folder.glob("*.py"), *(Path(each["__file__"]) for each in modules if _is_own(each))}
            text = " ".join(file.read_text(errors="replace") for file in files if file.is_file())
            words = set(re.findall(r"\w+", text))
            for name, word in missing.items():
                if word and word not in words:
                    raise _PLACE.error(f"{name}: the program has no {word!r}", suggest(word, sorted(words)))

    def warn_of_unseen(self) -> None:
        for name, error in self._unseen.items():
            warn(f"the watch {name} never had a value at the end of a tick ({error or 'it is None'}).")

    def _evaluate(self, name: str, code: CodeType, scopes: list[Mapping[str, Any]]) -> Any:
        words, errors = list(_words(code)), list[Exception]()
        modules = {word: sys.modules[word] for word in words if _is_own(getattr(sys.modules.get(word), "__dict__", {}))}
        for scope in (*scopes, modules):
            try:
                value = eval(code, {word: scope[word] for word in words if word in scope})
            except _NOT_THERE as error:
                errors.append(error)
                continue
            if callable(value):  # a variable called `map`, which is not made yet
                errors.append(TypeError("it is a function"))
                continue
            if value is not None:
                self._unseen.pop(name, None)
            return value
        if name in self._unseen:
            self._unseen[name] = min(errors, key=lambda error: isinstance(error, NameError))
        return None

    def _scopes(self) -> Iterator[Mapping[str, Any]]:
        """The program's functions that are running, from the innermost out."""
        frame = self._program.frame
        while frame:
            if _is_own(frame.f_globals):
                yield ChainMap(frame.f_locals, frame.f_globals)
            frame = frame.f_back


def _is_own(module: Mapping[str, Any]) -> bool:
    """Whether a module, given by its globals, is the program's and not a library's."""
    main = vars(sys.modules["__main__"])
    package, own_package = ((each.get("__package__") or "").partition(".")[0] for each in (module, main))
    file = module.get("__file__")
    return bool(file and (module is main or (package and package == own_package) or not file.startswith(_LIBRARIES)))


def _compile(text: str) -> CodeType:
    try:
        return compile(text.strip(), "<watch>", "eval")
    except (SyntaxError, ValueError):
        raise _PLACE.error(f"{text!r} is not a Python expression", 'Write one such as "player.rect".') from None


def _words(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _words(inner)


def _members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each of a group's sprites, or of a list's objects, is an entity of its own."""
    items = value.sprites() if isinstance(value, pygame.sprite.AbstractGroup) else value
    is_list = isinstance(items, list | deque)
    if is_list:
        yield name, {"count": len(items)}
    if is_list and (items is not value or all(hasattr(item, "__dict__") for item in items)):
        yield from ((f"{name}[{index}]", item) for index, item in enumerate(items))
    else:
        yield (f"{name}.items" if is_list else name), value


def _plain(value: Any, depth: int = 0, *, inside: bool = False) -> Any:
    """None for what is not data. An object `inside` another is left out, or a sprite's `game` would bring in all."""
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str | numbers.Real | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, _RECTS):
        return dict(zip("xywh", value, strict=True))
    if isinstance(value, pygame.Vector2 | pygame.Vector3):
        return dict(zip("xyz", value, strict=False))
    if depth == _DEEPEST or callable(value) or isinstance(value, ModuleType | pygame.sprite.AbstractGroup):
        return None
    if isinstance(value, list | tuple | deque | set | frozenset | pygame.Color):
        items = [_plain(item, depth + 1, inside=inside) for item in value]
        items = sorted(items, key=repr) if isinstance(value, set | frozenset) else items
        if any(item is None for item in items):
            return {str(index): item for index, item in enumerate(items) if item is not None}
        return items
    if not isinstance(value, Mapping):
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        if inside or not names:
            return None
        value = {name: getattr(value, name, None) for name in ("rect", *names) if not name.startswith("_")}
        inside = True
    fields = {str(key): _plain(item, depth + 1, inside=inside) for key, item in value.items()}
    return {key: item for key, item in fields.items() if item is not None}


def _merge(state: dict[str, Any], path: list[str], value: Any) -> None:
    for index, part in enumerate(path[:-1]):
        if not isinstance(state.setdefault(part, {}), dict):
            state[".".join(path[index:])] = value
            return
        state = state[part]
    if isinstance(value, dict) and isinstance(state.get(path[-1]), dict):
        for key, item in value.items():
            _merge(state, [path[-1], key], item)
    else:
        state[path[-1]] = value
