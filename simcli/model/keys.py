"""The names of keys and mouse buttons."""

import string

from simcli.base.errors import suggest
from simcli.model.values import Key

_OTHER_NAMES = {
    "Up": ("ArrowUp", "UpArrow"), "Down": ("ArrowDown", "DownArrow"),
    "Left": ("ArrowLeft", "LeftArrow"), "Right": ("ArrowRight", "RightArrow"),
    "Space": ("Spacebar",), "Enter": ("Return",), "Escape": ("Esc",), "Tab": (), "Backspace": (), "CapsLock": (),
    "Ctrl": ("Control", "LCtrl", "RCtrl", "LeftCtrl", "RightCtrl"),
    "Shift": ("LShift", "RShift", "LeftShift", "RightShift"),
    "Alt": ("Option", "LAlt", "RAlt", "LeftAlt", "RightAlt"), "Meta": ("Cmd", "Super", "Win"),
    "Insert": (), "Delete": ("Del",), "Home": (), "End": (), "PageUp": (), "PageDown": (), "Pause": (),
    "Backquote": ("`", "Grave", "Backtick"), "Minus": ("-",), "Equal": ("=", "Equals"), "Plus": ("+",),
    "Comma": (",",), "Period": (".",), "Slash": ("/",), "Backslash": ("\\",), "Semicolon": (";",), "Quote": ("'",),
    "BracketLeft": ("[",), "BracketRight": ("]",),
    "MouseLeft": ("LMB",), "MouseRight": ("RMB",), "MouseMiddle": ("MMB",),
    **{letter: (f"Key{letter}",) for letter in string.ascii_uppercase},
    **{digit: (f"Digit{digit}",) for digit in string.digits},
    **{f"Numpad{digit}": () for digit in string.digits},
    **{f"F{number}": () for number in range(1, 25)},
}  # fmt: skip
_CANONICAL = {name.casefold(): Key(key) for key, others in _OTHER_NAMES.items() for name in (key, *others)}


def canonical_key(name: str) -> Key | None:
    """A letter of any alphabet is a key too."""
    if len(name) == 1 and name.isalpha():
        return Key(name.upper())
    return _CANONICAL.get(name.casefold().replace("_", ""))


def key_remedy(name: str) -> str:
    remedy = suggest(name, _OTHER_NAMES)
    return remedy if remedy.startswith("Did") else "Keys are letters, digits, and names such as Space, Ctrl, Up or F1."
