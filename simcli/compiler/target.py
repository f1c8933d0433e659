"""The processors that code is made for. There are few, so that one cache serves many machines."""

import os
from typing import NamedTuple

from simcli.base.errors import InputError, suggest

# The levels of the x86-64 ABI, each with the features that it adds.
_X86_LEVELS = {
    "x86-64": "",
    "x86-64-v2": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}


class Target(NamedTuple):
    triple: str
    cpu: str

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def rounds(self) -> bool:
        """Whether it has instructions for `floor` and the like."""
        return self.cpu != "x86-64"

    @property
    def has_mask_registers(self) -> bool:
        return self.cpu == "x86-64-v4"

    @property
    def has_slow_masked_store(self) -> bool:
        """AVX2's, which AMD processors take tens of cycles over."""
        return self.cpu == "x86-64-v3"

    def has_masked(self, access: str, element: str) -> bool:
        """Whether one instruction can `load`, `store` or `scatter` some lanes of a vector, of that LLVM type."""
        is_word = element not in ("i8", "i16")
        if access == "scatter":
            return self.has_mask_registers and is_word
        return self.has_mask_registers or (self.cpu == "x86-64-v3" and is_word)

    @property
    def attributes(self) -> str:
        return f'"target-cpu"="{self.cpu}"'


def target_for(triple: str, features: set[str]) -> Target:
    """The newest level that a processor has, or the one that `SIMCLI_CPU` names."""
    levels = ["generic"]
    if triple.startswith("x86_64"):
        levels = []
        for level, needed in _X86_LEVELS.items():
            if not features.issuperset(needed.split()):
                break
            levels.append(level)
    wanted = os.environ.get("SIMCLI_CPU") or levels[-1]
    if wanted not in (*levels, "generic"):
        remedy = suggest(wanted, dict.fromkeys(("generic", *levels)))
        raise InputError(f"SIMCLI_CPU is {wanted!r}, which this processor cannot run", remedy=remedy)
    return Target(triple, levels[0] if wanted == "generic" else wanted)
