"""The decoded corners and attributes of one glTF primitive."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.faces import renumber
from simcli.assets.models.gltf import draco
from simcli.assets.models.gltf.accessors import check_range, read_floats, read_indices
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.gltf.item import Item
from simcli.assets.models.surfaces import in_range
from simcli.base.arrays import F64, I64
from simcli.base.limits import MORPH_DELTAS

MODES = {0: "points", 1: "lines", 2: "line loop", 3: "line strip", 4: "triangles", 5: "strip", 6: "fan"}
TRIANGLE_MODES = ("triangles", "strip", "fan")


def corner_accessor(document: Document, primitive: Item) -> Item:
    """The one with an element for each corner: the indices or, without them, the positions."""
    owner, key = (primitive, "indices") if "indices" in primitive else (primitive.child("attributes"), "POSITION")
    return document.follow(owner, key, "accessors")


def count_triangles(document: Document, primitive: Item) -> int:
    """From the JSON alone, so that the limit can be checked before any data is read."""
    mode, attributes = primitive.choice("mode", MODES, 4), primitive.child("attributes")
    if mode not in TRIANGLE_MODES or "POSITION" not in attributes:
        return 0
    accessor = corner_accessor(document, primitive)
    corners = accessor.integer("count")
    if mode == "triangles" and corners % 3:
        raise accessor.fault("count", f"{corners:,} corners do not make whole triangles")
    return corners // 3 if mode == "triangles" else max(corners - 2, 0)


class Vertices:
    """Only the vertices in use are kept, and `corners` counts among those. Strips and fans become lists."""

    def __init__(self, document: Document, primitive: Item) -> None:
        self.document, self.attributes = document, primitive.child("attributes")
        self.targets = primitive.children("targets")
        self._decoded: dict[str, NDArray[Any]] = {}
        accessor = self.accessor("POSITION")
        self._count, mode = accessor.integer("count"), primitive.choice("mode", MODES, 4)
        if draco.is_compressed(document, primitive):
            index, self._decoded = draco.decode(document, primitive)
            self._count, mode = len(self._decoded["POSITION"]), "triangles"
            check_range(primitive.extension(draco.EXTENSION), index, self._count)
        elif "indices" in primitive:
            index = read_indices(document, document.follow(primitive, "indices", "accessors"), self._count)
        else:
            read_floats(document, accessor, "VEC3", count=0)  # Shows that there is data behind the count.
            index = np.arange(self._count)
        if not len(index):
            raise primitive.fault("", "it has no corners")
        self.rows, self.corners = renumber(_corners(index, mode))
        self._place = primitive.place

    def accessor(self, name: str) -> Item:
        return self.document.follow(self.attributes, name, "accessors")

    def read(self, name: str, *types: str, weights: tuple[float, ...] = ()) -> F64 | None:
        """With the morph targets applied at these weights."""
        if name not in self.attributes:
            return None
        values = self._read(self.accessor(name), types, self._decoded.get(name))
        for weight, target in zip(weights, self.targets, strict=False):
            if weight and (change := self.delta(target, name, *types)) is not None:
                width = min(values.shape[1], change.shape[1])
                values[:, :width] += weight * change[:, :width]
        return values

    def delta(self, target: Item, name: str, *types: str) -> F64 | None:
        """What a morph target adds to an attribute."""
        if name not in target:
            return None
        accessor = self.document.follow(target, name, "accessors")
        return self._read(accessor, ("VEC3", "VEC4") if name == "TANGENT" else types, None)

    def count_targets(self) -> None:
        """Counts the morph targets towards their limit, before any is read."""
        self.document.count(MORPH_DELTAS, self._count * len(self.targets), f"{self._place}.targets")

    def check_finite(self, values: F64, accessor: Item, what: str) -> None:
        if not (fine := in_range(values)).all():
            element = self.rows[fine.argmin() // values.shape[1]]
            raise accessor.fault("", f"{what} of element {element} is not finite, or too large")

    def influences(self) -> tuple[I64, F64] | None:
        """(n, influences) joints and weights, as the file has them. A joint without weight reads as joint 0."""
        joints: list[I64] = []
        weights: list[F64] = []
        while (more := self.read(name := f"JOINTS_{len(joints)}", "VEC4")) is not None:
            accessor = self.accessor(shares_name := f"WEIGHTS_{len(joints)}")
            shares = self.read(shares_name, "VEC4")
            assert shares is not None
            self.check_finite(shares, accessor, "a weight")
            if shares.min() < -1e-3:
                raise accessor.fault("", f"a weight of element {self.rows[shares.argmin() // 4]} is negative")
            more = np.where(shares > 0, more, 0)
            if not (whole := (more == np.rint(more)) & (more >= 0) & (more < 1 << 31)).all():
                raise self.accessor(name).fault("", f"element {self.rows[whole.argmin() // 4]} is not four indices")
            joints.append(more.astype(np.int64))
            weights.append(np.where(shares > 0, shares, 0.0))
        return (np.hstack(joints), np.hstack(weights)) if joints else None

    def _read(self, accessor: Item, types: tuple[str, ...], decoded: NDArray[Any] | None) -> F64:
        return read_floats(self.document, accessor, *types, count=self._count, rows=self.rows, decoded=decoded)


def _corners(index: I64, mode: str) -> I64:
    if mode not in ("strip", "fan"):
        return index
    steps = np.arange(len(index) - 2)
    odd = steps % 2
    order = (steps, steps + 1 + odd, steps + 2 - odd) if mode == "strip" else (steps + 1, steps + 2, steps * 0)
    return index[np.stack(order, axis=1).ravel()]
