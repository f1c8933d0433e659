import itertools

import pytest

from simcli.base.errors import SimcliWarning
from simcli.compiler import CompileError, Routine
from simcli.pipeline import choice
from simcli.pipeline.loading import load_scene
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation
from tests.support.goldens import write_scene


@pytest.fixture
def empty_cache(monkeypatch):
    monkeypatch.setattr(Routine, "is_compiled", lambda *_: False)
    monkeypatch.setattr(choice.BackendChoice, "_spent", 0)


@pytest.fixture
def scene(tmp_path):
    return load_scene(write_scene(folder=tmp_path))


def engines(scene, count, **options):
    """Which draws each frame. All must give numpy's pixels."""
    (snapshot,) = Simulation(scene).snapshots([0])
    with Renderer(scene, size=(320, 240), **options) as software, Renderer(scene, "numpy", size=(320, 240)) as plain:
        expected = plain.draw(snapshot).color
        return [software.name for _ in range(count) if (software.draw(snapshot).color == expected).all()]


def test_with_an_empty_cache_only_a_large_job_compiles(scene, empty_cache):
    assert engines(scene, 2, frames=2) == ["numpy"] * 2
    assert engines(scene, 2, frames=100) == ["compiled"] * 2


def test_small_jobs_add_up_to_a_large_one(scene, empty_cache, monkeypatch):
    monkeypatch.setattr(choice, "_COMPILING_WORK", 500_000)
    names = [name for _ in range(7) for name in engines(scene, 1)]
    assert (len(names), names[:2], names[-1]) == (7, ["numpy"] * 2, "compiled")


def test_with_a_full_cache_even_one_frame_is_compiled(scene):
    engines(scene, 1, frames=100)
    assert engines(scene, 1) == ["compiled"]


def test_a_failure_to_compile_leaves_the_work_to_numpy_and_is_said_once(scene, monkeypatch):
    def fail(_):
        raise CompileError("LLVM could not compile paint")

    monkeypatch.setattr(choice, "build_all", fail)
    with pytest.warns(SimcliWarning, match="could not compile paint, so numpy draws") as said:
        assert engines(scene, 2, frames=100) == ["numpy"] * 2
    assert len(said) == 1


def test_numba_is_another_name_for_compiled(scene):
    (snapshot,) = Simulation(scene).snapshots([0])
    with Renderer(scene, "numba") as old, Renderer(scene, "compiled") as new:
        assert (old.draw(snapshot).color == new.draw(snapshot).color).all()
        assert (old.name, new.name) == ("numba", "compiled")


def test_few_frames_are_drawn_ahead(tmp_path):
    scene, taken = load_scene(write_scene(folder=tmp_path)), itertools.count()
    snapshots = Simulation(scene).snapshots(taken)
    with Renderer(scene, "numpy", frames=1000, jobs=2) as renderer:
        ticks = renderer.map(snapshots, lambda snapshot, _: snapshot.state.tick)
        assert list(itertools.islice(ticks, 4)) == [0, 1, 2, 3]
    assert next(taken) <= 10
