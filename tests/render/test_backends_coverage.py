"""The rules of docs/internals/rendering.md on coverage, depth and ids, on pictures that can be worked out by hand."""

import dataclasses

import numpy as np
import pytest

from simcli.model.geometry import Instances, Mesh
from tests.support.drawing import cube, draw, flat, on_every_backend, perspective, placed, quad, rectangle, unlit, wall

pytestmark = on_every_backend

RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)
HALF_TURN = np.diag([-1.0, 1.0, -1.0])


def block(rows, columns, value=1):
    ids = np.zeros((16, 16), int)
    ids[slice(*rows), slice(*columns)] = value
    return ids


def reverse(mesh):
    return dataclasses.replace(mesh, triangles=mesh.triangles[:, ::-1].copy())


def test_nothing_to_draw(backend):
    no_triangles = Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int32))
    no_copies = Instances(np.zeros((0, 3, 4)))
    batches = unlit(no_triangles), unlit(wall(1), instances=no_copies), unlit(wall(1), transform=placed(0.0))
    frame = draw(backend, perspective(*batches, size=(7, 3), background=(1.0, 0.0, 0.2)))
    assert (frame.color.dtype, frame.depth.dtype, frame.ids.dtype) == (np.uint8, np.float32, np.int32)
    assert frame.color.tolist() == [[[255, 0, 124, 255]] * 7] * 3
    assert np.isposinf(frame.depth).all()
    assert not frame.ids.any()


def test_row_zero_is_the_top_and_the_field_of_view_is_vertical(backend):
    frame = draw(backend, perspective(unlit(rectangle(0, 1, 2, 2, distance=2), object_id=1), size=(32, 16)))
    assert np.argwhere(frame.ids).tolist() == [[row, column] for row in range(4) for column in range(16, 24)]


def test_top_and_left_edges_own_their_samples(backend):
    frame = draw(backend, flat(unlit(rectangle(2.5, 4.5, 6.5, 13.5), object_id=1)))
    assert (frame.ids == block((2, 11), (2, 6))).all()


@pytest.mark.parametrize(("past_centre", "first_column"), [(0.4 / 256, 2), (0.6 / 256, 3)])
def test_vertices_snap_to_a_256th(backend, past_centre, first_column):
    frame = draw(backend, flat(unlit(rectangle(2.5 + past_centre, 0, 8, 16), object_id=1)))
    assert (frame.ids == block((0, 16), (first_column, 8))).all()


def test_a_fan_through_sample_centres_covers_each_once(backend):
    rim = [(0.5, 0.5), (8.5, 0.5), (14.5, 0.5), (14.5, 6.5), (14.5, 14.5), (8.5, 14.5), (0.5, 14.5), (0.5, 6.5)]
    positions = np.array([(x, y, -1) for x, y in [*rim, (8.5, 6.5)]])
    fan = Mesh(positions, np.array([(8, i, (i + 1) % 8) for i in range(8)], np.int32))
    frame = draw(backend, flat(unlit(fan, (1, 1, 1, 0.2), alpha_mode="add")))
    assert (frame.color[..., 0] == block((1, 15), (0, 14), 124)).all()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("away", "double_sided", "seen"), [(False, False, 1), (True, False, 0), (True, True, 1)])
def test_back_faces_are_culled_and_a_mirror_changes_nothing(backend, mirrored, away, double_sided, seen):
    mesh = reverse(wall(2)) if away else wall(2)
    batch = unlit(mesh, double_sided=double_sided, transform=placed((-1 if mirrored else 1, 1, 1)), object_id=1)
    assert (draw(backend, perspective(batch)).ids == seen).all()


@pytest.mark.parametrize("view", [perspective, flat])
@pytest.mark.parametrize(
    ("first", "second", "seen"), [(2, 3, 1), (3, 2, 2), (2, 2, 1), (500.1, 500, 2), (900, 900.01, 1)]
)
def test_the_nearest_wins_and_then_the_earlier(backend, view, first, second, seen):
    batches = [unlit(rectangle(-999, -999, 999, 999, at), object_id=n) for n, at in enumerate((first, second), 1)]
    frame = draw(backend, view(*batches))
    assert (frame.ids == seen).all()
    assert frame.depth == pytest.approx(np.full((16, 16), min(first, second)), rel=1e-5)


def test_the_earlier_of_two_equal_instances_wins(backend):
    twins = Instances(np.array([placed(), placed()]), np.float32([RED, GREEN]))
    assert (draw(backend, perspective(unlit(wall(2), instances=twins))).color == (255, 0, 0, 255)).all()


def test_a_floor_under_the_eye_is_cut_by_both_planes(backend):
    floor = quad([(-99, -1, -99), (99, -1, -99), (-99, -1, 99), (99, -1, 99)])
    frame = draw(backend, perspective(unlit(floor), near=1.5, far=6.0))
    expected = 8 / (np.arange(16) - 7.5)
    expected[(expected < 1.5) | (expected > 6)] = np.inf
    assert frame.depth == pytest.approx(np.tile(expected[:, None], 16), rel=2e-3)


def test_an_orthographic_view_is_cut_by_both_planes(backend):
    ramp = quad([(0, 16, 0), (16, 16, -16), (0, 0, 0), (16, 0, -16)])
    frame = draw(backend, flat(unlit(ramp, object_id=1), near=3.0, far=12.0))
    assert (frame.ids == block((0, 16), (3, 12))).all()
    assert frame.depth[5, 3:12] == pytest.approx(np.arange(3, 12) + 0.5, rel=1e-4)


@pytest.mark.parametrize("reach", [1e4, 1e8, 1e12])
def test_the_edge_of_a_huge_triangle_stays_in_place(backend, reach):
    positions = np.array([(-reach, -reach + 0.25, -1), (reach, -reach, -1), (reach, reach + 0.25, -1)])
    frame = draw(backend, flat(unlit(Mesh(positions, np.array([[0, 1, 2]], np.int32)), object_id=1)))
    row, column = np.mgrid[:16, :16]
    assert (frame.ids == (15 - row <= column)).all()


@pytest.mark.parametrize("carried_by", ["mesh", "instance", "batch"])
def test_far_from_the_origin(backend, carried_by):
    eye = np.array([3e9 + 0.3, -7e8 + 0.7, 1e10 + 0.1])
    mesh, placing = rectangle(0, 0, 1, 0.5, distance=1), {}
    if carried_by == "mesh":
        mesh = dataclasses.replace(mesh, positions=mesh.positions + eye)
    elif carried_by == "instance":
        placing["instances"] = Instances(np.array([placed(at=-eye), placed(at=eye)]))
    else:
        placing["transform"] = placed(at=eye)
    frame = draw(backend, perspective(unlit(mesh, object_id=1, **placing), position=tuple(eye)))
    assert (frame.ids == block((4, 8), (8, 16))).all()


def test_instances_are_placed_before_the_batch(backend):
    copies = Instances(np.array([placed(at=(1, 0, 0)), placed((1, 3, 1), at=(5, 2, 0))]))
    batch = unlit(rectangle(0, 0, 1, 1), transform=placed(2.0, at=(0, 1, 0)), instances=copies, object_id=1)
    assert (draw(backend, flat(batch)).ids == block((13, 15), (2, 4)) + block((5, 11), (10, 12))).all()


def test_culling_changes_no_pixel(backend):
    rng = np.random.default_rng(1)
    copies = Instances(np.array([placed(rng.uniform(0.2, 4, 3), rng.uniform(-12, 12, 3)) for _ in range(300)]))
    field = unlit(cube(), instances=copies, transform=placed((1, 2, 0.5)), object_id=1)
    singles = [unlit(cube(), transform=transform, object_id=2) for transform in copies.transforms[:40]]
    for rotation in (np.eye(3), HALF_TURN):
        culled, whole = (
            draw(backend, perspective(field, *singles, size=(48, 32), far=6.0, rotation=rotation, cull=cull))
            for cull in (True, False)
        )
        assert culled.ids.any()
        assert (culled.ids == whole.ids).all()
        assert (culled.depth == whole.depth).all()


@pytest.mark.parametrize("view", [perspective, flat])
def test_the_sky_lies_behind_everything_and_ignores_both_planes(backend, view):
    near_half = unlit(rectangle(0, -0.01, 0.01, 0.01, distance=0.01), GREEN, space="sky")
    far_whole = unlit(wall(5000), BLUE, space="sky", object_id=9)
    lower_half = unlit(rectangle(-999, -999, 999, 8 if view is flat else 0, distance=998), RED, object_id=1)
    frame = draw(backend, view(near_half, far_whole, lower_half))
    assert (frame.color[:8, :8] == (0, 0, 255, 255)).all()
    assert (frame.color[:8, 8:] == (0, 255, 0, 255)).all()
    assert (frame.ids == block((8, 16), (0, 16))).all()
    assert np.isposinf(frame.depth[:8]).all()


def test_of_two_skies_the_earlier_shows_and_a_blended_one_covers_it(backend):
    skies = unlit(wall(9), RED, space="sky"), unlit(wall(1), GREEN, space="sky")
    thing = unlit(rectangle(0, -9, 9, 9, distance=5), (0, 0, 0, 1))
    frame = draw(backend, perspective(*skies, thing, unlit(wall(20), BLUE, alpha_mode="add", space="sky")))
    assert (frame.color[:, :8] == (255, 0, 255, 255)).all()
    assert (frame.color[:, 8:] == (0, 0, 0, 255)).all()


def test_the_sky_follows_rotation_alone_and_view_space_follows_the_camera(backend):
    patch = rectangle(0, 0, 1, 1)
    ahead, behind = (unlit(patch, c, transform=placed(t), space="sky") for c, t in ((RED, 1.0), (GREEN, HALF_TURN)))
    overlay = unlit(rectangle(-1, -1, 0, 0), BLUE, space="view")
    frame = draw(backend, perspective(ahead, behind, overlay, position=(40.0, -7.0, 3.0), rotation=HALF_TURN))
    assert not frame.color[..., 0].any()
    assert (frame.color[..., 1] == block((0, 8), (8, 16), 255)).all()
    assert (frame.color[..., 2] == block((8, 16), (0, 8), 255)).all()


@pytest.mark.parametrize(
    ("distance", "depth_test", "object_id", "seen", "seen_id"),
    [(1, True, 2, True, 2), (1, True, 0, True, 1), (3, True, 2, False, 1), (3, False, 2, True, 2)],
)
def test_blended_surfaces_write_ids_but_no_depth(backend, distance, depth_test, object_id, seen, seen_id):
    veil = unlit(wall(distance), GREEN, alpha_mode="blend", depth_test=depth_test, object_id=object_id)
    frame = draw(backend, perspective(unlit(wall(2), RED, object_id=1), veil))
    assert (frame.color == ((0, 255, 0, 255) if seen else (255, 0, 0, 255))).all()
    assert (frame.ids == seen_id).all()
    assert frame.depth == pytest.approx(np.full((16, 16), 2), rel=1e-5)


def test_a_blended_copy_of_a_solid_triangle_is_seen(backend):
    slanted = quad([(-3, 2.1, -1.7), (9, 7.3, -6.1), (-2, -1.9, 0.4), (8, -9.7, -5.3)])
    frame = draw(backend, perspective(unlit(slanted, RED), unlit(slanted, GREEN, alpha_mode="add"), size=(64, 48)))
    assert frame.color[..., 0].mean() > 128
    assert (frame.color[..., 0] == frame.color[..., 1]).all()


@pytest.mark.parametrize("side", [2, 3, 4])
def test_antialiased_depth_and_ids_come_from_the_middle_sample(backend, side):
    start, end = side // 2 / side, (side // 2 + 1) / side
    speck = unlit(rectangle(3 + start, 11 - end, 3 + end, 11 - start, distance=4), object_id=70_000)
    frame = draw(backend, flat(speck, antialias=side))
    assert (frame.ids == block((5, 6), (3, 4), 70_000)).all()
    assert frame.depth[5, 3] == pytest.approx(4, rel=1e-5)
    assert np.isfinite(frame.depth).sum() == 1
