"""The two software back ends give the same bytes, however they divide the work."""

from dataclasses import replace

import numpy as np
import pytest

from simcli.model.drawlist import Batch
from simcli.model.geometry import Instances, Material, Mesh
from simcli.render.software import NumpyBackend
from simcli.render.software.compiled import CompiledBackend
from tests.support.drawing import backend_named, cube, draw, perspective, placed, rectangle, unlit
from tests.support.random_draw_lists import random_draw_list, wrecked_draw_list

pytestmark = pytest.mark.filterwarnings("error")


def assert_same(first, second):
    assert np.array_equal(first.ids, second.ids)
    assert np.array_equal(first.depth.view(np.uint32), second.depth.view(np.uint32))
    assert np.array_equal(first.color, second.color)


def drawn_alike(draw_list):
    """With culling and without, on both back ends."""
    expected = draw("numpy", replace(draw_list, cull=False))
    assert_same(draw("numpy", draw_list), expected)
    assert_same(draw("compiled", draw_list), expected)
    assert_same(draw("compiled", replace(draw_list, cull=False)), expected)
    return expected


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 60))])
def test_random_draw_lists(seed):
    drawn_alike(random_draw_list(seed))


def test_the_random_draw_lists_are_not_blank():
    shades = [len(np.unique(draw("compiled", random_draw_list(seed)).color.view(np.uint32))) for seed in range(60)]
    assert np.median(shades) > 50


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_and_huge_geometry(seed):
    frame = drawn_alike(wrecked_draw_list(seed))
    assert not np.isnan(frame.depth).any()
    assert (frame.color[..., 3] == 255).all()


@pytest.mark.parametrize("kind", [NumpyBackend, CompiledBackend])
@pytest.mark.parametrize("jobs", [2, 7])
def test_the_number_of_jobs_changes_nothing(kind, jobs):
    backend = kind(jobs)
    for seed in range(5):
        draw_list = replace(random_draw_list(seed), size=(200, 170), antialias=1)
        assert_same(backend.draw(draw_list, depth=True, ids=True), draw("compiled", draw_list))
    backend.close()


def test_numpy_gives_the_same_in_the_smallest_portions(monkeypatch):
    portions = {
        "backend._CANVAS_SAMPLES": 3000,
        "backend._SAMPLES_AT_ONCE": 500,
        "triangles._AT_ONCE": 200,
        "fragments._AT_ONCE": 700,
    }
    for name, size in portions.items():
        monkeypatch.setattr(f"simcli.render.software.vectorized.{name}", size)
    for seed in range(8):
        draw_list = random_draw_list(seed)
        assert_same(draw("numpy", draw_list), draw("compiled", draw_list))


@pytest.mark.parametrize("alpha_mode", ["opaque", "mask", "blend"])
def test_scattered_triangles_keep_their_drawing_order(alpha_mode):
    # All lie in one plane, so only their order decides which shows, and there are enough of them to be sorted.
    rng = np.random.default_rng(0)
    count = 9000
    flat = (rng.uniform(-1, 1, (count, 1, 2)) + rng.normal(0, 0.04, (count, 3, 2))).reshape(-1, 2)
    mesh = Mesh(
        np.column_stack([flat, np.full(3 * count, -1)]),
        np.arange(3 * count, dtype=np.int32).reshape(-1, 3),
        colors=rng.random((count, 4), np.float32).repeat(3, axis=0),
    )
    copies = Instances(np.array([placed(at=(x, 0, 0)) for x in (-0.7, 0.7)]))
    drawn_alike(perspective(unlit(mesh, alpha_mode=alpha_mode, instances=copies), size=(120, 80)))


def test_a_field_of_blocks_that_hide_each_other():
    rng = np.random.default_rng(0)
    copies = [placed(at=(x, rng.integers(-3, -1), -z)) for x in range(-20, 20) for z in range(-3, 37)]
    field = Batch(cube(), Material(), instances=Instances(np.array(copies), rng.random((1600, 4), np.float32)))
    assert np.isfinite(drawn_alike(perspective(field, size=(300, 160))).depth).mean() > 0.4


@pytest.mark.parametrize("size", [(16384, 2), (2, 16384)])
def test_the_longest_frames(size):
    corners = np.array([[-1e9, -1e9, -1], [1e9, 1.0001e9, -1], [-1e9, 1e9, -1]])
    frame = drawn_alike(
        perspective(unlit(Mesh(corners, np.int32([[0, 1, 2]])), object_id=1), unlit(rectangle()), size=size)
    )
    assert frame.ids.shape == size[::-1]


@pytest.mark.parametrize("backend", ["numpy", "compiled"])
@pytest.mark.parametrize(
    "wrong", [{"triangles": np.int32([[0, 1, 4]])}, {"triangles": np.int32([[0, 1, -1]])}, {"uvs": np.zeros((3, 2))}]
)
def test_a_mesh_that_points_past_its_arrays_is_refused(backend, wrong):
    with pytest.raises(ValueError, match=r"vertex|uvs"):
        backend_named(backend).draw(perspective(unlit(replace(rectangle(), **wrong))))
