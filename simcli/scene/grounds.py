"""The `terrain` and `blocks` shapes of a scene."""

import math

import numpy as np

from simcli.assets import primitives
from simcli.assets.ground import block_instances, exposed_blocks, noise_heights, read_heightmap, terrain_mesh
from simcli.base import limits
from simcli.base.arrays import F64
from simcli.model.geometry import Part
from simcli.model.scene import Ground
from simcli.model.spec.entities import ObjectSpec
from simcli.scene.places import Place


def load_ground(spec: ObjectSpec, place: Place) -> tuple[Part, Ground]:
    heights = _heights(spec, place)
    return _terrain(spec, heights, place) if spec.shape == "terrain" else _blocks(spec, heights, place)


def _heights(spec: ObjectSpec, place: Place) -> F64:
    if spec.heightmap:
        return read_heightmap(spec.heightmap)
    if spec.heights:
        for index, row in enumerate(spec.heights):
            if not row or len(row) != len(spec.heights[0]):
                problem = f"this row has {len(row)} heights and the first has {len(spec.heights[0])}"
                raise (place / "heights" / index).error(problem, "Give every row the same number.")
        return np.array(spec.heights)
    columns, rows = (cells + (spec.shape == "terrain") for cells in spec.cells)
    return noise_heights(spec.noise, rows, columns) if spec.noise else np.zeros((rows, columns))


def _terrain(spec: ObjectSpec, heights: F64, place: Place) -> tuple[Part, Ground]:
    rows, columns = heights.shape
    if min(rows, columns) < 2:
        raise place.error(f"the height grid is {columns} × {rows}", "A terrain needs at least 2 × 2 heights.")
    width, height, depth = spec.size or (columns - 1.0, 1.0, rows - 1.0)
    if min(width, depth) < 1e-100:
        raise (place / "size").error("the terrain has no extent", "Give X and Z sizes above 0.")
    if max(width, depth, float(np.abs(heights).max()) * abs(height)) > 1e100:
        raise place.error("the terrain is too large to draw", "Keep its size and heights below 1e100.")
    ground = Ground("terrain", heights * height, (width, depth))
    return Part(terrain_mesh(ground, spec.height_colors, spec.faceted)), ground


def _blocks(spec: ObjectSpec, heights: F64, place: Place) -> tuple[Part, Ground]:
    place.within(limits.TRIANGLES, float(np.abs(heights).max()) * spec.levels)
    rows, columns = heights.shape
    ground = Ground("blocks", np.floor(heights * spec.levels + 0.5), (float(columns), float(rows)))
    place.within(limits.TRIANGLES, 12 * math.fsum(exposed_blocks(ground).ravel().tolist()))
    return Part(primitives.cube(), instances=block_instances(ground, spec.height_colors)), ground
