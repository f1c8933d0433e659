"""What each object contributes to a frame: its pixel count, bounding box and digest."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import F32, I32, I64, U8
from simcli.harness.record.digests import ValuesByName, digest_bytes

BACKGROUND = ""
"""Stands for id 0. No object has this name."""


class IdRuns(NamedTuple):
    """An id picture as runs of equal ids within rows, so that one sweep serves any number of objects."""

    shape: tuple[int, ...]
    starts: I64
    owners: I64
    """Each run's index into `names`, where 0 is the background."""
    names: Sequence[str]
    labels: Sequence[list[int]] = ()
    """For an engine, the ids behind each name."""
    digest: str | None = None

    @property
    def lengths(self) -> I64:
        return np.diff(self.starts, append=self.shape[0] * self.shape[1])

    def picture(self) -> I32:
        return np.repeat(self.owners.astype(np.int32), self.lengths).reshape(self.shape)


def runs_of(ids: NDArray[Any], names: Sequence[str] | Mapping[int, str]) -> IdRuns:
    """A scene's ids index its list of names. An engine's are any integers, of which a mapping names some."""
    flat = ids.ravel()
    begins = np.empty(len(flat), np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=begins[1:])
    begins[:: ids.shape[1]] = True
    starts = np.flatnonzero(begins)
    if not isinstance(names, Mapping):
        return IdRuns(ids.shape, starts, flat[starts], names)
    present, which = np.unique(flat[starts], return_inverse=True)
    labels: dict[str, list[int]] = {BACKGROUND: []}
    named = [(id, names.get(id) or (f"id {id}" if id > 0 else BACKGROUND)) for id in map(int, present.tolist())]
    for id, name in named:
        labels.setdefault(name, []).append(id)
    places = {name: place for place, name in enumerate(labels)}
    owners = np.array([places[name] for _, name in named])[which]
    digest = digest_bytes(ascii(named).encode(), starts.astype("<i8").data, which.astype("<i8").data)
    return IdRuns(ids.shape, starts, owners, list(labels), list(labels.values()), digest)


def object_stats(color: U8, runs: IdRuns, depth: F32 | None = None) -> ValuesByName:
    """A box is left, top, right, bottom, all included. Objects that do not show are left out."""
    owners, lengths, count = runs.owners, runs.lengths, len(runs.names)
    rows, columns = np.divmod(runs.starts, runs.shape[1])
    counts, right, bottom = np.zeros((3, count), np.int64)
    left, top = np.full((2, count), 1 << 31, np.int64)
    np.add.at(counts, owners, lengths)
    np.minimum.at(left, owners, columns)
    np.minimum.at(top, owners, rows)
    np.maximum.at(right, owners, columns + lengths - 1)
    np.maximum.at(bottom, owners, rows)

    seen = np.flatnonzero(counts)
    measures = np.stack((counts[seen], left[seen], top[seen], right[seen], bottom[seen]), axis=1).tolist()
    found: list[dict[str, Any]] = [{"pixels": pixels, "box": box} for pixels, *box in measures]
    for key, plane in (("digest", color), ("depth", depth)):
        for entry, total in zip(found, () if plane is None else _sums(plane, runs)[seen].tolist(), strict=False):
            entry[key] = f"{total >> 32:08x}"
    for entry, place in zip(found, seen.tolist() if runs.labels else (), strict=False):
        entry["ids"] = runs.labels[place]
    return {
        runs.names[place] if place else BACKGROUND: entry for place, entry in zip(seen.tolist(), found, strict=True)
    }


def _sums(plane: NDArray[Any], runs: IdRuns) -> NDArray[np.uint64]:
    """For each object, the sum of its pixels' values, each times a weight for its position."""
    words = np.ascontiguousarray(plane).reshape(-1).view("<u4")
    sums = np.zeros(len(runs.names), np.uint64)
    np.add.at(sums, runs.owners, np.add.reduceat(words * _weights(len(words)), runs.starts))  # whole numbers: wrapping
    return sums


@functools.lru_cache(maxsize=1)
def _weights(count: int) -> NDArray[np.uint64]:
    """SplitMix64 from seed 0, made odd."""
    mixed = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ (mixed >> np.uint64(31))) | np.uint64(1)
