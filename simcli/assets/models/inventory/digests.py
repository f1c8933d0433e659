"""Digests of decoded data that ignore the order of vertices and triangles, and which vertices are shared."""

from collections import Counter
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray

from simcli.base.arrays import I32, I64, in_pieces
from simcli.model.geometry import Image
from simcli.model.inventory import ARRANGEMENT, DIGEST, INVERTED, Facts

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)


class HashSums:
    """Sums of hashes, by name. A sum is the same in any order, and however a mesh is cut into primitives."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()

    def add(self, name: str, hashes: Hashes, uses: Hashes | None = None) -> None:
        self._sums[name] += int((hashes if uses is None else hashes * uses).sum())  # whole numbers: they wrap round

    def add_vertices(
        self, attributes: dict[str, Hashes], corners: I32 | I64, sides: int, label: str
    ) -> tuple[Hashes, Hashes]:
        """`sides` corners make an element. Returns a hash of each whole vertex, and how often each is used."""
        whole = np.full(len(next(iter(attributes.values()))), hash_text(label))
        uses = np.bincount(corners, minlength=len(whole)).astype(np.uint64)
        for name, hashes in sorted(attributes.items()):
            self.add(name, hashes, uses)
            whole = in_pieces(mixed, whole + hashes)
        self.add(ARRANGEMENT, in_pieces(lambda some: _hash_edges(whole.take(some.T)), corners.reshape(-1, sides)))
        return whole, uses

    def facts(self) -> Facts:
        return {name: f"{DIGEST}{total % (1 << 64):016x}" for name, total in self._sums.items()}


def mixed(hashes: Hashes) -> Hashes:
    hashes = (hashes ^ (hashes >> np.uint64(32))) * _ODD
    return (hashes ^ (hashes >> np.uint64(29))) * _ODD


def _hash_edges(starts: Hashes) -> Hashes:
    """Each edge counts with its direction, so a triangle may start at any corner but not turn over."""
    edges = np.zeros(starts.shape[1], np.uint64)
    for side in range(len(starts)):
        edges += (starts[side] >> np.uint64(7) | np.uint64(1)) * starts[side - 1]
    return mixed(edges)


def hash_rows(values: NDArray[Any]) -> Hashes:
    """At single precision, which is all that glTF stores."""
    return in_pieces(_hash_rows, values)


def _hash_rows(values: NDArray[Any]) -> Hashes:
    single = values.T.astype(np.float32, order="C") + np.float32(0)
    single[np.isnan(single)] = 0
    hashes = np.full(len(values), _ODD)
    for column in single.view(np.uint32):
        hashes = mixed(hashes + column)
    return hashes


def hash_text(text: str) -> np.uint64:
    return np.uint64(xxhash.xxh3_64_intdigest(text.encode(errors="replace")))


def digest_of(*values: ArrayLike | str) -> str:
    digest = xxhash.xxh3_64()
    for value in values:
        numbers = hash_text(value) if isinstance(value, str) else np.asarray(value, np.float32) + np.float32(0)
        digest.update(numbers.tobytes())
    return DIGEST + digest.hexdigest()


def image_digest(image: Image) -> str:
    parts = []
    for index in range(4):
        channel = np.ascontiguousarray(image.pixels[..., index])
        inverted = channel[0, 0] > 127
        parts.append(INVERTED * int(inverted) + xxhash.xxh3_64_hexdigest((~channel if inverted else channel).data)[:10])
    return DIGEST + "/".join(parts)


def rounded(values: ArrayLike) -> Any:
    """To the seven digits of single precision."""
    array = np.asarray(values, np.float64)
    return np.array([float(f"{value:.7g}") + 0.0 for value in array.ravel().tolist()]).reshape(array.shape).tolist()
