from pathlib import Path

import numpy as np
import pytest

from simcli.model.geometry import Shader
from simcli.pipeline.fingerprints import bare_scene, bare_snapshot, fingerprint
from simcli.pipeline.loading import load_scene
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation
from tests.support import EACH_BUNDLED_SCENE


def test_values_that_differ_have_different_fingerprints():
    long = np.zeros(200_000)
    values = [None, "None", 1, "1", 0.1, np.nextafter(0.1, 1), (1, 2), ((1,), 2), ("1,2",), {"a": 1}, {"b": 1}]
    values += [
        long,
        long.reshape(2, -1),
        long.astype(np.int64),
        np.append(long[1:], 1),
        Shader("a", ""),
        Shader("b", ""),
    ]
    assert len({fingerprint(value) for value in values}) == len(values)


def test_what_differs_between_machines_is_left_out():
    grid = np.arange(6.0).reshape(2, 3)
    assert fingerprint(0.0, np.zeros(3), grid) == fingerprint(-0.0, -np.zeros(3), np.asfortranarray(grid))
    assert fingerprint(Path("/a/b.png"), Shader("x", "/a/x")) == fingerprint(Path("b.png"), Shader("x", "x"))
    assert fingerprint(frozenset("abcdef")) == fingerprint(list("abcdef"))


@pytest.mark.parametrize("path", EACH_BUNDLED_SCENE)
def test_the_bare_scene_and_snapshot_give_the_same_picture(path):
    scene = load_scene(path)
    (snapshot,) = Simulation(scene).snapshots([3])
    bare = bare_scene(scene), bare_snapshot(snapshot)
    with Renderer(scene, "compiled", size=(64, 36)) as whole, Renderer(bare[0], "compiled", size=(64, 36)) as stripped:
        assert (whole.draw(snapshot).color == stripped.draw(bare[1]).color).all()
    assert fingerprint(*bare) != fingerprint(bare[0], bare_snapshot(next(Simulation(scene).snapshots([2]))))
