from pathlib import Path

import numpy as np
import pytest

from simcli.assets.models.polygons import triangulate
from simcli.base.errors import InputError
from simcli.maths import orientation


def split(outline, turn=(0, 0, 0)):
    flat = np.array(outline, np.float64)
    points = np.insert(flat, 2, 0, axis=1) @ orientation(*turn).T
    return triangulate(points, np.arange(len(flat)), np.array([len(flat)]), Path("a.obj"))


def check_cover(outline, turn=(0, 0, 0)):
    """Triangles that keep the outline's edges cover it exactly if their unsigned areas add up to its own."""
    triangles = split(outline, turn)
    x, y = np.array(outline, np.float64).T
    shoelace = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    (ax, bx, cx), (ay, by, cy) = x[triangles].T, y[triangles].T
    areas = ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) / 2 * np.sign(shoelace)
    assert len(triangles) == len(x) - 2
    assert areas.min() > -1e-9, outline
    assert areas.sum() == pytest.approx(abs(shoelace))


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (2, 1), (0, 2), (1, 1)],
        [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (1, 1), (1, 2), (0, 2), (0, 1)],
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
        [(0, 0), (2, 0), (2, 1), (4, 1), (4, 3), (4, 1), (2, 1), (2, 2), (0, 2)],
        [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (1, 2), (1, 1), (0, 1)],
    ],
    ids=["dart", "repeated and collinear points", "hole behind a slit", "bent dead end", "touching at a corner"],
)
def test_awkward_outlines_from_every_start_in_both_directions(outline):
    for start in range(len(outline)):
        for step in (1, -1):
            for turn in ((0, 0, 0), (90, 0, 0), (0, 90, 0)):
                check_cover(np.roll(outline, start, axis=0)[::step], turn)


def test_random_stars_in_random_planes():
    random = np.random.default_rng(0)
    for corners in random.integers(4, 60, 150):
        angles = (np.arange(corners) + random.uniform(0, 0.9, corners)) / corners * 2 * np.pi
        outline = np.stack([np.cos(angles), np.sin(angles)], axis=1) * random.uniform(0.1, 1, (corners, 1))
        check_cover(outline, random.uniform(-180, 180, 3))


def test_random_skylines_with_many_points_in_line():
    random = np.random.default_rng(0)
    for _ in range(150):
        tops, bottoms = random.integers(1, 4, 8), -random.integers(0, 3, 8)
        lower, upper = ([(x + end, y) for x, y in enumerate(row) for end in (0, 1)] for row in (bottoms, tops))
        outline = np.roll(lower + upper[::-1], random.integers(32), axis=0)
        check_cover(outline)
        check_cover(outline, random.uniform(-180, 180, 3))


def test_an_outline_that_crosses_itself_still_gives_its_count():
    assert split(np.random.default_rng(0).random((300, 2))).shape == (298, 3)


def test_a_huge_concave_face_is_refused():
    with pytest.raises(InputError, match=r"face 1: 10,001 corners"):
        split(np.random.default_rng(0).random((10_001, 2)))
