"""Digests of bytes, pictures and states: XXH3, as 16 hexadecimal digits. They detect accidents, not forgery."""

import functools
import math
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from simcli.base.arrays import F64

Values = dict[str, Any]
ValuesByName = dict[str, Values]
"""By entity or object, then by field."""


def digest_bytes(*parts: Any) -> str:
    digest = xxhash.xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def digest_text(text: str) -> str:
    return digest_bytes(text.replace("\r\n", "\n").encode(errors="surrogatepass"))


def digest_pixels(pixels: NDArray[Any]) -> str:
    """Covers the width, the height and the samples, row by row."""
    samples = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    return digest_bytes(struct.pack("<II", pixels.shape[1], pixels.shape[0]), samples.data)


def digest_numbers(numbers: NDArray[Any]) -> str:
    return digest_bytes(np.add(numbers, 0.0, dtype=np.float64, order="C").astype("<f8", copy=False).data)


def state_table(entities: ValuesByName, sets: Mapping[str, Mapping[str, F64]]) -> ValuesByName:
    """A set of bodies counts as one entity, whose values are the digests of its columns."""
    columns = {name: {field: digest_numbers(column) for field, column in each.items()} for name, each in sets.items()}
    return entities | columns


class StateDigester:
    """Digests the states of a run. An entity that has not changed since the last tick costs one comparison."""

    def __init__(self, listed: Mapping[str, frozenset[str]] | None = None, typed: bool = False) -> None:
        """`typed` is for an engine's state, in which text may stand among numbers."""
        self._listed, self._typed = listed or {}, typed
        self._last: dict[str, tuple[Values, bytes]] = {}

    def __call__(self, table: ValuesByName) -> str:
        encoded = {}
        for name in sorted(table):
            values, last = table[name], self._last.get(name)
            encoded[name] = last if last and last[0] == values else (values, self._encode(name, values))
        self._last = encoded
        return xxhash.xxh3_64_hexdigest(b"".join([data for _, data in encoded.values()]))

    def _encode(self, name: str, values: Values) -> bytes:
        fields, heading, layout = _layout(name, tuple(values), self._listed.get(name))
        chosen = [values[field] for field in fields]
        if self._typed and str in map(type, chosen):
            heading += ascii([value if type(value) is str else None for value in chosen]).encode()
            chosen = [0 if type(value) is str else value for value in chosen]
        elif chosen and isinstance(chosen[0], str):
            return heading + "".join(chosen).encode()
        return heading + layout.pack(*[value + 0.0 if value == value else math.nan for value in chosen])


@functools.lru_cache(maxsize=4096)
def _layout(name: str, present: tuple[str, ...], listed: frozenset[str] | None) -> tuple[list[str], bytes, Any]:
    fields = sorted(present if listed is None else listed.intersection(present))
    heading = "\0".join((name, *fields, "", "")).encode(errors="surrogatepass")
    return fields, heading, struct.Struct(f"<{len(fields)}d")
