"""The notation in which built-in functions are declared."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from simcli.glsl.tree import Apply
from simcli.glsl.types import BASIC, VOID, Type, plain

_LETTERS = {"F": "float", "I": "int", "U": "uint", "B": "bool"}


@dataclass(frozen=True)
class Overload:
    signature: str
    """The result and then the parameters. `F`, `I`, `U` and `B` are a scalar or a vector of one size, and `vF` and the
    like only a vector. `T` is each of `F`, `I` and `U` in turn, and `t` its scalar. `&` marks an `out` parameter."""
    apply: Apply
    weight: int = 1
    """Roughly, the operations for each component of the result."""
    version: int = 330
    quads: bool = False
    """Whether `apply` takes the stage's `Quads` first."""
    fragment_only: bool = False
    offset_at: int | None = None
    returns: Type = VOID
    types: tuple[Type, ...] = ()
    directions: tuple[str, ...] = ()

    def instances(self) -> Iterator["Overload"]:
        """With `returns`, `types` and `directions` filled in."""
        words = self.signature.split()
        directions = tuple("out" if word.startswith("&") else "in" for word in words[1:])
        words = [word.removeprefix("&") for word in words]
        kinds = ("float", "int", "uint") if {"T", "vT"} & set(words) else ("",)
        for kind in kinds:
            letters = {**_LETTERS, "T": kind}
            for rows in range(2 if any(word[0] == "v" and word[1:] in letters for word in words) else 1, 5):
                names = [kind if word == "t" else word for word in words]
                returns, *types = (BASIC.get(name) or plain(letters[name[-1]], rows) for name in names)
                yield replace(self, returns=returns, types=tuple(types), directions=directions)
